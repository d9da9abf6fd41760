//go:build real

package pipeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"dayclose/sources/hbase"
)

// A change is one of Maxwell's messages.
type change struct {
	Table, Type string
	TS          int64
	Data, Old   map[string]json.RawMessage
}

// cells spells values as a consumer that copies them does. It skips NULLs.
func cells(values map[string]json.RawMessage) map[string][]byte {
	all := map[string][]byte{}
	for name, value := range values {
		var text string
		var labels []string
		switch {
		case string(value) == "null":
		case name == "c_set" && json.Unmarshal(value, &labels) == nil:
			all[name] = []byte(strings.Join(labels, ","))
		case name != "c_json" && json.Unmarshal(value, &text) == nil:
			all[name] = append([]byte{}, text...)
		default:
			all[name] = bytes.Clone(value)
		}
	}
	return all
}

// A consumer copies changes into HBase, in each layout that dayclose reads.
type consumer struct {
	t      *testing.T
	client gohbase.Client
	count  int64
}

func (c *consumer) put(table, rowKey string, at int64, values map[string][]byte) {
	options := []func(hrpc.Call) error{hrpc.SkipBatch()}
	if at > 0 {
		options = append(options, hrpc.TimestampUint64(uint64(at)))
	}
	must(c.client.Put(must(hrpc.NewPutStr(c.t.Context(), table, rowKey, map[string]map[string][]byte{"d": values}, options...))))
}

func (c *consumer) consume(m change) {
	if former, moved := m.Old["id"]; moved { // a change of key is a delete and an insert
		before := maps.Clone(m.Data)
		before["id"] = former
		c.consume(change{m.Table, "delete", m.TS, before, nil})
		m.Old = nil
	}
	c.count++
	// Changes of one second each need their own cell time.
	id, at, values := string(m.Data["id"]), m.TS*1000+c.count%1000, cells(m.Data)
	if m.Table == "all_types" {
		c.put("types", id, at, values)
	}
	if m.Table != "loan" {
		return
	}
	if m.Type == "delete" {
		for _, table := range []string{"by_key", "by_key_changes"} {
			must(c.client.Delete(must(hrpc.NewDelStr(c.t.Context(), table, id, map[string]map[string][]byte{"d": nil}, hrpc.TimestampUint64(uint64(at)), hrpc.SkipBatch()))))
		}
		values["deleted"] = []byte("1")
	} else {
		c.put("by_key", id, at, values)
		changed := maps.Clone(values)
		maps.DeleteFunc(changed, func(name string, _ []byte) bool { return m.Old != nil && m.Old[name] == nil })
		c.put("by_key_changes", id, at, changed)
	}
	// Not padded, so that _10 comes before _9 in HBase's order.
	version := fmt.Sprint(id, "_", c.count)
	c.put("by_version", version, at, values)
	c.put("newest_first", fmt.Sprint(id, "_", 1_000_000-c.count), at, values)
	c.put("by_day", time.Unix(m.TS, 0).In(china).Format("20060102_")+version, 0, values)
	values["ts"] = fmt.Append(nil, m.TS)
	c.put("loaded_later", version, 0, values)
}

// testLongScan reads more than one answer can hold, and then has HBase die in the middle of that.
func (w *warehouse) testLongScan(t *testing.T) {
	const rows = 3000
	w.hbase.CreateTable("long", 2, "2500")
	c := &consumer{t: t, client: gohbase.NewClient(w.hbase.ZooKeeper)}
	defer c.client.Close()
	for i := range rows {
		c.put("long", fmt.Sprintf("%04d", i), 1, map[string][]byte{"a": nil})
		c.put("long", fmt.Sprintf("%04d", i), 2, map[string][]byte{"a": make([]byte, 3000), "b": make([]byte, 3000)})
	}
	table := must(hbase.Open("hbase://" + w.hbase.ZooKeeper + "/long?timeout=5s"))
	defer table.Close()
	scan := func(atEachRow func()) (read int, _ error) {
		err := table.Scan(t.Context(), hbase.Query{From: 2}, func(key []byte, versions []hbase.Version) error {
			atEachRow()
			if string(key) != fmt.Sprintf("%04d", read) || len(versions) != 2 || len(versions[1].Cells) != 2 {
				return errWrongRow
			}
			read++
			return nil
		})
		return read, err
	}
	if read, err := scan(func() {}); read != rows || err != nil {
		t.Errorf("read %d rows, %v", read, err)
	}
	if read, err := scan(w.hbase.Stop); err == nil || err == errWrongRow {
		t.Errorf("without HBase: read %d rows, %v", read, err)
	}
}

var errWrongRow = errors.New("a row is missing or incomplete")
