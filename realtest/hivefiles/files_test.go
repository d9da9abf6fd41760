//go:build real

package hivefiles

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/parquetfile"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/realtest/servers"
)

var update = flag.Bool("update", false, "keep the files that Spark and Hive write as internal/parquetfile's fixtures")

const (
	statement = `CREATE TABLE t (id bigint, n int, flag boolean, small decimal(9,6), money decimal(18,2), wide decimal(38,10),
		huge decimal(65,30), ratio double, note string, raw binary, day date, at timestamp) STORED AS PARQUET`
	null = "NULL"
)

// awkward rows are spelled as Spark casts them, but for the bytes of raw.
var awkward = [][]string{
	{"1", "-2147483648", "true", "-999.999999", "9999999999999999.99", "-9999999999999999999999999999.9999999999",
		"99999999999999999999999999999999999.999999999999999999999999999999", "0.1", "渠道 😀", "\x00\xff\n", "9999-12-31", "9999-12-31 23:59:59.999999"},
	{"2", "0", "false", "0.000001", "-0.01", "0.0000000001", "-0.000000000000000000000000000001", "-2.5", "a\x01b\nc\rd\\n\te", "", "1900-01-01", "1988-07-01 12:00:00"},
	{"3", null, null, null, null, null, null, null, null, null, null, null},
	{"4", "7", "true", "1.500000", "100.00", "1.0000000000", null, "1.5", `\N`, "abc", "2019-07-31", "2019-07-31 00:00:00.12"},
	{"5", "7", "true", "1.500000", "100.00", "1.0000000000", null, "1.5", "", "abc", "1969-12-31", "1969-12-31 23:59:59.000001"},
}

// manyRows are enough for several pages, in which some columns keep their dictionary and some give it up.
func manyRows() [][]string {
	rows := slices.Clone(awkward)
	for id := len(rows) + 1; id <= 6000; id++ {
		row := slices.Clone(awkward[id%len(awkward)])
		row[0], row[4] = strconv.Itoa(id), fmt.Sprintf("%d.%02d", id*7919, id%100)
		if id > 2000 {
			row[8] = fmt.Sprint("note ", id)
		}
		rows = append(rows, row)
	}
	return rows
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	schema = must(ddl.Parse([]byte(statement), "")).Columns
	parser = &table.Parser{Clock: clock.Reader{Zone: must(clock.LoadZone("Asia/Shanghai"))}}
)

// write stores rows in a folder. They pass through Copy as well as Write.
func write(t *testing.T, dir string, encoding parts.Encoding, rows [][]string) {
	t.Helper()
	var first bytes.Buffer
	source := must(parquetfile.NewWriter(&first, schema, parquetfile.Options{}))
	w := parts.NewWriter(func() (io.WriteCloser, error) { return os.CreateTemp(dir, "part-*"+encoding.Suffix()) }, schema, encoding)
	for i, values := range rows {
		var row table.Row
		for c, value := range values {
			if value == null {
				row = row.AppendNull()
			} else {
				row = must(parser.Append(row, &schema[c].Type, []byte(value)))
			}
		}
		if i < len(rows)/4 {
			check(t, w.Write(row))
		} else {
			check(t, source.Write(row))
		}
	}
	check(t, source.Close())
	r := bytes.NewReader(first.Bytes())
	f := must(parquetfile.Open(r, r.Size()))
	for group := range f.Groups() {
		check(t, w.Copy(f, r, group, nil, nil, parser))
	}
	check(t, w.Touch())
	check(t, w.Close())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read spells the rows of a folder's one Parquet file that has any.
func read(t *testing.T, dir string, want table.Schema) (rows [][]string) {
	t.Helper()
	for _, path := range must(filepath.Glob(filepath.Join(dir, "part-*"))) {
		data := must(os.ReadFile(path))
		r := bytes.NewReader(data)
		f := must(parquetfile.Open(r, r.Size()))
		for i, group := range f.Groups() {
			check(t, new(parquetfile.Decoder).Read(f, r, i, 0, group.Rows, want, parser, func(row table.Row, _ int64) error {
				rows = append(rows, spell(want, row))
				return nil
			}))
			if *update {
				check(t, os.WriteFile("../../internal/parquetfile/testdata/"+filepath.Base(dir)+".parquet", data, 0o600))
			}
		}
	}
	return rows
}

func spell(schema table.Schema, row table.Row) (values []string) {
	for c, cell := range row.Split(nil) {
		switch {
		case cell == nil:
			values = append(values, null)
		case schema[c].Type.Kind == table.Binary:
			values = append(values, string(cell))
		default:
			values = append(values, schema[c].Type.Text(cell))
		}
	}
	return values
}

func compare(t *testing.T, what string, got, want [][]string) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: %d rows, want %d", what, len(got), len(want))
		return
	}
	for i := range got {
		if !slices.Equal(got[i], want[i]) {
			t.Errorf("%s:\n got %q\nwant %q", what, got[i], want[i])
			return
		}
	}
}

func spellResult(result servers.SparkResult) (rows [][]string) {
	for _, row := range result {
		values := slices.Repeat([]string{null}, len(row))
		for c, value := range row {
			if value != nil {
				values[c] = *value
			}
		}
		rows = append(rows, values)
	}
	return rows
}

func TestSparkAndHive(t *testing.T) {
	root, rows := t.TempDir(), manyRows()
	var statements []string
	expected := map[int][][]string{}
	run := func(format string, args ...any) { statements = append(statements, fmt.Sprintf(format, args...)) }
	query := func(want [][]string, from string) {
		expected[len(statements)] = want
		run("SELECT * FROM %s ORDER BY id", from)
	}
	inHex := make([][]string, len(rows))
	for i, row := range rows {
		if inHex[i] = slices.Clone(row); row[9] != null {
			inHex[i][9] = fmt.Sprintf("%X", row[9])
		}
	}

	run("SET spark.sql.hive.convertMetastoreParquet=false")
	for name, encoding := range map[string]parts.Encoding{
		"strings": {}, "int96": {TimeEncoding: parts.Int96}, "delimited": {Format: parts.Text, TimeEncoding: parts.Int96},
	} {
		dir := filepath.Join(root, name)
		check(t, os.Mkdir(dir, 0o700))
		encoding.Zone, encoding.Buffer = parser.Clock.Zone, 2<<20
		write(t, dir, encoding, rows)
		write(t, dir, encoding, nil)
		var columns []string
		for i := range schema {
			columns = append(columns, schema[i].Name+" "+encoding.HiveType(&schema[i].Type))
		}
		stored := `ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
			WITH SERDEPROPERTIES ('escape.delim'='\\', 'serialization.escape.crlf'='true') STORED AS TEXTFILE`
		if encoding.Format != parts.Text {
			stored = "STORED AS PARQUET"
			query(inHex, "parquet.`"+dir+"`")
			query(inHex[4321:4322], "(SELECT * FROM parquet.`"+dir+"` WHERE id = 4322)") // through the statistics
		}
		run("CREATE EXTERNAL TABLE %s (%s) %s LOCATION '%s'", name, strings.Join(columns, ", "), stored, dir)
		query(inHex, name)
	}

	// What they write, with times from before time zones and before the Gregorian calendar.
	const source = `SELECT /*+ COALESCE(1) */ * FROM (SELECT * FROM int96 WHERE id <= 5 UNION ALL SELECT * FROM VALUES
		(6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DATE '%s', TIMESTAMP '1900-01-01 00:00:00'),
		(7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DATE '%[1]s', TIMESTAMP '1000-01-01 00:00:00'))`
	theirs := []struct{ name, setting, using, day string }{
		{"hive", "hive.convertInsertingUnpartitionedTable=false", "STORED AS PARQUET", "1600-01-01"},
		{"spark", "parquet.outputTimestampType=INT96", "USING parquet", "1000-01-01"},
		{"spark_micros", "parquet.outputTimestampType=TIMESTAMP_MICROS", "USING parquet", "1000-01-01"},
		{"spark_legacy", "parquet.datetimeRebaseModeInWrite=LEGACY", "USING parquet OPTIONS (parquet.writer.version 'v2')", "1000-01-01"},
	}
	for _, writer := range theirs {
		run("SET spark.sql.%s", writer.setting)
		run("CREATE TABLE %s %s LOCATION '%s' AS "+fmt.Sprintf(source, writer.day), writer.name, writer.using, filepath.Join(root, writer.name))
	}

	results := servers.SparkSQL(t, statements...)
	for at, want := range expected {
		compare(t, statements[at], spellResult(results[at]), want)
	}
	for _, writer := range theirs {
		want := slices.Clone(awkward)
		for i, at := range []string{"1900-01-01 00:00:00", "1000-01-01 00:00:00"} {
			want = append(want, slices.Concat([]string{strconv.Itoa(6 + i)}, awkward[2][1:10], []string{writer.day, at}))
		}
		got := read(t, filepath.Join(root, writer.name), schema)
		slices.SortFunc(got, slices.Compare)
		compare(t, "written by "+writer.name, got, want)
	}
}
