package sources

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/sources/changelog"
	"dayclose/sources/hbase"
)

const hbaseFormat = "hbase"

var errHBaseAlone = usage.Errorf("an hbase:// table cannot stand beside another path")

// IsHBase reports whether the input is a table whose rows have keys, and cells only for the columns that were written.
func (in *Input) IsHBase() bool { return in.Format == hbaseFormat }

// A dayRule says how the day's versions are found in an HBase table.
type dayRule uint8

const (
	byArrival    dayRule = iota // written on the day, or around it with a change time on the day
	byCommit                    // cell times are commit times
	byPrefix                    // the row key holds the day
	byChangeTime                // nothing else tells, so the whole table is read
)

// A keyRange is a part in HBase: the rows whose keys have one prefix.
type keyRange struct {
	*Part
	in      *Input
	url     string
	options map[string]string
	window  window
	prefix  string

	mu    sync.Mutex
	rule  dayRule // describe may change it
	found *description
}

func (in *Input) addHBase(url string, w window) error {
	t, err := hbase.Open(url)
	if err != nil {
		return err
	}
	t.Close()
	add := func(prefix string, rule dayRule, nextDay bool) {
		k := &keyRange{Part: &Part{Name: t.String(), NextDay: nextDay}, in: in, url: url, options: t.Options, window: w, prefix: prefix, rule: rule}
		if k.reader = k; prefix != "" {
			k.Name += ", prefix " + prefix
		}
		in.add(k.Part)
	}
	for prefix := range strings.SplitSeq(t.Options["prefix"], ",") {
		today := ExpandDate(prefix, in.Day)
		if today == prefix {
			add(prefix, map[string]dayRule{"commit": byCommit, "none": byChangeTime}[t.Options["time"]], false)
			continue
		}
		if add(today, byPrefix, false); in.Lookahead > 0 {
			add(ExpandDate(prefix, in.Day+1), byPrefix, true)
		}
	}
	return nil
}

// read passes on the versions that the rule looks at, each with its place among those of its row.
func (k *keyRange) read(ctx context.Context, each func(rowKey []byte, place int, v *hbase.Version) error) error {
	t, err := hbase.Open(k.url)
	if err != nil {
		return err
	}
	defer t.Close()
	query := hbase.Query{Prefix: k.prefix}
	switch k.rule {
	case byArrival:
		query.From, query.To = k.window.from.UnixMilli(), k.window.to.UnixMilli()
	case byCommit:
		query.From, query.To = k.window.start.UnixMilli(), k.window.to.UnixMilli()
	}
	return t.Scan(ctx, query, func(rowKey []byte, versions []hbase.Version) error {
		for i := range versions {
			if versions[i].Time >= query.From {
				if err := each(rowKey, i, &versions[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// describe takes the columns from the first versions.
func (k *keyRange) describe(ctx context.Context) (*description, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.found != nil {
		return k.found, nil
	}
	found, versions := &description{}, 0
	look := func(_ []byte, _ int, v *hbase.Version) error {
		found.format = hbaseFormat
		for _, cell := range v.Cells {
			if name := table.FoldName(string(cell.Name)); found.columns.Index(name) < 0 && len(found.columns) < table.MaxColumns {
				found.columns = append(found.columns, table.Column{Name: name})
			}
		}
		if versions++; versions == 1000 {
			return errEnough
		}
		return nil
	}
	err := k.read(ctx, look)
	if err == nil && versions == 0 && k.rule == byArrival && k.options["time"] == "" {
		// Either nothing changed, or the table was loaded at another time. Only its rows can tell.
		k.rule = byChangeTime
		err = k.read(ctx, look)
	}
	if err != nil && err != errEnough {
		return nil, err
	}
	k.found = found
	return found, nil
}

func (k *keyRange) messages(context.Context, func([][]byte) bool) error { return nil }

func (k *keyRange) locate(_ context.Context, place uint64) string {
	return fmt.Sprint("cell time ", place)
}

func (k *keyRange) splits(ctx context.Context) ([]split, error) {
	_, err := k.describe(ctx)
	return []split{k}, err
}

func (k *keyRange) part() *Part { return k.Part }

// scan gives the sink each version as a change: its cell time is the Commit, and its row key stands for the shard.
func (k *keyRange) scan(ctx context.Context, s *scanner) error {
	request, sink := s.requests[0], s.sink(0)
	c := &cellReader{keyRange: k, request: request, positions: map[string]int{}, seen: make([]bool, len(request.Schema))}
	var change changelog.Change
	var latest int64
	err := k.read(ctx, func(rowKey []byte, place int, v *hbase.Version) error {
		change = changelog.Change{Op: changelog.Row, Commit: clock.Instant(v.Time * clock.Millisecond), Place: uint32(place), Row: change.Row[:0]}
		if latest = max(latest, v.Time); v.Deleted {
			if change.Op = changelog.Delete; len(v.Cells) == 0 {
				if within(time.UnixMilli(v.Time), k.window.start, k.window.midnight) {
					k.in.note("%s: some deletes of the day were left out, since HBase no longer has the cells of their rows", k.Name)
				}
				return nil
			}
		}
		var err error
		if change.Row, err = c.appendRow(change.Row, v); err == nil {
			err = sink(&change, rowKey, Origin{k.number, uint64(v.Time)})
		}
		if err != nil {
			return &Fault{fmt.Sprintf("%s, row %q, cell time %d", k.Name, rowKey, v.Time), err}
		}
		return nil
	})
	if (k.rule == byArrival || k.rule == byCommit) && k.in.Lookahead > 0 && latest < k.window.midnight.UnixMilli() {
		k.in.note("%s: nothing was written after midnight, so changes of the day may still arrive", k.Name)
	}
	for i, seen := range c.seen {
		if name := request.Schema[i].Name; err == nil && !seen && c.cells != nil && !k.NextDay && !c.absentIsNull(name) {
			k.in.note("%s: no row has a cell for %s, which was read as NULL", k.Name, name)
		}
	}
	return err
}

// A cellReader converts the cells of versions to rows.
type cellReader struct {
	*keyRange
	request   *Request
	positions map[string]int // of each qualifier in the request's schema, or -1
	seen      []bool
	cells     []*hbase.Cell
}

func (c *cellReader) absentIsNull(name string) bool {
	return c.request.AbsentIsNull != nil && c.request.AbsentIsNull(name)
}

func (c *cellReader) appendRow(row table.Row, v *hbase.Version) (table.Row, error) {
	schema := c.request.Schema
	c.cells = append(c.cells[:0], make([]*hbase.Cell, len(schema))...)
	for i := range v.Cells {
		cell := &v.Cells[i]
		at, known := c.positions[string(cell.Name)]
		if !known {
			at = schema.Index(string(cell.Name))
			if c.positions[string(cell.Name)] = at; at < 0 {
				c.request.noteExtra(table.FoldName(string(cell.Name)))
			}
		}
		if at >= 0 {
			c.cells[at], c.seen[at] = cell, true
		}
	}
	for i, cell := range c.cells {
		var err error
		if row, err = c.appendCell(row, &schema[i], cell); err != nil {
			return row, fmt.Errorf("column %s: %w", schema[i].Name, err)
		}
	}
	return row, nil
}

func (c *cellReader) appendCell(row table.Row, column *table.Column, cell *hbase.Cell) (table.Row, error) {
	t, parser := &column.Type, c.request.Parser
	if cell == nil || cell.Value == nil || cell.Stale && c.absentIsNull(column.Name) {
		return row.AppendNull(), nil
	}
	text, nulls := cell.Value, c.in.Text.Null
	isWord := string(text) == "null" || string(text) == "NULL"
	holdsAnything := t.IsText() && t.Kind != table.Time || t.Kind == table.Binary
	switch {
	case string(text) == `\N`, slices.Contains(nulls, string(text)), !holdsAnything && (isWord || len(text) == 0):
		return row.AppendNull(), nil
	case cell.Stale && c.options["absent"] != "unchanged":
		return row, usage.Errorf("this version has no cell for it, but an earlier one has: give --absent-is-null all if the writer skips NULLs, " +
			"or add ?absent=unchanged if it skips what has not changed")
	case isWord && nulls == nil:
		return row, usage.Errorf(`%q could be NULL or that word: give --realtime-null %[1]s if it is NULL, or --realtime-null '\N' if it is text`, string(text))
	case c.options["values"] == "maxwell" && t.Kind == table.Binary:
		value, err := base64.StdEncoding.AppendDecode(nil, text)
		return row.AppendBytes(value), err
	case c.options["values"] == "maxwell" && t.MySQL == "timestamp":
		utc, err := parser.Clock.Parse(text)
		if err != nil || utc == clock.NoWall {
			return row.AppendNull(), err
		}
		return row.AppendTime(t, c.in.Zone.Wall(clock.Instant(utc)))
	}
	row, err := parser.Append(row, t, text)
	if err != nil && bytes.IndexByte(text, 0) >= 0 {
		err = errors.New("the cell is binary, as Bytes.toBytes and Phoenix write numbers, and dayclose reads only text: dump the table through Hive, and read those files")
	}
	return row, err
}
