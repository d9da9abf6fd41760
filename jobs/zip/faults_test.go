package zip_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dayclose/internal/publish"
	"dayclose/internal/sim"
	"dayclose/internal/store/storetest"
	"dayclose/jobs/history"
)

// restatement replaces one partition, drops one, adds one and writes a list of keys.
const restatement = "--date 20190702 --increment ./inc --zipper ./z"

// A bench holds a table of three days, and a corrected second day that has not been applied.
type bench struct {
	*desk
	restated []string
}

func newBench(t *testing.T) *bench {
	b := &bench{desk: newDesk(t)}
	b.write("inc/dt=20190701/a.csv", "id,amount\n1,10\n2,20\n3,30\n")
	b.write("inc/dt=20190702/a.csv", "id,amount\n4,40\n")
	b.write("inc/dt=20190703/a.csv", "id,amount\n2,22\n")
	b.zip("--from 20190701 --to 20190703 --increment ./inc --zipper ./old")
	b.write("inc/dt=20190702/a.csv", "id,amount\n1,11\n2,22\n")
	b.zip("--from 20190701 --to 20190703 --increment ./inc --zipper ./restated")
	b.restated = b.versions("restated")
	return b
}

func (b *bench) reset() {
	b.check(os.RemoveAll(b.path("z")))
	b.check(os.CopyFS(b.path("z"), os.DirFS(b.path("old"))))
}

// seen is the table as dayclose reads it on the days that can differ.
func (b *bench) seen(name string) string {
	return b.asOf("--date 20190702 --zipper ./%s", name) + b.asOf("--date 20190703 --zipper ./%s", name)
}

// checkMarked holds the partitions that have _SUCCESS to one state of the table.
func (b *bench) checkMarked() {
	b.Helper()
	matches := func(state string) bool {
		for _, marker := range b.files("z/end_dt=*/_SUCCESS") {
			got, err := sim.ReadParquet(filepath.Dir(marker))
			b.check(err)
			want, _ := sim.ReadParquet(b.path(state + "/" + filepath.Base(filepath.Dir(marker))))
			if !slices.Equal(sorted(got), sorted(want)) {
				return false
			}
		}
		return true
	}
	if !matches("old") && !matches("restated") {
		b.Fatalf("the partitions with _SUCCESS are neither all old nor all new: %q", b.versions("z"))
	}
}

func sorted(rows []map[string]string) (lines []string) {
	for _, row := range rows {
		lines = append(lines, row["id"]+","+row["amount"]+","+row["start_dt"])
	}
	slices.Sort(lines)
	return lines
}

func TestEachStorageFaultLeavesTheOldTableOrTheNew(t *testing.T) {
	for _, mode := range storetest.Modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			old, restated := b.seen("old"), b.seen("restated")
			for at := 1; ; at++ {
				b.reset()
				faults := &storetest.Faults{Mode: mode, At: at}
				_, err := b.through(faults.Wrap).tryZip(restatement)
				if !faults.Reached() {
					b.check(err)
					t.Logf("%d operations", at-1)
					return
				}
				outcome := publish.NotCommitted
				if failed, ok := errors.AsType[*publish.CommitError](err); ok {
					outcome = failed.Outcome
				} else if err == nil {
					outcome = publish.Committed
				}
				if seen := b.seen("z"); !(seen == old && outcome != publish.Committed || seen == restated && outcome != publish.NotCommitted) {
					t.Fatalf("after operation %d (%v) the table reads:\n%s", at, err, seen)
				}
				b.checkMarked()
				b.zip(restatement)
				if !slices.Equal(b.versions("z"), b.restated) || len(b.files("z/end_dt=*/_SUCCESS")) != len(b.files("restated/end_dt=*")) {
					t.Fatalf("after operation %d (%v) a rerun left %q", at, err, b.versions("z"))
				}
			}
		})
	}
}

// A whole run of the next day is put between each two steps of the restatement. Neither may undo the other.
func TestOfTwoRunsAtOnceNoCommitIsLost(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.write("next.csv", "id,amount\n3,33\n")
	const next = "--date 20190704 --increment ./next.csv --zipper ./"
	for _, name := range []string{"old", "restated"} {
		b.check(os.CopyFS(b.path(name+"_next"), os.DirFS(b.path(name))))
		b.zip(next+"%s_next", name)
	}
	lost := 0
	for at := 1; ; at++ {
		b.reset()
		var otherErr error
		faults := &storetest.Faults{At: at, Pause: func() { _, otherErr = b.tryZip(next + "z") }}
		_, err := b.through(faults.Wrap).tryZip(restatement)
		if !faults.Reached() {
			break
		}
		want := "restated_next"
		switch {
		case otherErr != nil && (err != nil || !errors.Is(otherErr, publish.ErrLost)):
			t.Fatalf("at operation %d the runs failed with %v and %v", at, err, otherErr)
		case otherErr != nil:
			want = "restated"
		case errors.Is(err, publish.ErrLost):
			want, lost = "old_next", lost+1
		case err != nil:
			t.Fatalf("at operation %d: %v", at, err)
		}
		if !slices.Equal(b.versions("z"), b.versions(want)) {
			t.Fatalf("at operation %d (%v) the table is %q, not %s", at, err, b.versions("z"), want)
		}
		table, err := history.Open(t.Context(), b.env, b.path("z"))
		if b.check(err); (len(table.Days) == 4) != (otherErr == nil) {
			t.Fatalf("at operation %d the table records %d days", at, len(table.Days))
		}
	}
	if lost == 0 {
		t.Error("no run ever lost")
	}
}
