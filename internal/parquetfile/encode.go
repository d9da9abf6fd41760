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

// shortCell is how many bytes addShortCells may overwrite past a page's values.
const shortCell = 40

// A shortForm is a way in which addShortCells writes a column's cells.
type shortForm uint8

const (
	shortBytes shortForm = iota
	shortTwos
	shortSigned
	shortDateTime
)

// shortFormOf also gives the size of the longest cell that the way takes; -1 if there is no way.
func shortFormOf(c *columnWriter) (_ shortForm, longest int) {
	switch {
	case c.ownBytes:
		return shortBytes, 32
	case c.form == formTwos && c.width <= 8:
		return shortTwos, c.width
	case c.form == formSigned:
		return shortSigned, c.width
	case c.form == formText && c.kind.Kind == table.DateTime:
		return shortDateTime, 8
	}
	return 0, -1
}

// addShortCells is add for a row's cells from a column and a place on, for as long as they are short text,
// small numbers or times that do not fill a page. It returns the column and the place that it has reached.
//
//go:noinline
func addShortCells(columns []columnWriter, column int, row table.Row, at int) (int, int) {
	cells := row[at:cap(row)]
	for ; uint(column) < uint(len(columns)) && len(cells) > 64; column++ {
		c := &columns[column]
		start, size := len(c.plain), int(cells[0])-1
		if size < 0 || size > c.longestShort || start+shortCell >= min(cap(c.plain), c.pageBytes) || c.rows+1 >= c.pageRows {
			break
		}
		room, width := (*[shortCell]byte)(c.plain[start:start+shortCell]), c.width
		var n int64
		if size > 0 {
			n = int64(binary.BigEndian.Uint64(cells[1:])) >> (uint(-size*8) & 63)
		}
		switch c.short {
		case shortBytes:
			binary.LittleEndian.PutUint32(room[:], uint32(size))
			*(*[16]byte)(room[lengthBytes:]) = [16]byte(cells[1:])
			*(*[16]byte)(room[lengthBytes+16:]), width = [16]byte(cells[17:]), lengthBytes+size
		case shortTwos:
			binary.BigEndian.PutUint64(room[:], uint64(n)<<(uint(-width*8)&63))
		case shortSigned:
			binary.LittleEndian.PutUint64(room[:], uint64(n))
		case shortDateTime:
			width = len(setLength(clock.Wall(n).Append(room[:lengthBytes]), 0))
		}
		c.plain, cells = c.plain[:start+width], cells[(size+1)&63:]
		c.rows++
	}
	return column, cap(row) - len(cells)
}
