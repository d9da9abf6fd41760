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
	columns, walk := im.plan.columns[:len(spans)], s.walk
	// No field is taken twice, so this is room for all.
	cells, start := slices.Grow(im.cells, len(spans)*window/2+window), len(im.cells)
	cells = cells[:cap(cells)]
	for {
		u := &m.usual
		to := u.to
		if to == nil || to.lastWalk == walk || uint(to.slot) >= uint(len(spans)) || at+window > len(text) {
			break
		}
		field := (*[window]byte)(text[at : at+window])
		if !u.matches((*[32]byte)(field[:])) {
			break
		}
		c, value, cell := &columns[to.slot], (*[32]byte)(field[u.size&31:]), (*[32]byte)(cells[start:start+32])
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
			front, back := [16]byte(value[:]), [16]byte(value[16:]) // one assignment would be a call, as the two could overlap
			*(*[16]byte)(cell[:]), *(*[16]byte)(cell[16:]) = front, back
			cell[0], cellSize = byte(size-1), size-1 // the length takes the opening quote's place
		case quickNumber:
			var digits int
			if n, size = table.LeadingDigits(binary.LittleEndian.Uint64(value[:])); size > 1 && value[0] == '0' {
				size = 0
			} else if c.scale > 0 && size > 0 {
				var fraction int64
				fraction, digits = table.LeadingDigits(binary.LittleEndian.Uint64(value[size&15+1:]))
				if n = n*table.Pow10[digits&15] + fraction; digits != c.scale || value[size&15] != '.' {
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
		next := at + u.size + size
		if size == 0 && string(value[:4]) == "null" && next+4 <= end {
			cell[0], next, cellSize, im.hasNull = 0, next+4, 1, true
		} else if size == 0 || next >= end {
			break
		} else if cellSize == 0 {
			length := (bits.Len64(uint64(n^n<<1)) + 7) >> 3 // as table.Row.AppendInt has it
			cell[0], cellSize = byte(length+1), length+1
			binary.BigEndian.PutUint64(cell[1:], uint64(n)<<(uint(64-8*length)&63))
		}
		to.lastWalk, spans[to.slot] = walk, span{uint32(start), uint32(start + cellSize)}
		if to.slot == *expected {
			*expected++
		} else {
			im.inOrder = false
		}
		m, at, start = to, next, start+cellSize
	}
	d.at, im.cells = at, cells[:start]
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
		value, size := (*[32]byte)(field[u.size&31:]), 0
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
