package parquetfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"dayclose/internal/table"
)

// A form says what a column's stored bytes mean.
type form uint8

const (
	formText     form = iota // UTF-8
	formBytes                // anything
	formUUID                 // 16 bytes
	formBool                 // one byte, once a page is decoded
	formSigned               // little-endian integer, or unscaled decimal
	formUnsigned             // little-endian integer
	formTwos                 // big-endian unscaled decimal
	formFloat                // IEEE 754
	formDate                 // days since 1970
	formTime                 // units since midnight
	formStamp                // units since 1970
	formInt96                // nanoseconds of the day, and the Julian day
)

// maxPrecision is above that of every engine; MySQL's is 65.
const maxPrecision = 100

// A storedColumn is a top-level field of a file.
type storedColumn struct {
	leaf      int // its place among a group's chunks
	physical  parquet.Type
	width     int // of a PLAIN value; 0 if each has its length in front
	optional  bool
	form      form
	natural   table.Type // the type that holds its values unchanged
	perSecond int64      // the unit of formTime and formStamp
	instant   bool       // formStamp counts in UTC
	writer    *origin
	refusal   error // why it cannot be read
}

var (
	errNested      = errors.New("it is a list, map or struct, which a MySQL table cannot hold; give a --schema without it")
	errUnknownType = errors.New("its Parquet type is one that dayclose does not read; give a --schema without it, or write it as a string")
)

// readColumns fills in the columns, and counts the leaves of the schema's tree.
func (f *File) readColumns(meta *metadata.FileMetaData, by *origin) (leaves int, err error) {
	elements := meta.FileMetaData.Schema
	if len(elements) == 0 {
		return 0, damaged("it has no schema")
	}
	if n := elements[0].GetNumChildren(); n < 1 || n > table.MaxColumns {
		return 0, fmt.Errorf("the Parquet file has %d columns, but a table has from 1 to %d", n, table.MaxColumns)
	}
	at, seen := 1, map[string]int{}
	for range elements[0].GetNumChildren() {
		first, column := at, storedColumn{leaf: leaves, writer: by}
		for pending := 1; pending > 0; pending, at = pending-1, at+1 {
			if at >= len(elements) {
				return 0, damaged("its schema is incomplete")
			}
			if children := int(elements[at].GetNumChildren()); children > 0 {
				pending += children
			} else if elements[at].IsSetType() {
				leaves++
			}
		}
		element := elements[first]
		repetition := parquet.Repetition(element.GetRepetitionType())
		if at > first+1 || !element.IsSetType() || repetition == parquet.Repetitions.Repeated {
			column.refusal = errNested
		} else {
			column.optional = repetition == parquet.Repetitions.Optional
			column.refusal = column.describe(meta, first)
		}
		name := table.FoldName(element.Name)
		if twin, twice := seen[name]; twice {
			f.columns[twin].refusal = errors.New("the file has two columns of this name (letter case does not tell them apart); rename one")
		} else {
			seen[name] = len(f.columns)
		}
		f.columns, f.schema = append(f.columns, column), append(f.schema, table.Column{Name: name, Type: column.natural})
	}
	return leaves, nil
}

// describe works out the form and the natural type of one element of the schema.
func (c *storedColumn) describe(meta *metadata.FileMetaData, element int) error {
	node, err := primitiveNode(meta, element)
	if err != nil {
		return errUnknownType
	}
	c.physical = node.PhysicalType()
	c.describePhysical(node.TypeLength())
	switch logical := node.LogicalType().(type) {
	case schema.NoLogicalType:
	case schema.NullLogicalType:
		c.natural = table.Type{}
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		c.form, c.natural = formText, table.Type{}
	case schema.UUIDLogicalType:
		c.form, c.natural = formUUID, table.Type{}
	case schema.IntLogicalType:
		if !logical.IsSigned() {
			c.form = formUnsigned
			if logical.BitWidth() == 64 {
				c.natural = table.Type{Kind: table.Decimal, Precision: 20}
			} else if logical.BitWidth() == 32 {
				c.natural.Bits = 64
			}
		}
	case schema.DecimalLogicalType:
		c.natural = table.Type{Kind: table.Decimal, Precision: int(logical.Precision()), Scale: int(logical.Scale())}
		if c.form != formSigned {
			c.form = formTwos
		}
	case schema.DateLogicalType:
		c.form, c.natural = formDate, table.Type{Kind: table.Date}
	case schema.TimeLogicalType:
		c.form, c.natural, c.perSecond = formTime, table.Type{Kind: table.Time}, perSecond[logical.TimeUnit()]
	case schema.TimestampLogicalType:
		c.form, c.natural, c.perSecond = formStamp, table.Type{Kind: table.DateTime}, perSecond[logical.TimeUnit()]
		c.instant = logical.IsAdjustedToUTC()
	default:
		return errUnknownType
	}
	if c.width < 0 || c.width > maxPageBytes || !plausible(table.Schema{{Type: c.natural}}) {
		c.natural = table.Type{}
		return errUnknownType
	}
	return nil
}

var perSecond = map[schema.TimeUnitType]int64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}

// primitiveNode has the library check that the annotations fit the physical type.
func primitiveNode(meta *metadata.FileMetaData, element int) (node *schema.PrimitiveNode, err error) {
	defer catch(&err)
	return schema.PrimitiveNodeFromThrift(meta.FileMetaData.Schema[element])
}

func (c *storedColumn) describePhysical(length int) {
	switch c.physical {
	case parquet.Types.Boolean:
		c.form, c.width, c.natural = formBool, 1, table.Type{Kind: table.Bool}
	case parquet.Types.Int32, parquet.Types.Int64:
		c.form, c.width = formSigned, c.physical.ByteSize()
		c.natural = table.Type{Kind: table.Int, Bits: 8 * c.width}
	case parquet.Types.Float, parquet.Types.Double:
		c.form, c.width = formFloat, c.physical.ByteSize()
		c.natural = table.Type{Kind: table.Float, Bits: 8 * c.width}
	case parquet.Types.Int96:
		c.form, c.width, c.natural = formInt96, int96Bytes, table.Type{Kind: table.DateTime}
	case parquet.Types.FixedLenByteArray:
		c.form, c.width, c.natural = formBytes, length, table.Type{Kind: table.Binary}
	case parquet.Types.ByteArray:
		if !c.writer.impala { // which does not mark its strings
			c.form, c.natural = formBytes, table.Type{Kind: table.Binary}
		}
	default:
		c.width = -1
	}
}

// plausible reports whether the types' parameters are ones that the table package can work with.
func plausible(columns table.Schema) bool {
	return !slices.ContainsFunc(columns, func(column table.Column) bool {
		switch t := &column.Type; t.Kind {
		case table.Int, table.Float:
			return t.Bits != 32 && t.Bits != 64 || t.Kind == table.Int && t.Scale != 0
		case table.Decimal:
			return t.Precision < 1 || t.Precision > maxPrecision || t.Scale < 0 || t.Scale > t.Precision
		}
		return false
	})
}
