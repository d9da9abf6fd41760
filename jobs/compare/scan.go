package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/sources"
)

// Scanned is what reading a side has counted. It travels between processes as JSON.
type Scanned struct{ Rows, Deleted, Records int64 }

// Add adds what another worker has counted.
func (s *Scanned) Add(other Scanned) {
	s.Rows += other.Rows
	s.Deleted += other.Deleted
	s.Records += other.Records
}

// Scan reads a side, 0 for the left or 1 for the right, and passes records of subtotals, under their keys' group,
// to the function that newAdd makes for each worker. scan needs no Requests.
func (j *Job) Scan(ctx context.Context, index int, scan sources.Scan, newAdd func(worker int) func(group, record []byte) error) (Scanned, error) {
	s, readers := j.sides[index], make([]*reader, scan.Workers)
	request := &sources.Request{Schema: s.wanted, Parser: j.parser, AbsentIsNull: j.IsAbsentNull}
	request.Shortcuts = func(worker int, _ sources.Origin) parquetfile.Shortcuts { return readers[worker].shortcuts() }
	err := s.scan(ctx, scan, request, func(worker int) func(table.Row, sources.Origin) error {
		if readers[worker] == nil {
			readers[worker] = &reader{
				side: s, parser: j.parser, midnight: (j.Day + 1).Start(),
				cells: make([]table.Cell, len(s.wanted)), sums: newCombiner(index, len(s.amounts), newAdd(worker)),
				single: reconcile.Subtotal{Sums: make([]reconcile.NullSum, len(s.amounts))}, highest: math.MinInt64,
			}
		}
		return readers[worker].add
	})
	var scanned Scanned
	for _, r := range readers {
		if r != nil && err == nil {
			err = r.sums.flush()
			r.Records = r.sums.records
			scanned.Add(r.Scanned)
		}
	}
	return scanned, jobs.HideValues(j.Mask, err)
}

// A reader adds up one worker's rows of a side.
type reader struct {
	*side
	Scanned
	parser   *table.Parser
	midnight clock.Wall
	sums     *combiner

	cells   []table.Cell
	encoded table.Row
	// For addBatch: the subtotal of a key that is new, and the highest value so far of the key's first column.
	single  reconcile.Subtotal
	highest int64
}

func (r *reader) add(row table.Row, _ sources.Origin) (err error) {
	for i := range r.cells {
		r.cells[i], row = row.Cut()
	}
	if r.Rows++; r.deleted >= 0 {
		r.encoded = r.wanted[r.deleted].Type.AppendText(r.encoded[:0], r.cells[r.deleted])
		if gone, err := sources.MarksDelete(r.deletedSetting, r.encoded); gone || err != nil {
			r.Deleted++
			return err
		}
	}
	r.encoded = r.encoded[:0]
	for _, column := range r.key {
		if r.encoded, err = column.meet.append(r.encoded, &r.wanted[column.at].Type, r.cells[column.at], r.parser); err != nil {
			return r.inColumn(column.at, err)
		}
	}
	subtotal, err := r.sums.of(r.encoded)
	if err != nil {
		return err
	}
	for i, at := range r.amounts {
		if n, ok := r.wanted[at].Type.Number(r.cells[at]); ok {
			subtotal.Sums[i].Add(n)
		} else if err := r.checkNull(r.cells[at]); err != nil {
			return r.inColumn(at, err)
		}
	}
	updated, err := r.afterTheDay(r.updatedAt)
	if err != nil {
		return err
	}
	created, err := r.afterTheDay(r.createdAt)
	subtotal.Rows++
	r.addTimes(subtotal, updated, created)
	return err
}

// addTimes takes a row's times, each NoWall unless it is after the day.
func (r *reader) addTimes(subtotal *reconcile.Subtotal, updated, created clock.Wall) {
	subtotal.Later = max(subtotal.Later, updated, created)
	// Without a creation time, any row that changed after the day may be new.
	subtotal.Existed = subtotal.Existed || created == clock.NoWall && (r.createdAt >= 0 || updated == clock.NoWall)
}

// afterTheDay reads a time column, and gives NoWall for anything but a time after the day.
func (r *reader) afterTheDay(column int) (clock.Wall, error) {
	if column < 0 || r.cells[column] == nil {
		return clock.NoWall, nil
	}
	at, err := r.parser.Time(&r.wanted[column].Type, r.cells[column])
	if err != nil || at < r.midnight {
		return clock.NoWall, r.inColumn(column, err)
	}
	return at, nil
}

// checkNull refuses an amount that is neither a number nor a spelling of NULL.
func (r *reader) checkNull(text table.Cell) error {
	if trimmed := strings.TrimSpace(string(text)); trimmed == "" || trimmed == `\N` || strings.EqualFold(trimmed, "null") {
		return nil
	}
	// The parser knows best what is wrong with it.
	if _, err := r.parser.Append(nil, &table.Type{Kind: table.Float, Bits: 64}, text); errors.Unwrap(err) != nil {
		return fmt.Errorf("cannot read %s as an amount: %w", table.Quote(text), errors.Unwrap(err))
	}
	return fmt.Errorf("cannot read %s as an amount", table.Quote(text))
}

func (r *reader) inColumn(column int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %s: %w", r.wanted[column].Name, err)
}
