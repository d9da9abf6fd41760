package parts

import (
	"errors"
	"io"

	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
)

const (
	fieldDelimiter = 0x01
	textBuffer     = 64 << 10
)

// escapes holds what follows the backslash for each byte that needs one. Line breaks
// become letters, because Hive splits lines before it looks at escapes.
var escapes = [256]byte{'\\': '\\', fieldDelimiter: fieldDelimiter, '\n': 'n', '\r': 'r'}

// A textFile writes what Hive's LazySimpleSerDe reads with escape.delim set to a
// backslash and serialization.escape.crlf to true.
type textFile struct {
	out     io.Writer
	schema  table.Schema
	decoder parquetfile.Decoder
	lines   []byte
	written int64
	row     table.Row
}

func (t *textFile) Write(row table.Row) error {
	lines := t.lines
	for i := range t.schema {
		if len(row) == 0 {
			return errors.New("a row has fewer cells than its schema has columns")
		}
		var cell table.Cell
		cell, row = row.Cut()
		switch kind := &t.schema[i].Type; {
		case cell == nil:
			lines = append(lines, `\N`...)
		case kind.IsText() && string(cell) == `\N`:
			lines = append(lines, `\\\N`...) // with only its backslash escaped, it would be Sqoop's NULL
		case kind.IsText():
			lines = appendEscaped(lines, cell)
		default:
			lines = kind.AppendText(lines, cell)
		}
		lines = append(lines, fieldDelimiter)
	}
	if len(row) > 0 {
		return errors.New("a row has more cells than its schema has columns")
	}
	lines[len(lines)-1] = '\n'
	if t.lines = lines; len(lines) >= textBuffer {
		return t.flush()
	}
	return nil
}

func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, b := range text {
		if escape := escapes[b]; escape != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(dst, text[start:]...)
}

func (t *textFile) Copy(f *parquetfile.File, r io.ReaderAt, group int, keep parquetfile.Keep, tail table.Row, p *table.Parser) error {
	want := t.schema[:len(t.schema)-len(tail.Split(nil))]
	return t.decoder.Read(f, r, group, 0, f.Groups()[group].Rows, want, p, func(row table.Row, index int64) error {
		if !keep.Has(index) {
			return nil
		}
		t.row = append(append(t.row[:0], row...), tail...)
		return t.Write(t.row)
	})
}

func (t *textFile) flush() error {
	n, err := t.out.Write(t.lines)
	t.lines, t.written = t.lines[:0], t.written+int64(n)
	return err
}

func (t *textFile) Size() int64 { return t.written + int64(len(t.lines)) }

func (t *textFile) Close() error { return t.flush() }
