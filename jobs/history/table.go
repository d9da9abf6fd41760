package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/sources"
	"dayclose/zipper"
)

// ErrNoTable is the error for a place where zip has published nothing.
var ErrNoTable = errors.New("no zipper table that dayclose wrote is there")

// A Table is one committed state of a zipper table.
type Table struct {
	Record
	Root     store.Path
	Manifest *publish.Manifest
	// Shape is what rows are read as: the recorded schema, unless a caller has widened it.
	Shape *sources.Shape
	// Ends has the end of each partition's versions, in order. Dir gives the folders.
	Ends []clock.Day

	env *jobs.Env
}

// Target is where a zipper table commits.
func Target(root store.Path) publish.Target { return publish.Target{Root: root, Name: "zipper"} }

// Open reads the manifest of the table at a path. It writes nothing.
func Open(ctx context.Context, env *jobs.Env, path string) (*Table, error) {
	root, err := env.Resolver.Resolve(path)
	if err != nil {
		return nil, fmt.Errorf("--zipper: %w", err)
	}
	t := &Table{Root: root, env: env}
	if t.Manifest, err = publish.Current(ctx, Target(root)); err != nil {
		return nil, err
	}
	if t.Manifest == nil {
		return nil, fmt.Errorf("%s: %w; build one with zip, or copy another program's in with zip --adopt", root, ErrNoTable)
	}
	var head struct{ Version int }
	if err := t.Manifest.Decode(&head); err != nil || head.Version > FormatVersion {
		return nil, cmp.Or(err, fmt.Errorf("%s is a zipper table of format %d, and this dayclose reads up to %d; use a newer release", root, head.Version, FormatVersion))
	}
	if err := t.Manifest.Decode(&t.Record); err != nil {
		return nil, err
	}
	if !t.whole() {
		return nil, fmt.Errorf("the manifest of %s is damaged: its days do not follow one another; restore it from a backup", root)
	}
	for _, dir := range t.Manifest.Dirs() {
		if end, ok := t.endOf(dir); ok {
			t.Ends = append(t.Ends, end)
		}
	}
	t.Shape, err = t.Layout.Shape()
	return t, err
}

func (r *Record) whole() bool {
	for i, day := range r.Days {
		if day.Date != r.Days[0].Date+clock.Day(i) || day.Source < 0 || day.Source >= len(r.Sources) {
			return false
		}
	}
	return len(r.Days) > 0 || r.Adopted != nil
}

// Covers fails unless the table can tell its rows as of a day.
func (t *Table) Covers(day clock.Day) error {
	if day > t.Last() {
		return fmt.Errorf("%s is complete only through %s, so it does not know %s; apply the days up to that with zip", t.Root, t.Last(), day)
	}
	if t.Adopted == nil && day < t.Days[0].Date {
		return fmt.Errorf("%s begins on %s, so it does not know %s", t.Root, t.Days[0].Date, day)
	}
	return nil
}

// RefuseStrays fails if the table's folder has a partition that its manifest lacks, which other programs would read.
func (t *Table) RefuseStrays(ctx context.Context) error {
	dirs := t.Manifest.Dirs()
	entries, err := t.Root.List(ctx)
	for _, entry := range entries {
		if name := entry.Path.Base(); entry.Dir && strings.HasPrefix(name, t.EndColumn+"=") && !slices.Contains(dirs, name) {
			if files, err := entry.Path.List(ctx); err != nil || len(files) > 0 {
				return cmp.Or(err, fmt.Errorf("%s is not part of the table as dayclose published it; if a run of zip was interrupted, run it again, else move the folder away", entry.Path))
			}
		}
	}
	return err
}

// EndsIn lists the ends of the partitions from one day up to another, both included.
func (t *Table) EndsIn(from, to clock.Day) []clock.Day {
	return slices.DeleteFunc(slices.Clone(t.Ends), func(end clock.Day) bool { return end < from || end > to })
}

// Partitions are some of a table's, as one input.
type Partitions struct {
	*sources.Input
	table *Table
	ends  []clock.Day // for each part
}

// Partitions opens those with the given ends.
func (t *Table) Partitions(ctx context.Context, ends []clock.Day) (*Partitions, error) {
	const atOnce = 8 // listings, which mostly wait
	err := parallel.Each(ctx, atOnce, len(ends), func(ctx context.Context, _, i int) error { return t.Manifest.Verify(ctx, t.Dir(ends[i])) })
	if err != nil {
		return nil, err
	}
	p := &Partitions{table: t}
	var files []store.Entry
	for _, end := range ends {
		for _, file := range t.Manifest.Files(t.Dir(end)) {
			files, p.ends = append(files, file), append(p.ends, end)
		}
	}
	p.Input, err = sources.OpenWritten(ctx, sources.Options{Flag: "--zipper"}, files, t.Columns(), t.Output.Format == parts.Text)
	return p, err
}

// isNew tells the columns that Shape has and the files lack.
func (t *Table) isNew(column string) bool {
	return t.Schema.Index(column) < 0 && column != t.StartColumn
}

// startAsDate is the start column as it is read.
func (t *Table) startAsDate() table.Column {
	return table.Column{Name: t.StartColumn, Type: table.Type{Kind: table.Date}}
}

// A VersionSink takes versions on one worker. They are valid only during the call.
type VersionSink func(key table.Row, version zipper.Version, at sources.Origin) error

// Scan passes every version to the sink that newSink makes for each worker.
func (p *Partitions) Scan(ctx context.Context, scan sources.Scan, newSink func(worker int) VersionSink) error {
	t := p.table
	request := &sources.Request{Schema: append(slices.Clone(t.Shape.Schema), t.startAsDate()), Parser: t.Shape.Parser, AbsentIsNull: t.isNew}
	return p.ScanRows(ctx, scan, request, func(worker int) func(table.Row, sources.Origin) error { return p.versions(newSink(worker)) })
}

// versions turns rows that end in their start into versions.
func (p *Partitions) versions(sink VersionSink) func(table.Row, sources.Origin) error {
	shape := p.table.Shape
	var key table.Row
	return func(row table.Row, at sources.Origin) (err error) {
		own, rest := cutRow(row, len(shape.Schema))
		if key, err = shape.AppendKey(key[:0], own); err != nil {
			return err
		}
		return sink(key, zipper.Version{Start: clock.Day(rest.Cell(0).Int()), End: p.ends[at.Part], Row: own}, at)
	}
}

// cutRow parts a row after so many columns.
func cutRow(row table.Row, columns int) (front, rest table.Row) {
	rest = row.Skip(columns)
	return row[:len(row)-len(rest)], rest
}

// AsOf opens the partitions that can hold a day's rows.
func (t *Table) AsOf(ctx context.Context, day clock.Day) (*Snapshot, error) {
	if err := t.Covers(day); err != nil {
		return nil, err
	}
	partitions, err := t.Partitions(ctx, t.EndsIn(day+1, zipper.Open))
	return &Snapshot{partitions, day}, err
}

// A Snapshot is a table as of a day.
type Snapshot struct {
	*Partitions
	day clock.Day
}

// ScanRows is Input.ScanRows for the day's rows. The request names the table's columns that are wanted.
func (s *Snapshot) ScanRows(ctx context.Context, scan sources.Scan, request *sources.Request, newSink func(worker int) func(table.Row, sources.Origin) error) error {
	wanted := len(request.Schema)
	withStart := &sources.Request{Schema: append(slices.Clone(request.Schema), s.table.startAsDate()), Parser: s.table.Shape.Parser}
	return s.Input.ScanRows(ctx, scan, withStart, func(worker int) func(table.Row, sources.Origin) error {
		sink := newSink(worker)
		return func(row table.Row, at sources.Origin) error {
			if own, rest := cutRow(row, wanted); clock.Day(rest.Cell(0).Int()) <= s.day {
				return sink(own, at)
			}
			return nil
		}
	})
}

// CopyTo writes the day's rows with one writer for each worker.
func (s *Snapshot) CopyTo(ctx context.Context, writers []*parts.Writer) error {
	t := s.table
	return sieve{
		input: s.Input, parser: t.Shape.Parser, stage: "copying",
		writers: writers, whole: append(slices.Clone(t.Shape.Schema), t.startAsDate()),
		sorting: sorting{usual: copied, mark: new(t.startAsDate()), threshold: int64(s.day) + 1, other: dropped},
		written: len(t.Shape.Schema),
	}.run(ctx, t.env)
}

// Versions finds the history of each key, by its bytes, in the partitions with the given ends, such as t.Ends.
// The keys are as Shape.ParseKey gives them.
func (t *Table) Versions(ctx context.Context, ends []clock.Day, keys []table.Row) (map[string][]zipper.Version, error) {
	partitions, err := t.Partitions(ctx, ends)
	if err != nil {
		return nil, err
	}
	found, filter := map[string][]zipper.Version{}, newKeyFilter(int64(len(keys)), t.env.Budget)
	for _, key := range keys {
		found[string(key)] = nil
		filter.add(key)
	}
	var mu sync.Mutex
	err = partitions.sift(ctx, filter, zipper.Open, nil, func(int) VersionSink {
		return func(key table.Row, v zipper.Version, _ sources.Origin) error {
			mu.Lock()
			defer mu.Unlock()
			if history, wanted := found[string(key)]; wanted {
				v.Row = slices.Clone(v.Row)
				found[string(key)] = append(history, v)
			}
			return nil
		}
	})
	for _, history := range found {
		zipper.Sort(history)
	}
	return found, err
}

// sift passes on the versions whose key may be in the filter, or that start on or after a day.
// The others are copied to the workers' writers, if there are any.
func (p *Partitions) sift(ctx context.Context, filter *keyFilter, since clock.Day, writers []*parts.Writer, newSink func(worker int) VersionSink) error {
	t := p.table
	by := sorting{keys: t.Shape.KeyOnly(), filter: filter, usual: dropped}
	if since <= t.Last() {
		by.mark, by.threshold, by.other = new(t.startAsDate()), int64(since), picked
	}
	if writers != nil {
		by.usual = copied
	}
	return sieve{
		input: p.Input, parser: t.Shape.Parser, absentIsNull: t.isNew, stage: "reading the zipper",
		sorting: by, whole: append(slices.Clone(t.Shape.Schema), t.startAsDate()), writers: writers, written: len(t.Shape.Schema),
		spellStart: t.Output.Spell,
		newSink:    func(worker int) func(table.Row, sources.Origin) error { return p.versions(newSink(worker)) },
	}.run(ctx, t.env)
}
