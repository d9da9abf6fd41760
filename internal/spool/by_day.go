// Package spool holds back what all workers write, until it can be read in order.
package spool

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A ByDay holds records back, by day, so that a run that closes versions into years
// of partitions can write those one after another. What exceeds its share goes to disk.
type ByDay struct {
	budget  *bucket.Budget
	limit   int // of the bytes that each worker keeps in memory
	workers []spooler
}

type spooler struct {
	pending map[clock.Day]table.Row // a record in each cell
	size    int
	count   int64
	file    *os.File
	written int64
	extents map[clock.Day][][2]int64 // offset and length

	_ [64]byte // the next worker's is in another cache line
}

// NewByDay returns a spool for the budget's workers. Defer Close.
func NewByDay(budget *bucket.Budget) *ByDay { return newByDay(budget, budget.WriterBuffer()/4) }

func newByDay(budget *bucket.Budget, limit int) *ByDay {
	s := &ByDay{budget: budget, limit: limit}
	for range budget.Workers() {
		s.workers = append(s.workers, spooler{pending: map[clock.Day]table.Row{}, extents: map[clock.Day][][2]int64{}})
	}
	return s
}

// Add copies a record.
func (s *ByDay) Add(worker int, day clock.Day, record []byte) (err error) {
	w := &s.workers[worker]
	w.count++
	w.pending[day] = w.pending[day].AppendBytes(record)
	if w.size += len(record) + 1; w.size < s.limit {
		return nil
	}
	if w.file == nil {
		if w.file, err = s.budget.TempFile(); err != nil {
			return err
		}
	}
	for day, records := range w.pending {
		if len(records) == 0 {
			continue
		}
		if _, err := w.file.Write(records); err != nil {
			return fmt.Errorf("spilling to disk: %w; give --temp-dir a folder with room", err)
		}
		w.extents[day] = append(w.extents[day], [2]int64{w.written, int64(len(records))})
		w.written += int64(len(records))
	}
	emptied := w.pending[day][:0] // the next record is likely to be of the same day
	clear(w.pending)
	w.pending[day], w.size = emptied, 0
	return nil
}

// Days lists the days that have records, in order.
func (s *ByDay) Days() (days []clock.Day) {
	for _, w := range s.workers {
		days = slices.AppendSeq(slices.AppendSeq(days, maps.Keys(w.pending)), maps.Keys(w.extents))
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// Each passes on a day's records, once all have been added. Days can be read at the same time.
func (s *ByDay) Each(day clock.Day, each func(record []byte) error) error {
	visit := func(records table.Row) (err error) {
		for len(records) > 0 && err == nil {
			var record table.Cell
			record, records = records.Cut()
			err = each(record)
		}
		return err
	}
	var buffer []byte
	for _, w := range s.workers {
		for _, extent := range w.extents[day] {
			buffer = slices.Grow(buffer[:0], int(extent[1]))[:extent[1]]
			if _, err := w.file.ReadAt(buffer, extent[0]); err != nil {
				return err
			}
			if err := visit(buffer); err != nil {
				return err
			}
		}
		if err := visit(w.pending[day]); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the spool's files.
func (s *ByDay) Close() {
	for _, w := range s.workers {
		if w.file != nil {
			_ = w.file.Close() // scratch data, no longer wanted
		}
	}
}
