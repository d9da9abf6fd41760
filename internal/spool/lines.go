package spool

import (
	"bufio"
	"io"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/natural"
	"dayclose/internal/table"
)

// linesInMemory is how many bytes of one worker's lines stay in memory.
const linesInMemory = 2 << 20

// Lines are text that all workers add to, and that is written only once it is complete.
type Lines struct{ spool *Spool[int] }

// NewLines returns lines for the budget's workers. Defer Close.
func NewLines(budget *bucket.Budget) *Lines { return &Lines{newSpool[int](budget, linesInMemory)} }

// Add copies a line, with its end.
func (l *Lines) Add(worker int, line []byte) error { return l.spool.Add(worker, 0, line) }

// Count is the number of lines.
func (l *Lines) Count() (n int64) {
	for _, w := range l.spool.workers {
		n += w.count
	}
	return n
}

// Each passes on the lines: in order if they are few, since people read those.
func (l *Lines) Each(each func(line []byte) error) error {
	const few = 20_000
	if l.Count() > few || slices.ContainsFunc(l.spool.workers, func(w spooler[int]) bool { return w.file != nil }) {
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
