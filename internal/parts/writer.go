package parts

import (
	"errors"
	"fmt"
	"io"

	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
)

const partBytes = 512 << 20

// A part is a file in one of the formats.
type part interface {
	Write(row table.Row) error
	Copy(f *parquetfile.File, r io.ReaderAt, group int, keep parquetfile.Keep, tail table.Row, p *table.Parser) error
	Size() int64
	Close() error
}

// A Writer writes rows into as many parts as they need, and none if there are no rows.
// Use one for each goroutine. After an error its parts must not be published.
type Writer struct {
	// AbsentIsNull is parquetfile.Decoder's, for Copy. Set it before the first row.
	AbsentIsNull func(name string) bool

	create   func() (io.WriteCloser, error)
	schema   table.Schema
	encoding Encoding
	limit    int64 // of a part's size

	file    io.WriteCloser
	part    part
	created bool
	rows    int64
}

// NewWriter returns a Writer that calls create for each part, once it has a row for it.
func NewWriter(create func() (io.WriteCloser, error), schema table.Schema, encoding Encoding) *Writer {
	return &Writer{create: create, schema: schema, encoding: encoding, limit: partBytes}
}

// Rows counts the rows so far.
func (w *Writer) Rows() int64 { return w.rows }

// Write adds a row.
func (w *Writer) Write(row table.Row) error {
	// Asking a part for its size is worth it only now and then.
	if w.part == nil || w.rows%256 == 0 {
		if err := w.makeRoom(); err != nil {
			return err
		}
	}
	w.rows++
	return w.part.Write(row)
}

// Copy adds the kept rows of a row group; see parquetfile.Writer.Copy.
func (w *Writer) Copy(f *parquetfile.File, r io.ReaderAt, group int, keep parquetfile.Keep, tail table.Row, p *table.Parser) error {
	if group < 0 || group >= len(f.Groups()) {
		return fmt.Errorf("there is no row group %d; the file may have been replaced during the run", group)
	}
	kept := keep.Count(0, f.Groups()[group].Rows)
	if kept == 0 {
		return nil
	}
	if err := w.makeRoom(); err != nil {
		return err
	}
	w.rows += kept
	return w.part.Copy(f, r, group, keep, tail, p)
}

// CopyAndPick is parquetfile.Writer's. It must keep a row, and the parts must not be Text.
func (w *Writer) CopyAndPick(f *parquetfile.File, r io.ReaderAt, group int, keep, pick parquetfile.Keep, picked *parquetfile.Picked, p *table.Parser) error {
	if err := w.makeRoom(); err != nil {
		return err
	}
	w.rows += keep.Count(0, f.Groups()[group].Rows)
	return w.part.(*parquetfile.Writer).CopyAndPick(f, r, group, keep, pick, picked, p)
}

// IsText reports whether the parts are Hive's text.
func (w *Writer) IsText() bool { return w.encoding.Format == Text }

// Touch creates the first part if there is none yet, so that a day without rows has a file with its schema.
func (w *Writer) Touch() error {
	if w.created {
		return nil
	}
	return w.makeRoom()
}

// makeRoom sees to it that a part is open and not full.
func (w *Writer) makeRoom() error {
	if w.part != nil && w.part.Size() < w.limit {
		return nil
	}
	if err := w.Close(); err != nil {
		return err
	}
	file, err := w.create()
	if err != nil {
		return err
	}
	if w.part, err = w.newPart(file); err != nil {
		return errors.Join(err, file.Close())
	}
	w.file, w.created = file, true
	return nil
}

func (w *Writer) newPart(file io.Writer) (part, error) {
	e := w.encoding
	if e.Format == Text {
		return &textFile{out: file, schema: w.schema, decoder: parquetfile.Decoder{AbsentIsNull: w.AbsentIsNull}}, nil
	}
	writer, err := parquetfile.NewWriter(file, w.schema, parquetfile.Options{Int96: e.TimeEncoding == Int96, Zone: e.Zone, Buffer: e.Buffer})
	if err != nil {
		return nil, err
	}
	writer.AbsentIsNull = w.AbsentIsNull
	return writer, nil
}

// Close finishes and closes the open part, if there is one.
func (w *Writer) Close() error {
	if w.part == nil {
		return nil
	}
	err := errors.Join(w.part.Close(), w.file.Close())
	w.part, w.file = nil, nil
	return err
}
