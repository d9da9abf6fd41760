// Package simulation holds fuse to the simulator's truth, from files in to files out.
//
// For a longer search: go test ./jobs/fuse/simulation -seeds 300. That also meets, in about one key
// of 50,000, what a log without binlog positions cannot settle: a lost delete that reads as a lock
// wait, and a replay among the previous day's late changes that reads as a real change.
package simulation

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"dayclose/internal/bucket"
	"dayclose/internal/sim"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
)

var seeds = flag.Int("seeds", 10, "how many worlds each test plays")

// A trial is a world, and its inputs on disk.
type trial struct {
	*testing.T
	world  *sim.World
	inputs sim.Inputs
	paths  sim.Paths
}

func newTrial(t *testing.T, world *sim.World, inputs sim.Inputs) *trial {
	t.Helper()
	paths, err := world.WriteInputs(t.TempDir(), inputs)
	if err != nil {
		t.Fatal(err)
	}
	return &trial{t, world, inputs, paths}
}

// disorder is everything that capture does to a log short of losing it.
var disorder = sim.Faults{Replays: 0.03, Shuffle: true, Files: 3, Late: 5 * time.Minute}

// eachSeed plays two days for each seed, with kinds of key and formats in turn.
func eachSeed(t *testing.T, config sim.Config, faults sim.Faults, full bool, check func(tr *trial, day int)) {
	for seed := range *seeds {
		config.Seed, config.Days, config.Key = uint64(seed), 2, sim.KeyKind(seed%3)
		inputs := sim.Inputs{Extract: sim.RowFormat(seed / 3 % 3), Format: sim.LogFormat(seed % 5), Full: full, Gzip: seed%4 == 3}
		config := config
		t.Run(fmt.Sprintf("seed=%d,%v,%v,%v", seed, config.Key, inputs.Extract, inputs.Format), func(t *testing.T) {
			t.Parallel()
			world := sim.Play(config)
			inputs.Log = world.Capture(faults)
			tr := newTrial(t, world, inputs)
			for day := range world.Days() {
				check(tr, day)
			}
		})
	}
}

// A result is what a run published.
type result struct {
	rows     map[string]sim.Outcome
	findings map[string][]finding // by key
}

type finding struct{ cause, severity, column, offline, realtime, src string }

func (r result) has(key string, match func(finding) bool) bool {
	return slices.ContainsFunc(r.findings[key], match)
}

func isSuspect(f finding) bool    { return f.severity == "suspect" }
func isUnexpected(f finding) bool { return f.severity != "expected" }
func isLoss(f finding) bool       { return f.cause == "lost_version" }

func (tr *trial) tryFuse(day int, memory int64, workers int) (out string, err error) {
	options := jobs.Defaults[fuse.Options]()
	options.Date, options.Zone, options.Full = tr.world.Date(day), sim.Zone, tr.inputs.Full
	options.Schema, options.Out = tr.paths.Schema, tr.TempDir()
	options.Paths = [2][]string{{tr.paths.Offline}, {tr.paths.Realtime}}
	env := &jobs.Env{Resolver: &store.Resolver{}, Budget: bucket.NewBudget(memory, workers, tr.TempDir()), Log: zerolog.Nop()}
	_, err = fuse.Run(tr.Context(), env, options)
	return options.Out, err
}

func (tr *trial) fuse(day int) result { return tr.fuseWith(day, 1<<30, 2) }

func (tr *trial) fuseWith(day int, memory int64, workers int) result {
	out, err := tr.tryFuse(day, memory, workers)
	if err != nil {
		tr.Fatal(err)
	}
	rows, err := tr.world.ReadOutcomes(filepath.Join(out, "fused", tr.world.Partition(day)))
	if err != nil {
		tr.Fatal(err)
	}
	records, err := sim.ReadParquet(filepath.Join(out, "discrepancies", tr.world.Partition(day)))
	if err != nil {
		tr.Fatal(err)
	}
	findings := map[string][]finding{}
	for _, r := range records {
		findings[r["row_key"]] = append(findings[r["row_key"]],
			finding{r["cause"], r["severity"], r["column_name"], r["offline_value"], r["realtime_value"], r["src"]})
	}
	return result{rows, findings}
}

// wrong describes the keys that are not as they stood at midnight.
func (tr *trial) wrong(day int, got result) map[string]string {
	if tr.inputs.Full {
		return tr.world.CheckTable(day, got.rows)
	}
	return tr.world.CheckIncrement(day, got.rows)
}

// fail reports a key with all that happened to it.
func (tr *trial) fail(day int, key string, got result, problem string) {
	tr.Helper()
	tr.Errorf("%s, key %s: %s\nfindings: %q\n%s", tr.world.Date(day), key, problem, got.findings[key], tr.inputs.Log.Story(day, key))
}
