//go:build real

package servers

import (
	"fmt"
	"testing"
)

// HDFS is Hadoop's mini-cluster: two name nodes under one name service, and one data node.
// It checks permissions, and the user who runs the test is its superuser.
type HDFS struct {
	*Process
	// NameService is the host in hdfs://NameService/path. It resolves through ConfDir.
	NameService string
	// ConfDir is a HADOOP_CONF_DIR, with core-site.xml and hdfs-site.xml.
	ConfDir string
	// Active and Standby are the name nodes' host:port.
	Active, Standby string

	failovers int
}

// StartHDFS starts a cluster whose blocks are 1 MiB, so that a small file can have several.
func StartHDFS(t testing.TB) *HDFS {
	t.Helper()
	first, second := FreePort(t), FreePort(t)
	h := &HDFS{NameService: "lake", ConfDir: t.TempDir(), Active: "127.0.0.1:" + first, Standby: "127.0.0.1:" + second}
	h.Process = Start(t, Java(t, "hadoop", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		JavaSource("hadoop", "Hdfs.java"), t.TempDir(), h.ConfDir, h.NameService, first, second))
	h.AwaitOutput("active after 0 failovers")
	return h
}

// Failover swaps the name nodes' roles.
func (h *HDFS) Failover() {
	h.t.Helper()
	_, err := fmt.Fprintln(h.stdin)
	check(h.t, err)
	h.failovers++
	h.AwaitOutput(fmt.Sprintf("active after %d failovers", h.failovers))
	h.Active, h.Standby = h.Standby, h.Active
}
