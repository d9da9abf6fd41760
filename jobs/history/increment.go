package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/sources"
)

// An Increment is one day's rows, found and described. A table to adopt is opened as one too.
type Increment struct {
	Reading
	Day   clock.Day
	Path  string
	Input *sources.Input
	// Held says that a gate kept the day's last run back, so these are an earlier run's rows.
	Held bool

	fused    *fuse.Increment // nil for any other table of rows
	parser   *table.Parser
	columns  table.Schema // the table's own, with the types that the increment gives them
	key      []string
	declared bool     // the types come from a statement, not from the files
	names    []string // of everything that the files hold
	// Columns beside the table's own, or "": fuse's rank, and the start and end of each row.
	src, start, end string
}

// Where says what an increment is to be read from.
type Where struct {
	Flag, Path string
	Day        clock.Day
	Reading
	// History says that the path holds a whole zipper table, complete through the day.
	History bool
}

// OpenIncrement finds a day's rows. The layout, as far as it is known, names the columns of text without a header.
func OpenIncrement(ctx context.Context, env *jobs.Env, where Where, layout *Layout) (*Increment, error) {
	inc := &Increment{Reading: where.Reading, Day: where.Day, Path: where.Path}
	found, err := inc.openFused(ctx, env, where)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where.Flag, err)
	}
	zone := cmp.Or(inc.Zone, layout.Zone)
	if inc.parser, err = (&jobs.Values{Zone: zone, DateOrder: inc.DateOrder}).Parser(); err != nil {
		return nil, err
	}
	if !found {
		if err := inc.openRows(ctx, env, where, layout); err != nil {
			return nil, err
		}
	}
	return inc, inc.setAside(layout, where.History)
}

// fuseOutput returns the --out of the fuse whose increments a path names: that
// folder itself, its fused folder, or one partition. It is zero if there is none.
func fuseOutput(ctx context.Context, folder store.Path) (store.Path, error) {
	if _, dated := sources.PartitionDay(folder.Base()); dated && folder.Dir().Base() == fuse.FusedFolder {
		folder = folder.Dir()
	}
	if folder.Base() == fuse.FusedFolder {
		folder = folder.Dir()
	}
	if entry, err := folder.Stat(ctx); err != nil || !entry.Dir {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return store.Path{}, err
	}
	targets, err := publish.Targets(ctx, folder)
	if !slices.ContainsFunc(targets, func(t publish.Target) bool { return strings.HasPrefix(t.Name, "fuse-") }) {
		return store.Path{}, err
	}
	return folder, nil
}

// openFused reports whether the day is one that fuse published.
func (inc *Increment) openFused(ctx context.Context, env *jobs.Env, where Where) (bool, error) {
	root, err := env.Resolver.Resolve(sources.ExpandDate(inc.Path, inc.Day))
	if err != nil || where.History {
		return false, nil // sources has other kinds of place, and the message for a wrong one
	}
	out, err := fuseOutput(ctx, root)
	if err != nil || out.IsZero() {
		return false, err
	}
	if day, dated := sources.PartitionDay(root.Base()); dated && root.String() != out.String() && day != inc.Day {
		return false, usage.Errorf("%s is the increment of %s, not of %s", root, day, inc.Day)
	}
	record, manifest, err := fuse.ReadRecord(ctx, out, inc.Day)
	switch {
	case err != nil:
		return false, err
	case record == nil && root.String() == out.String():
		return false, fmt.Errorf("fuse has not written %s below %s; %w", inc.Day, out, sources.ErrMissing)
	case record == nil: // the partition may have been made by hand
		return false, nil
	case record.Published == nil:
		return false, inc.HeldBack()
	}
	fused := record.Published
	if err := manifest.Verify(ctx, fused.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s has been deleted; %w", out.Join(fused.Dir), sources.ErrMissing)
	} else if err != nil {
		return false, err
	}
	inc.fused, inc.Held, inc.Full, inc.Zone = fused, record.Held, inc.Full || fused.Full, cmp.Or(fused.Zone, inc.Zone)
	inc.columns, inc.key, inc.names = fused.Columns(), fused.Key, fused.Columns().Names()
	if _, inc.declared = record.Settings["schema"]; inc.Schema != "" {
		declared, err := env.ReadSchema(ctx, "--schema", inc.Schema, inc.Day, "")
		if err != nil {
			return false, err
		}
		for _, column := range declared.Columns {
			if at := inc.columns.Index(column.Name); at >= 0 {
				inc.columns[at].Type, inc.declared = column.Type, true
			}
		}
	}
	options := sources.Options{Flag: where.Flag, Day: inc.Day}
	inc.Input, err = sources.OpenWritten(ctx, options, manifest.Files(fused.Dir), fused.Columns(), fused.Output.Format == parts.Text)
	return true, err
}

// ErrHeld marks a day whose increment a gate kept back.
var ErrHeld = errors.New("a gate kept it back: mend its inputs and fuse it again, or publish it with fuse --accept REASON")

// HeldBack is the error for a day that is Held.
func (inc *Increment) HeldBack() error {
	return fmt.Errorf("the increment of %s is missing from %s, since %w", inc.Day, inc.Path, ErrHeld)
}

func (inc *Increment) openRows(ctx context.Context, env *jobs.Env, where Where, layout *Layout) error {
	declared, err := env.ReadSchema(ctx, "--schema", inc.Schema, inc.Day, "")
	if err != nil {
		return err
	}
	options := inc.Spelling.Source(where.Flag, []string{inc.Path}, inc.Day, inc.parser, declared)
	options.AllDays, options.Hints = where.History, sources.Roles{Key: layout.Key}.Hints()
	if inc.Input, err = inc.openFitting(ctx, env, options, layout.fieldLists(options.Declared, inc.Day)); err != nil {
		return err
	}
	if inc.Input.Log {
		return usage.Errorf("%s holds %s changes, but must be a table of rows; fuse the log first", where.Flag, inc.Input.Format)
	}
	if inc.names, err = inc.Input.Names(ctx); err != nil {
		return err
	}
	if inc.declared = declared != nil; inc.declared {
		inc.columns, inc.key = declared.Columns, declared.Key
		return nil
	}
	inferred, err := sources.Infer(ctx, inc.parser, "", layout.Key, inc.Input)
	if err == nil {
		inc.columns = inferred.Schema
	}
	return err
}

// openFitting opens the input with the first list of fields that its first row fits,
// or else with the very first, whose scan then says what is wrong.
func (inc *Increment) openFitting(ctx context.Context, env *jobs.Env, options sources.Options, lists []table.Schema) (*sources.Input, error) {
	errFits := errors.New("a row has been read")
	for _, options.Declared = range lists {
		in, err := sources.Open(ctx, env.Resolver, options)
		if errors.Is(err, sources.ErrMissing) || err == nil && (in.Format != parts.Text || len(lists) == 1) {
			return in, err
		}
		if err != nil {
			continue
		}
		request := &sources.Request{Schema: table.Schema{{Name: options.Declared[0].Name}}, Parser: inc.parser, AbsentIsNull: func(string) bool { return true }}
		err = in.ScanRows(ctx, sources.Scan{Workers: 1}, request, func(int) func(table.Row, sources.Origin) error {
			return func(table.Row, sources.Origin) error { return errFits }
		})
		if err == nil || errors.Is(err, errFits) {
			return in, nil
		}
	}
	options.Declared = lists[0]
	return sources.Open(ctx, env.Resolver, options)
}

// fieldLists gives the columns that text without a header may hold: the statement's, or else the
// table's, with or without the interval columns. For a past day, those added since may be missing.
func (l *Layout) fieldLists(declared table.Schema, day clock.Day) []table.Schema {
	if declared == nil {
		declared = l.Schema
	}
	if declared == nil {
		return []table.Schema{nil}
	}
	own := without(declared, l.StartColumn, l.EndColumn)
	then := slices.DeleteFunc(slices.Clone(own), func(c table.Column) bool { return l.addedAfter(c.Name, day) })
	interval := table.Schema{{Name: l.StartColumn}, {Name: l.EndColumn}}
	lists := []table.Schema{declared, own, then, slices.Concat(own, interval), slices.Concat(then, interval)}
	return slices.DeleteFunc(lists, func(list table.Schema) bool { return len(list) == 0 })
}

func (l *Layout) addedAfter(column string, day clock.Day) bool {
	added, ok := l.Added[column]
	return ok && added > day
}

func without(schema table.Schema, names ...string) table.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(c table.Column) bool { return slices.Contains(names, c.Name) })
}

func (inc *Increment) has(column string) bool { return slices.Contains(inc.names, column) }

// setAside takes the columns that only tell of a row out of the table's own.
func (inc *Increment) setAside(layout *Layout, isHistory bool) error {
	src := "src"
	if inc.fused != nil {
		src = table.FoldName(inc.fused.SrcColumn)
	}
	// A copy of fuse's output has lost its manifest, but its deleted rows must stay deleted.
	if marker := src + "_deleted"; inc.has(src) && inc.has(marker) && !isHistory && (inc.fused != nil || layout.Schema.Index(src) < 0) {
		if inc.Controls.Deleted != "" && inc.Controls.Columns()[1] != marker {
			return usage.Errorf("--deleted %s: %s is fuse's output, where %s marks the deletes; give the flag to fuse", inc.Controls.Deleted, inc.Path, marker)
		}
		inc.src, inc.Controls.Deleted, inc.columns = src, marker, without(inc.columns, src, marker)
	}
	for i, flag := range []string{"--sequence", "--deleted", "--committed-at"} {
		if name := inc.Controls.Columns()[i]; name != "" && !inc.has(name) && len(inc.names) > 0 {
			return usage.Errorf("%s names the column %q, which %s does not have", flag, name, inc.Path)
		}
	}
	// A plain marker says nothing about a live row.
	if marker := inc.Controls.Columns()[1]; !inc.declared && !strings.Contains(inc.Controls.Deleted, "=") && layout.Schema.Index(marker) < 0 {
		inc.columns = without(inc.columns, marker)
	}
	if inc.has(layout.StartColumn) {
		inc.start = layout.StartColumn
	}
	if inc.has(layout.EndColumn) {
		inc.end = layout.EndColumn
	}
	if (inc.start == "") != (inc.end == "") && !isHistory {
		return usage.Errorf("%s has its own column %s: give the zipper's interval columns other names, with --start-column and --end-column",
			inc.Path, inc.start+inc.end)
	}
	inc.columns = without(inc.columns, layout.StartColumn, layout.EndColumn)
	return nil
}

// Inherit takes over the control columns that an earlier day was read with, where this one has them too.
// A forgotten --deleted would otherwise turn deletes into live rows.
func (inc *Increment) Inherit(earlier sources.Controls, layout *Layout) error {
	settings := [3]string{earlier.Sequence, earlier.Deleted, earlier.CommittedAt}
	for i, own := range []*string{&inc.Controls.Sequence, &inc.Controls.Deleted, &inc.Controls.CommittedAt} {
		if *own == "" && inc.has(earlier.Columns()[i]) {
			*own = settings[i]
		}
	}
	return inc.setAside(layout, false)
}

// Source is how a table records the increment's place and flags.
func (inc *Increment) Source() Source {
	reading := inc.Reading
	if inc.src != "" {
		reading.Controls.Deleted = ""
	}
	if inc.fused != nil { // its manifest says these, and may say otherwise once the day is fused again
		reading.Full, reading.Zone = inc.Full && !inc.fused.Full, ""
	}
	return reading.Source(inc.Path)
}

// Fingerprint changes with the increment's content. It is empty unless that is in files.
func (inc *Increment) Fingerprint(ctx context.Context, env *jobs.Env) (string, error) {
	files := inc.Input.Parts
	if !inc.Input.InFiles() {
		return "", nil
	}
	sums := make([]uint64, len(files))
	err := parallel.Each(ctx, env.Budget.Workers(), len(files), func(ctx context.Context, _, i int) error {
		if inc.fused != nil { // its parts' names are never used twice
			sums[i] = xxh3.HashString(path.Base(files[i].Name))
			return nil
		}
		file, err := env.Resolver.Resolve(files[i].Name)
		if err != nil {
			return err
		}
		content, err := file.Stream(ctx, 0)
		if err != nil {
			return err
		}
		defer content.Close()
		hash := xxh3.New()
		_, err = io.Copy(hash, content)
		sums[i] = hash.Sum64()
		return err
	})
	var all []byte
	for _, sum := range sums {
		all = binary.BigEndian.AppendUint64(all, sum)
	}
	return fmt.Sprintf("%016x", xxh3.Hash(all)), err
}

// Days lists the days that a folder of date partitions, or fuse's output, has. Any other path has none.
func Days(ctx context.Context, env *jobs.Env, text string) ([]clock.Day, error) {
	root, err := env.Resolver.Resolve(text)
	if err != nil {
		return nil, nil // opening it says what is wrong
	}
	out, err := fuseOutput(ctx, root)
	if _, dated := sources.PartitionDay(root.Base()); err != nil || dated && root.String() != out.String() {
		return nil, err
	}
	if !out.IsZero() {
		root = out.Join(fuse.FusedFolder)
	}
	if entry, err := root.Stat(ctx); errors.Is(err, fs.ErrNotExist) || err == nil && !entry.Dir {
		return nil, nil
	}
	entries, err := root.List(ctx)
	var days []clock.Day
	for _, entry := range entries {
		if day, ok := sources.PartitionDay(entry.Path.Base()); ok && entry.Dir {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return slices.Compact(days), err
}

// ByDay reports whether a path gives each day its own increment.
func ByDay(ctx context.Context, env *jobs.Env, path string) (bool, error) {
	if sources.ExpandDate(path, 0) != path {
		return true, nil
	}
	days, err := Days(ctx, env, path)
	return len(days) > 0, err
}
