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
