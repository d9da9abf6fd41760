package changelog

import (
	"encoding/binary"
	"math/bits"

	"dayclose/internal/table"
)

// window is how far the quick ways look past the start of an edge; see field.
const window = 64

// A step is all that quickFields needs to know of the field that usually follows another.
type step struct {
	usualEdge
	next            *step
	number          table.ShortNumber
	slot            uint16
	quick           quickWay
	placeholderSize uint8
	skips           bool // the field is not the next in the schema
}

// learn makes steps[expected] the step along an edge to a column, where the schema's order would lead to the slot expected.
func learn(steps []step, expected int, edge usualEdge, c *column) {
	slot := edge.to.slot
	steps[expected] = step{edge, &steps[slot+1], c.to.ShortNumber(), uint16(slot), c.quick, uint8(c.placeholderSize), slot != expected}
}

// quickFields converts fields from a step on, for as long as each has its usual name and a short, plain value.
// It returns the last step that it took, or nil. Most of a log's bytes pass through this loop, so it
// looks at fixed windows that need no bounds checks. Those may reach past the message.
//
//go:noinline
func (d *Decoder) quickFields(im *images, s *step, spans []span) (last *step) {
	text, cells, start := d.message[d.at:cap(d.message)], im.cells[:cap(im.cells)], len(im.cells)
	for s.to != nil && len(text) > window && start < len(cells)-len(table.Window{}) {
		place := &spans[s.slot]
		if !s.matches((*field)(text)) || place.end != 0 {
			break
		}
		value, cell := s.value((*field)(text)), (*table.Window)(cells[start:start+len(table.Window{})])
		var size, cellSize int
		switch s.quick {
		case quickNumber:
			n, digits := s.number.Read(value)
			if after := value[digits&31]; after == ',' || after == '}' {
				size, cellSize = digits, table.PutInt((*[9]byte)(cell[:]), n)
			}
		case quickText:
			if value[0] != '"' {
				break
			}
			if size = shortStringSize(value); size == int(s.placeholderSize) {
				size = 0
			}
			*(*[16]byte)(cell[:]) = [16]byte(value[:]) // one assignment would be a call, as the two could overlap
			*(*[16]byte)(cell[16:]) = [16]byte(value[16:])
			cell[0], cellSize = byte(size-1), size-1 // the length takes the opening quote's place
		case quickDateTime:
			var n int64
			n, size = plainDateTime(value[:])
			cellSize = table.PutInt((*[9]byte)(cell[:]), n)
		}
		if size == 0 {
			if string(value[:4]) != "null" {
				break
			}
			cell[0], size, cellSize, im.hasNull = 0, 4, 1, true
		}
		if s.skips {
			im.inOrder = false
		}
		*place = span{uint32(start), uint32(start + cellSize)}
		text, start = text[(int(s.size)+size)&(window-1):], start+cellSize
		last, s = s, s.next
	}
	im.cells = im.cells[:start]
	d.leave(text)
	return last
}

// leave moves the cursor to the text that a quick way has left. That is past the end of a message that is cut short.
func (c *cursor) leave(text []byte) {
	if c.at = cap(c.message) - len(text); c.at > len(c.message) {
		c.fail(errSyntax)
	}
}

// quickRoles is quickFields for the plain fields of an envelope, whose values are only kept.
//
//go:noinline
func (d *Decoder) quickRoles(m *member, walk uint64) *member {
	text := d.message[d.at:cap(d.message)]
	for len(text) > window {
		u := &m.usual
		to := u.to
		if to == nil || uint(to.slot) >= roleKey || to.lastWalk == walk || !u.matches((*field)(text)) {
			break
		}
		value, size := u.value((*field)(text)), 0
		switch first := value[0]; {
		case first == '"':
			size = shortStringSize(value)
		case first-'1' < 9:
			if size = digitCount(value[:]); size == 8 {
				size += digitCount(value[8:])
			}
			if value[size&31] != ',' {
				size = 0
			}
		case string(value[:4]) == "true", string(value[:4]) == "null":
			size = 4
		}
		if size == 0 {
			break
		}
		to.lastWalk, d.fields[to.slot] = walk, value[:size]
		m, text = to, text[(int(u.size)+size)&(window-1):]
	}
	d.leave(text)
	return m
}

func digitCount(text []byte) int {
	_, digits := table.LeadingDigits(binary.LittleEndian.Uint64(text))
	return digits
}

// shortStringSize is plainStringSize for a string that ends within the window.
func shortStringSize(value *table.Window) int {
	at, stops := 0, stringStops(binary.LittleEndian.Uint64(value[:])|0x40) // the opening quote is hidden
	for stops == 0 {
		if at += 8; at == len(value) {
			return 0
		}
		stops = stringStops(binary.LittleEndian.Uint64(value[at&24:]))
	}
	if at += bits.TrailingZeros64(stops) >> 3; value[at&31] != '"' {
		return 0
	}
	return at + 1
}
