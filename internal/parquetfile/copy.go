package parquetfile

import (
	"errors"
	"fmt"
	"io"

	"dayclose/internal/table"
)

// A copier holds what Copy uses again from call to call.
type copier struct {
	decoder Decoder
	columns []columnCopier
	tail    []table.Cell
	picked  *Picked // during CopyAndPick
}

// Copy appends the rows of a group of f that keep has, with the same result as reading
// and writing them, but column by column. The cells of tail are the values of the writer's
// last columns, which f need not have. Only the rows that are kept must be valid.
func (w *Writer) Copy(f *File, r io.ReaderAt, group int, keep Keep, tail table.Row, p *table.Parser) error {
	if w.err != nil {
		return w.err
	}
	return w.fail(w.copyGroup(f, r, group, keep, tail, p))
}

func (w *Writer) copyGroup(f *File, r io.ReaderAt, group int, keep Keep, tail table.Row, p *table.Parser) error {
	c := &w.copier
	c.tail = tail.Split(c.tail[:0])
	copied := len(w.schema) - len(c.tail)
	if copied < 0 {
		return errors.New("a tail has more cells than its schema has columns")
	}
	c.decoder.AbsentIsNull = w.AbsentIsNull
	if err := c.decoder.start(f, r, group, w.schema[:copied], p); err != nil {
		return err
	}
	c.columns = resize(c.columns, copied)
	for i := range c.columns {
		c.columns[i].start(&c.decoder.columns[i], &w.columns[i], &c.decoder.vectors[i])
		c.columns[i].picking = c.picked.column(i)
	}
	// A group that the buffer cannot hold is copied in equal stripes.
	rows, rowBytes := f.groups[group].Rows, f.rowBytes(group)
	limit := min(max(int64(w.groupBytes)/rowBytes, 1), maxGroupRows)
	stripes := max(1, (rows+limit-1)/limit)
	for from, step := int64(0), (rows+stripes-1)/stripes; from < rows; from += step {
		to := min(from+step, rows)
		kept := keep.Count(from, to)
		if kept == 0 && c.picked == nil {
			continue
		}
		if int64(w.rows)+kept > maxGroupRows || int64(w.store.size)+kept*rowBytes > int64(w.groupBytes) {
			if err := w.endGroup(); err != nil {
				return err
			}
		}
		if err := w.copyStripe(keep, from, to, int(kept)); err != nil {
			return err
		}
	}
	return nil
}

// rowBytes estimates what a row of a group takes once it is written with Snappy.
func (f *File) rowBytes(group int) int64 {
	var size int64
	for i := range f.chunks[group] {
		c := &f.chunks[group][i]
		size += max(c.end-c.start, min(c.uncompressed, 1<<40)/3)
	}
	return size/max(1, f.groups[group].Rows) + 1
}

func (w *Writer) copyStripe(keep Keep, from, to int64, kept int) error {
	c := &w.copier
	for i := range w.columns {
		var constant table.Cell
		switch {
		case i >= len(c.columns):
			constant = c.tail[i-len(c.columns)]
		case !c.columns[i].in.absent:
			if err := c.columns[i].copyRows(keep, from, to); err != nil {
				return err
			}
			continue
		}
		if err := w.columns[i].addRepeated(constant, kept); err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i].name, err)
		}
	}
	w.rows += kept
	return nil
}

// addRepeated adds rows that all hold one cell.
func (c *columnWriter) addRepeated(cell table.Cell, rows int) error {
	if cell == nil {
		for range rows {
			c.addNull()
			c.endFullPage()
		}
		return nil
	}
	encoded, err := c.appendCell(nil, cell)
	if err != nil {
		return err
	}
	for ; rows > 0; rows -= batchRows {
		n := min(rows, batchRows)
		if c.index(sampleValues); c.indexing && c.hasRoom(1, len(encoded)) {
			c.indices = appendRepeated(c.indices, c.entry(encoded), n)
		} else {
			start := len(c.plain)
			for c.plain = append(c.plain, encoded...); len(c.plain) < start+n*len(encoded); {
				c.plain = append(c.plain, c.plain[start:min(len(c.plain), 2*start+n*len(encoded)-len(c.plain))]...)
			}
		}
		c.addRows(n, nil)
	}
	return nil
}

// entry returns the dictionary's index for one PLAIN value.
func (c *columnWriter) entry(encoded []byte) uint32 {
	if c.width == 0 {
		encoded = encoded[lengthBytes:]
	}
	return c.dictionary.index(encoded)
}
