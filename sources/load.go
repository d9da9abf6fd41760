package sources

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// Controls name the columns that tell of a row in a table of rows, and need not be part of it.
type Controls struct {
	Sequence    string // orders a key's rows
	Deleted     string // COLUMN, true or non-zero for a delete; or COLUMN=VALUE
	CommittedAt string // when the change was made, which is a delete's change time
}

// Columns lists the names of the columns; an empty one for each control that is not set.
func (c Controls) Columns() [3]string {
	deleted, _, _ := strings.Cut(c.Deleted, "=")
	return [3]string{table.FoldName(c.Sequence), table.FoldName(deleted), table.FoldName(c.CommittedAt)}
}

// A Loader turns one side's rows or changes into keyed versions.
type Loader struct {
	Input        *Input
	Side         Side
	Shape        *Shape
	Table        TableName
	AbsentIsNull func(column string) bool
	Controls     Controls
	// NewAdd returns what receives one worker's keys and encoded versions.
	NewAdd func(worker int) func(key, version []byte) error

	request  *Request
	controls [3]int // positions in the request's schema, or -1
	workers  []*loading
}

// Request is what to scan the input with, on so many workers.
func (l *Loader) Request(workers int) *Request {
	schema := slices.Clone(l.Shape.Schema)
	for i, name := range l.Controls.Columns() {
		if l.controls[i] = -1; name == "" || l.Input.Log {
			continue
		}
		if l.controls[i] = schema.Index(name); l.controls[i] < 0 {
			l.controls[i], schema = len(schema), append(schema, table.Column{Name: name})
		}
	}
	l.workers = make([]*loading, workers)
	l.request = &Request{Schema: schema, Parser: l.Shape.Parser, AbsentIsNull: l.AbsentIsNull, Table: l.Table}
	if l.Input.Log {
		l.request.Until = l.Shape.Parser.Clock.Zone.Start(l.Input.Day+1) + clock.Instant(l.Input.Lookahead.Microseconds())
	}
	l.request.NewSink = func(worker int) Sink {
		w := &loading{Loader: l, shape: *l.Shape, add: l.NewAdd(worker), version: Version{Side: l.Side}, key: make(table.Row, 0, 64)}
		if l.workers[worker] = w; l.Input.IsHBase() {
			return w.cellVersion
		} else if !l.Input.Log {
			return w.row
		}
		w.dayStart, w.until = l.Shape.Parser.Clock.Zone.Start(l.Input.Day), l.request.Until
		return w.change
	}
	return l.request
}

// Loaded is what a Loader has counted. It travels between processes as JSON.
type Loaded struct {
	Versions   int64 // a change of key counts as two
	TooLate    int64 // of those, the ones past the lookahead, which were not passed on
	Unchained  int64 // updates and deletes without a before-image
	Extra      []string
	ClockDrift ClockDrift
}

// Add adds what another worker has counted.
func (l *Loaded) Add(other *Loaded) {
	l.Versions += other.Versions
	l.TooLate += other.TooLate
	l.Unchained += other.Unchained
	l.Extra = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Extra, other.Extra))))
	l.ClockDrift.add(&other.ClockDrift)
}

// Loaded sums up the scan, or gives the fault that ended this table's part in it.
func (l *Loader) Loaded() (*Loaded, error) {
	total := &Loaded{Extra: l.request.Extra()}
	for _, w := range l.workers {
		if w != nil {
			total.Add(&w.loaded)
		}
	}
	return total, l.request.Err()
}

// A loading is one worker's state.
type loading struct {
	*Loader
	shape           Shape // the Loader's, at hand: among hundreds of tables, each pointer that is followed misses the cache
	add             func(key, version []byte) error
	dayStart, until clock.Instant
	loaded          Loaded
	dated, undated  bool // it has met versions in HBase that are of the day, and ones that may be

	version     Version
	key, before table.Row
	encoded     []byte
}

// put passes on the version.
func (w *loading) put() (err error) {
	if w.key, err = w.shape.AppendKey(w.key[:0], w.version.Row); err != nil {
		return err
	}
	w.loaded.Versions++
	w.encoded = w.version.Append(w.encoded[:0])
	return w.add(w.key, w.encoded)
}

// row loads a row of a table.
func (w *loading) row(change *changelog.Change, _ []byte, at Origin) error {
	if err := w.readRow(change, at); err != nil {
		return err
	}
	return w.put()
}

// readRow makes a row the version at hand.
func (w *loading) readRow(change *changelog.Change, at Origin) (err error) {
	v := &w.version
	v.Op, v.Commit, v.Row, v.Origin = changelog.Row, clock.NoInstant, change.Row, at
	if v.Changed, err = w.Shape.Changed(v.Row); err != nil {
		return err
	}
	if w.Shape.UpdatedAt < 0 {
		v.Changed = w.Input.Day.Start()
	}
	if w.controls != [3]int{-1, -1, -1} {
		return w.applyControls()
	}
	return nil
}

func (w *loading) applyControls() error {
	v, schema := &w.version, w.request.Schema
	row := v.Row
	v.Row = row[:len(row)-len(row.Skip(len(w.Shape.Schema)))]
	sequence, deleted, committedAt := w.controls[0], w.controls[1], w.controls[2]
	if sequence >= 0 {
		cell := row.Cell(sequence)
		if cell == nil {
			return fmt.Errorf("column %s: the value of --sequence is NULL, so the row has no place in the order", schema[sequence].Name)
		}
		v.Sequence = schema[sequence].Type.AppendText(v.Sequence[:0], cell)
	}
	committed := clock.NoWall
	if committedAt >= 0 {
		var err error
		if committed, err = w.Shape.Parser.Time(&schema[committedAt].Type, row.Cell(committedAt)); err != nil {
			return fmt.Errorf("column %s: %w", schema[committedAt].Name, err)
		}
		v.Commit = clock.Instant(committed) // in a table of rows it only orders, so it needs no zone
		if w.Shape.UpdatedAt < 0 && committed != clock.NoWall {
			v.Changed = committed
		}
	}
	if deleted < 0 {
		return nil
	}
	w.before = schema[deleted].Type.AppendText(w.before[:0], row.Cell(deleted))
	gone, err := MarksDelete(w.Controls.Deleted, w.before)
	if gone {
		// Without a commit time, all that is known is that it came after the row's last change, in this day's input.
		if v.Op, v.Changed = changelog.Delete, max(v.Changed, w.Input.Day.Start()); committed != clock.NoWall {
			v.Changed = committed
		}
	}
	return err
}

// MarksDelete reads the value of the column that --deleted names.
func MarksDelete(setting string, value []byte) (bool, error) {
	value = bytes.TrimSpace(value)
	column, marker, given := strings.Cut(setting, "=")
	if given {
		return strings.EqualFold(marker, string(value)), nil
	}
	switch strings.ToLower(string(value)) {
	case "1", "true", "y", "yes", "d", "delete", "deleted":
		return true, nil
	case "", "0", "false", "n", "no", "i", "u", "c", "r", "insert", "update", "bootstrap-insert":
		return false, nil
	}
	return false, fmt.Errorf("column %s: %s is neither true nor false; name the value that marks a delete with --deleted %s=VALUE", column, table.Quote(value), column)
}

var errTruncated = errors.New("the table was truncated, and the log does not say which rows that deleted; close this day from a full extract, with --full --realtime none")

// change loads a change of a log.
func (w *loading) change(change *changelog.Change, shard []byte, at Origin) (err error) {
	switch {
	case change.Op == changelog.Truncate:
		if change.Commit >= w.dayStart && change.Commit < w.until {
			return errTruncated
		}
		return nil
	case change.Commit >= w.until:
		w.loaded.Versions++
		w.loaded.TooLate++
		return nil
	}
	v, shape := &w.version, &w.shape
	v.Change, v.Shard, v.Origin, v.Moved = *change, shard, at, false
	committed := shape.Parser.Clock.Zone.Wall(v.Commit)
	if v.Op != changelog.Insert && v.Op != changelog.Snapshot && !v.HasBefore {
		w.loaded.Unchained++
	}
	wroteTime, movedKey := v.Op == changelog.Insert, false
	v.Changed = clock.NoWall
	for old, next := table.Row(v.Old), 0; next < len(old); {
		changed, place, was, end := oldAt(old, next)
		next = end
		movedKey = movedKey || slices.Contains(shape.Key, changed)
		if changed != shape.UpdatedAt && changed != shape.CreatedAt {
			continue
		}
		column := &shape.Schema[changed]
		if _, err := shape.Parser.Time(&column.Type, old[was:].Cell(0)); err != nil {
			return fmt.Errorf("column %s, before the change: %w", column.Name, err)
		}
		if changed == shape.UpdatedAt { // its place is known, which saves a walk along the row
			wroteTime = true
			if at, err := shape.Parser.Time(&column.Type, v.Row[place:].Cell(0)); err == nil {
				v.Changed = at
			}
		}
	}
	if v.Changed == clock.NoWall {
		if v.Changed, err = shape.Changed(v.Row); err != nil {
			return err
		}
	}
	if wroteTime && v.Changed != clock.NoWall {
		w.loaded.ClockDrift.observe(v.Changed, committed)
	}
	if v.Op == changelog.Delete || shape.UpdatedAt < 0 {
		v.Changed = committed
	}
	if !movedKey {
		return w.put()
	}
	// A change of key is a delete and an insert.
	w.before = v.AppendBefore(w.before[:0])
	changed := v.Changed
	v.Op, v.Row, v.Old, v.Changed, v.Moved = changelog.Delete, w.before, nil, committed, true
	if err := w.put(); err != nil {
		return err
	}
	v.Op, v.Row, v.HasBefore, v.Changed = changelog.Insert, change.Row, false, changed
	return w.put()
}
