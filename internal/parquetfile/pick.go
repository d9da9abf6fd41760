package parquetfile

import (
	"io"

	"dayclose/internal/table"
)

// Pick is Read for the rows that keep has. The values of the others are not converted.
func (d *Decoder) Pick(f *File, r io.ReaderAt, group int, keep Keep, want table.Schema, p *table.Parser,
	each func(row table.Row, index int64) error,
) error {
	if err := d.start(f, r, group, want, p); err != nil {
		return err
	}
	for from, rows := int64(0), f.groups[group].Rows; from < rows; {
		start, end := keep.run(from, rows)
		if err := d.readRows(start, end, each); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// Picked holds a few rows that a copy took out on its way, so that no page is decompressed twice.
// Its zero value is ready, and it keeps its memory from group to group.
type Picked struct{ columns []pickedColumn }

type pickedColumn struct {
	rows  Keep
	cells table.Row // one for each of those rows, unless the file lacks the column
	next  int
}

// CopyAndPick is Copy without a tail. It also puts the rows that pick has, and keep must lack, in picked.
func (w *Writer) CopyAndPick(f *File, r io.ReaderAt, group int, keep, pick Keep, picked *Picked, p *table.Parser) error {
	picked.columns = resize(picked.columns, len(w.schema))
	for i := range picked.columns {
		picked.columns[i] = pickedColumn{rows: pick, cells: picked.columns[i].cells[:0]}
	}
	w.copier.picked = picked
	defer func() { w.copier.picked = nil }()
	return w.Copy(f, r, group, keep, nil, p)
}

// AppendNext appends the first so many cells of the next row, in the writer's types.
func (p *Picked) AppendNext(row table.Row, columns int) table.Row {
	for i := range p.columns[:columns] {
		c := &p.columns[i]
		if len(c.cells) == 0 {
			row = row.AppendNull()
			continue
		}
		end := len(c.cells) - len(c.cells[c.next:].Skip(1))
		row, c.next = append(row, c.cells[c.next:end]...), end
	}
	return row
}

func (p *Picked) column(i int) *pickedColumn {
	if p == nil {
		return nil
	}
	return &p.columns[i]
}

// take converts the picked values of a batch that holds the rows from first up to last.
func (c *pickedColumn) take(in *columnReader, b *batch, first, last int64) (err error) {
	value, counted := 0, first
	for row := c.rows.first(first, last); row < last; row = c.rows.first(row+1, last) {
		if b.defined == nil {
			value = int(row - first)
		} else if value, counted = value+sum(b.defined[counted-first:row-first]), row; b.defined[row-first] == 0 {
			c.cells = c.cells.AppendNull()
			continue
		}
		values, at := &b.values, value
		if in.indexed {
			values, at = &in.dictionary, int(b.indices[value])
		}
		if c.cells, err = in.append(c.cells, values.at(at)); err != nil {
			return in.fault(row, err)
		}
	}
	return nil
}
