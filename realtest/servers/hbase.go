//go:build real

package servers

import (
	"fmt"
	"strings"
	"testing"
)

// HBase is a master, a region server and ZooKeeper in one process, over local files.
type HBase struct {
	*Process
	// ZooKeeper is the host:port through which clients find the rest.
	ZooKeeper string
}

// StartHBase starts a cluster without tables.
func StartHBase(t testing.TB) *HBase {
	t.Helper()
	port := FreePort(t)
	h := &HBase{ZooKeeper: "127.0.0.1:" + port}
	h.Process = Start(t, Java8(t, "hbase", "Standalone.java", "Standalone", t.TempDir(), port))
	h.AwaitOutput("HBase is ready")
	return h
}

// CreateTable creates a table with the family "d", which keeps so many versions of a cell.
// Each split is the first row key of a further region.
func (h *HBase) CreateTable(name string, versions int, splits ...string) {
	h.t.Helper()
	_, err := fmt.Fprintln(h.stdin, name, versions, strings.Join(splits, " "))
	check(h.t, err)
	h.AwaitOutput("created " + name + "\n")
}
