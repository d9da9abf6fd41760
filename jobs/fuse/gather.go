package fuse

import (
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync/atomic"

	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/sources"
)

// errNeedsWholeRows ends a pass over narrow rows that met two which only their other columns can tell apart.
var errNeedsWholeRows = errors.New("whole rows are needed")

// A gatherer serves runs whose inputs are all Parquet. Keys are decided on the few columns that
// the rules read, and the kept rows are then copied from their row groups, column by column.
type gatherer struct {
	checks reconcile.Checks // of the narrow rows
	// For each side: its row groups in order, where each part's begin among those, and its number of rows.
	groups [2][]*keptRows
	parts  [2][]int
	rows   [2]int64
}

// keptRows marks the rows of a group that are kept: those of the day, and the others.
type keptRows struct {
	sources.RowGroup
	side  sources.Side
	first int64 // the side's rows before the group
	marks [2]parquetfile.Keep
}

// newGatherer returns nil where whole rows have to go through the buckets.
func (j *Job) newGatherer(ctx context.Context) (*gatherer, error) {
	g := &gatherer{checks: narrowed(j.Checks)}
	for side, in := range j.Inputs {
		if in == nil {
			continue
		}
		byPart, err := in.RowGroups(ctx, j.Checks.Shape.Schema)
		if err != nil || byPart == nil || j.controls[side].Deleted != "" {
			return nil, err
		}
		for _, groups := range byPart {
			g.parts[side] = append(g.parts[side], len(g.groups[side]))
			for _, group := range groups {
				g.groups[side] = append(g.groups[side], &keptRows{RowGroup: group, side: sources.Side(side), first: g.rows[side]})
				g.rows[side] += group.Rows
			}
		}
	}
	if (g.rows[0]+g.rows[1])/4 > j.Env.Budget.Bytes()/10 { // two bits for each row
		return nil, nil
	}
	for _, kept := range slices.Concat(g.groups[:]...) {
		words := (kept.Rows + 63) / 64
		kept.marks = [2]parquetfile.Keep{make(parquetfile.Keep, words), make(parquetfile.Keep, words)}
	}
	return g, nil
}

// narrowed gives the same checks for rows that hold only the key, the times and the amounts.
func narrowed(whole reconcile.Checks) reconcile.Checks {
	var columns []int
	for _, amount := range whole.Amounts {
		columns = append(columns, amount.Column)
	}
	narrow, rules := whole, *whole.Rules
	rules.Shape = whole.Shape.Narrow(columns...)
	narrow.Rules, narrow.Mask, narrow.Amounts = &rules, nil, slices.Clone(whole.Amounts)
	for i := range rules.Shape.Schema {
		column := &rules.Shape.Schema[i]
		at := whole.Shape.Schema.Index(column.Name)
		narrow.Mask = append(narrow.Mask, whole.Mask[at])
		// A time that is declared as text is read as a time, and in batches.
		if column.Type.Kind == table.Untyped && !slices.Contains(columns, at) && !slices.Contains(whole.Shape.Key, at) {
			column.Type.Kind = table.DateTime
		}
	}
	for i := range narrow.Amounts {
		narrow.Amounts[i].Column = rules.Shape.Schema.Index(narrow.Amounts[i].Name)
	}
	return narrow
}

// size guesses the bytes of the narrow rows in the buckets.
func (g *gatherer) size() int64 {
	return (g.rows[0] + g.rows[1]) * int64(24+5*len(g.checks.Shape.Schema))
}

func (g *gatherer) find(side sources.Side, at sources.Origin) *keptRows {
	group, _ := at.InGroup()
	return g.groups[side][g.parts[side][at.Part]+group]
}

// numbered finds a row by its number among all of a side's.
func (g *gatherer) numbered(side sources.Side, number int64) (group *keptRows, row int64) {
	groups := g.groups[side]
	group = groups[sort.Search(len(groups), func(i int) bool { return groups[i].first > number })-1]
	return group, number - group.first
}

// keep marks a row, from any goroutine. Each side has two ranks, and src 1 and 2 are those of the day.
func (g *gatherer) keep(v *sources.Version, src int) {
	_, row := v.Origin.InGroup()
	atomic.OrUint64(&g.find(v.Side, v.Origin).marks[(src-1)/2][row/64], 1<<(row%64))
}

// gather copies the marked rows to the workers' parts.
func (g *gatherer) gather(ctx context.Context, env *jobs.Env, workers []*Worker) error {
	all := slices.Concat(g.groups[:]...)
	advance := env.Stage("writing", int64(len(all)))
	return parallel.Each(ctx, len(workers), len(all), func(ctx context.Context, worker, i int) error {
		defer advance(1)
		kept, w := all[i], workers[worker]
		for rank, marks := range kept.marks {
			if marks.Count(0, kept.Rows) == 0 {
				continue
			}
			tail := appendAdded(nil, 1+int(kept.side)+2*rank, false)
			if err := kept.Use(ctx, func(f *parquetfile.File, data io.ReaderAt) error {
				return w.rows.Copy(f, data, kept.Index, marks, tail, g.checks.Shape.Parser)
			}); err != nil {
				return err
			}
		}
		return nil
	})
}
