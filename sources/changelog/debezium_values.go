package changelog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// placeholder stands for a value that the binlog left out, as with binlog_row_image=NOBLOB.
const placeholder = "__debezium_unavailable_value"

var (
	errPlaceholder = errors.New("Debezium did not get its value from the binlog, which needs binlog_row_image=FULL")
	unsignedType   = &table.Type{Kind: table.Decimal, Precision: 20}
)

// undeclared reports a value that only its MySQL type could explain.
func undeclared(v value, doubt string) error {
	return usage.Errorf("%s %s; give MySQL's own CREATE TABLE with --schema, or have Debezium write its schema (schemas.enable=true)", table.Quote(bytes.Trim(v, `"`)), doubt)
}

func (d *Decoder) chooseDebezium(c *column, as *declared) {
	d.choosePlain(c, nil)
	if c.to.Kind == table.Binary || c.to.IsText() {
		c.placeholderSize, c.read = len(`"`+placeholder+`"`), refusePlaceholder(c.read)
	}
	plain, quick := c.read, c.quick
	c.quick = noQuickWay
	if as != nil {
		if read := d.declaredReader(c, as); read != nil {
			c.read = read
			return
		}
	}
	switch kind := c.to.Kind; {
	case c.to.MySQL == "timestamp":
		c.read = d.zonedReader(c)
	case c.to.MySQL == "bit" && kind != table.Binary:
		c.read = byJSONType(d.bitsReader(c), plain)
	case kind == table.Int:
		c.read, c.quick = byJSONType(plain, d.numberAsDecimalReader(c)), quick
	case kind == table.Decimal && as == nil:
		c.read = byJSONType(d.stringAsDecimalReader(c), d.numberAsDecimalReader(c))
	case kind == table.Decimal:
		c.read = byJSONType(plain, d.numberAsDecimalReader(c))
	case as == nil && (c.to.IsTime() || kind == table.Time) && c.to.MySQL != "year":
		c.read = byJSONType(plain, undeclaredTimeReader(c))
	case as == nil && (kind == table.Untyped || kind == table.Text && c.to.MySQL == ""):
		c.read = d.unknownReader(plain)
	default:
		c.quick = quick
	}
}

// declaredReader reads a type that the envelope names, or is nil where the column's own type decides.
func (d *Decoder) declaredReader(c *column, as *declared) reader {
	if count, ok := timeCounts[as.encoding]; ok {
		return count.reader(c)
	}
	switch {
	case as.encoding == decimalEncoding:
		// The converter's decimal.format=NUMERIC writes exact numbers instead.
		return c.via(&as.Type, byJSONType(d.twosReader(&as.Type), d.textReader(&column{to: &as.Type, parser: c.parser})))
	case as.encoding == zonedEncoding:
		return d.zonedReader(c)
	case as.encoding == bitsEncoding:
		return d.bitsReader(c)
	case as.Type.Kind == table.Binary && c.to.Kind != table.Binary:
		return refusePlaceholder(c.via(&as.Type, d.base64Reader))
	}
	return nil
}

func byJSONType(forString, forOthers reader) reader {
	return func(row table.Row, v value) (table.Row, error) {
		if v.isString() {
			return forString(row, v)
		}
		return forOthers(row, v)
	}
}

func refusePlaceholder(read reader) reader {
	encoded := `"` + strictBase64.EncodeToString([]byte(placeholder)) + `"`
	return func(row table.Row, v value) (table.Row, error) {
		if string(v) == `"`+placeholder+`"` || string(v) == encoded {
			return row, errPlaceholder
		}
		return read(row, v)
	}
}

// unknownReader keeps a value of unknown type as it is spelled, unless it looks like one of Debezium's codes.
func (d *Decoder) unknownReader(plain reader) reader {
	const from1990, until2100 = 631_152_000_000, 4_102_444_800_000
	return func(row table.Row, v value) (table.Row, error) {
		if v.isNumber() {
			if n, ok := wholeNumber(v); ok && (n >= from1990 && n < until2100 || n/1000 >= from1990 && n/1000 < until2100) {
				return row, undeclared(v, "could be a number or a DATETIME")
			}
		} else if bytes.HasSuffix(v, []byte(`="`)) {
			if _, err := d.base64(v); err == nil {
				return row, undeclared(v, "could be text, bytes or a DECIMAL")
			}
		}
		return plain(row, v)
	}
}

// zonedReader reads a TIMESTAMP. Debezium gives it an offset; a custom converter may not, and may use any zone.
func (d *Decoder) zonedReader(c *column) reader {
	inUTC := d.utcReader(c)
	return func(row table.Row, v value) (table.Row, error) {
		if !bytes.HasSuffix(v, []byte(`Z"`)) && !endsInOffset.Match(v) {
			return row, fmt.Errorf("%s has no zone, unlike Debezium's TIMESTAMP; if it is on the database's clock, declare the column as DATETIME in --schema", table.Quote(bytes.Trim(v, `"`)))
		}
		return inUTC(row, v)
	}
}

var endsInOffset = regexp.MustCompile(`[+-]\d\d:\d\d"$`)

// bitsReader reads a BIT, whose bytes come lowest first.
func (d *Decoder) bitsReader(c *column) reader {
	return c.via(unsignedType, func(row table.Row, v value) (table.Row, error) {
		raw, err := d.base64(v)
		var word [8]byte
		if copy(word[:], raw) < len(raw) {
			err = fmt.Errorf("%s has more than 64 bits", table.Quote(v))
		}
		return appendUnsigned(row, binary.LittleEndian.Uint64(word[:])), err
	})
}

func appendUnsigned(row table.Row, n uint64) table.Row {
	var twos [9]byte
	binary.BigEndian.PutUint64(twos[1:], n)
	return row.AppendTwos(twos[:])
}

// twosReader reads the base64 of a decimal's unscaled integer.
func (d *Decoder) twosReader(t *table.Type) reader {
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Precision)), nil)
	alwaysFits := limit.BitLen() / 8 // bytes
	return func(row table.Row, v value) (table.Row, error) {
		twos, err := d.base64(v)
		if err != nil {
			return row, err
		}
		if len(twos) == 0 {
			return row, errors.New(`"" is not a DECIMAL`)
		}
		if len(twos) > alwaysFits {
			var fits bool
			if len(twos) <= 8 && limit.IsInt64() {
				n := table.Cell(twos).Int()
				fits = n < limit.Int64() && n > -limit.Int64()
			} else {
				fits = table.Cell(twos).Big().CmpAbs(limit) < 0
			}
			if !fits {
				return row, fmt.Errorf("the base64 %s is too large for %s; correct --schema", table.Quote(v[1:len(v)-1]), t)
			}
		}
		return row.AppendTwos(twos), nil
	}
}

// decimalSpelling is what a message's decimals have shown of the connector's decimal.handling.mode.
type decimalSpelling uint8

const (
	undecided decimalSpelling = iota
	inDigits
	inBase64
)

// stringAsDecimalReader reads a string that no envelope explains: digits, or base64 with the column's scale.
func (d *Decoder) stringAsDecimalReader(c *column) reader {
	digits, twos := d.textReader(c), d.twosReader(c.to)
	return func(row table.Row, v value) (table.Row, error) {
		text := v[1 : len(v)-1]
		spelling := inBase64
		switch {
		case !text.isNumber():
		case text[0] == '-' || bytes.IndexByte(text, '.') >= 0:
			spelling = inDigits
		case len(bytes.TrimLeft(text, "0123456789")) > 0:
		case len(text)%4 != 0 || c.to.Unsigned: // base64 that begins with a digit is negative
			spelling = inDigits
		case c.to.Scale > 0 || text[0] == '0': // digits would have a point, and no zero in front
		case d.decimals != undecided:
			spelling = d.decimals
		default:
			if _, err := twos(row, v); err == nil {
				return row, usage.Errorf("%s could be digits or base64, and no other decimal in the message tells; declare the column as BIGINT "+
					"in --schema if Debezium writes digits, or have it write its schema (schemas.enable=true)", table.Quote(text))
			}
			spelling = inDigits
		}
		if c.to.MySQL != "bigint" { // which another setting governs
			d.decimals = spelling
		}
		switch {
		case spelling == inDigits:
			return digits(row, v)
		case c.to.MySQL == "":
			return row, undeclared(v, "is base64 without its scale, which need not be the one that Hive declares")
		}
		return twos(row, v)
	}
}

// numberAsDecimalReader reads a bare number, which Debezium has held in a long or a double.
func (d *Decoder) numberAsDecimalReader(c *column) reader {
	const exactInDouble = 1e15
	digits := d.textReader(c)
	return func(row table.Row, v value) (table.Row, error) {
		// A BIGINT UNSIGNED wraps around in a long.
		if n, ok := signedNumber(v); ok && n < 0 && c.to.Kind == table.Decimal {
			if c.to.MySQL == "bigint" {
				return appendUnsigned(row, uint64(n)), nil
			}
			if c.to.MySQL == "" && c.to.Scale == 0 {
				return row, undeclared(v, "could be negative or a large BIGINT UNSIGNED")
			}
		}
		longer, err := digits(row, v)
		if err != nil || !v.isNumber() || !bytes.ContainsAny(v, ".eE") {
			return longer, err
		}
		if cell := longer[len(row):].Cell(0); len(cell) > 8 || cell.Int() >= exactInDouble || cell.Int() <= -exactInDouble {
			return row, fmt.Errorf("%s has been through a double, which cannot hold every digit of such a %s; capture with decimal.handling.mode=precise or string", table.Quote(v), c.to)
		}
		return longer, nil
	}
}

func signedNumber(v value) (int64, bool) {
	n, ok := wholeNumber(bytes.TrimPrefix(v, []byte("-")))
	if ok && v[0] == '-' {
		return int64(-n), n <= -math.MinInt64
	}
	return int64(n), ok && n <= math.MaxInt64
}
