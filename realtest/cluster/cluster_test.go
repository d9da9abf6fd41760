//go:build real

package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"dayclose/internal/sim"
	"dayclose/realtest/servers"
)

// killer stands in for the binary. The first task to decide stages its parts and then kills its
// own executor, which takes that task's receipt and the executor's share of the shuffle with it.
const killer = `#!/bin/sh
if [ "$2" = decide ] && grep -q CoarseGrainedExecutorBackend /proc/$PPID/cmdline && mkdir "$KILLED" 2>/dev/null; then
	"$DAYCLOSE" "$@" >/dev/null
	kill -9 $PPID
	exit 1
fi
exec "$DAYCLOSE" "$@"
`

func TestLossyDaysOnACluster(t *testing.T) {
	t.Parallel()
	d := newDesk(t, servers.StartSparkCluster(t))
	world := sim.Play(sim.Config{Seed: 7, Days: 2, Rows: 2000, Key: sim.CompositeKey})
	log := world.Capture(sim.Faults{Lost: .05, Replays: .02, Shuffle: true, Files: 5})
	in, err := world.WriteInputs(d.path("in"), sim.Inputs{Log: log})
	d.check(err)
	fuse := func(day int, more ...string) []string {
		return append([]string{"fuse", "--date", world.Date(day), "--tz", sim.Zone, "--schema", in.Schema,
			"--offline", in.Offline, "--realtime", in.Realtime, "--out", "OUT/loan"}, more...)
	}
	killed := filepath.Join(t.TempDir(), "killed")
	killing := func() []string {
		d.check(os.RemoveAll(killed))
		return []string{"--spark-binary", d.write("killer", killer),
			"--spark-arg=--conf=spark.executorEnv.KILLED=" + killed, "--spark-arg=--conf=spark.executorEnv.DAYCLOSE=" + d.binary}
	}
	wasKilled := func() {
		t.Helper()
		if _, err := os.Stat(killed); err != nil {
			t.Fatal("no executor was killed")
		}
	}

	d.both(0, fuse(0, "--max-findings", "0", "--accept", "a test"))
	d.both(0, fuse(1), killing()...)
	wasKilled()
	d.same("loan/fused/dt=*", 2000)
	d.same("loan/discrepancies/dt=*", 200)
	d.same("loan/reports/dt=*", 4)

	d.both(0, []string{"zip", "--from", world.Date(0), "--to", world.Date(1), "--increment", "OUT/loan", "--zipper", "OUT/zipper"}, killing()...)
	wasKilled()
	d.same("zipper/end_dt=*", 2000)

	d.both(0, []string{"asof", "--date", world.Date(0), "--zipper", "OUT/zipper", "--out", "OUT/snapshot"})
	d.same("snapshot/dt=*", 1000)

	d.both(3, []string{"compare", "--date", world.Date(1), "--left", "OUT/loan/fused", "--right", in.Offline, "--right-schema", in.Schema,
		"--on", "branch,id", "--amounts", "balance", "--max-findings", "0", "--out", "OUT/check"})
	d.same("check/discrepancies/dt=*", 50)

	if left, _ := filepath.Glob(d.path("spark/*/_dayclose/*/staging-*")); len(left) > 0 {
		t.Errorf("staged files are left: %q", left)
	}
}
