package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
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
	hollow   bool            // a full snapshot that no extracted row stands behind, and that may close no key
	parser   *table.Parser
	columns  table.Schema // the table's own, with the types that the increment gives them
	key      []string
	declared bool     // the types come from a statement, not from the files
	names    []string // of everything that the files hold
	// Columns beside the table's own, or "": fuse's rank, and the start and end of each row.
	src, start, end string
	switchedOff     [3]bool // the controls that were given as none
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
	for i, control := range inc.controls() {
		if inc.switchedOff[i] = *control == sources.None; inc.switchedOff[i] {
			*control = ""
		}
	}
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
	if inc.Full && !inc.AllowEmpty {
		if inc.hollow, err = inc.isEmpty(ctx); err != nil {
			return nil, err
		}
	}
	return inc, inc.setAside(layout, where.History)
}

func (inc *Increment) isEmpty(ctx context.Context) (bool, error) {
	if inc.fused != nil && inc.fused.Full {
		return inc.fused.EmptyExtract, nil
	}
	if len(inc.columns) == 0 {
		return true, nil
	}
	found, err := inc.hasRow(ctx, inc.Input, inc.columns[0].Name)
	return !found, err
}

// hasRow reads one column of an input's first row.
func (inc *Increment) hasRow(ctx context.Context, in *sources.Input, column string) (bool, error) {
	errFound := errors.New("a row has been read")
	request := &sources.Request{Schema: table.Schema{{Name: column}}, Parser: inc.parser, AbsentIsNull: func(string) bool { return true }}
	err := in.ScanRows(ctx, sources.Scan{Workers: 1}, request, func(int) func(table.Row, sources.Origin) error {
		return func(table.Row, sources.Origin) error { return errFound }
	})
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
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
	for _, options.Declared = range lists {
		in, err := env.Open(ctx, options)
		if errors.Is(err, sources.ErrMissing) || err == nil && (in.Format != parts.Text || len(lists) == 1) {
			return in, err
		}
		if err != nil {
			continue
		}
		if _, err := inc.hasRow(ctx, in, options.Declared[0].Name); err == nil {
			return in, nil
		}
	}
	options.Declared = lists[0]
	return env.Open(ctx, options)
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

// controls are in the order of Controls.Columns.
func (r *Reading) controls() [3]*string {
	return [3]*string{&r.Controls.Sequence, &r.Controls.Deleted, &r.Controls.CommittedAt}
}

// Inherit takes over the control columns that an earlier day was read with, where this one has them too.
// A forgotten --deleted would otherwise turn deletes into live rows.
func (inc *Increment) Inherit(earlier Reading, layout *Layout) error {
	for i, own := range inc.controls() {
		if *own == "" && !inc.switchedOff[i] && inc.has(earlier.Controls.Columns()[i]) {
			*own = *earlier.controls()[i]
		}
	}
	return inc.setAside(layout, false)
}
