// Package truth holds fuse's output against what MySQL itself printed at midnight.
// It reads that output with Arrow's Parquet reader, and shares no code with the product.
package truth

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// A Row has text or nil for each column. Bytes, and bits in MySQL's rows, are hexadecimal.
type Row = map[string]any

// Day is the day that was played.
const Day = "2019-07-31"

// ReadSnapshot reads a file with a Row on each line.
func ReadSnapshot(t testing.TB, path string) (rows []Row) {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(content)); ; {
		var row Row
		if err := decoder.Decode(&row); err == io.EOF {
			return rows
		} else {
			check(t, err)
		}
		rows = append(rows, row)
	}
}

// Read returns the day's rows in a folder of fuse's output, such as OUT/fused.
func Read(t testing.TB, folder string) []Row {
	t.Helper()
	return ReadPartition(t, filepath.Join(folder, "dt=20190731"))
}

// ReadPartition returns the rows of the Parquet files in a folder.
func ReadPartition(t testing.TB, folder string) (rows []Row) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if len(paths) == 0 {
		t.Fatalf("%s has no parts", folder)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		check(t, err)
		for batches := array.NewTableReader(table, 0); batches.Next(); {
			batch := batches.RecordBatch()
			for i := range int(batch.NumRows()) {
				row := Row{}
				for c, column := range batch.Columns() {
					row[batch.ColumnName(c)] = text(column, i)
				}
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func text(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch column := column.(type) {
	case *array.Binary:
		return hex.EncodeToString(column.Value(i))
	case *array.Decimal128:
		scale := int(column.DataType().(*arrow.Decimal128Type).Scale)
		n := column.Value(i).BigInt()
		digits := fmt.Sprintf("%0*s", scale+1, strings.TrimPrefix(n.String(), "-"))
		return strings.Repeat("-", max(0, -n.Sign())) + strings.TrimSuffix(digits[:len(digits)-scale]+"."+digits[len(digits)-scale:], ".")
	}
	return column.ValueStr(i)
}

// CheckIncrement wants exactly the rows of midnight that were changed on the day, and these keys deleted among others.
// lost, if not nil, spoils MySQL's text as the road that the rows came by is known to.
func CheckIncrement(t testing.TB, out string, midnight []Row, lost func(column, value string) string, deleted ...string) {
	t.Helper()
	want := map[any]Row{}
	for _, row := range midnight {
		want[row["id"]] = row
	}
	seen := map[any]bool{}
	for _, got := range Read(t, filepath.Join(out, "fused")) {
		id := got["id"]
		gone := got["src_deleted"] == "true"
		if seen[id] || gone != (want[id] == nil) || !gone && !ofTheDay(want[id]) {
			t.Errorf("key %v does not belong in the increment so: %v", id, got)
		}
		seen[id] = true
		for column, value := range want[id] {
			if text, ok := value.(string); ok && lost != nil {
				value = lost(column, text)
			}
			if spell(column, got[column], false) != spell(column, value, true) {
				t.Errorf("key %v, %s: got %q, MySQL had %q", id, column, got[column], value)
			}
		}
	}
	for id, row := range want {
		if ofTheDay(row) && !seen[id] {
			t.Errorf("key %v is missing", id)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(deleted), func(id string) bool { return seen[id] }); len(missing) > 0 {
		t.Errorf("the deletes of %v are missing", missing)
	}
}

func ofTheDay(row Row) bool { return strings.HasPrefix(row["update_time"].(string), Day) }

var fraction = regexp.MustCompile(`(:\d\d)\.0+$|(:\d\d\.\d*[1-9])0+$`)

// spell gives one spelling to the values that MySQL and Parquet print differently.
func spell(column string, value any, byMySQL bool) any {
	text, ok := value.(string)
	if !ok || strings.HasPrefix(text, "0000-00-00") {
		return nil
	}
	switch column {
	case "c_bit", "c_bits":
		if n, err := strconv.ParseUint(text, 16, 64); byMySQL && err == nil {
			return strconv.FormatUint(n, 10)
		}
		return strings.NewReplacer("true", "1", "false", "0").Replace(text)
	case "c_float": // MySQL prints six digits
		f, _ := strconv.ParseFloat(text, 32)
		return fmt.Sprintf("%.6g", f)
	case "c_double":
		f, _ := strconv.ParseFloat(text, 64)
		return f
	case "c_json":
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(text)) == nil {
			return compact.String()
		}
	}
	return fraction.ReplaceAllString(text, "$1$2")
}

// Causes returns the cause of each key that has a finding, or all its causes joined by commas.
func Causes(t testing.TB, out string) map[string]string {
	t.Helper()
	causes := map[string]string{}
	for _, finding := range Read(t, filepath.Join(out, "discrepancies")) {
		key, cause := finding["row_key"].(string), finding["cause"].(string)
		if !strings.Contains(causes[key], cause) {
			causes[key] = strings.TrimPrefix(causes[key]+","+cause, ",")
		}
	}
	return causes
}

// CheckLoans wants the increment of midnight, and no findings but those that the night explains.
func CheckLoans(t testing.TB, out string, midnight []Row) {
	t.Helper()
	CheckIncrement(t, out, midnight, nil, "4", "6", "13")
	causes := Causes(t, out)
	for key, want := range map[string]string{"2": "", "3": "realtime_only", "11": "drift", "12": "", "14": "realtime_only", "15": ""} {
		if causes[key] != want {
			t.Errorf("loan %s: got the cause %q, want %q", key, causes[key], want)
		}
	}
	for key, cause := range causes {
		if cause != "drift" && cause != "realtime_only" {
			t.Errorf("loan %s: false finding %s", key, cause)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
