package parquetfile

import (
	"bufio"
	"io"

	"dayclose/internal/spare"
)

var usedBuffers spare.Shelf[buffers]

// buffers are a Writer's, emptied by its last row group.
type buffers struct {
	columns []columnWriter // as many as the widest schema has had
	store   pageStore
	out     *bufio.Writer
}

// writer buffers out by at least size bytes.
func (b *buffers) writer(out io.Writer, size int) *bufio.Writer {
	if b.out == nil || b.out.Size() < size {
		b.out = bufio.NewWriterSize(out, size)
	}
	b.out.Reset(out)
	return b.out
}

// borrow takes over the memory of the column that had the same position.
func (c *columnWriter) borrow(used *buffers, position int) {
	if position < len(used.columns) {
		old := &used.columns[position]
		c.dictionary, c.defined, c.indices, c.plain = old.dictionary, old.defined[:0], old.indices[:0], old.plain[:0]
		c.scratch.offsets, c.dictionary.slots = old.scratch.offsets[:0], old.dictionary.slots[:0]
		*old = columnWriter{} // or it would keep what the borrower outgrows
	}
}

// giveBack leaves a closed Writer without memory.
func (w *Writer) giveBack() {
	b := w.borrowed
	b.columns, b.store = append(w.columns, b.columns[min(len(w.columns), len(b.columns)):]...), w.store
	b.out.Reset(nil)
	usedBuffers.Put(b)
	w.borrowed, w.columns, w.store, w.out.Writer = nil, nil, pageStore{}, nil
}
