package changelog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"regexp"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// A value is valid JSON, as it was spelled. An absent one is empty.
type value []byte

func (v value) isNull() bool   { return len(v) == 0 || v[0] == 'n' }
func (v value) isString() bool { return len(v) > 0 && v[0] == '"' }
func (v value) isNumber() bool { return len(v) > 0 && (v[0] == '-' || v[0]-'0' <= 9) }

// A cursor walks one message. Its first error sticks, and ends every walk.
type cursor struct {
	message []byte
	at      int
	err     error

	library     jx.Decoder
	unescaped   []byte // holds the texts of this message's strings that had escapes
	libraryOnly bool   // turns each fast path off, so that tests can compare the two
}

var (
	errSyntax    = errors.New("not valid JSON")
	errSurrogate = errors.New(`a \u escape holds half of a character`)
)

func (c *cursor) reset(message []byte) {
	c.message, c.at, c.err, c.unescaped = message, 0, nil, c.unescaped[:0]
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.message)
}

// peek skips space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.message); c.at++ {
		if b := c.message[c.at]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

// take consumes the next byte if it is the one given.
func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.at++
	return true
}

func (c *cursor) expect(b byte) {
	if !c.take(b) {
		c.fail(errSyntax)
	}
}

// element moves to an array's element number i, or past the array's end.
func (c *cursor) element(i int) bool {
	if i == 0 {
		c.expect('[')
	}
	if c.take(']') {
		return false
	}
	if i > 0 {
		c.expect(',')
	}
	return c.err == nil
}

// value consumes the next value.
func (c *cursor) value() value {
	first := c.peek()
	rest := c.message[c.at:]
	size := 0
	switch {
	case c.libraryOnly:
	case first == '"':
		size = plainStringSize(rest)
	case first-'0' <= 9:
		size = plainNumberSize(rest)
	case len(rest) >= 4 && (string(rest[:4]) == "null" || string(rest[:4]) == "true"):
		size = 4
	case len(rest) >= 5 && string(rest[:5]) == "false":
		size = 5
	}
	if size == 0 {
		c.library.ResetBytes(rest)
		raw, err := c.library.Raw()
		if size = len(raw); err != nil {
			c.fail(errSyntax)
			return nil
		}
	}
	c.at += size
	return rest[:size]
}

// stringStops marks the first quote, backslash or control character among eight bytes, by its top bit.
func stringStops(word uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Flipping one bit puts the quote just above the control characters, so one subtraction finds them all.
	return ((word ^ ones*2 - ones*0x21) | (word ^ ones*'\\' - ones)) &^ word & tops
}

// plainStringSize measures the string that text begins with, quotes included. It gives 0 for one with escapes.
func plainStringSize(text []byte) int {
	i := 1
	for ; i+8 <= len(text); i += 8 {
		if stops := stringStops(binary.LittleEndian.Uint64(text[i:])); stops != 0 {
			i += bits.TrailingZeros64(stops) / 8
			break
		}
	}
	for ; i < len(text) && text[i] != '\\' && text[i] >= ' '; i++ {
		if text[i] == '"' {
			return i + 1
		}
	}
	return 0
}

// plainNumberSize measures the whole number that text begins with. It gives 0 for any other number.
func plainNumberSize(text []byte) int {
	i := 1
	for text[0] != '0' && i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == len(text) || text[i] != ',' && text[i] != '}' {
		return 0
	}
	return i
}

// text gives a string's characters, and any other value as it was spelled.
func (c *cursor) text(v value) ([]byte, error) {
	if !v.isString() {
		return v, nil
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1], nil
	}
	c.library.ResetBytes(v)
	start := len(c.unescaped)
	longer, err := c.library.StrAppend(c.unescaped)
	if err != nil {
		return nil, err
	}
	c.unescaped = longer
	// The library would replace half of a surrogate pair without a word.
	if bytes.Contains(longer[start:], []byte(string(utf8.RuneError))) && !wholeEscapes.Match(v) {
		return nil, errSurrogate
	}
	return longer[start:], nil
}

var wholeEscapes = regexp.MustCompile(`(?i)^(?:[^\\]|\\[^u]|\\u(?:[^d]|d[0-7])|\\ud[89ab]..\\ud[c-f])*$`)
