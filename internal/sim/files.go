package sim

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A RowFormat is a way of storing a table of rows.
type RowFormat int

// The formats of an extract.
const (
	SqoopText RowFormat = iota // 0x01 and \N; line breaks are dropped, as by --hive-drop-import-delims
	CSV                        // with a header, and \N
	Parquet                    // as a Sqoop-made Hive table: fixed-length decimals, times as text
)

func (f RowFormat) String() string { return [...]string{"sqoop", "csv", "parquet"}[f] }

// Inputs says how WriteInputs spells the two sides.
type Inputs struct {
	Extract RowFormat
	Full    bool // each extract holds the whole table
	Log     *Log // default: one without faults
	Format  LogFormat
	Gzip    bool // for all text
}

// Paths are what --schema, --offline and --realtime take.
type Paths struct {
	Schema, Offline, Realtime string
}

// WriteInputs writes the DDL, and a dt= partition of each side for every day, under dir.
// The log has one more partition, for the last night.
func (w *World) WriteInputs(dir string, in Inputs) (Paths, error) {
	name := w.config.Table
	paths := Paths{filepath.Join(dir, name+".sql"), filepath.Join(dir, "ods", name), filepath.Join(dir, "binlog", name)}
	err := writeFile(paths.Schema, []byte(w.DDL()), false)
	for day := range w.config.Days {
		err = errors.Join(err, WriteRows(filepath.Join(paths.Offline, w.Partition(day)), w.Extract(day, in.Full), in.Extract, in.Gzip))
	}
	if in.Log == nil {
		in.Log = w.Capture(Faults{})
	}
	for day := range w.config.Days + 1 {
		for i, messages := range in.Log.Messages(day, in.Format) {
			var lines []byte
			for _, message := range messages {
				lines = append(append(lines, cmp.Or(message, "null")...), '\n')
			}
			path := filepath.Join(paths.Realtime, w.Partition(day), fmt.Sprintf("%s-%d.json", name, i))
			err = errors.Join(err, writeFile(path, lines, in.Gzip))
		}
	}
	return paths, err
}

// WriteRows writes rows into dir as two mappers would, in the order of their keys.
func WriteRows(dir string, byKey map[string]Row, format RowFormat, compress bool) error {
	var rows []Row
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		rows = append(rows, byKey[key])
	}
	encode := [...]func([]Row) ([]byte, error){SqoopText: encodeSqoop, CSV: encodeCSV, Parquet: encodeParquet}[format]
	suffix := [...]string{CSV: ".csv", Parquet: ".parquet"}[format]
	for i, part := range [][]Row{rows[:len(rows)/2], rows[len(rows)/2:]} {
		data, err := encode(part)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, fmt.Sprintf("part-m-%05d%s", i, suffix))
		if err := writeFile(path, data, compress && format != Parquet); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(dir, "_SUCCESS"), nil, false)
}

func encodeSqoop(rows []Row) ([]byte, error) {
	dropDelimiters := strings.NewReplacer("\n", "", "\r", "", "\x01", "")
	var data []byte
	for _, row := range rows {
		for i, value := range row {
			switch {
			case value == Null:
				row[i] = `\N`
			case columns[i].kind == datetime:
				row[i] += ".0"
			default:
				row[i] = dropDelimiters.Replace(value)
			}
		}
		data = append(data, strings.Join(row[:], "\x01")+"\n"...)
	}
	return data, nil
}

func encodeCSV(rows []Row) ([]byte, error) {
	records := [][]string{Columns()}
	for _, row := range rows {
		for i, value := range row {
			if value == Null {
				row[i] = `\N`
			}
		}
		records = append(records, row[:])
	}
	var data bytes.Buffer
	err := csv.NewWriter(&data).WriteAll(records)
	return data.Bytes(), err
}

func writeFile(path string, data []byte, compress bool) error {
	if compress {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write(data)
		if err = errors.Join(err, packer.Close()); err != nil {
			return err
		}
		path, data = path+".gz", packed.Bytes()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
