package parquetfile

import (
	"encoding/binary"
	"fmt"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// appendCell appends the PLAIN form of a cell that is not NULL.
func (c *columnWriter) appendCell(dst []byte, cell table.Cell) ([]byte, error) {
	switch {
	case c.ownBytes:
		return append(binary.LittleEndian.AppendUint32(dst, uint32(len(cell))), cell...), nil
	case c.form == formFloat && len(cell) == c.width:
		dst = append(dst, cell...)
		slices.Reverse(dst[len(dst)-c.width:])
		return dst, nil
	case len(cell) <= 8 && c.form != formFloat:
		return c.appendInteger(dst, cell.Int())
	case c.form == formTwos && len(cell) <= c.width:
		return append(appendRepeated(dst, byte(int8(cell[0])>>7), c.width-len(cell)), cell...), nil
	case c.form == formText:
		return setLength(c.kind.AppendText(append(dst, 0, 0, 0, 0), cell), len(dst)), nil
	}
	return dst, c.misfit()
}

// appendInteger is appendCell for the integer that a cell holds.
func (c *columnWriter) appendInteger(dst []byte, n int64) ([]byte, error) {
	switch c.form {
	case formDate:
		if clock.Day(n) < clock.GregorianBegin {
			return dst, fmt.Errorf("Hive and Spark read a DATE as early as %s differently; use --time-encoding text", clock.Day(n))
		}
		return binary.LittleEndian.AppendUint32(dst, uint32(n)), nil
	case formTwos, formSigned, formBool:
		if c.width > 8 {
			return binary.BigEndian.AppendUint64(appendRepeated(dst, byte(n>>63), c.width-8), uint64(n)), nil
		}
		spare := uint(64-8*c.width) & 63
		if n<<spare>>spare != n {
			return dst, c.misfit()
		}
		if c.form == formTwos {
			return binary.BigEndian.AppendUint64(dst, uint64(n<<spare))[:len(dst)+c.width], nil
		}
		return binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+c.width], nil
	case formInt96:
		return appendInt96(dst, clock.Wall(n), c.zone)
	}
	text := append(dst, 0, 0, 0, 0)
	switch c.kind.Kind {
	case table.DateTime:
		text = clock.Wall(n).Append(text)
	case table.Date:
		text = clock.Day(n).Append(text)
	default:
		text = table.NewNumber(n, c.kind.Scale).Append(text)
	}
	return setLength(text, len(dst)), nil
}

// setLength fills in the length of the last value, which starts at the given place.
func setLength(plain []byte, start int) []byte {
	binary.LittleEndian.PutUint32(plain[start:], uint32(len(plain)-start-lengthBytes))
	return plain
}

func (c *columnWriter) misfit() error { return fmt.Errorf("a value does not fit %s", c.kind) }

// shortCell is how many bytes addShortCells looks at, and may overwrite past a page's values.
const shortCell = 40

// addShortCells is add for a row's first cells, for as long as they are short text or small numbers
// that do not fill a page. It makes no call, and returns the columns and cells that are left.
func addShortCells(columns []columnWriter, row table.Row) ([]columnWriter, table.Row) {
	cells, at := row[:cap(row)], 0
	for i := range columns {
		c := &columns[i]
		start := len(c.plain)
		if at+shortCell > len(cells) || start+shortCell > min(cap(c.plain), c.pageBytes) || c.rows+1 >= c.pageRows {
			return columns[i:], row[at:]
		}
		cell, room := (*[shortCell]byte)(cells[at:at+shortCell]), (*[shortCell]byte)(c.plain[start:start+shortCell])
		size, width := int(cell[0])-1, c.width
		switch {
		case size < 0 || at+size >= len(row):
			return columns[i:], row[at:]
		case c.ownBytes && size <= 32:
			binary.LittleEndian.PutUint32(room[:], uint32(size))
			*(*[32]byte)(room[lengthBytes:]), width = [32]byte(cell[1:]), lengthBytes+size
		case c.form == formTwos && size <= width && width <= 8:
			binary.BigEndian.PutUint64(room[:], uint64(shortInteger(cell, size))<<(uint(64-8*width)&63))
		case c.form == formSigned && size <= width:
			binary.LittleEndian.PutUint64(room[:], uint64(shortInteger(cell, size)))
		default:
			return columns[i:], row[at:]
		}
		c.plain = c.plain[:start+width]
		c.rows++
		at += 1 + size
	}
	return nil, row[at:]
}

func shortInteger(cell *[shortCell]byte, size int) int64 {
	return table.Cell(cell[1 : 1+size&15]).Int()
}
