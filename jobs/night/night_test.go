package night_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/internal/sim"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/fuse"
	"dayclose/jobs/night"
	"dayclose/reports"
)

// A warehouse is simulated tables whose changes are interleaved in one log.
type warehouse struct {
	dir    string
	worlds map[string]*sim.World
	env    *jobs.Env
}

const defaults = `
defaults:
  tz: Asia/Shanghai
  schema: "{table}/schema.sql"
  offline: "{table}/ods"
  realtime: binlog
  out: out/{table}
tables:
`

func newWarehouse(t *testing.T, tables int, config sim.Config) *warehouse {
	w := &warehouse{dir: t.TempDir(), worlds: map[string]*sim.World{}}
	var err error
	w.env, err = (&jobs.Resources{Memory: "16MiB", Workers: 2}).NewEnv(zerolog.Nop())
	must(t, err)
	logs := map[string][]string{}
	for i := range tables {
		config.Seed, config.Table, config.Key = uint64(i+1), fmt.Sprint("t", i), sim.KeyKind(i%3)
		world, folder := sim.Play(config), filepath.Join(w.dir, config.Table)
		w.worlds[config.Table] = world
		log := world.Capture(sim.Faults{})
		paths, err := world.WriteInputs(folder, sim.Inputs{Log: log, Extract: sim.CSV})
		must(t, err)
		must(t, os.Rename(paths.Schema, folder+"/schema.sql"))
		must(t, os.Rename(paths.Offline, folder+"/extracts"))
		must(t, os.RemoveAll(folder+"/ods"))
		must(t, os.Rename(folder+"/extracts", folder+"/ods"))
		for day := range world.Days() + 1 {
			lines := logs[world.Partition(day)]
			for n, message := range log.Messages(day, sim.MaxwellPosition)[0] {
				if n == len(lines) {
					lines = append(lines, "")
				}
				lines[n] += message + "\n"
			}
			logs[world.Partition(day)] = lines
		}
	}
	for partition, lines := range logs {
		must(t, os.MkdirAll(filepath.Join(w.dir, "binlog", partition), 0o777))
		must(t, os.WriteFile(filepath.Join(w.dir, "binlog", partition, "log.json"), []byte(strings.Join(lines, "")), 0o666))
	}
	return w
}

func (w *warehouse) config(t *testing.T, tables string) *night.Config {
	config, err := load(t, w.dir, defaults+tables)
	must(t, err)
	return config
}

func (w *warehouse) allTables() (text string) {
	for name := range w.worlds {
		text += "  " + name + ":\n"
	}
	return text
}

func (w *warehouse) run(t *testing.T, config *night.Config, options night.Options) ([]*reports.Night, error) {
	options.Report = config.Shared["report"].(string)
	return night.Run(t.Context(), w.env, config, options)
}

func (w *warehouse) checkIncrement(t *testing.T, out, table string, day int) {
	t.Helper()
	world := w.worlds[table]
	got, err := world.ReadOutcomes(filepath.Join(w.dir, "out", out, "fused", world.Partition(day)))
	must(t, err)
	if wrong := world.CheckIncrement(day, got); len(wrong) > 0 || len(got) == 0 {
		t.Errorf("%s has %d rows, of which these are wrong: %v", out, len(got), wrong)
	}
}

func (w *warehouse) readReport(t *testing.T, partition string) (report reports.Night) {
	content, err := os.ReadFile(filepath.Join(w.dir, "out/_night", partition, reports.NightFile))
	must(t, err)
	must(t, json.Unmarshal(content, &report))
	return report
}

// watched tells of each file that is opened for reading from a place in it.
type watched struct {
	store.Backend
	opened func(name string)
}

func (b watched) Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	b.opened(name)
	return b.Backend.Stream(ctx, name, offset)
}

func TestRun_ReadsASharedLogOnceInBoundedFiles(t *testing.T) {
	w := newWarehouse(t, 40, sim.Config{Rows: 25, HotVersions: 1750})
	const openFiles = 160
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()
	var nextDayReads, spillFiles atomic.Int64
	w.env.Resolver.Wrap = func(backend store.Backend) store.Backend {
		return watched{backend, func(name string) {
			if strings.Contains(name, "binlog/dt=20190801") {
				nextDayReads.Add(1)
			}
			open, _ := filepath.Glob("/proc/self/fd/*")
			var spills int64
			for _, link := range open {
				if target, _ := os.Readlink(link); strings.Contains(target, "dayclose-spill") {
					spills++
				}
			}
			spillFiles.Store(max(spillFiles.Load(), spills))
		}}
	}
	_, err := w.run(t, w.config(t, w.allTables()), night.Options{Date: "20190731"})
	must(t, err)
	for name := range w.worlds {
		w.checkIncrement(t, name, name, 0)
	}
	if nextDayReads.Load() != 1 {
		t.Errorf("the next day's log was read %d times", nextDayReads.Load())
	}
	// The tables share an eighth of the limit, and each worker has one for a bucket that it splits.
	if _, err := os.Stat("/proc/self/fd"); err == nil && (spillFiles.Load() == 0 || spillFiles.Load() > openFiles/8+2) {
		t.Errorf("%d spill files were open at once", spillFiles.Load())
	}
}

func TestRun_GivesATableWithoutRowsOnePartWithItsSchema(t *testing.T) {
	w := newWarehouse(t, 2, sim.Config{Rows: 20})
	must(t, os.WriteFile(w.dir+"/empty.csv", nil, 0o666))
	_, err := w.run(t, w.config(t, w.allTables()+"  empty: {schema: t0/schema.sql, offline: empty.csv, realtime: none}"), night.Options{Date: "20190731"})
	must(t, err)
	folder := w.dir + "/out/empty/fused/dt=20190731"
	parts, _ := filepath.Glob(folder + "/*.parquet")
	if rows, err := w.worlds["t0"].ReadOutcomes(folder); err != nil || len(rows) > 0 || len(parts) != 1 {
		t.Errorf("got %d rows in %v, and %v", len(rows), parts, err)
	}
}

func TestRun_GivesEachTableWhatFuseAloneDoes(t *testing.T) {
	w := newWarehouse(t, 4, sim.Config{Rows: 100})
	config := w.config(t, `
  t0:
  again: {schema: t0/schema.sql, offline: t0/ods, prefer: latest}
  shards: {schema: t0/schema.sql, offline: t0/ods, table: "cred*.t0"}
  t1: {lookahead: 0s}
  t2: {lookahead: 30m}
  t3: {schema: , table: t3}
  rows: {schema: t0/schema.sql, offline: t0/ods, realtime: t0/ods}
  other_rows: {schema: t0/schema.sql, offline: none, realtime: t0/ods}
  unnamed: {schema: , offline: t3/ods}
`)
	nights, err := w.run(t, config, night.Options{Date: "20190731"})
	if err == nil || err.Error() != "1 table failed: unnamed" || !strings.Contains(nights[0].Tables[0].Steps[0].Message, "pick one with --table") {
		t.Fatalf("got %v and %+v", err, nights[0].Tables[0].Steps[0])
	}
	w.checkIncrement(t, "again", "t0", 0)
	for _, table := range config.Tables[:len(config.Tables)-1] {
		options := table.Fuse
		options.Date, options.Out = "20190731", t.TempDir()
		_, err := fuse.Run(t.Context(), w.env, options)
		must(t, err)
		var summaries [2]reports.Summary
		for i, out := range []string{table.Fuse.Out, options.Out} {
			content, err := os.ReadFile(out + "/reports/dt=20190731/summary.json")
			must(t, err)
			must(t, json.Unmarshal(content, &summaries[i]))
			summaries[i].Output, summaries[i].Settings = "", nil
		}
		if !reflect.DeepEqual(summaries[0], summaries[1]) {
			t.Errorf("%s:\n   run %+v\n alone %+v", table.Name, summaries[0], summaries[1])
		}
	}
}

func TestRun_BackfillsInOneCommitAndCatchesUp(t *testing.T) {
	w := newWarehouse(t, 2, sim.Config{Rows: 100, Days: 6})
	world, config := w.worlds["t1"], w.config(t, "  t0:\n  t1: {zipper: out/t1/zipper}")
	commits := func() int {
		manifests, _ := filepath.Glob(w.dir + "/out/t1/zipper/_dayclose/zipper/manifest-*")
		return len(manifests)
	}
	// A missing extract stops history before its day, and no other day's fuse.
	extract := filepath.Join(w.dir, "t1/ods", world.Partition(3))
	must(t, os.Rename(extract, w.dir+"/late"))
	nights, err := w.run(t, config, night.Options{From: world.Date(0), To: world.Date(4)})
	var steps []string
	for _, report := range nights {
		for _, table := range report.Tables {
			if table.Name == "t1" {
				steps = append(steps, table.Steps[0].Status+" "+table.Steps[1].Status)
			}
		}
	}
	if got := strings.Join(steps, ", "); err == nil || commits() != 1 || got != "done done, done done, done done, failed not_run, done not_run" {
		t.Fatalf("%d commits, steps %s, error %v", commits(), got, err)
	}
	must(t, os.Rename(w.dir+"/late", extract))
	for _, day := range []int{3, 5} { // the second has to apply day 4 too
		_, err = w.run(t, config, night.Options{Date: world.Date(day)})
		must(t, err)
	}
	options := jobs.Defaults[asof.Options]()
	options.Date, options.Zipper, options.Out = world.Date(5), w.dir+"/out/t1/zipper", w.dir+"/snapshot"
	_, err = asof.Run(t.Context(), w.env, options, nil)
	must(t, err)
	got, err := world.ReadOutcomes(filepath.Join(options.Out, world.Partition(5)))
	must(t, err)
	for key, problem := range world.CheckTable(5, got) {
		if world.Table(-1)[key] != world.Table(5)[key] || got[key] != (sim.Outcome{}) { // rows that never changed are in no increment
			t.Errorf("key %s: %s", key, problem)
		}
	}
	if history := w.readReport(t, world.Partition(5)).Tables[0].History; len(history) != 6 || history[0].Rows == 0 {
		t.Errorf("the history is %+v", history)
	}

	// Corrected extracts restate history, once for the whole range.
	before := commits()
	for day := 1; day <= 2; day++ {
		files, _ := filepath.Glob(filepath.Join(w.dir, "t1/ods", world.Partition(day), "part*"))
		content, err := os.ReadFile(files[0])
		must(t, err)
		must(t, os.WriteFile(files[0], []byte(strings.ReplaceAll(string(content), "paid", "repaid")), 0o666))
	}
	nights, err = w.run(t, config, night.Options{From: world.Date(0), To: world.Date(3), Only: []string{"t1"}})
	must(t, err)
	if message := nights[1].Tables[0].Steps[1].Message; commits() != before+1 || !strings.HasPrefix(message, "restated 2019-08-01 to 2019-08-05") {
		t.Errorf("%d more commits: %s", commits()-before, message)
	}
}

func TestRun_CallsOutAThinSource(t *testing.T) {
	w := newWarehouse(t, 2, sim.Config{Rows: 100, Days: 4})
	world := w.worlds["t1"]
	extract := filepath.Join(w.dir, "t1/ods", world.Partition(3))
	must(t, os.RemoveAll(extract))
	must(t, os.Mkdir(extract, 0o777))
	nights, err := w.run(t, w.config(t, w.allTables()), night.Options{From: world.Date(0), To: world.Date(3)})
	must(t, err)
	worst, other := nights[3].Tables[0], nights[3].Tables[1]
	if worst.Name != "t1" || len(worst.Thin) != 1 || !strings.HasPrefix(worst.Thin[0], "the offline side is thin: 0 versions") || len(other.Thin) > 0 {
		t.Errorf("got %+v and %+v", worst, other)
	}
}

func TestRun_RunsAtOnceShareThePage(t *testing.T) {
	w := newWarehouse(t, 6, sim.Config{Rows: 20})
	config := w.config(t, w.allTables())
	var runs sync.WaitGroup
	for name := range w.worlds {
		runs.Go(func() {
			if _, err := w.run(t, config, night.Options{Date: "20190731", Only: []string{name}}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if report := w.readReport(t, "dt=20190731"); len(report.Tables) != 6 || report.Counts[reports.NotRun] > 0 {
		t.Errorf("the page has %v", report.Counts)
	}
}

func TestRun_KeepsNamesAsText(t *testing.T) {
	w := newWarehouse(t, 1, sim.Config{Rows: 20})
	_, err := w.run(t, w.config(t, `  "<b>a #1?": {schema: t0/schema.sql, offline: t0/ods}`), night.Options{Date: "20190731"})
	must(t, err)
	page, err := os.ReadFile(w.dir + "/out/_night/dt=20190731/night.html")
	must(t, err)
	if want := `<a href="../../%3Cb%3Ea%20%231%3F/reports/dt=20190731/report.html">&lt;b&gt;a #1?</a>`; !strings.Contains(string(page), want) {
		t.Errorf("the page lacks %s", want)
	}
}
