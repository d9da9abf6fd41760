// Package hbase reads the versions of rows from an HBase table, through ZooKeeper and the region servers.
//
// It needs no word on the layout: a table with a row for each version is one whose rows each have one version.
package hbase

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/pb"

	"dayclose/sources/service"
)

// Prefix starts the URL of a table.
const Prefix = "hbase://"

var syntax = service.Syntax{
	Scheme: "hbase", Port: "2181", Example: "hbase://zookeeper1:2181,zookeeper2:2181/namespace:table",
	Options: map[string][]string{
		"znode": nil, "family": nil, "prefix": nil,
		"time": {"arrival", "commit", "none"}, "absent": {"unchanged"}, "values": {"text", "maxwell"},
	},
}

// A Table is safe for use by several goroutines.
type Table struct {
	*service.URL
	client gohbase.RPCClient
	close  func()
}

// Open reads a table's URL. It does not connect yet.
func Open(text string) (*Table, error) {
	url, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	url.Name = strings.TrimPrefix(url.Name, "default:") // HBase lists such tables under their bare names.
	logrus.SetOutput(io.Discard)                        // gohbase logs each new connection to standard error.
	name := os.Getenv("HADOOP_USER_NAME")
	if me, err := user.Current(); name == "" && err == nil {
		name = me.Username
	}
	client := gohbase.NewClient(strings.Join(url.Hosts, ","),
		gohbase.ZookeeperRoot(cmp.Or(url.Options["znode"], "/hbase")), gohbase.EffectiveUser(cmp.Or(name, "dayclose")))
	return &Table{URL: url, client: client.(gohbase.RPCClient), close: client.Close}, nil
}

// Close drops the connections.
func (t *Table) Close() { t.close() }

// A Query picks the rows whose keys have a prefix, and that were written between two cell times.
type Query struct {
	Prefix   string
	From, To int64 // in milliseconds; a To of zero means no end
}

// rowsPerLookBack is how many rows share one scan for their older cells.
const rowsPerLookBack = 2000

// Scan passes on each picked row with its versions up to q.To, oldest first, or fails.
// Those before q.From are included, since later ones may build on them. The errors of each come back as they are.
func (t *Table) Scan(ctx context.Context, q Query, each func(rowKey []byte, versions []Version) error) error {
	var batch [][]*pb.Cell
	flush := func() error {
		older, err := t.lookBack(ctx, batch, q.From)
		if err != nil {
			return err
		}
		for _, cells := range batch {
			key := cells[0].Row
			versions, err := replay(append(cells, older[string(key)]...))
			if err != nil {
				return fmt.Errorf("%s, row %q: %w", t, key, err)
			}
			if err := each(key, versions); err != nil {
				return err
			}
		}
		batch = batch[:0]
		return nil
	}
	err := t.scan(ctx, span{start: []byte(q.Prefix), stop: prefixEnd(q.Prefix), from: q.From, to: q.To}, func(cells []*pb.Cell) error {
		if batch = append(batch, cells); len(batch) < rowsPerLookBack {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// lookBack fetches the cells that some rows had before a time.
func (t *Table) lookBack(ctx context.Context, rows [][]*pb.Cell, before int64) (map[string][]*pb.Cell, error) {
	if len(rows) == 0 || before <= 0 {
		return nil, nil
	}
	ranges := make([]*filter.RowRange, len(rows))
	for i, cells := range rows {
		ranges[i] = filter.NewRowRange(cells[0].Row, successor(cells[0].Row), true, false)
	}
	only, err := filter.NewMultiRowRangeFilter(ranges).ConstructPBFilter()
	if err != nil {
		return nil, err
	}
	older := map[string][]*pb.Cell{}
	return older, t.scan(ctx, span{start: ranges[0].StartRow, stop: ranges[len(ranges)-1].StopRow, to: before, filter: only}, func(cells []*pb.Cell) error {
		older[string(cells[0].Row)] = cells
		return nil
	})
}

// successor is the first row key after key.
func successor(key []byte) []byte { return append(key[:len(key):len(key)], 0) }

// prefixEnd is the first row key after all that have the prefix, or nil if there is none.
func prefixEnd(prefix string) []byte {
	for end := []byte(prefix); len(end) > 0; end = end[:len(end)-1] {
		if end[len(end)-1]++; end[len(end)-1] != 0 {
			return end
		}
	}
	return nil
}
