package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/compare"
	"dayclose/jobs/fuse"
	"dayclose/jobs/history"
	"dayclose/reconcile"
	"dayclose/reports"
)

// A search collects the tables below some folders.
type search struct {
	env    *jobs.Env
	name   string     // --name
	day    *clock.Day // nil for every day
	seen   map[string]bool
	tables []*externalTable
}

// searchDepth reaches from a warehouse to TABLE/compare/NAME.
const searchDepth = 3

func (s *search) start(ctx context.Context, text string) error {
	folder, err := s.env.Resolver.Resolve(text)
	if err != nil {
		return err
	}
	if err := s.walk(ctx, folder, searchDepth); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.tables, func(t *externalTable) bool { return folder.Contains(t.folder) }) {
		when := ""
		if s.day != nil {
			when = " for " + s.day.String()
		}
		return fmt.Errorf("dayclose has published nothing in %s%s; give the --out or --zipper of a command that has run", folder, when)
	}
	return nil
}

func (s *search) walk(ctx context.Context, folder store.Path, depth int) error {
	if s.seen[folder.String()] {
		return nil
	}
	s.seen[folder.String()] = true
	targets, err := publish.Targets(ctx, folder)
	for i := 0; err == nil && i < len(targets); i++ { // by name, so the days come in order
		err = s.read(ctx, targets[i])
	}
	if err != nil || depth == 0 {
		return err
	}
	entries, err := folder.List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if name := entries[i].Path.Base(); entries[i].Dir && !strings.ContainsAny(name[:1], "_.") && !strings.Contains(name, "=") {
			err = s.walk(ctx, entries[i].Path, depth-1)
		}
	}
	return err
}

// read adds the partitions that one target has published.
func (s *search) read(ctx context.Context, target publish.Target) error {
	root := target.Root
	if target == history.Target(root) {
		return s.readZipper(ctx, root)
	}
	day, err := clock.ParseDay(target.Name[strings.LastIndexByte(target.Name, '-')+1:])
	if err != nil || s.day != nil && day != *s.day {
		return nil
	}
	manifest, err := publish.Current(ctx, target)
	if err != nil || manifest == nil {
		return err
	}
	discrepancies := root.Join(reports.DiscrepanciesFolder)
	switch target {
	case fuse.Target(root, day):
		var record fuse.Record
		if err = manifest.Decode(&record); record.Published != nil { // not where a gate has kept it back
			s.add(root, fuse.FusedFolder, root.Join(record.Published.Dir), record.Published.Columns(), record.Published.Output)
		}
		s.add(root, reports.DiscrepanciesFolder, discrepancies.Join(record.Partition), reconcile.FindingSchema, record.Table.Output)
	case compare.Target(root, day):
		var record compare.Record
		err = manifest.Decode(&record)
		format, _ := record.Settings["format"].(string)
		s.add(root, reports.DiscrepanciesFolder, discrepancies.Join(record.Partition), reconcile.ComparisonSchema, jobs.Output{Format: format})
	case asof.Target(root, day):
		var record asof.Record
		err = manifest.Decode(&record)
		s.add(root, "snapshot", root.Join(record.Dir), record.Schema, record.Output)
	}
	return err
}

func (s *search) readZipper(ctx context.Context, root store.Path) error {
	zipper, err := history.Open(ctx, s.env, root.String())
	if errors.Is(err, history.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	t := s.table(root, "zipper", root)
	t.partitionColumn, t.layout = zipper.EndColumn, layout{zipper.Columns(), zipper.Output}
	for _, end := range zipper.Ends {
		t.partitions = append(t.partitions, partition{root.Join(zipper.Dir(end)), t.layout})
	}
	for _, day := range zipper.Days {
		if !slices.Contains(zipper.Ends, day.Date) {
			t.emptied = append(t.emptied, zipper.SpellEnd(day.Date))
		}
	}
	return nil
}

// add adds a day's partition. The latest decides the table's layout.
func (s *search) add(root store.Path, kind string, folder store.Path, columns table.Schema, output jobs.Output) {
	t := s.table(root, kind, folder.Dir())
	t.partitionColumn, t.layout = "dt", layout{columns, output}
	t.partitions = append(t.partitions, partition{folder, t.layout})
}

func (s *search) table(root store.Path, kind string, folder store.Path) *externalTable {
	for _, t := range slices.Backward(s.tables) {
		if t.folder == folder && t.kind == kind {
			return t
		}
	}
	name := cmp.Or(s.name, stem(root, kind)) + "_" + kind
	s.tables = append(s.tables, &externalTable{name: strings.ToLower(name), kind: kind, folder: folder})
	return s.tables[len(s.tables)-1]
}

var separators = regexp.MustCompile(`[-. ]`)

// stem names a table after its folder: loan for warehouse/loan, warehouse/loan/zipper and dw/loan_zipper.
func stem(root store.Path, kind string) string {
	name := strings.TrimSuffix(root.Base(), "_"+kind)
	if name == kind {
		name = root.Dir().Base()
	} else if root.Dir().Base() == "compare" { // where run puts a table's comparisons
		name = root.Dir().Dir().Base() + "_" + name
	}
	return separators.ReplaceAllString(name, "_")
}
