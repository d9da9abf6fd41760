package history

import (
	"context"
	"slices"

	"dayclose/internal/table"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// base returns the first increment if it can stand in for a table's open partition: its rows that no
// later day touches are then copied. It is usually the whole table, and the others are small.
func (p *pass) base(ctx context.Context) (base *Increment, rows int64, err error) {
	first := p.Increments[0]
	plain := first.Controls == sources.Controls{} || first.fused != nil
	if p.Table != nil || p.Untouched == nil || !plain || first.start != "" || hasSnapshot(p.Increments[1:]) {
		return nil, 0, nil
	}
	byPart, err := first.Input.RowGroups(ctx, p.Shape.KeySchema())
	if len(byPart) == 0 {
		return nil, 0, err
	}
	for _, group := range slices.Concat(byPart...) {
		rows += group.Rows
	}
	return first, rows, nil
}

func hasSnapshot(increments []*Increment) bool {
	return slices.ContainsFunc(increments, func(inc *Increment) bool { return inc.Full })
}

func (p *pass) siftBase(ctx context.Context, base *Increment, rows int64) error {
	keys := base.shapeFor(p.Shape).KeyOnly()
	request := base.request(len(p.workers), p.Layout, p.Shape, p.add)
	s := sieve{input: base.Input, parser: base.parser, absentIsNull: request.AbsentIsNull}
	s.sorting = sorting{keys: keys, filter: p.touched, usual: copied}
	if base.fused != nil { // which has each key once, and marks its deletes
		s.sorting.mark = &table.Column{Name: base.Controls.Deleted, Type: table.Type{Kind: table.Bool}}
		s.sorting.threshold, s.sorting.other = 1, picked
	} else if err := p.touchRepeated(ctx, s, rows); err != nil {
		return err
	}
	s.stage, s.whole, s.writers, s.written = "copying", request.Schema, p.Untouched, len(p.Shape.Schema)
	s.newSink = func(worker int) func(table.Row, sources.Origin) error {
		sink, change := request.NewSink(worker), changelog.Change{Op: changelog.Row}
		return func(row table.Row, at sources.Origin) error {
			change.Row = row
			return sink(&change, nil, at)
		}
	}
	return s.run(ctx, p.env)
}

// touchRepeated counts as touched every key that the sieve's input has twice.
func (p *pass) touchRepeated(ctx context.Context, s sieve, rows int64) error {
	seen := newKeyFilter(rows, p.env.Budget)
	s.stage = "reading keys"
	s.sorting = sorting{keys: s.sorting.keys, usual: dropped, observe: func(keys []table.Hash) { seen.addAll(keys, p.touched) }}
	return s.run(ctx, p.env)
}
