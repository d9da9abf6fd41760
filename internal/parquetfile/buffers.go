package parquetfile

import "sync"

// usedBuffers passes a closed Writer's memory on to the next. For hundreds of small
// tables, growing it anew costs more than filling it.
var usedBuffers = sync.Pool{New: func() any { return &buffers{} }}

// buffers are a Writer's, emptied by its last row group.
type buffers struct {
	columns []columnWriter
	store   pageStore
}

// borrow takes over the memory of the column that had the same position.
func (c *columnWriter) borrow(used *buffers, position int) {
	if position < len(used.columns) {
		old := &used.columns[position]
		c.dictionary, c.defined, c.indices, c.plain = old.dictionary, old.defined[:0], old.indices[:0], old.plain[:0]
		c.scratch.offsets, c.dictionary.slots = old.scratch.offsets[:0], old.dictionary.slots[:0]
	}
}
