package changelog

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"dayclose/internal/table"
)

// window is how far quickFields looks past the start of a field's name: 32 bytes for that, and 32 for its value.
const window = 64

// quickFields converts the fields that follow a member for as long as each has its usual name and a short,
// plain value, and returns the last one. Most of a log's bytes pass through this loop, so it makes few calls,
// and looks at fixed windows that need no bounds checks. Those may reach past the message, but no field may.
func (d *Decoder) quickFields(im *images, s *shape, m *member, spans []span, expected *int) *member {
	text, at, end := d.message[:cap(d.message)], d.at, len(d.message)
	cells, columns, next := im.cells, im.plan.columns, *expected
	for at+window <= len(text) {
		u := &m.usual
		if u.to == nil || u.to.lastWalk == s.walk || u.to.slot == ignored {
			break
		}
		field := (*[window]byte)(text[at:])
		if !u.matches((*[32]byte)(field[:])) {
			break
		}
		if cap(cells)-len(cells) < window {
			cells = slices.Grow(cells, window)
		}
		slot, start := u.to.slot, len(cells)
		c, value, cell := &columns[slot], (*[32]byte)(field[min(uint(u.size), 32):]), (*[window]byte)(cells[start:start+window])
		var size, cellSize int
		var n int64
		switch c.quick {
		case quickText:
			if value[0] != '"' {
				break
			}
			if size = shortStringSize(value); size == c.placeholderSize {
				size = 0
			}
			*(*[32]byte)(cell[:]) = *value
			cell[0], cellSize = byte(size-1), size-1 // the length takes the opening quote's place
		case quickNumber:
			var digits int
			if n, size = table.LeadingDigits(binary.LittleEndian.Uint64(value[:])); size > 1 && value[0] == '0' {
				size = 0
			} else if scale := c.to.Scale; scale > 0 && size > 0 {
				var fraction int64
				fraction, digits = table.LeadingDigits(binary.LittleEndian.Uint64(value[size&15+1:]))
				if n = n*table.Pow10[digits&15] + fraction; digits != scale || value[size&15] != '.' {
					size = 0
					break
				}
				size += 1 + digits
			}
			if after := value[size&31]; after != ',' && after != '}' || n >= c.limit {
				size = 0
			}
		case quickDateTime:
			n, size = plainDateTime(value[:])
		}
		switch {
		case size == 0 && string(value[:4]) == "null" && at+u.size+4 <= end:
			cell[0], size, cellSize, im.hasNull = 0, 4, 1, true
		case size == 0 || at+u.size+size >= end:
			d.at, im.cells, *expected = at, cells, next
			return m
		case cellSize == 0:
			length := (bits.Len64(uint64(n^n<<1)) + 7) / 8 // as table.Row.AppendInt has it
			cell[0], cellSize = byte(length+1), length+1
			binary.BigEndian.PutUint64(cell[1:], uint64(n)<<(uint(64-8*length)&63))
		}
		m, at, cells = u.to, at+u.size+size, cells[:start+cellSize]
		m.lastWalk, spans[slot] = s.walk, span{uint32(start), uint32(start + cellSize)}
		if slot == next {
			next++
		} else {
			im.inOrder = false
		}
	}
	d.at, im.cells, *expected = at, cells, next
	return m
}

// quickLimit is the least unscaled value that quickFields leaves to the slower ways.
func quickLimit(t *table.Type) int64 {
	if t.Kind == table.Decimal {
		return table.Pow10[min(t.Precision, 18)]
	}
	return 1 << 31
}

// quickRoles is quickFields for the plain fields of an envelope, whose values are only kept.
func (d *Decoder) quickRoles(s *shape, m *member) *member {
	text, at, end := d.message[:cap(d.message)], d.at, len(d.message)
	for at+window <= len(text) {
		u := &m.usual
		if u.to == nil || u.to.lastWalk == s.walk || uint(u.to.slot) >= roleKey {
			break
		}
		field := (*[window]byte)(text[at:])
		value, size := (*[32]byte)(field[min(uint(u.size), 32):]), 0
		switch first := value[0]; {
		case !u.matches((*[32]byte)(field[:])):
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
		if size == 0 || at+u.size+size >= end {
			break
		}
		m, at = u.to, at+u.size+size
		m.lastWalk, d.fields[m.slot] = s.walk, value[:size]
	}
	d.at = at
	return m
}

func digitCount(text []byte) int {
	_, digits := table.LeadingDigits(binary.LittleEndian.Uint64(text))
	return digits
}

// shortStringSize is plainStringSize for a string that ends within the window.
func shortStringSize(value *[32]byte) int {
	for i, hide := 0, uint64(0x40); i < len(value); i, hide = i+8, 0 { // the opening quote is hidden
		if stops := stringStops(binary.LittleEndian.Uint64(value[i&24:]) | hide); stops != 0 {
			if i += bits.TrailingZeros64(stops) / 8; value[i&31] == '"' {
				return i + 1
			}
			break
		}
	}
	return 0
}
