package fuse

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/sources"
)

// errNeedsWholeRows ends a pass over narrow rows that met two which only their other columns can tell apart.
var errNeedsWholeRows = errors.New("whole rows are needed")

// A gatherer serves runs whose inputs are all Parquet. Keys are decided on the few columns that
// the rules read, and the kept rows are then copied from their row groups, column by column.
type gatherer struct {
	checks   reconcile.Checks // of the narrow rows
	expected int64            // their bytes in the buckets
	groups   [2][][]*keptRows // by side, part and row group
	all      []*keptRows
}

// keptRows marks the rows of a group that are kept: those of the day, and the others.
type keptRows struct {
	sources.RowGroup
	side  sources.Side
	marks [2]parquetfile.Keep
}

// newGatherer returns nil where whole rows have to go through the buckets.
func (j *Job) newGatherer(ctx context.Context) (*gatherer, error) {
	g := &gatherer{checks: j.Checks}
	var columns []int
	for _, amount := range j.Checks.Amounts {
		columns = append(columns, amount.Column)
	}
	whole, rules := j.Checks.Shape, *j.Checks.Rules
	rules.Shape = whole.Narrow(columns...)
	g.checks.Rules, g.checks.Mask, g.checks.Amounts = &rules, nil, slices.Clone(j.Checks.Amounts)
	for _, column := range rules.Shape.Schema {
		g.checks.Mask = append(g.checks.Mask, j.Checks.Mask[whole.Schema.Index(column.Name)])
	}
	for i := range g.checks.Amounts {
		g.checks.Amounts[i].Column = rules.Shape.Schema.Index(g.checks.Amounts[i].Name)
	}
	var rows int64
	for side, in := range j.Inputs {
		if in == nil {
			continue
		}
		byPart, err := in.RowGroups(ctx, whole.Schema)
		if err != nil || byPart == nil || j.controls[side].Deleted != "" {
			return nil, err
		}
		g.groups[side] = make([][]*keptRows, len(byPart))
		for part, groups := range byPart {
			for _, group := range groups {
				kept := &keptRows{RowGroup: group, side: sources.Side(side)}
				g.groups[side][part], g.all, rows = append(g.groups[side][part], kept), append(g.all, kept), rows+group.Rows
			}
		}
	}
	if rows/4 > j.Env.Budget.Bytes()/10 { // two bits for each row
		return nil, nil
	}
	for _, kept := range g.all {
		words := (kept.Rows + 63) / 64
		kept.marks = [2]parquetfile.Keep{make(parquetfile.Keep, words), make(parquetfile.Keep, words)}
	}
	g.expected = rows * int64(24+5*len(rules.Shape.Schema))
	return g, nil
}

// keep marks a row, from any goroutine. Each side has two ranks, and src 1 and 2 are those of the day.
func (g *gatherer) keep(v *sources.Version, src int) {
	group, row := v.Origin.InGroup()
	atomic.OrUint64(&g.groups[v.Side][v.Origin.Part][group].marks[(src-1)/2][row/64], 1<<(row%64))
}

// gather copies the marked rows to the workers' parts.
func (g *gatherer) gather(ctx context.Context, env *jobs.Env, workers []*Worker) error {
	advance := env.Stage("writing", int64(len(g.all)))
	return parallel.Each(ctx, len(workers), len(g.all), func(ctx context.Context, worker, i int) error {
		defer advance(1)
		kept, w := g.all[i], workers[worker]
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
