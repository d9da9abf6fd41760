package delimited

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A scanKind is a spelling that quickRow reads in the same pass that finds the end of the field.
type scanKind uint8

const (
	scanOther scanKind = iota
	scanText
	scanNumber
	scanDateTime
)

func scanKindOf(t *table.Type) scanKind {
	switch t.Kind {
	case table.Untyped, table.Text, table.Enum, table.Set:
		return scanText
	case table.Int, table.Decimal:
		return scanNumber
	case table.DateTime:
		return scanDateTime
	}
	return scanOther
}

// canScan reports whether a delimiter is one byte that no number or time holds.
func canScan(delimiter string) bool {
	return len(delimiter) == 1 && !strings.Contains("0123456789-.: ", delimiter)
}

// quickRow decodes a line without quotes or escapes into d.row. It gives up on
// any row that is unusual or wrong, and generalRow then has the last word.
func (d *Decoder) quickRow(line []byte) bool {
	l := d.layout
	delimiter, row := l.delimiter[0], d.row[:0]
	if first, _ := utf8.DecodeRune(line); len(line) == 0 || line[0] == delimiter || unicode.IsSpace(first) {
		return false // perhaps blank
	}
	for i := range d.columns {
		c := &d.columns[i]
		size := 0 // until the field is read
		switch c.scan {
		case scanNumber:
			n, scale, used := table.ScanDecimal(line)
			if unscaled, fits := c.typ.Unscaled(n, scale); fits && used > 0 && endsAt(line, used, delimiter) {
				row, size = row.AppendInt(unscaled), used
			}
		case scanDateTime:
			used := min(len(line), len("2019-07-31 10:00:00"))
			for !endsAt(line, used, delimiter) {
				used++
			}
			if w, ok := clock.ParseSQL(line[:used]); ok {
				row, size = row.AppendInt(int64(w)), used
			}
		}
		if size == 0 {
			if size = bytes.IndexByte(line, delimiter); size < 0 {
				size = len(line)
			}
			var err error
			// Text needs no closer look unless it could be NULL, in quotes or an externalLob.
			if c.scan == scanText && size > 0 && (size > l.nulls.longest || !l.nulls.starts[line[0]]) && line[0] != '"' && line[0] != 'e' {
				row = row.AppendBytes(line[:size])
			} else if row, err = d.appendField(row, c, field{raw: line[:size]}); err != nil || c.name == "" && size > 0 {
				return false
			}
		}
		if size == len(line) {
			d.row = row
			return i+1 >= l.minFields
		}
		line = line[size+1:]
	}
	return false
}

func endsAt(line []byte, at int, delimiter byte) bool {
	return at == len(line) || line[at] == delimiter
}
