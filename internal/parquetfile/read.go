package parquetfile

import (
	"fmt"
	"io"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// MissingColumn is the error for a wanted column that a file lacks.
type MissingColumn struct{ Name string }

func (m *MissingColumn) Error() string {
	return fmt.Sprintf("the file has no column %s; correct --schema, or if the column was added later, give --absent-is-null %[1]s", m.Name)
}

// A Decoder reads rows. Its zero value is ready, and it keeps its buffers from call
// to call: a page and a little of the file for each column. Use one for each goroutine.
type Decoder struct {
	// AbsentIsNull, if set, tells the wanted columns that are NULL where a file lacks them.
	AbsentIsNull func(name string) bool
	Shortcuts

	integers [][]int64
	columns  []columnReader
	vectors  []vector // beside columns
	row      table.Row
}

// A columnReader gives one wanted column of a row group.
type columnReader struct {
	cursor
	converter
	name   string
	group  int
	absent bool
	// respelled is set once a time has been read that we would write otherwise.
	respelled bool
	// entries is the chunk's dictionary in the wanted type.
	entries                    vector
	entriesTried, entriesValid bool
}

// Read calls each with the rows from index from up to index to of a row group, holding the
// wanted columns in the wanted types. A row is valid only during its call.
func (d *Decoder) Read(f *File, r io.ReaderAt, group int, from, to int64, want table.Schema, p *table.Parser,
	each func(row table.Row, index int64) error,
) error {
	if err := d.start(f, r, group, want, p); err != nil {
		return err
	}
	if from < 0 || to > f.groups[group].Rows {
		return fmt.Errorf("row group %d has no rows %d to %d; the file may have been replaced during the run", group, from+1, to)
	}
	whole := from == 0 && to == f.groups[group].Rows
	if err := d.readRows(from, to, each); err != nil {
		return err
	}
	for i := range d.columns {
		if c := &d.columns[i]; whole && !c.absent && !c.respelled {
			checked := *c.to
			c.chunk.checked.Store(&checked)
		}
	}
	return nil
}

func (d *Decoder) readRows(from, to int64, each func(row table.Row, index int64) error) error {
	for from < to {
		rows, err := d.readBatch(from, int(min(to-from, batchRows)))
		if err != nil {
			return err
		}
		taken, err := d.offerIntegers(from)
		if err != nil {
			return err
		}
		for i := taken; i < rows; i++ {
			d.row = packRow(d.row[:0], d.vectors, i)
			if err := each(d.row, from+int64(i)); err != nil {
				return err
			}
		}
		from += int64(rows)
	}
	return nil
}

func packRow(row table.Row, vectors []vector, i int) table.Row {
	for c := range vectors {
		switch v := &vectors[c]; {
		case !v.integral:
			row = row.AppendCell(v.cell(i))
		case v.integers[i] == nullInteger:
			row = row.AppendNull()
		default:
			row = row.AppendInt(v.integers[i])
		}
	}
	return row
}

// start points a reader at each wanted column.
func (d *Decoder) start(f *File, r io.ReaderAt, group int, want table.Schema, p *table.Parser) error {
	if group < 0 || group >= len(f.groups) {
		return fmt.Errorf("there is no row group %d; the file may have been replaced during the run", group)
	}
	d.columns, d.vectors = resize(d.columns, len(want)), resize(d.vectors, len(want))
	for i := range want {
		c, at := &d.columns[i], f.schema.Index(want[i].Name)
		c.name, c.group, c.absent, c.entriesTried, c.respelled = want[i].Name, group, at < 0, false, false
		if c.absent {
			if d.AbsentIsNull == nil || !d.AbsentIsNull(c.name) {
				return usage.Errorf("%w", &MissingColumn{c.name})
			}
			continue
		}
		stored := &f.columns[at]
		if stored.refusal != nil {
			return fmt.Errorf("column %s: %w", c.name, stored.refusal)
		}
		c.reset(r, stored, &f.chunks[group][at], f.groups[group].Rows)
		c.from, c.to, c.parser = stored, &want[i].Type, p
		c.absent = d.tooEarly(c, &f.chunks[group][at])
	}
	shareReadAhead(d.columns, r)
	return nil
}

// readBatch fills the vectors with at most limit rows, stopping where any column's page ends.
func (d *Decoder) readBatch(from int64, limit int) (int, error) {
	rows := limit
	for i := range d.columns {
		if c := &d.columns[i]; !c.absent {
			if err := c.seek(from); err != nil {
				return 0, c.fault(from, err)
			}
			rows = min(rows, c.left)
		}
	}
	for i := range d.columns {
		if err := d.columns[i].read(&d.vectors[i], rows); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

func (c *columnReader) read(dst *vector, rows int) error {
	if c.absent {
		dst.integral, dst.integers = true, appendRepeated(dst.integers[:0], nullInteger, rows)
		return nil
	}
	first := c.row
	b, err := c.next(rows)
	if err != nil {
		return c.fault(first, err)
	}
	if c.indexed && c.convertEntries() {
		dst.gather(&c.entries, b.indices)
	} else {
		if c.indexed {
			c.lookUp()
		}
		if at, err := c.convert(dst, &b.values); err != nil {
			return c.fault(first+int64(rowOf(b.defined, at)), err)
		}
		if c.to.IsTime() && c.from.width == 0 && !c.respelled {
			c.respelled = !dst.integral || !spelledAsOurs(&b.values, c.to.Kind)
		}
	}
	if b.defined != nil {
		dst.spread(b.defined)
	}
	return nil
}

// convertEntries converts the dictionary once. A bad entry is an error only in a row that uses it.
func (c *columnReader) convertEntries() bool {
	if !c.entriesTried && c.hasDictionary {
		_, err := c.convert(&c.entries, &c.dictionary)
		c.entriesTried, c.entriesValid = true, err == nil
	}
	return c.entriesTried && c.entriesValid
}

// fault places an error. Groups count from 0, as Parquet's tools do, and rows from 1.
func (c *columnReader) fault(row int64, err error) error {
	return fmt.Errorf("row group %d, row %d, column %s: %w", c.group, row+1, c.name, err)
}
