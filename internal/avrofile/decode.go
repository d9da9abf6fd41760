package avrofile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/hamba/avro/v2"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

var errMisfit = damaged("a value does not fit the file's schema")

// A Decoder turns blocks into rows of one schema. It serves one goroutine.
type Decoder struct {
	reader     *Reader
	parser     *table.Parser
	projection *table.Projection
	decompress decompressor
	row, own   table.Row
	text       []byte
}

// Bind makes a decoder for the columns of want, which are found by name. A column
// that the file lacks is an error unless absentIsNull, which may be nil, allows it.
func (r *Reader) Bind(want table.Schema, p *table.Parser, absentIsNull func(string) bool) (*Decoder, error) {
	projection, err := table.Project(r.Schema.Names(), want, absentIsNull)
	if err != nil {
		return nil, err
	}
	return &Decoder{reader: r, parser: p, projection: projection, decompress: decompressors[r.compression]()}, nil
}

// Decode calls each for the rows of a block, with their numbers in the file, from 1. A row is
// valid only during the call. An error from each is returned as it is; the others name the row.
func (d *Decoder) Decode(b Block, each func(row table.Row, number int64) error) error {
	data, err := d.decompress(b.data)
	if err != nil {
		return fmt.Errorf("the block after row %d: %w", b.First, damaged("%w", err))
	}
	for number := b.First + 1; number <= b.First+b.Rows; number++ {
		d.row = d.row[:0]
		for i := range d.reader.fields {
			if data, err = d.readColumn(i, data); err != nil {
				return fmt.Errorf("row %d, column %s: %w", number, d.reader.Schema[i].Name, err)
			}
		}
		if err := each(d.projection.Arrange(d.row), number); err != nil {
			return err
		}
	}
	if len(data) > 0 {
		return fmt.Errorf("the block after row %d: %w", b.First, damaged("it holds more than its %d rows", b.Rows))
	}
	return nil
}

// A value is what the wire holds: an integer or bytes, by the field's type.
type value struct {
	null  bool
	n     int64
	bytes []byte
}

func (d *Decoder) readColumn(i int, data []byte) (rest []byte, err error) {
	f, own, to := &d.reader.fields[i], &d.reader.Schema[i].Type, d.projection.Types[i]
	v, rest, ok := f.read(data)
	switch {
	case !ok:
		return nil, errMisfit
	case to == nil:
	case v.null:
		d.row = d.row.AppendNull()
	case f.base != notTime:
		d.row, err = d.appendTime(to, own, f, v.n)
	case to.Holds(own) && own.Kind != table.Decimal:
		d.row, err = f.appendOwn(d.row, own, v)
	case own.Kind == table.Untyped && len(v.bytes) == 0 && !to.IsText() && to.Kind != table.Binary:
		d.row = d.row.AppendNull()
	default:
		if d.own, err = f.appendOwn(d.own[:0], own, v); err == nil {
			d.row, err = d.convert(to, own)
		}
	}
	return rest, err
}

// convert appends the cell in d.own to the row.
func (d *Decoder) convert(to, own *table.Type) (table.Row, error) {
	cell := d.own.Cell(0)
	if n, ok := own.Number(cell); ok && own.Kind == table.Decimal && (to.Kind == table.Decimal || to.Kind == table.Int) {
		// This also catches a value that is wider than its own type says.
		row, err := d.row.AppendNumber(to, n)
		if err != nil {
			err = fmt.Errorf("cannot read %q as %s: %w", n, to, err)
		}
		return row, err
	}
	return d.parser.Convert(d.row, to, own, cell)
}

func (f *field) read(data []byte) (v value, rest []byte, ok bool) {
	if f.union {
		branch, used := binary.Varint(data)
		if used <= 0 || branch < 0 || branch != f.nullBranch && branch != f.valueBranch {
			return v, nil, false
		}
		if data = data[used:]; branch == f.nullBranch {
			return value{null: true}, data, true
		}
	}
	size := int64(f.size)
	switch f.wire {
	case avro.Null:
		return value{null: true}, data, true
	case avro.Boolean:
		size = 1
	case avro.Float:
		size = 4
	case avro.Double:
		size = 8
	case avro.Fixed:
	default:
		n, used := binary.Varint(data)
		if used <= 0 {
			return v, nil, false
		}
		if data = data[used:]; f.wire != avro.String && f.wire != avro.Bytes {
			return value{n: n}, data, f.wire == avro.Long || n == int64(int32(n))
		}
		size = n
	}
	if size < 0 || size > int64(len(data)) {
		return v, nil, false
	}
	return value{bytes: data[:size]}, data[size:], true
}

// appendOwn appends a value as a cell of the file's own type.
func (f *field) appendOwn(row table.Row, own *table.Type, v value) (table.Row, error) {
	switch own.Kind {
	case table.Bool:
		if v.bytes[0] > 1 {
			return row, errMisfit
		}
		return row.AppendBool(v.bytes[0] == 1), nil
	case table.Int:
		return row.AppendInt(v.n), nil
	case table.Decimal:
		if len(v.bytes) > 64 {
			return row, errMisfit
		}
		return row.AppendTwos(v.bytes), nil
	case table.Float:
		x := float64(math.Float32frombits(binary.LittleEndian.Uint32(v.bytes)))
		if own.Bits == 64 {
			x = math.Float64frombits(binary.LittleEndian.Uint64(v.bytes))
		}
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return row, fmt.Errorf("%v is not a number that MySQL can hold", x)
		}
		return row.AppendFloat(x, own.Bits), nil
	case table.Text:
		if v.n < 0 || v.n >= int64(len(f.symbols)) {
			return row, errMisfit
		}
		return row.AppendString(f.symbols[v.n]), nil
	case table.Untyped:
		if !utf8.Valid(v.bytes) {
			return row, fmt.Errorf("%s is not UTF-8 text", table.Quote(v.bytes))
		}
	}
	return row.AppendBytes(v.bytes), nil
}

func (d *Decoder) appendTime(to, own *table.Type, f *field, n int64) (table.Row, error) {
	if f.base == javaEpoch && to.Kind == table.Int && to.MySQL != "year" {
		// A Hive table over Sqoop's files declares the milliseconds as BIGINT.
		return d.row.AppendNumber(to, table.NewNumber(n, 0))
	}
	w, err := f.wall(n, d.parser.Clock.Zone)
	switch {
	case err != nil:
		return d.row, err
	case own.Kind == table.Time:
		d.text = clock.AppendDuration(d.text[:0], int64(w))
		return d.parser.Append(d.row, to, d.text)
	case to.Kind == own.Kind:
		return d.row.AppendTime(to, w)
	}
	if d.own, err = d.own[:0].AppendTime(own, w); err != nil {
		return d.row, err
	}
	return d.convert(to, own)
}

func (f *field) wall(n int64, zone *clock.Zone) (clock.Wall, error) {
	// Well past the year 9999, and well short of an overflow.
	if limit := math.MaxInt64 / 4 / f.unit; n > limit || n < -limit {
		return 0, errors.New("its year is not between 0 and 9999")
	}
	switch {
	case f.base == wallClock:
		return clock.Wall(n * f.unit), nil
	case zone == nil:
		return 0, clock.ErrNoZone
	case f.base == javaEpoch:
		return zone.JavaWall(clock.Instant(n * f.unit)), nil
	}
	return zone.Wall(clock.Instant(n * f.unit)), nil
}
