package parquetfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"unicode/utf8"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// maxYear is the last that a YEAR holds.
const maxYear = 2155

// A converter turns a column's stored values into cells of a wanted type.
// This file is the rule; vector.go has shortcuts for common cases.
type converter struct {
	from    *storedColumn
	to      *table.Type
	parser  *table.Parser
	natural table.Row // scratch
	text    []byte    // scratch
}

// append appends one value, or fails if that would change it.
func (c *converter) append(row table.Row, value []byte) (table.Row, error) {
	from, to := c.from, c.to
	switch from.form {
	case formText, formBytes:
		return c.appendText(row, value)
	case formUUID:
		return c.appendText(row, c.spellUUID(value))
	case formBool:
		if to.Kind == table.Int {
			return row.AppendBool(value[0] != 0), nil
		}
		c.natural = c.natural[:0].AppendBool(value[0] != 0)
	case formSigned:
		if from.bareInt64() && (to.IsTime() || to.Kind == table.Time || to.MySQL == "year" && uint64(signed(value)) > maxYear) {
			return c.appendEpoch(row, signed(value))
		}
		c.natural = c.natural[:0].AppendInt(signed(value))
	case formUnsigned:
		var twos [9]byte
		binary.BigEndian.PutUint64(twos[1:], littleEndian(value))
		c.natural = c.natural[:0].AppendTwos(twos[:])
	case formTwos:
		c.natural = c.natural[:0].AppendTwos(value)
	case formFloat:
		f := float(value)
		if err := c.checkFloat(f); err != nil {
			return row, err
		}
		c.natural = c.natural[:0].AppendFloat(f, 8*from.width)
	case formTime:
		micros, err := toMicros(signed(value), from.perSecond)
		if err != nil {
			return row, err
		}
		c.text = clock.AppendDuration(c.text[:0], micros)
		c.natural = c.natural[:0].AppendBytes(c.text)
	case formDate, formStamp, formInt96:
		w, err := from.wall(value, c.parser.Clock.Zone)
		if err != nil {
			return row, err
		}
		if to.IsTime() {
			return row.AppendTime(to, w)
		}
		if c.natural, err = c.natural[:0].AppendTime(&from.natural, w); err != nil {
			return row, err
		}
	}
	return c.appendNatural(row, c.natural.Cell(0))
}

func (c *converter) appendNatural(row table.Row, cell table.Cell) (table.Row, error) {
	from, to := &c.from.natural, c.to
	switch {
	case from.Kind == table.Untyped: // the type of a column of NULLs
		return row, damaged("a column of the NULL type holds a value")
	case from.Kind == table.Decimal && len(cell) > decimalBytes(maxPrecision):
		return row, damaged("a decimal has more digits than its type")
	case from.Kind == table.Decimal && to.Kind == table.Decimal && from.Scale == to.Scale && len(cell) < decimalBytes(to.Precision):
		return row.AppendCell(cell), nil
	case from.IsNumber() && (to.Kind == table.Int || to.Kind == table.Decimal):
		// Not Convert, which would believe the precision that the file declares.
		n, _ := from.Number(cell)
		longer, err := row.AppendNumber(to, n)
		if err != nil {
			return row, fmt.Errorf("cannot read %q as %s: %w", n, to, err)
		}
		return longer, nil
	}
	return c.parser.Convert(row, to, from, cell)
}

func (c *converter) appendText(row table.Row, text []byte) (table.Row, error) {
	switch {
	case c.to.IsText() && !utf8.Valid(text):
		return row, fmt.Errorf("%s is not UTF-8 text; extract the table as UTF-8, or declare the column as binary in --schema", table.Quote(text))
	case (c.to.Kind == table.Time || !c.to.IsText() && c.to.Kind != table.Binary) && spellsNull(text):
		return row.AppendNull(), nil
	}
	return c.parser.Append(row, c.to, text)
}

// spellsNull knows what a string column holds for NULL once delimited text has been loaded into it.
func spellsNull(text []byte) bool {
	return len(text) == 0 || string(text) == `\N` || bytes.EqualFold(text, []byte("null"))
}

func (c *converter) spellUUID(value []byte) []byte {
	c.text = hex.AppendEncode(c.text[:0], value[:4])
	for _, part := range [...][]byte{value[4:6], value[6:8], value[8:10], value[10:]} {
		c.text = hex.AppendEncode(append(c.text, '-'), part)
	}
	return c.text
}

func (c *converter) appendEpoch(row table.Row, n int64) (table.Row, error) {
	w, err := c.from.wallOfInteger(n, c.parser.Clock)
	switch {
	case err != nil:
		return row, fmt.Errorf(`cannot read "%d" as %s: %w`, n, c.to, err)
	case c.to.Kind == table.Int: // a YEAR, which Sqoop takes for its first day
		return row.AppendInt(int64(w.Time().Year())), nil
	case c.to.Kind == table.Time: // which Sqoop puts on 1970-01-01
		c.text = clock.AppendDuration(c.text[:0], int64(w))
		return c.parser.Append(row, c.to, c.text)
	}
	return row.AppendTime(c.to, w)
}

func float(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

// checkFloat refuses a float so large that two values of the wanted type could have become it.
func (c *converter) checkFloat(f float64) error {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Errorf("%v is not a number that MySQL can hold", f)
	}
	digits := 15
	if c.from.width == 4 {
		digits = 6
	}
	if (c.to.Kind == table.Int || c.to.Kind == table.Decimal) && math.Abs(f) >= math.Pow10(digits-c.to.Scale) {
		return fmt.Errorf(`the file holds "%v" as %s, which may have lost digits of the %s; extract the column as a decimal or a string, or declare it as %[2]s in --schema`,
			f, &c.from.natural, c.to)
	}
	return nil
}

// decimalBytes is the least width that holds every decimal of a precision.
func decimalBytes(precision int) int {
	const bitsPerDigit = math.Ln10 / math.Ln2
	return int(float64(precision)*bitsPerDigit+1)/8 + 1
}
