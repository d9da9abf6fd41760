package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"dayclose/internal/clock"
)

// AppendText appends the one spelling that dayclose writes for a value; nothing for NULL.
// Binary values are in base64, as in Hive's text.
func (t *Type) AppendText(dst []byte, cell Cell) []byte {
	if cell == nil || t.IsText() {
		return append(dst, cell...)
	}
	switch t.Kind {
	case Binary:
		return base64.StdEncoding.AppendEncode(dst, cell)
	case Bool:
		return strconv.AppendBool(dst, cell.Int() != 0)
	case Date:
		return clock.Day(cell.Int()).Append(dst)
	case DateTime:
		return clock.Wall(cell.Int()).Append(dst)
	}
	n, _ := t.Number(cell)
	return n.Append(dst)
}

// Text is AppendText as a string.
func (t *Type) Text(cell Cell) string { return string(t.AppendText(nil, cell)) }

// Number reads a cell as an amount. It fails for NULL and for text that is no number.
func (t *Type) Number(cell Cell) (Number, bool) {
	switch {
	case cell == nil:
	case t.Kind == Int, t.Kind == Decimal:
		if len(cell) <= 8 {
			return NewNumber(cell.Int(), t.Scale), true
		}
		return Number{big: cell.Big(), scale: t.Scale}, true
	case t.Kind == Float:
		return fromFloat(cell.Float(), t.Bits), true
	case t.IsText():
		if n, scale, used := ScanDecimal(cell); used == len(cell) && used > 0 {
			return NewNumber(n, scale), true
		}
		plain, unclear := plainSpelling(cell)
		n, err := ParseNumber(plain)
		return n, unclear == nil && err == nil
	}
	return Number{}, false
}

// Same reports whether two cells can be one value that came by different roads.
// It forgives what a road is known to lose: the spelling of an untyped number or
// time, the end of a time's fraction or of a FLOAT, and the line breaks that Sqoop drops for Hive.
func (t *Type) Same(a, b Cell) bool {
	switch {
	case a.Equal(b):
		return true
	case a == nil || b == nil:
		return false
	case t.Kind == DateTime:
		return clock.Wall(a.Int()).Same(clock.Wall(b.Int()))
	case t.Kind == Float && t.Bits == 32:
		return sixDigits(a.Float()) == b.Float() || sixDigits(b.Float()) == a.Float()
	case t.Kind == Untyped && sameUntyped(a, b):
		return true
	}
	return t.IsText() && bytes.Equal(bytes.Map(dropHiveDelimiter, a), bytes.Map(dropHiveDelimiter, b))
}

// sixDigits is a FLOAT as a query returns it; the binlog has all of it.
func sixDigits(f float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', 5, 64), 32)
	return rounded
}

func sameUntyped(a, b Cell) bool {
	x, aErr := ParseNumber(a)
	if y, bErr := ParseNumber(b); aErr == nil && bErr == nil {
		// 007 is a code, not the number 7.
		return x.Cmp(y) == 0 && !zeroPadded(a) && !zeroPadded(b)
	}
	v, aIsTime := clock.ParseSQL(a)
	w, bIsTime := clock.ParseSQL(b)
	return aIsTime && bIsTime && v.Same(w)
}

func zeroPadded(text []byte) bool { return len(text) > 1 && text[0] == '0' && text[1]-'0' <= 9 }

// LooksNumeric reports whether untyped text is spelled as a database spells a number.
func LooksNumeric(text []byte) bool {
	_, ok := (&Type{}).Number(text)
	return ok && !zeroPadded(text)
}

func dropHiveDelimiter(r rune) rune {
	if r == '\n' || r == '\r' || r == 1 {
		return -1
	}
	return r
}

// Same is Type.Same for each column of two rows.
func (s Schema) Same(a, b Row) bool {
	if bytes.Equal(a, b) {
		return true
	}
	for i := range s {
		var x, y Cell
		x, a = a.Cut()
		y, b = b.Cut()
		if !s[i].Type.Same(x, y) {
			return false
		}
	}
	return true
}

// KeyText spells a key whose columns are s: the value itself, or a JSON array for several.
func (s Schema) KeyText(key Row) string {
	if len(s) == 1 {
		return s[0].Type.Text(key.Cell(0))
	}
	values := make([]any, len(s))
	for i, cell := range key.Split(nil) {
		text := s[i].Type.Text(cell)
		if values[i] = text; s[i].Type.IsNumber() {
			values[i] = json.Number(text)
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(values) // strings and numbers cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}
