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

// A fate is where a sieve sends a row.
type fate uint8

const (
	dropped fate = iota
	copied       // to the worker's writer
	picked       // to the worker's sink
)

// A sorter decides a row's fate from its narrow columns, on one worker.
type sorter func(narrow table.Row) (fate, error)

// A sieve parts an input's rows by a few of their columns. Of Parquet, only the picked
// rows are ever built: the copied ones go to their writer column by column.
type sieve struct {
	input        *sources.Input
	parser       *table.Parser
	absentIsNull func(column string) bool
	stage        string

	narrow    table.Schema // some of whole's columns
	newSorter func(worker int) sorter
	whole     table.Schema // as the sinks get their rows
	newSink   func(worker int) func(table.Row, sources.Origin) error

	writers []*parts.Writer
	written int // how many of whole's columns they take
	// spellStart, if set, says that they also take the next column, a start, as text.
	spellStart func(clock.Day) string
}

func (s sieve) run(ctx context.Context, env *jobs.Env) error {
	byPart, err := s.input.RowGroups(ctx, s.narrow)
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
	sort    sorter
	sink    func(table.Row, sources.Origin) error
	writer  *parts.Writer
	decoder parquetfile.Decoder

	picked    parquetfile.Picked
	pickBytes int64 // how much of a group, as stored, picked may hold
	row       table.Row
}

func (s sieve) newSifter(worker int) *sifter {
	w := &sifter{sieve: s, sort: s.newSorter(worker), decoder: parquetfile.Decoder{AbsentIsNull: s.absentIsNull}}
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
	var marks [picked + 1]parquetfile.Keep
	for i := range marks {
		marks[i] = make(parquetfile.Keep, (group.Rows+63)/64)
	}
	placed := func(index int64, err error) error {
		if err == nil {
			return nil
		}
		return &sources.Fault{Where: w.input.Locate(ctx, group.Origin(index)), Err: err}
	}
	err := w.decoder.Read(f, data, group.Index, 0, group.Rows, w.narrow, w.parser, func(row table.Row, index int64) error {
		to, err := w.sort(row)
		marks[to][index>>6] |= 1 << (index & 63)
		return placed(index, err)
	})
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

// byRow does the same for formats that have to be read whole.
func (s sieve) byRow(worker int) func(table.Row, sources.Origin) error {
	w := s.newSifter(worker)
	var positions []int
	for _, column := range s.narrow {
		positions = append(positions, s.whole.Index(column.Name))
	}
	var scratch table.Row
	return func(row table.Row, at sources.Origin) error {
		scratch = scratch[:0]
		for _, position := range positions {
			scratch = scratch.AppendCell(row.Cell(position))
		}
		switch to, err := w.sort(scratch); {
		case err != nil || to == dropped:
			return err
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
