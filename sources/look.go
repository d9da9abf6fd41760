package sources

import (
	"bytes"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A look is what the first values of an untyped column could all be.
type look struct {
	values, numbers, bools int
	// loose are the times that are not spelled as SQL spells them. epochs could be milliseconds since 1970.
	times, withHours, loose, epochs int
	// wholes are numbers without a fraction, and dressed those of them that are spelled as 1001.0 or 1,001,000.
	wholes, dressed int
	// The codes of digits in the input at hand, and in the one before it.
	codes, earlierCodes codes
}

// codes describes one input's values that are all digits.
type codes struct {
	padded   bool // some begin with a zero
	shortest int
}

func (l *look) nextInput() { l.earlierCodes, l.codes = l.codes, codes{} }

func (l *look) add(cell table.Cell, parser *table.Parser) {
	if len(cell) == 0 || strings.EqualFold(string(cell), "null") {
		return
	}
	l.values++
	onlyDigits := len(bytes.Trim(cell, "0123456789")) == 0
	if onlyDigits {
		l.codes.padded = l.codes.padded || len(cell) > 1 && cell[0] == '0'
		if l.codes.shortest == 0 || len(cell) < l.codes.shortest {
			l.codes.shortest = len(cell)
		}
	}
	switch {
	case table.LooksNumeric(cell):
		l.numbers++
		if _, err := parser.Append(nil, &table.Type{Kind: table.Int, Bits: 64}, cell); err == nil {
			if l.wholes++; len(bytes.Trim(cell, "-0123456789")) > 0 {
				l.dressed++
			}
		}
		if onlyDigits && (len(cell) == 12 || len(cell) == 13) {
			l.epochs++
		}
	case string(cell) == "true", string(cell) == "false":
		l.bools++
	case l.times+l.epochs == l.values-1 && !onlyDigits:
		at, err := parser.Clock.Parse(cell)
		if err != nil {
			return
		}
		if l.times++; bytes.Contains(cell, []byte(":")) {
			l.withHours++
		}
		if _, plain := clock.ParseSQL(cell); !plain && at != clock.NoWall {
			l.loose++
		}
	}
}

// unify gives the type in which a column's spellings meet, if the one that the files declare is not that.
func (l *look) unify(declared *table.Type, isKey bool) (table.Type, bool) {
	kind := declared.Kind
	twoSpellings := l.epochs > 0 || l.loose > 0 && l.loose < l.times
	switch {
	case l.values == 0:
	case l.times > 0 && l.times+l.epochs == l.values && (kind == table.Int || kind == table.Untyped && (isKey || twoSpellings)):
		// Sqoop stores times as bare integers; and a key must have one spelling, or its rows would not meet.
		if l.withHours > 0 {
			return table.Type{Kind: table.DateTime}, true
		}
		return table.Type{Kind: table.Date}, true
	case isKey && l.wholes == l.values && (kind == table.Untyped && l.dressed > 0 || kind == table.Float):
		// Two long keys would be one float.
		return table.Type{Kind: table.Int, Bits: 64}, true
	case l.numbers > 0 && l.numbers+l.bools == l.values && (kind == table.Bool || kind == table.Untyped && l.bools > 0 && l.wholes == l.numbers):
		return table.Type{Kind: table.Int, Bits: 32}, true // TINYINT(1), which Sqoop makes a boolean
	case declared.IsNumber() && declared.MySQL == "" && (l.codes.padded || l.earlierCodes.padded):
		return table.Type{}, true // a number would lose the zeros of a code
	}
	return table.Type{}, false
}

// paddedInPart reports whether one input has codes such as 007, and the other seems to have lost their zeros.
func (l *look) paddedInPart(declared *table.Type) bool {
	padded, other := l.codes, l.earlierCodes
	if other.padded {
		padded, other = other, padded
	}
	return padded.padded && !other.padded && (declared.IsNumber() && declared.MySQL == "" || other.shortest > 0 && other.shortest < padded.shortest)
}

// LooksNumeric reports whether an untyped column is an amount. A few dirty cells, or only NULLs so far, must not
// take it out of the comparison.
func (i *Inferred) LooksNumeric(column string) bool {
	return i != nil && 2*i.looks[column].numbers >= i.looks[column].values
}
