package avrofile

import (
	"errors"
	"fmt"

	"github.com/hamba/avro/v2"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

func init() {
	// Java allows any letter in a name, and MySQL's columns may be named in Chinese.
	avro.SkipNameValidation = true
}

// A timeBase says what an integer that holds a time counts from.
type timeBase uint8

const (
	notTime   timeBase = iota
	wallClock          // 1970-01-01 00:00 on the database's clock; for a TIME, midnight
	utcEpoch
	javaEpoch // the epoch, as java.sql.Timestamp counts it
)

// A field says how a column is stored.
type field struct {
	wire avro.Type
	size int // of a fixed
	// The branches of a union that hold NULL and a value; -1 for one that there is not.
	union                   bool
	nullBranch, valueBranch int64
	symbols                 []string
	base                    timeBase
	unit                    int64 // microseconds in a time's unit
}

type timeEncoding struct {
	kind table.Kind
	base timeBase
	unit int64
}

// timeEncodings are found by a logical type, or by the java.sql.Types code that Sqoop records as sqlType.
var timeEncodings = map[string]timeEncoding{
	"date":                   {table.Date, wallClock, clock.DayLength},
	"time-millis":            {table.Time, wallClock, clock.Millisecond},
	"time-micros":            {table.Time, wallClock, 1},
	"timestamp-millis":       {table.DateTime, utcEpoch, clock.Millisecond},
	"timestamp-micros":       {table.DateTime, utcEpoch, 1},
	"local-timestamp-millis": {table.DateTime, wallClock, clock.Millisecond},
	"local-timestamp-micros": {table.DateTime, wallClock, 1},
	"91":                     {table.Date, javaEpoch, clock.Millisecond},
	"92":                     {table.Time, javaEpoch, clock.Millisecond},
	"93":                     {table.DateTime, javaEpoch, clock.Millisecond},
}

var plainTypes = map[avro.Type]table.Type{
	avro.Null:    {Kind: table.Untyped},
	avro.Boolean: {Kind: table.Bool},
	avro.Int:     {Kind: table.Int, Bits: 32},
	avro.Long:    {Kind: table.Int, Bits: 64},
	avro.Float:   {Kind: table.Float, Bits: 32},
	avro.Double:  {Kind: table.Float, Bits: 64},
	avro.String:  {Kind: table.Untyped}, // which is also how Sqoop stores a DECIMAL
	avro.Enum:    {Kind: table.Text},
	avro.Bytes:   {Kind: table.Binary},
	avro.Fixed:   {Kind: table.Binary},
}

func parseSchema(text []byte) (columns table.Schema, fields []field, err error) {
	parsed, err := avro.ParseBytesWithCache(text, "", &avro.SchemaCache{})
	if err != nil {
		return nil, nil, damaged("its schema: %w", err)
	}
	record, ok := parsed.(*avro.RecordSchema)
	if !ok {
		return nil, nil, fmt.Errorf("it holds values of type %s, not the records of a table", parsed.Type())
	}
	for _, declared := range record.Fields() {
		// Sqoop mends a name that Avro would refuse, and keeps the real one beside it.
		name, ok := declared.Prop("columnName").(string)
		if !ok {
			name = declared.Name()
		}
		t, f, err := parseField(declared)
		if err != nil {
			return nil, nil, fmt.Errorf("column %s: %w", name, err)
		}
		columns, fields = append(columns, table.Column{Name: table.FoldName(name), Type: t}), append(fields, f)
	}
	return columns, fields, columns.Check()
}

func parseField(declared *avro.Field) (t table.Type, f field, err error) {
	schema := declared.Type()
	if union, ok := schema.(*avro.UnionSchema); ok {
		if schema, err = f.readUnion(union); err != nil {
			return t, f, err
		}
	}
	if reference, ok := schema.(*avro.RefSchema); ok {
		schema = reference.Schema()
	}
	f.wire = schema.Type()
	t, ok := plainTypes[f.wire]
	if !ok {
		return t, f, fmt.Errorf("its type is %s, which no MySQL table has: store it as a string", f.wire)
	}
	switch s := schema.(type) {
	case *avro.EnumSchema:
		f.symbols = s.Symbols()
	case *avro.FixedSchema:
		f.size = s.Size()
	}
	meaning, _ := declared.Prop("sqlType").(string)
	if s, ok := schema.(avro.LogicalTypeSchema); ok && s.Logical() != nil {
		meaning = string(s.Logical().Type())
		if decimal, ok := s.Logical().(*avro.DecimalLogicalSchema); ok {
			t = table.Type{Kind: table.Decimal, Precision: decimal.Precision(), Scale: decimal.Scale()}
		}
	}
	if t.Precision > 65 {
		return t, f, fmt.Errorf("%s is wider than MySQL's decimals, which have up to 65 digits", &t)
	}
	// sqlType stays as it is where --map-column-java has made a YEAR an int.
	if encoding, ok := timeEncodings[meaning]; ok && t.Kind == table.Int && (encoding.base != javaEpoch || t.Bits == 64) {
		t, f.base, f.unit = table.Type{Kind: encoding.kind}, encoding.base, encoding.unit
	}
	return t, f, nil
}

// readUnion returns the one type that the union holds besides null.
func (f *field) readUnion(union *avro.UnionSchema) (value avro.Schema, err error) {
	f.union, f.nullBranch, f.valueBranch, value = true, -1, -1, avro.NewNullSchema()
	for i, branch := range union.Types() {
		switch {
		case branch.Type() == avro.Null:
			f.nullBranch = int64(i)
		case f.valueBranch < 0:
			f.valueBranch, value = int64(i), branch
		default:
			return nil, errors.New("it is a union of several types, which no MySQL table has: store it as a string")
		}
	}
	return value, nil
}
