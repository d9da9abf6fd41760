package simulation

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dayclose/internal/sim"
)

// awkward adds what change times cannot show to what every world has.
var awkward = sim.Config{Silent: 0.15, MidnightWaits: true}

func allRightAndExpected(tr *trial, day int) {
	got := tr.fuse(day)
	for key, problem := range tr.wrong(day, got) {
		tr.fail(day, key, got, problem)
	}
	for key := range got.findings {
		if got.has(key, isUnexpected) {
			tr.fail(day, key, got, "nothing was lost, yet a source is called faulty")
		}
	}
	if len(got.findings) == 0 {
		tr.Error("no key drifted, so the night tested nothing")
	}
}

func TestNothingLost(t *testing.T) {
	t.Run("plain", func(t *testing.T) { eachSeed(t, sim.Config{}, disorder, false, allRightAndExpected) })
	t.Run("awkward", func(t *testing.T) { eachSeed(t, awkward, disorder, false, allRightAndExpected) })
	t.Run("full", func(t *testing.T) { eachSeed(t, awkward, disorder, true, allRightAndExpected) })
}

// A row that goes round in a loop within a second looks, without binlog positions, like a replay.
func TestEchoes(t *testing.T) {
	config := sim.Config{Rows: 30, Transactions: 1000, Silent: 0.3, Echoes: true}
	eachSeed(t, config, sim.Faults{Replays: 0.03}, false, func(tr *trial, day int) {
		if tr.inputs.Format == sim.MaxwellPosition || tr.inputs.Format == sim.Debezium {
			allRightAndExpected(tr, day)
			return
		}
		got := tr.fuse(day)
		for key, problem := range tr.wrong(day, got) {
			if !got.has(key, isSuspect) {
				tr.fail(day, key, got, "not suspect, yet "+problem)
			}
		}
	})
}

func lossesFoundAndRepaired(tr *trial, day int) {
	got, evidence := tr.fuse(day), tr.inputs.Log.Evidence(day, tr.inputs.Full)
	shown := 0
	for key, known := range evidence {
		if known.Shown {
			shown++
			if !got.has(key, isLoss) {
				tr.fail(day, key, got, "a before-image shows a loss, which is not reported")
			}
		}
	}
	if shown == 0 {
		tr.Error("no loss was there to find")
	}
	for key := range got.findings {
		if evidence[key].Lost == 0 && got.has(key, isUnexpected) {
			tr.fail(day, key, got, "nothing of it was lost, yet a source is called faulty")
		}
	}
	for key, problem := range tr.wrong(day, got) {
		switch known := evidence[key]; {
		case known.Lost > 0 && !known.Held:
		case known.Undated && (!known.Shown || known.Lost > 1): // that change may have left no trace at all
		case known.Undated, known.Crowded:
			// Another history would give the same inputs, so the most that can be asked is a warning.
			if !got.has(key, isSuspect) {
				tr.fail(day, key, got, fmt.Sprintf("not suspect (%+v), yet %s", known, problem))
			}
		default:
			tr.fail(day, key, got, "an input holds the truth, yet "+problem)
		}
	}
}

func TestFivePercentLost(t *testing.T) {
	lossy := disorder
	lossy.Lost = 0.05
	t.Run("plain", func(t *testing.T) { eachSeed(t, sim.Config{}, lossy, false, lossesFoundAndRepaired) })
	t.Run("awkward", func(t *testing.T) { eachSeed(t, awkward, lossy, false, lossesFoundAndRepaired) })
	t.Run("full", func(t *testing.T) { eachSeed(t, sim.Config{}, lossy, true, lossesFoundAndRepaired) })
}

func TestSameResultWhateverTheWorkersAndMemory(t *testing.T) {
	t.Parallel()
	world := sim.Play(sim.Config{Seed: 1, Rows: 4000, Silent: 0.1, MidnightWaits: true, Echoes: true})
	lossy := disorder
	lossy.Lost = 0.05
	tr := newTrial(t, world, sim.Inputs{Log: world.Capture(lossy), Format: sim.MaxwellBare})
	want := tr.fuseWith(0, 1<<30, 1)
	for _, memory := range []int64{512 << 10, 16 << 20, 1 << 30} { // the first spills
		for _, workers := range []int{2, 7} {
			if got := tr.fuseWith(0, memory, workers); !reflect.DeepEqual(got, want) {
				t.Errorf("%d workers and %d bytes give another result than one worker", workers, memory)
			}
		}
	}
}

func TestSameResultWhateverTheFormats(t *testing.T) {
	t.Parallel()
	world := sim.Play(sim.Config{Seed: 2})
	log := world.Capture(disorder)
	want := newTrial(t, world, sim.Inputs{}).fuse(0)
	for extract := sim.SqoopText; extract <= sim.Parquet; extract++ {
		for format := sim.Maxwell; format <= sim.Debezium; format++ {
			inputs := sim.Inputs{Extract: extract, Format: format, Log: log, Gzip: extract == sim.CSV}
			if got := newTrial(t, world, inputs).fuse(0); !reflect.DeepEqual(got, want) {
				t.Errorf("%v with a disordered %v log gives another result than Sqoop with an orderly Maxwell log", extract, format)
			}
		}
	}
}

// Work that grew with the square of a key's versions would not finish this test.
func TestHotKey(t *testing.T) {
	t.Parallel()
	world := sim.Play(sim.Config{Seed: 3, Rows: 50, HotVersions: 50_000})
	tr := newTrial(t, world, sim.Inputs{Log: world.Capture(disorder), Format: sim.MaxwellBare})
	got := tr.fuse(0)
	if wrong := tr.wrong(0, got); len(wrong) > 0 || got.has(world.HotKey, isUnexpected) {
		t.Errorf("wrong keys: %v; the hot key has %d findings", wrong, len(got.findings[world.HotKey]))
	}
	if _, err := tr.tryFuse(0, 16<<20, 2); err == nil || !strings.Contains(err.Error(), world.HotKey) {
		t.Errorf("with too little memory: %v; want a refusal that names key %s", err, world.HotKey)
	}
}
