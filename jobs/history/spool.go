package history

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/natural"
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

// Lines are text that all workers add to, and that is written only once it is complete.
type Lines struct {
	spool  *Spool
	counts []int64
}

// NewLines returns lines for the budget's workers. Defer Close.
func NewLines(budget *bucket.Budget) *Lines {
	return &Lines{NewSpool(budget), make([]int64, budget.Workers())}
}

// Add copies a line, with its end.
func (l *Lines) Add(worker int, line []byte) error {
	l.counts[worker]++
	return l.spool.Add(worker, 0, line)
}

// Count is the number of lines.
func (l *Lines) Count() (n int64) {
	for _, count := range l.counts {
		n += count
	}
	return n
}

// Each passes on the lines: in order if they are few, since people read those.
func (l *Lines) Each(each func(line []byte) error) error {
	const few = 20_000
	if l.Count() > few || slices.ContainsFunc(l.spool.workers, func(w spooler) bool { return w.file != nil }) {
		return l.spool.Each(0, each)
	}
	var lines []table.Cell
	for _, w := range l.spool.workers {
		lines = w.pending[0].Split(lines)
	}
	slices.SortFunc(lines, natural.Compare)
	for _, line := range lines {
		if err := each(line); err != nil {
			return err
		}
	}
	return nil
}

// Write writes a header and the lines.
func (l *Lines) Write(out io.Writer, header []byte) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	write := func(line []byte) error {
		_, err := buffered.Write(line)
		return err
	}
	if err := write(header); err != nil {
		return err
	}
	if err := l.Each(write); err != nil {
		return err
	}
	return buffered.Flush()
}

// Reset forgets the lines so far.
func (l *Lines) Reset() {
	l.Close()
	*l = *NewLines(l.spool.budget)
}

// Close frees the lines.
func (l *Lines) Close() { l.spool.Close() }
