package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")
var allOnSpark = flag.Bool("all-on-spark", false, "run every script with --engine spark too, and not a quick choice")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dayclose": mainForScripts, "spark-sql": sparkSQL})
}

// TestScripts runs the worked cases in testdata/scripts against the real command.
// $TESTDATA is the repository's testdata folder.
func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t)) }

func scriptParams(t *testing.T, variables ...string) testscript.Params {
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir:                 "testdata/scripts",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testdata)
			env.Vars = append(env.Vars, variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"rows": printRows, "exits": exits, "resave": resave},
	}
}

// exits STATUS ARG... runs dayclose, and requires that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("dayclose", args[1:]...)
	if got := fmt.Sprint(err); got != "exit status "+args[0] {
		ts.Fatalf("got %s, want exit status %s", got, args[0])
	}
}

// rows FOLDER [COLUMN...] prints the Parquet files below a folder as Arrow reads them: sorted, with | between values.
// The folder may be a pattern, and a column may be one that only the path has, as in end_dt=20190731.
func printRows(ts *testscript.TestScript, _ bool, args []string) {
	files, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*.parquet"))
	if err != nil || len(files) == 0 {
		ts.Fatalf("no Parquet file in %s", args[0])
	}
	var lines []string
	for _, name := range files {
		rows, columns := readParquet(ts, name)
		if len(args) > 1 {
			columns = args[1:]
		}
		partition, value, _ := strings.Cut(filepath.Base(filepath.Dir(name)), "=")
		for _, row := range rows {
			row[partition] = value
			var values []string
			for _, column := range columns {
				if _, ok := row[column]; !ok {
					ts.Fatalf("%s has no column %s", name, column)
				}
				values = append(values, row[column])
			}
			lines = append(lines, strings.Join(values, "|")+"\n")
		}
	}
	slices.Sort(lines)
	_, err = fmt.Fprint(ts.Stdout(), strings.Join(lines, ""))
	ts.Check(err)
}

func readParquet(ts *testscript.TestScript, name string) (rows []map[string]string, columns []string) {
	parquet, err := file.OpenParquetFile(name, false)
	ts.Check(err)
	defer parquet.Close()
	reader, err := pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	ts.Check(err)
	table, err := reader.ReadTable(context.Background())
	ts.Check(err)
	defer table.Release()
	for range table.NumRows() {
		rows = append(rows, map[string]string{})
	}
	for i := range int(table.NumCols()) {
		column, row := table.Column(i), 0
		columns = append(columns, column.Name())
		for _, chunk := range column.Data().Chunks() {
			for at := range chunk.Len() {
				rows[row][column.Name()] = spell(chunk, at)
				row++
			}
		}
	}
	return rows, columns
}

func spell(values arrow.Array, at int) string {
	if values.IsNull(at) {
		return "NULL"
	}
	if decimals, ok := values.(*array.Decimal128); ok {
		return decimals.Value(at).ToString(decimals.DataType().(*arrow.Decimal128Type).Scale)
	}
	return values.ValueStr(at)
}

// resave FROM TO STEP... writes a file again as other programs save it. A step is gzip,
// cut (drop the last 10 bytes), bom, or OLD=NEW with Go's escapes, such as ,=\x01 or \n=\r\n.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	content := []byte(ts.ReadFile(args[0]))
	for _, step := range args[2:] {
		switch step {
		case "gzip":
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			_, err := writer.Write(content)
			ts.Check(err)
			ts.Check(writer.Close())
			content = packed.Bytes()
		case "cut":
			content = content[:len(content)-10]
		case "bom":
			content = append([]byte("\ufeff"), content...)
		default:
			unquoted, err := strconv.Unquote(`"` + strings.ReplaceAll(step, `"`, `\"`) + `"`)
			ts.Check(err)
			from, to, _ := strings.Cut(unquoted, "=")
			content = bytes.ReplaceAll(content, []byte(from), []byte(to))
		}
	}
	target := ts.MkAbs(args[1])
	ts.Check(os.MkdirAll(filepath.Dir(target), 0o777))
	ts.Check(os.WriteFile(target, content, 0o666))
}
