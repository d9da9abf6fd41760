package history

import (
	"context"
	"io"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/sources"
)

// A sieve parts an input's rows by a few of their columns. Of Parquet, only the picked
// rows are ever built: the copied ones go to their writer column by column.
type sieve struct {
	input        *sources.Input
	parser       *table.Parser
	absentIsNull func(column string) bool
	stage        string

	sorting sorting      // by some of whole's columns
	whole   table.Schema // as the sinks get their rows
	newSink func(worker int) func(table.Row, sources.Origin) error

	writers []*parts.Writer
	written int // how many of whole's columns they take
	// spellStart, if set, says that they also take the next column, a start, as text.
	spellStart func(clock.Day) string
}

func (s sieve) run(ctx context.Context, env *jobs.Env) error {
	byPart, err := s.input.RowGroups(ctx, s.sorting.columns())
	if err != nil {
		return err
	}
	workers := env.Budget.Workers()
	if byPart == nil {
		request := &sources.Request{Schema: s.whole, Parser: s.parser, AbsentIsNull: s.absentIsNull}
		return s.input.ScanRows(ctx, sources.Scan{Workers: workers, Progress: env.Stage(s.stage, s.input.Size())}, request, s.byRow)
	}
	groups := slices.Concat(byPart...)
	advance, sifters := env.Stage(s.stage, int64(len(groups))), make([]*sifter, workers)
	return parallel.Each(ctx, workers, len(groups), func(ctx context.Context, worker, i int) error {
		defer advance(1)
		if sifters[worker] == nil {
			sifters[worker] = s.newSifter(worker)
			sifters[worker].pickBytes = int64(env.Budget.WriterBuffer() / 8)
		}
		return groups[i].Use(ctx, func(f *parquetfile.File, data io.ReaderAt) error {
			return sifters[worker].sift(ctx, groups[i], f, data)
		})
	})
}

// A sifter is one worker's state.
type sifter struct {
	sieve
	sorter  sorter
	narrow  table.Schema
	sink    func(table.Row, sources.Origin) error
	writer  *parts.Writer
	decoder parquetfile.Decoder

	picked    parquetfile.Picked
	pickBytes int64 // how much of a group, as stored, picked may hold
	row       table.Row
}

func (s sieve) newSifter(worker int) *sifter {
	w := &sifter{sieve: s, sorter: sorter{sorting: s.sorting}, narrow: s.sorting.columns(), decoder: parquetfile.Decoder{AbsentIsNull: s.absentIsNull}}
	if s.newSink != nil {
		w.sink = s.newSink(worker)
	}
	if s.writers != nil {
		w.writer = s.writers[worker]
		w.writer.AbsentIsNull = s.absentIsNull
	}
	return w
}

func (w *sifter) sift(ctx context.Context, group sources.RowGroup, f *parquetfile.File, data io.ReaderAt) error {
	placed := func(index int64, err error) error {
		if err == nil {
			return nil
		}
		return &sources.Fault{Where: w.input.Locate(ctx, group.Origin(index)), Err: err}
	}
	marks, err := w.mark(group, f, data, placed)
	if err != nil {
		return err
	}
	// Where the picked rows are few, the copy takes out the columns that it passes anyway.
	picks, taken := marks[picked].Count(0, group.Rows), 0
	switch {
	case w.writer == nil:
	case picks > 0 && picks <= group.Rows/8 && f.Groups()[group.Index].Bytes/group.Rows*picks < w.pickBytes &&
		marks[copied].Count(0, group.Rows) > 0 && !w.writer.IsText():
		taken, err = w.written, w.writer.CopyAndPick(f, data, group.Index, marks[copied], marks[picked], &w.picked, w.parser)
	default:
		err = w.writer.Copy(f, data, group.Index, marks[copied], nil, w.parser)
	}
	if err != nil || picks == 0 {
		return err
	}
	return w.decoder.Pick(f, data, group.Index, marks[picked], w.whole[taken:], w.parser, func(rest table.Row, index int64) error {
		w.row = append(w.picked.AppendNext(w.row[:0], taken), rest...)
		return placed(index, w.sink(w.row, group.Origin(index)))
	})
}

// sortedAtOnce is the size of a sorter's batch.
const sortedAtOnce = 1024

// mark gives the rows of a group that have each fate.
func (w *sifter) mark(group sources.RowGroup, f *parquetfile.File, data io.ReaderAt, placed func(int64, error) error) (marks [picked + 1]parquetfile.Keep, _ error) {
	for i := range marks {
		marks[i] = make(parquetfile.Keep, (group.Rows+63)/64)
	}
	var marked int64
	finish := func() {
		for _, to := range w.sorter.finish() {
			marks[to][marked>>6] |= 1 << (marked & 63)
			marked++
		}
	}
	w.decoder.Integers = func(columns [][]int64, _ int64) (int, error) {
		defer finish()
		return w.sorter.addIntegers(columns), nil
	}
	err := w.decoder.Read(f, data, group.Index, 0, group.Rows, w.narrow, w.parser, func(row table.Row, index int64) error {
		if index-marked == sortedAtOnce {
			finish()
		}
		return placed(index, w.sorter.add(row))
	})
	finish()
	w.decoder.Integers = nil
	return marks, err
}

// byRow does the same for formats that have to be read whole.
func (s sieve) byRow(worker int) func(table.Row, sources.Origin) error {
	w := s.newSifter(worker)
	var positions []int
	for _, column := range w.narrow {
		positions = append(positions, s.whole.Index(column.Name))
	}
	var scratch table.Row
	return func(row table.Row, at sources.Origin) error {
		scratch = scratch[:0]
		for _, position := range positions {
			scratch = scratch.AppendCell(row.Cell(position))
		}
		if err := w.sorter.add(scratch); err != nil {
			return err
		}
		switch to := w.sorter.finish()[0]; {
		case to == dropped:
			return nil
		case to == picked:
			return w.sink(row, at)
		}
		own, rest := cutRow(row, s.written)
		if s.spellStart != nil {
			scratch = append(scratch[:0], own...).AppendString(s.spellStart(clock.Day(rest.Cell(0).Int())))
			own = scratch
		}
		return w.writer.Write(own)
	}
}
