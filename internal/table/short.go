package table

import (
	"encoding/binary"
	"math/bits"
)

// A Window is the bytes at the start of a value, and those that happen to follow it. Readers take
// the values that fit one without a bounds check, which is a good part of the cost of a short value.
// Their loops are marked go:noinline, so that they do not share the registers with their callers.
type Window = [32]byte

// PutInt writes an integer's cell as a Row holds it, and gives its size.
func PutInt(room *[9]byte, n int64) int {
	size := uint(bits.Len64(uint64(n^n<<1))+7) / 8
	room[0] = byte(size + 1)
	binary.BigEndian.PutUint64(room[1:], uint64(n)<<(-size*8&63))
	return int(size + 1)
}

// A ShortNumber reads the usual values of an Int or Decimal column: no sign, up to
// eight digits without a needless zero, and then as many decimals as the column has.
type ShortNumber struct {
	limit uint64 // the least unscaled value that is not taken
	unit  uint32 // the unscaled value of 1
	scale uint8
}

// ShortNumber returns the reader for a column.
func (t *Type) ShortNumber() ShortNumber {
	switch {
	case t.Kind == Int:
		return ShortNumber{limit: 1 << 31}
	case t.Kind == Decimal && t.Scale <= 8:
		return ShortNumber{uint64(Pow10[min(t.Precision, 18)]), uint32(Pow10[t.Scale]), uint8(t.Scale)}
	}
	return ShortNumber{}
}

// Read gives the unscaled value that text begins with, and its length: 0 if it is no short number.
// The caller must check that the value ends there.
func (s *ShortNumber) Read(text *Window) (unscaled int64, size int) {
	unscaled, size = LeadingDigits(binary.LittleEndian.Uint64(text[:]))
	if size == 0 || text[0] == '0' && size > 1 {
		return 0, 0
	}
	if scale := int(s.scale); scale > 0 {
		decimals := binary.LittleEndian.Uint64(text[size&15+1:]) ^ zeros
		if decimals <<= uint(-scale*8) & 63; notDigits(decimals) != 0 || text[size&15] != '.' {
			return 0, 0
		}
		unscaled, size = unscaled*int64(s.unit)+joinDigits(decimals), size+1+scale
	}
	if uint64(unscaled) >= s.limit {
		return 0, 0
	}
	return unscaled, size
}

const zeros = 0x3030303030303030

// notDigits sets the top bit of the first byte that is over 9, and perhaps of later ones.
func notDigits(word uint64) uint64 { return (word + 0x7676767676767676 | word) & 0x8080808080808080 }

// joinDigits reads eight bytes from 0 to 9 as a number whose first digit is the lowest byte.
func joinDigits(word uint64) int64 {
	word = word * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	return int64(word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff * (1 + 10000<<32) >> 32)
}

// LeadingDigits reads the digits that eight bytes of text begin with, all at once: no branch predictor knows
// where a number ends. The value means nothing if there are none.
func LeadingDigits(word uint64) (value int64, digits int) {
	word ^= zeros
	digits = bits.TrailingZeros64(notDigits(word)) >> 3
	return joinDigits(word << (uint(-digits<<3) & 63)), digits
}
