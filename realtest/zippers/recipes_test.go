//go:build real

package zippers

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/zip"
	"dayclose/realtest/servers"
)

// The days cross the end of a month, which the closed convention has to count back over.
var days = []string{"2019-07-30", "2019-07-31", "2019-08-01", "2019-08-02"}

const columns = "id, balance, note, update_time"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeIncrements makes what the recipes can take: no deletes, and no unchanged rows.
func writeIncrements(t *testing.T, dir string) {
	random := rand.New(rand.NewPCG(1, 1))
	for n, day := range days {
		var rows strings.Builder
		for id := range 100 + 20*n {
			if n == 0 || random.IntN(3) == 0 {
				note := []string{`\N`, "paid", "渠道"}[random.IntN(3)]
				fmt.Fprintf(&rows, "%03d,%d.%02d,%s,%s 10:00:00\n", id, random.IntN(1e6), random.IntN(100), note, day)
			}
		}
		check(t, os.MkdirAll(filepath.Join(dir, "inc", "dt="+day), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, "inc", "dt="+day, "rows.csv"), []byte(rows.String()), 0o666))
	}
	statement := "CREATE TABLE loan (id varchar(8) PRIMARY KEY, balance decimal(18,2), note varchar(20), update_time datetime)"
	check(t, os.WriteFile(filepath.Join(dir, "loan.sql"), []byte(statement), 0o666))
}

// recipes returns the two usual ways to apply a day to the query old. ended spells the end of a replaced version.
func recipes(old, day, ended string) (leftJoin, window string) {
	today := fmt.Sprintf("SELECT %s, '%s' AS start_dt, '9999-12-31' AS end_dt FROM inc WHERE dt = '%[2]s'", columns, day)
	leftJoin = fmt.Sprintf(`SELECT z.id, z.balance, z.note, z.update_time, z.start_dt,
			if(i.id IS NOT NULL AND z.end_dt = '9999-12-31', %s, z.end_dt) AS end_dt
		FROM (%s) z LEFT JOIN (%s) i ON z.id = i.id UNION ALL %[3]s`, ended, old, today)
	window = fmt.Sprintf(`SELECT %s, start_dt, if(rank > 1 AND end_dt = '9999-12-31', %s, end_dt) AS end_dt
		FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY start_dt DESC) AS rank FROM (%s UNION ALL %s))`, columns, ended, old, today)
	return leftJoin, window
}

func TestSparksRecipesGiveTheSameRows(t *testing.T) {
	dir := t.TempDir()
	writeIncrements(t, dir)
	env, err := (&jobs.Resources{Memory: "64MiB"}).NewEnv(zerolog.Nop())
	check(t, err)
	statements := []string{
		"SET spark.sql.sources.partitionColumnTypeInference.enabled=false",
		fmt.Sprintf(`CREATE TEMPORARY VIEW inc (id string, balance decimal(18,2), note string, update_time string, dt string)
			USING csv OPTIONS (path '%s/inc', nullValue '\\N')`, dir),
	}
	setup := len(statements)
	for _, c := range []struct{ intervals, ended, asOf string }{
		{"half-open", "'%s'", "start_dt <= '%s' AND '%[1]s' < end_dt"},
		{"closed", "string(date_sub('%s', 1))", "start_dt <= '%s' AND '%[1]s' <= end_dt"},
	} {
		zipper, snapshot := filepath.Join(dir, c.intervals), filepath.Join(dir, c.intervals+"-snapshot")
		leftJoin := fmt.Sprintf("SELECT %s, dt AS start_dt, '9999-12-31' AS end_dt FROM inc WHERE dt = '%s'", columns, days[0])
		window := leftJoin
		for n, day := range days {
			options := jobs.Defaults[zip.Options]()
			options.Date, options.Increment, options.Schema = day, filepath.Join(dir, "inc"), filepath.Join(dir, "loan.sql")
			options.Zipper, options.Intervals, options.DateFormat = zipper, c.intervals, jobs.DashedDates
			_, err := zip.Run(t.Context(), env, options)
			if check(t, err); n > 0 {
				leftJoin, _ = recipes(leftJoin, day, fmt.Sprintf(c.ended, day))
				_, window = recipes(window, day, fmt.Sprintf(c.ended, day))
			}
		}
		ours := fmt.Sprintf("SELECT %s, start_dt, end_dt FROM parquet.`%s`", columns, zipper)
		statements = append(statements, ours, leftJoin, ours, window)

		options := jobs.Defaults[asof.Options]()
		options.Date, options.Zipper, options.Out = days[1], zipper, snapshot
		_, err := asof.Run(t.Context(), env, options, io.Discard)
		check(t, err)
		statements = append(statements, fmt.Sprintf("SELECT %s FROM parquet.`%s`", columns, snapshot),
			fmt.Sprintf("SELECT %s FROM parquet.`%s` WHERE %s", columns, zipper, fmt.Sprintf(c.asOf, days[1])))
	}
	results := servers.SparkSQL(t, statements...)
	for i := setup; i < len(results); i += 2 {
		if ours, theirs := lines(results[i]), lines(results[i+1]); len(ours) < 100 || !slices.Equal(ours, theirs) {
			t.Errorf("%s\ngives %q\nand dayclose %q", statements[i+1], theirs, ours)
		}
	}
}

func lines(result servers.SparkResult) (sorted []string) {
	for _, row := range result {
		var line string
		for _, value := range row {
			if value == nil {
				line += "NULL|"
			} else {
				line += *value + "|"
			}
		}
		sorted = append(sorted, line)
	}
	slices.Sort(sorted)
	return sorted
}
