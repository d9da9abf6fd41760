//go:build real

package cluster

import (
	"strings"
	"testing"

	"dayclose/internal/sim"
	"dayclose/realtest/servers"
)

func TestTasksReadS3AndWriteHDFS(t *testing.T) {
	s3, hdfs := servers.StartS3(t), servers.StartHDFS(t)
	t.Setenv("HADOOP_CONF_DIR", hdfs.ConfDir)
	d := newDesk(t, servers.SparkWithMetastore(t))
	world := sim.Play(sim.Config{Seed: 3})
	in, err := world.WriteInputs(d.path("in"), sim.Inputs{})
	d.check(err)
	day, zipper := "--date="+world.Date(0), "hdfs://"+hdfs.NameService+"/zipper"
	d.exits(0, "fuse", day, "--tz", sim.Zone, "--schema", in.Schema, "--offline", in.Offline, "--realtime", in.Realtime, "--out", s3.URL+"/loan")
	d.exits(0, "zip", day, "--increment", s3.URL+"/loan", "--zipper", zipper, "--engine", "spark")
	got, want := d.exits(0, "asof", day, "--zipper", zipper), d.exits(0, "asof", day, "--increments", s3.URL+"/loan")
	if got != want || strings.Count(got, "\n") < 100 {
		t.Errorf("the zipper that Spark wrote has\n%s\nand the increment has\n%s", got, want)
	}
}
