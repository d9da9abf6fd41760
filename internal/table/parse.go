package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"dayclose/internal/clock"
)

// A Parser turns text into cells. It never rounds, pads or guesses.
type Parser struct {
	Clock clock.Reader
}

// Append appends the value that text spells in a column of type t. What spells NULL
// is the file format's business, but for MySQL's zero date. Text and binary values are
// taken as they are. On an error the row is returned unchanged.
func (p *Parser) Append(row Row, t *Type, text []byte) (Row, error) {
	var longer Row
	var err error
	switch t.Kind {
	case Untyped, Text, Enum, Set, Binary:
		return row.AppendBytes(text), nil
	case Int, Decimal:
		longer, err = appendExact(row, t, text)
	case Date, DateTime:
		var w clock.Wall
		if w, err = p.Clock.Parse(text); err == nil {
			longer, err = row.AppendTime(t, w)
		}
	case Float:
		longer, err = appendFloat(row, t, text)
	case Bool:
		var b bool
		b, err = parseBool(text)
		longer = row.AppendBool(b)
	case JSON:
		var compact bytes.Buffer
		err = json.Compact(&compact, text)
		longer = row.AppendBytes(compact.Bytes())
	case Time:
		longer, err = appendTimeOfDay(row, text)
	}
	if err != nil {
		return row, fmt.Errorf("cannot read %s as %s: %w", Quote(text), t, err)
	}
	return longer, nil
}

// Convert appends a cell of one type as another, or fails if the value would change.
func (p *Parser) Convert(row Row, to *Type, from *Type, cell Cell) (Row, error) {
	if cell == nil || to.Holds(from) {
		return row.AppendCell(cell), nil
	}
	if from.Kind == Binary {
		if to.IsText() && !utf8.Valid(cell) {
			return row, fmt.Errorf("%s is not UTF-8 text", Quote(cell))
		}
		return p.Append(row, to, cell)
	}
	var buffer [64]byte
	return p.Append(row, to, from.AppendText(buffer[:0], cell))
}

// Holds reports whether each cell of type from is, byte for byte, the same value in type t.
func (t *Type) Holds(from *Type) bool {
	switch t.Kind {
	case Untyped, Text, Enum, Set:
		return from.IsText()
	case Int:
		return from.Kind == Int && from.Bits <= t.Bits
	case Decimal:
		return from.Kind == Decimal && from.Scale == t.Scale && from.Precision <= t.Precision
	case Float:
		return from.Kind == Float && from.Bits == t.Bits
	}
	return from.Kind == t.Kind
}

// Quote shows a value in a message, cut to a length that a terminal can bear.
func Quote(value []byte) string {
	if len(value) > 60 {
		return strconv.Quote(strings.ToValidUTF8(string(value[:60]), "")) + "..."
	}
	return strconv.Quote(string(value))
}

// AppendTime appends a reading to a Date or DateTime column. NoWall is NULL.
func (r Row) AppendTime(t *Type, w clock.Wall) (Row, error) {
	switch {
	case w == clock.NoWall:
		return r.AppendNull(), nil
	case w < clock.FirstDay.Start() || w >= (clock.LastDay+1).Start():
		return r, errors.New("its year is not between 0 and 9999")
	case t.Kind == DateTime:
		return r.AppendInt(int64(w)), nil
	case w != w.Day().Start():
		return r, fmt.Errorf("%q has a time of day; if the file holds instants, check --tz", w)
	}
	return r.AppendInt(int64(w.Day())), nil
}

// Unscaled returns the integer that an Int or Decimal column stores for n / 10^scale,
// in the common case that it needs no more than a multiplication.
func (t *Type) Unscaled(n int64, scale int) (int64, bool) {
	if t.Kind == Int {
		return n, scale == 0 && (t.Bits == 64 || n == int64(int32(n)))
	}
	shift := t.Scale - scale
	room := min(t.Precision, 18) - shift
	if shift < 0 || room < 0 || n >= Pow10[room] || n <= -Pow10[room] {
		return 0, false
	}
	return n * Pow10[shift], true
}

// AppendNumber appends n to an Int or Decimal column, or fails if it does not fit exactly.
func (r Row) AppendNumber(t *Type, n Number) (Row, error) {
	for n.big == nil && n.scale > t.Scale && n.small%10 == 0 {
		n = NewNumber(n.small/10, n.scale-1)
	}
	if unscaled, ok := t.Unscaled(n.small, n.scale); ok && n.big == nil {
		return r.AppendInt(unscaled), nil
	}
	scale := max(n.scale, t.Scale)
	unscaled, lost := new(big.Int).QuoRem(n.unscaledAt(scale), bigPow10(scale-t.Scale), new(big.Int))
	if lost.Sign() != 0 {
		return r, errors.New("it has more decimals than the schema holds, and dayclose does not round; correct --schema")
	}
	fits := unscaled.CmpAbs(bigPow10(t.Precision)) < 0
	if t.Kind == Int {
		_, fits = t.Unscaled(unscaled.Int64(), 0)
		fits = fits && unscaled.IsInt64()
	}
	if !fits {
		return r, errors.New("it is too large for the type; correct --schema")
	}
	return r.AppendBig(unscaled), nil
}

func appendExact(row Row, t *Type, text []byte) (Row, error) {
	if n, scale, used := ScanDecimal(text); used == len(text) && used > 0 {
		if unscaled, ok := t.Unscaled(n, scale); ok {
			return row.AppendInt(unscaled), nil
		}
		return row.AppendNumber(t, NewNumber(n, scale))
	}
	if t.Kind == Int {
		// Sqoop prints TINYINT(1) and BIT(1) as booleans, and a YEAR as its first day.
		if b, err := parseBool(text); err == nil {
			return row.AppendBool(b), nil
		}
		if t.MySQL == "year" {
			text = bytes.TrimSuffix(text, []byte("-01-01"))
		}
		if n, err := strconv.ParseInt(string(text), 10, t.Bits); err == nil {
			return row.AppendInt(n), nil
		}
	}
	plain, err := plainSpelling(text)
	if err != nil {
		return row, err
	}
	n, err := ParseNumber(plain)
	if err != nil {
		if _, isTime := clock.ParseSQL(text); isTime {
			err = errors.New("it is a time, which Sqoop's Parquet and Avro hold as a bare integer; give MySQL's CREATE TABLE with --schema")
		}
		return row, err
	}
	if roundedShape.Match(plain) && n.scale == 0 && n.Abs().Cmp(NewNumber(1e11, 0)) >= 0 {
		return row, errors.New("a spreadsheet has rounded it; export the column with all its digits")
	}
	return row.AppendNumber(t, n)
}

var (
	roundedShape = regexp.MustCompile(`^-?\d\.\d{1,5}E\+\d\d$`)
	unclearComma = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)
	commaGroups  = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	spaceGroups  = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
	commaDecimal = regexp.MustCompile(`^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+$`)
)

// plainSpelling removes the spaces and separators that a spreadsheet adds, where they have one reading.
func plainSpelling(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(text)
	switch {
	case !slices.ContainsFunc(text, func(c byte) bool { return c == ',' || c == ' ' || c == '\'' || c >= utf8.RuneSelf }):
		return text, nil
	case unclearComma.Match(text):
		return nil, errors.New("its comma could mark thousands or decimals; save the file without thousands separators and with a decimal point")
	case commaGroups.Match(text):
		return bytes.ReplaceAll(text, []byte(","), nil), nil
	case spaceGroups.Match(text):
		return []byte(strings.NewReplacer(" ", "", "'", "", "\u00a0", "", "\u202f", "", ",", ".").Replace(string(text))), nil
	case commaDecimal.Match(text):
		return []byte(strings.NewReplacer(".", "", ",", ".").Replace(string(text))), nil
	}
	return text, nil
}

func appendFloat(row Row, t *Type, text []byte) (Row, error) {
	plain, err := plainSpelling(text)
	if err != nil {
		return row, err
	}
	f, err := strconv.ParseFloat(string(plain), t.Bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) || bytes.ContainsAny(plain, "xX_") {
		return row, errNotNumber
	}
	return row.AppendFloat(f, t.Bits), nil
}

var errNotBool = errors.New("neither true nor false")

func parseBool(text []byte) (bool, error) {
	switch text = bytes.TrimSpace(text); {
	case string(text) == "1", bytes.EqualFold(text, []byte("true")):
		return true, nil
	case string(text) == "0", bytes.EqualFold(text, []byte("false")):
		return false, nil
	}
	return false, errNotBool
}

var timeOfDayShape = regexp.MustCompile(`^(-?)(\d{1,3}):([0-5]\d)(?::([0-5]\d)(\.\d{1,9})?)?$`)

func appendTimeOfDay(row Row, text []byte) (Row, error) {
	// The usual spelling is the one that is kept, and is checked as the time of some day.
	if len(text) == len("10:00:00") {
		if _, ok := clock.ParseSQL(append(append(make([]byte, 0, 19), "1970-01-01 "...), text...)); ok {
			return row.AppendBytes(text), nil
		}
	}
	parts := timeOfDayShape.FindSubmatch(bytes.TrimSpace(text))
	if parts == nil {
		return row, errors.New("not a time such as 10:00:00")
	}
	length, _ := time.ParseDuration(fmt.Sprintf("%s%sh%sm0%s%ss", parts[1], parts[2], parts[3], parts[4], parts[5]))
	if length%time.Microsecond != 0 {
		return row, errors.New("more than six digits of fraction, which MySQL cannot hold")
	}
	var buffer [24]byte
	return row.AppendBytes(clock.AppendDuration(buffer[:0], length.Microseconds())), nil
}

// Time reads a cell as a change time, from a column of any type that can hold one. NULL gives NoWall.
func (p *Parser) Time(t *Type, cell Cell) (clock.Wall, error) {
	switch {
	case cell == nil:
		return clock.NoWall, nil
	case t.Kind == DateTime:
		return clock.Wall(cell.Int()), nil
	case t.Kind == Date:
		return clock.Day(cell.Int()).Start(), nil
	case t.IsText() && len(cell) == 0:
		return clock.NoWall, nil
	}
	var w clock.Wall
	var err error
	switch {
	case t.IsText():
		w, err = p.Clock.Parse(cell)
	case t.Kind == Int:
		w, err = p.Clock.FromNumber(cell.Int())
	default:
		w, err = p.Clock.Parse(t.AppendText(nil, cell))
	}
	if err != nil {
		return 0, fmt.Errorf("cannot read %s as a time: %w", Quote(t.AppendText(nil, cell)), err)
	}
	return w, nil
}
