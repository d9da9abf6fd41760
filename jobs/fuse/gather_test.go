package fuse_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/internal/bucket"
	"dayclose/internal/parts"
	"dayclose/internal/sim"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
)

// Parquet on both sides is decided on a few columns and then copied. Text goes through the buckets whole.
func TestParquetGivesWhatTextGives(t *testing.T) {
	schema := table.Schema{
		{Name: "note"}, {Name: "amount", Type: table.Type{Kind: table.Decimal, Precision: 18, Scale: 2}},
		{Name: "id", Type: table.Type{Kind: table.Int, Bits: 64}}, {Name: "update_time"},
	}
	for _, shape := range []string{"mixed", "ties", "alike"} {
		ties := shape == "ties"
		dir, random := t.TempDir(), rand.New(rand.NewPCG(7, 7))
		for _, side := range []string{"offline", "realtime"} {
			text := strings.Join(schema.Names(), ",") + "\n"
			writer := parts.NewWriter(func() (io.WriteCloser, error) { return os.Create(filepath.Join(dir, side+".parquet")) }, schema, parts.Encoding{Buffer: 8 << 10})
			for i := range 3000 {
				id, cents, note, minute := random.Int64N(4000), 100+random.Int64N(2), fmt.Sprint("n", random.IntN(2)), i
				if ties {
					minute = 0
				}
				day := []string{"2019-07-30", "2019-07-31", "2019-08-01"}[random.IntN(3)]
				if i%2 == 0 && random.IntN(10) > 0 { // most of these are on both sides, and some have other rows too
					id, cents, day = int64(i)*2/3, 100, "2019-07-31"
				}
				if shape == "alike" && i%100 > 0 { // so many are of the day that some rounds overflow
					id, cents, day = int64(i), 100, "2019-07-31"
				}
				at := fmt.Sprintf("%s 10:%02d:%02d", day, minute/60, minute%60)
				if i == 2500 && shape != "alike" {
					at = "2019/7/31 11:00" // takes its batch out of the integer path
				}
				text += fmt.Sprintf("%s,1.%02d,%d,%s\n", note, cents-100, id, at)
				if err := writer.Write(table.Row{}.AppendString(note).AppendInt(cents).AppendInt(id).AppendString(at)); err != nil {
					t.Fatal(err)
				}
			}
			if err := errors.Join(writer.Close(), os.WriteFile(filepath.Join(dir, side+".csv"), []byte(text), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		statement := "create table t (note varchar(9), amount decimal(18,2), id bigint primary key, update_time datetime)"
		if err := os.WriteFile(filepath.Join(dir, "t.sql"), []byte(statement), 0o666); err != nil {
			t.Fatal(err)
		}
		fromText, _ := fuseBoth(t, dir, ".csv", 1<<30)
		for memory, rounds := range map[int64]int{1 << 30: 1, 256 << 10: 2, 64 << 10: 6} {
			fromParquet, log := fuseBoth(t, dir, ".parquet", memory)
			if !slices.Equal(fromText, fromParquet) || len(fromText) < 2900 {
				t.Errorf("%s, memory %d: text gives %d lines of result, and Parquet %d others", shape, memory, len(fromText), len(fromParquet))
			}
			if !strings.Contains(log, fmt.Sprintf(`"rounds":%d,`, rounds)) {
				t.Errorf("memory %d should take %d rounds:\n%s", memory, rounds, log)
			}
		}
		if ambiguous := slices.ContainsFunc(fromText, func(line string) bool { return strings.Contains(line, `ends in note=`) }); ambiguous != ties {
			t.Errorf("ties %v, but rows that differ only in text found ambiguous: %v", ties, ambiguous)
		}
	}
}

// fuseBoth returns the counts, the rows and the findings, sorted, and the log.
func fuseBoth(t *testing.T, dir, suffix string, memory int64) (lines []string, log string) {
	t.Helper()
	options := jobs.Defaults[fuse.Options]()
	options.Date, options.Schema, options.Out = "2019-07-31", filepath.Join(dir, "t.sql"), t.TempDir()
	options.Paths = [2][]string{{filepath.Join(dir, "offline"+suffix)}, {filepath.Join(dir, "realtime"+suffix)}}
	var logged strings.Builder
	env := &jobs.Env{Resolver: &store.Resolver{}, Budget: bucket.NewBudget(memory, 3, t.TempDir()), Log: zerolog.New(zerolog.SyncWriter(&logged))}
	summary, err := fuse.Run(t.Context(), env, options)
	if err != nil {
		t.Fatal(err)
	}
	lines = []string{fmt.Sprint(summary.Versions, summary.RowsBySrc, summary.KeysByCause, summary.Amounts[0].Fused, summary.Amounts[0].Offline, summary.Amounts[0].Realtime)}
	for _, folder := range []string{"fused", "discrepancies"} {
		rows, err := sim.ReadParquet(filepath.Join(options.Out, folder, "dt=20190731"))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			lines = append(lines, fmt.Sprint(row))
		}
	}
	slices.Sort(lines)
	return lines, logged.String()
}
