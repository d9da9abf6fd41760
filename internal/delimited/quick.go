package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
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
	delimiter := l.delimiter[0]
	if first, _ := utf8.DecodeRune(line); len(line) == 0 || line[0] == delimiter || unicode.IsSpace(first) {
		return false // perhaps blank
	}
	d.row = slices.Grow(d.row[:0], len(table.Window{})*(len(d.columns)+2))
	for i := 0; i < len(d.columns); i++ {
		taken, used := d.shortFields(d.columns[i:], line)
		if i += taken; used > len(line) {
			return i >= l.minFields
		} else if i == len(d.columns) {
			break
		}
		c, row := &d.columns[i], d.row
		line = line[used:]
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
			if c.scan == scanText && size > 0 && l.isPlainText(line[0], size) {
				row = row.AppendBytes(line[:size])
			} else if row, err = d.appendField(row, c, field{raw: line[:size]}); err != nil || c.name == "" && size > 0 {
				return false
			}
		}
		if d.row = row; size == len(line) {
			return i+1 >= l.minFields
		}
		line = line[size+1:]
	}
	return false
}

// isPlainText reports whether text needs no closer look: it cannot be NULL, in quotes or an externalLob.
func (l *Layout) isPlainText(first byte, size int) bool {
	return (size > l.nulls.longest || !l.nulls.starts[first]) && first != '"' && first != 'e'
}

// shortFields appends a line's first fields to d.row, for as long as each is usual and fits a window, which may reach
// past the line. It counts them and their bytes, with a delimiter after each: one too many if it has taken the last.
//
//go:noinline
func (d *Decoder) shortFields(columns []column, line []byte) (taken, used int) {
	text, room, left := line[:cap(line)], d.row[len(d.row):cap(d.row)], len(line)
	delimiter := d.layout.delimiter[0]
	for ; taken < len(columns) && left > 0 && len(text) > 2*len(table.Window{}) && len(room) > 2*len(table.Window{}); taken++ {
		c, value := &columns[taken], (*table.Window)(text)
		var size, cellSize int
		switch c.scan {
		case scanNumber:
			var n int64
			n, size = c.number.Read(value)
			cellSize = table.PutInt((*[9]byte)(room), n)
		case scanDateTime:
			if w, ok := clock.ParseSeconds((*[19]byte)(value[:])); ok {
				if size, cellSize = 19, table.PutInt((*[9]byte)(room), int64(w)); string(value[19:21]) == ".0" { // as Sqoop ends it
					size = 21
				}
			}
		case scanText:
			if size = min(indexIn(value, delimiter), left); !d.layout.isPlainText(value[0], size) {
				size = 0
			}
			*(*[16]byte)(room[1:]) = [16]byte(value[:]) // one assignment would be a call, as the two could overlap
			*(*[16]byte)(room[17:]) = [16]byte(value[16:])
			room[0], cellSize = byte(size+1), size+1
		}
		if size == 0 || size != left && (size > left || text[size&63] != delimiter) {
			break
		}
		text, room, left = text[(size+1)&63:], room[cellSize&63:], left-size-1
	}
	d.row = d.row[:cap(d.row)-len(room)]
	return taken, len(line) - left
}

// indexIn finds a byte in a window, or gives the window's length.
func indexIn(text *table.Window, b byte) int {
	const ones = 0x0101010101010101
	for at := 0; at < len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at&24:]) ^ ones*uint64(b)
		if found := (word - ones) &^ word & (ones << 7); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return len(text)
}

func endsAt(line []byte, at int, delimiter byte) bool {
	return at == len(line) || line[at] == delimiter
}
