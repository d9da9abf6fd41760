package changelog

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayclose/internal/table"
)

var captures = map[string]Format{
	"maxwell": Maxwell, "maxwell-position": Maxwell, "canal": Canal, "debezium": Debezium, "debezium-schema": Debezium,
}

// readCapture joins the files that match a pattern.
func readCapture(t *testing.T, pattern string) []byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../../testdata/captures", pattern))
	if len(paths) == 0 {
		t.Fatalf("no capture matches %s", pattern)
	}
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if unzipped, notZipped := gzip.NewReader(bytes.NewReader(content)); notZipped == nil {
			content, err = io.ReadAll(unzipped)
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, content...)
	}
	return all
}

// replay applies a log to an empty table, holding each before-image to the row that it replaces.
func replay(t *testing.T, format Format, log []byte, name string, schema table.Schema) map[string]table.Row {
	t.Helper()
	r := newRecorder(format, schema)
	r.Decoder = NewDecoder(format, func(_, seen string) *Table { return map[string]*Table{name: &r.Table}[seen] })
	if err := r.DecodeLines(log); err != nil {
		t.Fatalf("line %d: %v", r.Line, err)
	}
	rows := map[string]table.Row{}
	key := func(row table.Row) string { return schema[0].Type.Text(row.Cell(0)) }
	for i, c := range r.changes {
		if before := beforeImage(c); c.Op == Update || c.Op == Delete {
			if !c.HasBefore || !bytes.Equal(before, rows[key(before)]) {
				t.Errorf("line %d: before-image %s, but the row was %s", r.lines[i], spellRow(schema, before), spellRow(schema, rows[key(before)]))
			}
			delete(rows, key(before))
		}
		if c.Op != Delete {
			rows[key(c.Row)] = c.Row
		}
	}
	if len(r.extras) > 0 {
		t.Errorf("extra fields %q", r.extras)
	}
	return rows
}

// checkMidnight compares rows with what MySQL selected at midnight. The declared schema says how that is spelled.
func checkMidnight(t *testing.T, name string, rows map[string]table.Row, schema, declared table.Schema, except string) {
	t.Helper()
	count := 0
	for line := range bytes.Lines(readCapture(t, "midnight/"+name+".jsonl")) {
		var truth map[string]*string
		if err := json.Unmarshal(line, &truth); err != nil {
			t.Fatal(err)
		}
		count++
		for i, got := range rows[*truth["id"]].Split(nil) {
			column, want := &schema[i], table.Cell(nil)
			if text := truth[column.Name]; text != nil {
				want = mysqlCell(t, &column.Type, &declared[i].Type, *text)
			}
			// MySQL prints six digits of a FLOAT.
			closeEnough := declared[i].Type.MySQL == "float" && got != nil && want != nil && fmt.Sprintf("%.6g", got.Float()) == fmt.Sprintf("%.6g", want.Float())
			if !got.Equal(want) && !closeEnough && column.Name != except {
				t.Errorf("id %s, %s: got %q, want %q", *truth["id"], column.Name, column.Type.Text(got), column.Type.Text(want))
			}
		}
		if rows[*truth["id"]] == nil {
			t.Errorf("id %s is missing", *truth["id"])
		}
	}
	if count != len(rows) {
		t.Errorf("%d rows, want %d", len(rows), count)
	}
}

func mysqlCell(t *testing.T, as, declared *table.Type, text string) table.Cell {
	t.Helper()
	spelled := []byte(text)
	if declared.Kind == table.Binary || declared.MySQL == "bit" {
		spelled, _ = hex.DecodeString(text)
	}
	if declared.MySQL == "bit" {
		spelled = new(big.Int).SetBytes(spelled).Append(nil, 10)
	}
	row, err := new(table.Parser).Append(nil, as, spelled)
	if err != nil {
		t.Fatal(err)
	}
	return row.Cell(0)
}

func TestRealLogsRebuildTheTableAtMidnight(t *testing.T) {
	for folder, format := range captures {
		log := readCapture(t, folder+"/dt=2019073[01]/*")
		for line := range bytes.Lines(log) {
			if got, ok := Detect(line); ok && got != format || !ok && len(line) > len("null\n") {
				t.Errorf("%s: detected %v, %v", line, got, ok)
			}
		}
		for _, name := range []string{"loan", "all_types"} {
			schema := parseSchema(t, string(readCapture(t, name+".sql")))
			t.Run(folder+"/"+name, func(t *testing.T) {
				checkMidnight(t, name, replay(t, format, log, name, schema), schema, schema, "")
				replay(t, format, readCapture(t, folder+"/dt=*/*"), name, schema)
			})
			if format != Canal && !strings.HasSuffix(folder, "schema") {
				continue
			}
			t.Run(folder+"/"+name+"/inferred", func(t *testing.T) {
				found, err := Infer(format, bytes.Split(log, []byte("\n")), func(_, seen string) bool { return seen == name })
				if err != nil || fmt.Sprint(found.Schema.Names()) != fmt.Sprint(schema.Names()) {
					t.Fatal(found, err)
				}
				except := map[Format]string{Debezium: "c_ubigint"}[format] // its schema does not say unsigned
				rows := replay(t, format, log, name, found.Schema)
				if except != "" && name == "all_types" {
					found.Schema[schema.Index(except)].Type = schema[schema.Index(except)].Type
				}
				checkMidnight(t, name, rows, found.Schema, schema, except)
			})
		}
	}
}
