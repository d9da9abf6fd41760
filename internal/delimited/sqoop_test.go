package delimited_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"dayclose/internal/avrofile"
	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/delimited"
	"dayclose/internal/table"
)

const captures = "../../testdata/captures"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// midnight reads what MySQL itself printed, by key.
func midnight(columns table.Schema) map[int64]table.Row {
	rows := map[int64]table.Row{}
	for line := range bytes.Lines(must(os.ReadFile(captures + "/midnight/all_types.jsonl"))) {
		var values map[string]*string
		must(0, json.Unmarshal(line, &values))
		var row table.Row
		for _, c := range columns {
			switch text := values[c.Name]; {
			case text == nil:
				row = row.AppendNull()
			case c.Type.Kind == table.Binary:
				row = row.AppendBytes(must(hex.DecodeString(*text)))
			case c.Type.MySQL == "bit":
				row = row.AppendInt(must(strconv.ParseInt(*text, 16, 64)))
			default:
				row = must((&table.Parser{}).Append(row, &c.Type, []byte(*text)))
			}
		}
		rows[row.Cell(0).Int()] = row
	}
	return rows
}

func readText(file []byte, opts delimited.Options, columns table.Schema, each func(table.Row)) error {
	l := must(delimited.Detect(file, true, opts, columns, nil))
	return must(l.Bind(columns, &table.Parser{}, nil)).Decode(file[l.Skip:], func(row table.Row, _ int) error { each(row); return nil })
}

func readAvro(file []byte, columns table.Schema, each func(table.Row)) error {
	r := must(avrofile.Open(bytes.NewReader(file)))
	d := must(r.Bind(columns, &table.Parser{Clock: clock.Reader{Zone: must(clock.LoadZone("Asia/Shanghai"))}}, nil))
	for {
		b, err := r.Next()
		if err == io.EOF {
			return nil
		}
		if err := d.Decode(must(b, err), func(row table.Row, _ int64) error { each(row); return nil }); err != nil {
			return err
		}
	}
}

func TestRealSqoopExtractsEqualTheTable(t *testing.T) {
	columns := must(ddl.Parse(must(os.ReadFile(captures+"/all_types.sql")), "")).Columns
	truth, null := midnight(columns), []string{"null"}
	for name, opts := range map[string]delimited.Options{
		"hive":         {},
		"mysql":        {Enclose: "'", Escape: `\`, Null: null},
		"alphabetical": {Enclose: "'", Escape: `\`, Null: null},
		"escaped":      {Escape: `\`, Null: null},
		"quoted":       {Enclose: `"`, Escape: `\`, Null: null},
		"avro":         {},
		"avro-decimal": {},
	} {
		// Hive's dialect drops line breaks, and Avro microseconds. The others lose nothing.
		lossless, rows := opts.Escape != "", 0
		check := func(row table.Row) {
			rows++
			want := truth[row.Cell(0).Int()]
			for i, c := range columns {
				if a, b := row.Cell(i), want.Cell(i); !c.Type.Same(a, b) || lossless && !a.Equal(b) {
					t.Errorf("%s, row %d, %s: %q, want %q", name, row.Cell(0).Int(), c.Name, c.Type.Text(a), c.Type.Text(b))
				}
			}
		}
		for _, path := range must(filepath.Glob(captures + "/sqoop-" + name + "/all_types/*/part-*")) {
			file := must(os.ReadFile(path))
			var err error
			if filepath.Ext(path) == ".avro" {
				err = readAvro(file, columns, check)
			} else {
				err = readText(file, opts, columns, check)
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if rows != len(truth) {
			t.Errorf("%s has %d rows, want %d", name, rows, len(truth))
		}
	}
}

func TestRealUnescapedExtractIsRefused(t *testing.T) {
	columns := must(ddl.Parse(must(os.ReadFile(captures+"/all_types.sql")), "")).Columns
	file := must(os.ReadFile(captures + "/sqoop-text/all_types/dt=20190731/part-m-00000"))
	if readText(file, delimited.Options{}, columns, func(table.Row) { t.Error("a row with loose commas was read") }) == nil {
		t.Error("no error")
	}
}
