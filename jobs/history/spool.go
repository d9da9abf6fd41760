package history

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A Spool holds records back, by day, so that a run that closes versions into years
// of partitions can write those one after another. What exceeds its share goes to disk.
type Spool struct {
	budget  *bucket.Budget
	workers []spooler
}

type spooler struct {
	pending map[clock.Day]table.Row // a record in each cell
	size    int
	file    *os.File
	written int64
	extents map[clock.Day][][2]int64 // offset and length
}

// NewSpool returns a spool for the budget's workers. Defer Close.
func NewSpool(budget *bucket.Budget) *Spool {
	s := &Spool{budget: budget}
	for range budget.Workers() {
		s.workers = append(s.workers, spooler{pending: map[clock.Day]table.Row{}, extents: map[clock.Day][][2]int64{}})
	}
	return s
}

// Add copies a record.
func (s *Spool) Add(worker int, day clock.Day, record []byte) (err error) {
	w := &s.workers[worker]
	w.pending[day] = w.pending[day].AppendBytes(record)
	if w.size += len(record) + 1; w.size < s.budget.WriterBuffer()/4 {
		return nil
	}
	if w.file == nil {
		if w.file, err = s.budget.TempFile(); err != nil {
			return err
		}
	}
	for day, records := range w.pending {
		if _, err := w.file.Write(records); err != nil {
			return fmt.Errorf("spilling to disk: %w; give --temp-dir a folder with room", err)
		}
		w.extents[day] = append(w.extents[day], [2]int64{w.written, int64(len(records))})
		w.written += int64(len(records))
	}
	clear(w.pending)
	w.size = 0
	return nil
}

// Days lists the days that have records, in order.
func (s *Spool) Days() (days []clock.Day) {
	for _, w := range s.workers {
		days = slices.AppendSeq(slices.AppendSeq(days, maps.Keys(w.pending)), maps.Keys(w.extents))
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// Each passes on a day's records, once all have been added. Days can be read at the same time.
func (s *Spool) Each(day clock.Day, each func(record []byte) error) error {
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
func (s *Spool) Close() {
	for _, w := range s.workers {
		if w.file != nil {
			_ = w.file.Close() // scratch data, no longer wanted
		}
	}
}
