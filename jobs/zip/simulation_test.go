package zip_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"dayclose/internal/bucket"
	"dayclose/internal/sim"
	"dayclose/jobs"
	"dayclose/jobs/history"
	"dayclose/jobs/zip"
)

// A warehouse is a simulated table whose days are fused into ./out.
type warehouse struct {
	*desk
	world *sim.World
	paths sim.Paths
}

// newWarehouse fuses the starting rows as a full snapshot of day -1.
func newWarehouse(t *testing.T, config sim.Config, full bool, flags string) *warehouse {
	w := &warehouse{desk: newDesk(t), world: sim.Play(config)}
	log := w.world.Capture(sim.Faults{Replays: 0.02, Files: 2, Late: 5 * time.Minute})
	var err error
	w.paths, err = w.world.WriteInputs(w.path("in"), sim.Inputs{Extract: sim.Parquet, Format: sim.MaxwellPosition, Log: log, Full: full})
	w.check(err)
	w.check(sim.WriteRows(w.path("start"), w.world.Table(-1), sim.Parquet, false))
	w.check(w.fuse(-1, "./start", "none", "--full "+flags))
	return w
}

func (w *warehouse) fuse(day int, offline, realtime, flags string) error {
	return w.tryFuse("--date %s --tz %s --schema %s --offline %s --realtime %s --out ./out %s", w.world.Date(day), sim.Zone, w.paths.Schema, offline, realtime, flags)
}

func (w *warehouse) fuseDay(day int, flags string) {
	w.check(w.fuse(day, w.paths.Offline, w.paths.Realtime, flags))
}

// checkAsOf holds a snapshot to the simulator's table.
func (w *warehouse) checkAsOf(day int, source string) {
	w.Helper()
	w.asOf("--date %s %s --out ./snapshot --format parquet --time-encoding text", w.world.Date(day), source)
	got, err := w.world.ReadOutcomes(w.path("snapshot/" + w.world.Partition(day)))
	w.check(err)
	if wrong := w.world.CheckTable(day, got); len(wrong) > 0 {
		w.Fatalf("day %d, %s: %d keys are wrong, such as %s", day, source, len(wrong), wrong[slices.Sorted(maps.Keys(wrong))[0]])
	}
}

func TestThirtyDaysGiveTheTrueTableOnEachDay(t *testing.T) {
	for seed, intervals := range []string{"half-open", "closed"} {
		t.Run(intervals, func(t *testing.T) {
			t.Parallel()
			const days = 30
			w := newWarehouse(t, sim.Config{Seed: uint64(seed), Days: days, Rows: 150, Transactions: 80, Key: sim.KeyKind(2 * seed)}, false, "")
			w.zip("--date %s --increment ./out/fused --zipper ./z --intervals %s", w.world.Date(-1), intervals)
			for day := range days {
				if day == 10 { // from the extract alone, which drifts and shows no deletes
					w.check(w.fuse(day, w.paths.Offline, "none", ""))
				} else {
					w.fuseDay(day, "")
				}
				before := w.files("z/*/*.parquet")
				w.zip("--date %s --increment ./out/fused --zipper ./z", w.world.Date(day))
				for _, file := range before {
					if _, err := os.Stat(file); err != nil && !strings.Contains(file, "=99991231") {
						t.Fatalf("day %d rewrote %s", day, file)
					}
				}
			}

			w.fuseDay(10, "")
			if result := w.zip("--date %s --increment ./out/fused --zipper ./z", w.world.Date(10)); result.Action != zip.Restated || result.Restated == 0 {
				t.Fatalf("restating day 10 gave %+v", result)
			}
			w.zip("--from %s --to %s --increment ./out --zipper ./scratch --intervals %s", w.world.Date(-1), w.world.Date(days-1), intervals)
			if !slices.Equal(w.versions("z"), w.versions("scratch")) {
				t.Error("the restated table differs from one built from scratch")
			}
			for day := -1; day < days; day++ {
				w.checkAsOf(day, "--zipper ./z")
				w.checkAsOf(day, "--increments ./out/fused")
			}
			w.zip("--check --zipper ./z")

			// The same rows in new files leave the table's files alone.
			before := w.files("z/*/*.parquet")
			w.fuseDay(20, "")
			if result := w.zip("--date %s --increment ./out/fused --zipper ./z", w.world.Date(20)); result.Action != zip.Unchanged || !slices.Equal(before, w.files("z/*/*.parquet")) {
				t.Errorf("a day fused again from the same inputs gave %+v", result)
			}
		})
	}
}

func TestOtherEncodingsAndSnapshots(t *testing.T) {
	remarks := append([]string{"line\nbreak", "\r", "\x01", `\N`, "null", `ends in \`}, sim.DefaultRemarks...)
	for seed, flags := range []struct{ fuse, zip string }{
		{"--format text", "--format text"},
		{"--time-encoding int96", "--time-encoding int96"},
		{"--full", ""},
		{"--date-format yyyy-mm-dd --src-column rank", "--start-column valid_from"},
	} {
		t.Run(flags.fuse, func(t *testing.T) {
			t.Parallel()
			const days = 4
			config := sim.Config{Seed: uint64(seed), Days: days, Rows: 150, Key: sim.TextKey, Remarks: remarks}
			w := newWarehouse(t, config, flags.fuse == "--full", flags.fuse)
			for day := -1; day < days; day++ {
				if day >= 0 {
					w.fuseDay(day, flags.fuse)
				}
				w.zip("--date %s --increment ./out/fused --zipper ./z %s", w.world.Date(day), flags.zip)
			}
			for day := range days {
				w.checkAsOf(day, "--zipper ./z")
				w.checkAsOf(day, "--increments ./out/fused")
			}
		})
	}
}

func TestADayThatAGateHeldBackIsMissing(t *testing.T) {
	w := newWarehouse(t, sim.Config{Seed: 3, Days: 2}, false, "")
	w.zip("--date %s --increment ./out/fused --zipper ./z", w.world.Date(-1))
	for range 2 { // without an earlier run's increment in place, and with one
		// The next day's extract makes every key suspect.
		if err := w.fuse(0, w.paths.Offline+"/"+w.world.Partition(1), "none", "--max-findings 0"); !errors.Is(err, jobs.ErrGate) {
			t.Fatalf("the gate did not trip: %v", err)
		}
		if _, err := w.tryZip("--date %s --increment ./out/fused --zipper ./z", w.world.Date(0)); !errors.Is(err, history.ErrHeld) {
			t.Fatalf("got %v", err)
		}
		w.fuseDay(0, "")
	}
	_, err := w.tryZip("--date %s --increment ./out/fused/%s --zipper ./z", w.world.Date(1), w.world.Partition(0))
	if err == nil {
		t.Error("one day's partition was applied as another")
	}
}

// Years of partitions and more rows than fit in memory take the same rule by other roads.
func TestLittleMemoryGivesTheSameTable(t *testing.T) {
	const keys = 60_000
	d := newDesk(t)
	var old, day strings.Builder
	old.WriteString("id,note,start_dt,end_dt\n")
	day.WriteString("id,note\n")
	want := []string{"id,note\n"}
	padding := strings.Repeat("x", 60)
	for id := range keys {
		end := time.Date(2018, 1, 2+id%120, 0, 0, 0, 0, time.UTC).Format("20060102")
		fmt.Fprintf(&old, "%d,old %s,20180101,%s\n%[1]d,open %[2]s,%[3]s,99991231\n", id, padding, end)
		line := fmt.Sprintf("%d,open %s\n", id, padding)
		if id%3 == 0 {
			line = fmt.Sprintf("%d,new\n", id)
			day.WriteString(line)
		}
		want = append(want, line)
	}
	d.write("old.csv", old.String())
	d.write("day.csv", day.String())
	d.env.Budget = bucket.NewBudget(jobs.MinMemory, 2, t.TempDir())
	d.zip("--adopt ./old.csv --date 2019-07-30 --zipper ./z")
	d.zip("--date 2019-07-31 --increment ./day.csv --zipper ./z")
	slices.Sort(want)
	if d.asOf("--date 2019-07-31 --zipper ./z") != strings.Join(want, "") {
		t.Error("the rows as of the day are wrong")
	}
	if got := d.zip("--check --zipper ./z"); got.Versions != 2*keys+keys/3 || len(d.files("z/end_dt=*")) != 122 {
		t.Errorf("got %d versions in %d partitions", got.Versions, len(d.files("z/end_dt=*")))
	}
}

// The first increment's rows are copied without being grouped, so a key that it has twice must still be found.
func TestAsOfFindsRepeatedKeysInParquet(t *testing.T) {
	d, world := newDesk(t), sim.Play(sim.Config{Seed: 5})
	later := world.Table(0)
	d.check(sim.WriteRows(d.path("inc/dt=20190731/a"), later, sim.Parquet, false))
	d.check(sim.WriteRows(d.path("inc/dt=20190731/b"), later, sim.Parquet, false))
	d.asOf("--date 20190731 --increments ./inc --out ./snapshot")
	got, err := world.ReadOutcomes(d.path("snapshot/dt=20190731"))
	d.check(err)
	if wrong := world.CheckTable(0, got); len(wrong) > 0 {
		t.Error(wrong)
	}
}
