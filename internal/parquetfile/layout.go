package parquetfile

import (
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"dayclose/internal/table"
)

// maxHivePrecision is the most digits of a DECIMAL in Hive and Spark.
const maxHivePrecision = 38

// A layout is how a type is written, chosen so that Hive 2, Spark and DuckDB read the same values.
type layout struct {
	form     form
	width    int // as in storedColumn
	physical parquet.Type
	logical  schema.LogicalType
	hive     string
}

func layoutOf(t *table.Type, int96 bool) layout {
	types, none := parquet.Types, schema.NoLogicalType{}
	switch {
	case t.Kind == table.Binary:
		return layout{formBytes, 0, types.ByteArray, none, "BINARY"}
	case t.Kind == table.Bool:
		return layout{formBool, 1, types.Boolean, none, "BOOLEAN"}
	case t.Kind == table.Int && t.Bits == 32:
		return layout{formSigned, 4, types.Int32, none, "INT"}
	case t.Kind == table.Int:
		return layout{formSigned, 8, types.Int64, none, "BIGINT"}
	case t.Kind == table.Float && t.Bits == 32:
		return layout{formFloat, 4, types.Float, none, "FLOAT"}
	case t.Kind == table.Float:
		return layout{formFloat, 8, types.Double, none, "DOUBLE"}
	case t.Kind == table.Decimal && t.Precision <= maxHivePrecision:
		logical := schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		return layout{formTwos, decimalBytes(t.Precision), types.FixedLenByteArray, logical, fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)}
	case t.Kind == table.Date && int96:
		return layout{formDate, 4, types.Int32, schema.DateLogicalType{}, "DATE"}
	case t.Kind == table.DateTime && int96:
		return layout{formInt96, int96Bytes, types.Int96, none, "TIMESTAMP"}
	}
	return layout{formText, 0, types.ByteArray, schema.StringLogicalType{}, "STRING"}
}

// HiveType is the type with which Hive reads a column that a Writer wrote.
func HiveType(t *table.Type, int96 bool) string { return layoutOf(t, int96).hive }

func parquetSchema(columns []columnWriter) (*schema.Schema, error) {
	fields := make(schema.FieldList, len(columns))
	for i := range columns {
		c := &columns[i]
		var err error
		if fields[i], err = schema.NewPrimitiveNodeLogical(c.name, parquet.Repetitions.Optional, c.logical, c.physical, c.width, -1); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.name, err)
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	return schema.NewSchema(root), nil
}
