package sim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Parquet goes through the library alone, so that a fault in the product's reader or writer
// cannot cancel itself out.

func encodeParquet(rows []Row) ([]byte, error) {
	var fields schema.FieldList
	for _, column := range columns {
		var logical schema.LogicalType = schema.StringLogicalType{}
		physical, length := parquet.Types.ByteArray, -1
		switch column.kind {
		case integer:
			logical, physical = schema.NoLogicalType{}, parquet.Types.Int64
		case money:
			logical, physical, length = schema.NewDecimalLogicalType(18, 2), parquet.Types.FixedLenByteArray, 8
		}
		fields = append(fields, schema.MustPrimitive(
			schema.NewPrimitiveNodeLogical(column.name, parquet.Repetitions.Optional, logical, physical, length, -1)))
	}
	root := schema.MustGroup(schema.NewGroupNode("hive_schema", parquet.Repetitions.Required, fields, -1))
	var data bytes.Buffer
	writer := file.NewParquetWriter(&data, root,
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))))
	for chunk := range slices.Chunk(rows, 100) {
		group, err := writer.AppendRowGroupChecked()
		if err != nil {
			return nil, err
		}
		for i := range columns {
			out, err := group.NextColumn()
			if err == nil {
				err = writeColumn(out, chunk, i)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	err := writer.Close()
	return data.Bytes(), err
}

func writeColumn(out file.ColumnChunkWriter, rows []Row, column int) (err error) {
	var values []string
	defined := make([]int16, len(rows))
	for i, row := range rows {
		if row[column] != Null {
			values, defined[i] = append(values, row[column]), 1
		}
	}
	switch out := out.(type) {
	case *file.Int64ColumnChunkWriter:
		_, err = out.WriteBatch(convert(values, number), defined, nil)
	case *file.FixedLenByteArrayColumnChunkWriter:
		_, err = out.WriteBatch(convert(values, func(value string) parquet.FixedLenByteArray {
			return binary.BigEndian.AppendUint64(nil, uint64(number(value)))
		}), defined, nil)
	case *file.ByteArrayColumnChunkWriter:
		_, err = out.WriteBatch(convert(values, func(value string) parquet.ByteArray { return []byte(value) }), defined, nil)
	}
	return err
}

func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = one(value)
	}
	return converted
}

// ReadOutcomes reads a partition of fused rows, or a snapshot, by key. A key twice is an error.
func (w *World) ReadOutcomes(dir string) (map[string]Outcome, error) {
	records, err := ReadParquet(dir)
	if err != nil {
		return nil, err
	}
	outcomes := make(map[string]Outcome, len(records))
	for _, record := range records {
		outcome := Outcome{Deleted: record["src_deleted"] == "true"}
		for i, column := range columns {
			outcome.Row[i] = record[column.name]
		}
		key := w.Key(outcome.Row)
		if _, twice := outcomes[key]; twice {
			return nil, fmt.Errorf("%s has key %s twice", dir, key)
		}
		outcomes[key] = outcome
	}
	return outcomes, nil
}

// ReadParquet reads the Parquet files in dir as records of text by column name, with Null for NULL.
// It knows only the types that the simulated table and its reports are written in.
func ReadParquet(dir string) ([]map[string]string, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.parquet"))
	if err != nil || len(paths) == 0 {
		return nil, errors.Join(err, fmt.Errorf("no Parquet file in %s", dir))
	}
	var records []map[string]string
	for _, path := range paths {
		if records, err = appendRecords(records, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return records, nil
}

func appendRecords(records []map[string]string, path string) ([]map[string]string, error) {
	reader, err := file.OpenParquetFile(path, false)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for g := range reader.NumRowGroups() {
		group, first := reader.RowGroup(g), len(records)
		for range group.NumRows() {
			records = append(records, map[string]string{})
		}
		for c := range group.NumColumns() {
			in, err := group.Column(c)
			if err == nil {
				err = readColumn(in, records[first:])
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

func readColumn(in file.ColumnChunkReader, records []map[string]string) error {
	column := in.Descriptor()
	switch in := in.(type) {
	case *file.BooleanColumnChunkReader:
		return readValues(column, records, in.ReadBatch, strconv.FormatBool)
	case *file.Int32ColumnChunkReader:
		return readValues(column, records, in.ReadBatch, func(n int32) string { return strconv.Itoa(int(n)) })
	case *file.Int64ColumnChunkReader:
		return readValues(column, records, in.ReadBatch, func(n int64) string { return strconv.FormatInt(n, 10) })
	case *file.ByteArrayColumnChunkReader:
		return readValues(column, records, in.ReadBatch, func(text parquet.ByteArray) string { return string(text) })
	case *file.FixedLenByteArrayColumnChunkReader:
		if decimal, ok := column.LogicalType().(schema.DecimalLogicalType); ok && decimal.Scale() == 2 {
			return readValues(column, records, in.ReadBatch, spellTwos)
		}
	}
	return fmt.Errorf("column %s has the unexpected type %s", column.Name(), column.PhysicalType())
}

func spellTwos(twos parquet.FixedLenByteArray) string {
	cents := new(big.Int).SetBytes(twos)
	if int8(twos[0]) < 0 {
		cents.Sub(cents, new(big.Int).Lsh(big.NewInt(1), uint(8*len(twos))))
	}
	return spellCents(cents.Int64())
}

func readValues[T any](column *schema.Column, records []map[string]string,
	read func(int64, []T, []int16, []int16) (int64, int, error), spell func(T) string,
) error {
	values, levels := make([]T, len(records)), make([]int16, len(records))
	if rows, _, err := read(int64(len(records)), values, levels, nil); err != nil || rows != int64(len(records)) {
		return errors.Join(err, fmt.Errorf("column %s ends early", column.Name()))
	}
	for i, record := range records {
		record[column.Name()] = Null
		if levels[i] == column.MaxDefinitionLevel() {
			record[column.Name()], values = spell(values[0]), values[1:]
		}
	}
	return nil
}
