//go:build real

package hiveddl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/hive"
	"dayclose/jobs/night"
	"dayclose/realtest/servers"
)

const comment = "本金'); DROP TABLE dw.keep; -- ${env:HOME} \\ \"😀\"\nnext"

var files = map[string]string{
	"loan.sql": "CREATE TABLE loan (id bigint PRIMARY KEY,\n" +
		"amount decimal(18,2) COMMENT '" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(comment) + "',\n" +
		"`select` varchar(20) COMMENT '" + strings.Repeat("长😀", 300) + "', `a``b'--c` int, `x;${y}` int, `备注` varchar(9), dt int, update_time datetime)",
	"ods/dt=20190730/a.csv": "1,100.00,\"a,\nb\",1,2,好,3,2019-07-30 10:00:00\n",
	"ods/dt=20190731/a.csv": "1,50.00,\\N,1,2,好,3,2019-07-31 10:00:00\n",
	"log/dt=20190730/a.csv": "",
	"log/dt=20190731/a.csv": "1,60.00,\\N,1,2,好,3,2019-07-31 10:00:00\n",
	"tables.yaml": `
defaults:
  tz: Asia/Shanghai
  schema: loan.sql
  offline: ods
  realtime: log
  out: it's; a $ware house/{table}
  zipper: it's; a $ware house/{table}/zipper
  compare:
    sums: {left: ods, right: log, left-schema: loan.sql, right-schema: loan.sql, on: id, amounts: amount}
tables:
  plain:
  int96: {time-encoding: int96}
  text: {format: text}
`,
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// declare publishes every kind of table in every encoding, and returns what ddl prints, split as a client splits it.
func declare(t *testing.T) []string {
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	env, err := new(jobs.Resources).NewEnv(zerolog.New(t.Output()).Level(zerolog.ErrorLevel))
	must(t, err)
	config, err := night.Load(dir + "/tables.yaml")
	must(t, err)
	options := night.Options{From: "20190730", To: "20190731"}
	options.Report = dir + "/night"
	_, err = night.Run(t.Context(), env, config, options)
	must(t, err)
	for _, table := range config.Tables {
		options := jobs.Defaults[asof.Options]()
		options.Date, options.Zipper, options.Out = "20190730", table.Zip.Zipper, table.Fuse.Out+"/snapshot"
		_, err = asof.Run(t.Context(), env, options, nil)
		must(t, err)
	}
	var script strings.Builder
	must(t, hive.Run(t.Context(), env, hive.Options{Database: "dw", Replace: true}, []string{filepath.Dir(config.Tables[0].Fuse.Out)}, &script))
	return strings.Split(strings.TrimSuffix(script.String(), ";\n"), ";")
}

func TestSparkReadsEveryTable(t *testing.T) {
	const columns = "id, amount, `select`, `a``b'--c`, `备注`, dt, update_time"
	const first, second = "1|100.00|a,\nb|1|好|3|2019-07-30 10:00:00", "1|50.00|NULL|1|好|3|2019-07-31 10:00:00"
	var queries, want []string
	for _, name := range []string{"plain", "int96", "text"} {
		for query, rows := range map[string][]string{
			"SELECT " + columns + ", src, src_deleted, dt_ FROM dw.%s_fused":                                     {first + "|1|false|20190730", second + "|1|false|20190731"},
			"SELECT " + columns + ", start_dt, end_dt FROM dw.%s_zipper":                                         {first + "|20190730|20190731", second + "|20190731|99991231"},
			"SELECT " + columns + ", dt_ FROM dw.%s_snapshot":                                                    {first + "|20190730"},
			"SELECT cause, difference, dt FROM dw.%s_discrepancies WHERE row_key = 1 AND column_name = 'amount'": {"conflict|-10.00|20190731", "offline_only|100.00|20190730"},
			"SELECT left_value, right_value, dt FROM dw.%s_sums_discrepancies":                                   {"100.00|NULL|20190730", "50.00|60.00|20190731"},
			"DESCRIBE dw.%s_fused amount":                                                                        {"col_name|amount", "comment|" + comment, "data_type|decimal(18,2)"},
		} {
			queries, want = append(queries, fmt.Sprintf(query, name)), append(want, strings.Join(rows, "\n"))
		}
	}
	results := servers.SparkSQL(t, slices.Concat([]string{"CREATE DATABASE dw"}, declare(t), queries)...)
	for i, result := range results[len(results)-len(queries):] {
		var rows []string
		for _, row := range result {
			values := slices.Repeat([]string{"NULL"}, len(row))
			for at, value := range row {
				if value != nil {
					values[at] = *value
				}
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		if slices.Sort(rows); strings.Join(rows, "\n") != want[i] {
			t.Errorf("%s:\n got %q\nwant %q", queries[i], rows, want[i])
		}
	}
}
