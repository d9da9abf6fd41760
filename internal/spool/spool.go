// Package spool holds back what all workers write, until it can be read in order.
package spool

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/table"
)

// A Spool keeps records on piles, such as one for each day of a history, which can then
// be read one after another. What exceeds its share of memory goes to disk.
type Spool[Pile cmp.Ordered] struct {
	budget  *bucket.Budget
	limit   int // of the bytes that each worker keeps in memory
	workers []spooler[Pile]
}

type spooler[Pile cmp.Ordered] struct {
	pending map[Pile]table.Row // a record in each cell
	size    int
	count   int64
	file    *os.File
	written int64
	extents map[Pile][][2]int64 // offset and length

	_ [64]byte // the next worker's is in another cache line
}

// New returns a spool for the budget's workers. Defer Close.
func New[Pile cmp.Ordered](budget *bucket.Budget) *Spool[Pile] {
	return newSpool[Pile](budget, budget.WriterBuffer()/4)
}

func newSpool[Pile cmp.Ordered](budget *bucket.Budget, limit int) *Spool[Pile] {
	s := &Spool[Pile]{budget: budget, limit: limit}
	for range budget.Workers() {
		s.workers = append(s.workers, spooler[Pile]{pending: map[Pile]table.Row{}, extents: map[Pile][][2]int64{}})
	}
	return s
}

// Add copies a record.
func (s *Spool[Pile]) Add(worker int, pile Pile, record []byte) (err error) {
	w := &s.workers[worker]
	w.count++
	w.pending[pile] = w.pending[pile].AppendBytes(record)
	if w.size += len(record) + 1; w.size < s.limit {
		return nil
	}
	if w.file == nil {
		if w.file, err = s.budget.TempFile(); err != nil {
			return err
		}
	}
	return w.spill()
}

func (w *spooler[Pile]) spill() error {
	for pile, records := range w.pending {
		if len(records) > 0 {
			if _, err := w.file.Write(records); err != nil {
				return fmt.Errorf("spilling to disk: %w; give --temp-dir a folder with room", err)
			}
			w.extents[pile] = append(w.extents[pile], [2]int64{w.written, int64(len(records))})
			w.written += int64(len(records))
		}
		// Only a pile that has made good use of its memory keeps it.
		if w.pending[pile] = records[:0]; cap(records) > 2*len(records) {
			delete(w.pending, pile)
		}
	}
	w.size = 0
	return nil
}

// Piles lists those that have records, in order.
func (s *Spool[Pile]) Piles() (piles []Pile) {
	for _, w := range s.workers {
		piles = slices.AppendSeq(slices.AppendSeq(piles, maps.Keys(w.pending)), maps.Keys(w.extents))
	}
	slices.Sort(piles)
	return slices.Compact(piles)
}

// Each passes on a pile's records, once all have been added. Piles can be read at the same time.
func (s *Spool[Pile]) Each(pile Pile, each func(record []byte) error) error {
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
		for _, extent := range w.extents[pile] {
			buffer = slices.Grow(buffer[:0], int(extent[1]))[:extent[1]]
			if _, err := w.file.ReadAt(buffer, extent[0]); err != nil {
				return err
			}
			if err := visit(buffer); err != nil {
				return err
			}
		}
		if err := visit(w.pending[pile]); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the spool's files.
func (s *Spool[Pile]) Close() {
	for _, w := range s.workers {
		if w.file != nil {
			_ = w.file.Close() // scratch data, no longer wanted
		}
	}
}
