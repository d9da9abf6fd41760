package parquetfile

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/ddl"
	"dayclose/internal/table"
)

func fixture(name string) []byte { return must(os.ReadFile("testdata/" + name + ".parquet")) }

var encodings = []string{"pyarrow_v1", "pyarrow_v2", "pyarrow_delta", "pyarrow_split", "pyarrow_int96", "duckdb", "duckdb_v2"}

// loan spells a row as testdata/generate.py makes it.
func loan(i int) string {
	unless := func(null bool, value any) any {
		if null {
			return "NULL"
		}
		return value
	}
	return fmt.Sprintf("%d|%v|%.2f|%v|%v|%v|2019-07-31 00:%02d:%02d", i*7-100, unless(i%5 == 0, i%4), float64(i*37-5000)/100,
		float64(i%9)/4, unless(i%7 == 0, i%3 == 0), unless(i%3 == 0, fmt.Sprint("还", i)), i/60, i%60)
}

func TestEncodingsAndCodecs(t *testing.T) {
	for _, name := range encodings {
		t.Run(name, func(t *testing.T) {
			data := fixture(name)
			schema, rows := must(open(data)).Schema(), must(readRows(data, nil, &table.Parser{}))
			if len(rows) != 2500 {
				t.Fatalf("%d rows", len(rows))
			}
			for i, row := range rows {
				if got := spell(schema, row); got != loan(i) {
					t.Fatalf("got %s, want %s", got, loan(i))
				}
			}
			rng := rand.New(rand.NewPCG(4, 4))
			for range 6 {
				checkCopy(t, rng, schema, randomOptions(rng), data, data, data)
				schema = slices.Clone(schema)
				schema[rng.IntN(4)].Type = []table.Type{decimal(12, 2), decimal(30, 4), text}[rng.IntN(3)]
			}
		})
	}
}

func TestTimesOfSparkAndHive(t *testing.T) {
	want := table.Schema{{Name: "id", Type: bigint}, {Name: "money", Type: decimal(18, 2)}, {Name: "at", Type: datetime}}
	for _, name := range []string{"hive", "spark", "spark_micros", "spark_legacy"} {
		var got []string
		for _, row := range must(readRows(fixture(name), want, shanghai)) {
			got = append(got, spell(want, row))
		}
		slices.Sort(got)
		if !slices.Equal(got, []string{
			"1|9999999999999999.99|9999-12-31 23:59:59.999999", "2|-0.01|1988-07-01 12:00:00", "3|NULL|NULL",
			"4|100.00|2019-07-31 00:00:00.12", "5|100.00|1969-12-31 23:59:59.000001", "6|NULL|1900-01-01 00:00:00", "7|NULL|1000-01-01 00:00:00",
		}) {
			t.Errorf("%s: %q", name, got)
		}
		if _, err := readRows(fixture(name), want, &table.Parser{}); !needsZone(err) {
			t.Errorf("%s without a zone: %v", name, err)
		}
	}
}

// TestSqoop holds what Sqoop extracted against what MySQL printed.
func TestSqoop(t *testing.T) {
	const captures = "../../testdata/captures/"
	schema := must(ddl.Parse(must(os.ReadFile(captures+"all_types.sql")), "")).Columns
	truth := map[string]map[string]*string{}
	for line := range bytes.Lines(must(os.ReadFile(captures + "midnight/all_types.jsonl"))) {
		var row map[string]*string
		check(t, json.Unmarshal(line, &row))
		truth[*row["id"]] = row
	}
	for _, path := range must(filepath.Glob(captures + "sqoop-parquet/all_types/*/*.parquet")) {
		data := must(os.ReadFile(path))
		checkCopy(t, rand.New(rand.NewPCG(5, 5)), schema, Options{}, data, data, data)
		for _, row := range must(readRows(data, schema, shanghai)) {
			id := schema[0].Type.Text(row.Cell(0))
			for i, got := range row.Split(nil) {
				kind := &schema[i].Type
				if want := printedByMySQL(kind, truth[id][schema[i].Name]); !kind.Same(got, want) {
					t.Errorf("row %s, %s: got %q, want %q", id, schema[i].Name, kind.Text(got), kind.Text(want))
				}
			}
			delete(truth, id)
		}
	}
	if len(truth) > 0 {
		t.Errorf("%d rows were not read", len(truth))
	}
}

func printedByMySQL(t *table.Type, value *string) table.Cell {
	switch {
	case value == nil:
		return nil
	case t.Kind == table.Binary:
		return table.Row{}.AppendBytes(must(hex.DecodeString(*value))).Cell(0)
	case strings.HasPrefix(t.MySQL, "bit"):
		return table.Row{}.AppendTwos(must(hex.DecodeString(*value))).Cell(0)
	}
	return must(shanghai.Append(nil, t, []byte(*value))).Cell(0)
}
