package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/reconcile"
	"dayclose/sources"
	"dayclose/zipper"
)

// A Replay applies consecutive days' increments to a table, from the first of them on.
type Replay struct {
	Layout     *Layout
	Shape      *sources.Shape
	Increments []*Increment
	Table      *Table // nil to start from nothing
}

// NewReplay joins a layout that has admitted the increments to the table that they are applied to.
func NewReplay(layout *Layout, increments []*Increment, t *Table) (*Replay, error) {
	if layout.Schema == nil {
		return nil, ErrNoColumns
	}
	shape, err := layout.Shape()
	if err != nil {
		return nil, err
	}
	shape.Parser.Clock.Order = clock.DateOrder(increments[0].DateOrder)
	if t != nil {
		widened := *t
		widened.Shape, t = shape, &widened
	}
	return &Replay{layout, shape, increments, t}, nil
}

// From is the first day.
func (r *Replay) From() clock.Day { return r.Increments[0].Day }

// Restates reports whether the table has days that are applied again.
func (r *Replay) Restates() bool { return r.Table != nil && r.From() <= r.Table.Last() }

func (r *Replay) snapshots() (days []clock.Day) {
	for _, inc := range r.Increments {
		if inc.Full {
			days = append(days, inc.Day)
		}
	}
	return days
}

// mask has the columns that fuse hid on any of the days, which notes and errors hide too.
func (r *Replay) mask() (names []string) {
	for _, inc := range r.Increments {
		if inc.fused != nil {
			names = append(names, inc.fused.Mask...)
		}
	}
	return names
}

// Counts are what a replay did. They travel between processes as JSON.
type Counts struct {
	Opened    int64 `json:"opened"`    // keys that had no open version
	Replaced  int64 `json:"replaced"`  // open versions that a changed row ended
	Deleted   int64 `json:"deleted"`   // those that a delete ended, or absence from a snapshot
	Unchanged int64 `json:"unchanged"` // rows that said nothing new
	Held      int64 `json:"held"`      // late rows that were not applied
	Restated  int64 `json:"restated"`  // keys whose history on days already applied is now another
}

// Add adds what another worker has counted.
func (c *Counts) Add(other Counts) {
	c.Opened += other.Opened
	c.Replaced += other.Replaced
	c.Deleted += other.Deleted
	c.Unchanged += other.Unchanged
	c.Held += other.Held
	c.Restated += other.Restated
}

// NoteSchema has the columns of the notes on single keys.
var NoteSchema = table.Schema{{Name: "row_key"}, {Name: "date"}, {Name: "event"}, {Name: "detail"}}

// A Sink takes what one worker decides. What it is given is valid only during the call.
type Sink struct {
	// Version gets each version that is open, or ends on the first day or later.
	Version func(zipper.Version) error
	// Note gets a row of NoteSchema for each row that was held back and each key that was restated.
	Note func(table.Row) error
}

// A Worker decides keys on one goroutine.
type Worker struct {
	Counts
	replay *Replay
	sink   Sink
	rule   zipper.Rule
	rows   *fusion.Decider
	mask   reconcile.Mask

	old, history, wound []zipper.Version
	changes             []zipper.Change
	encoded             [][]byte
	version             sources.Version
}

// NewWorker returns a worker that passes its results to sink.
func (r *Replay) NewWorker(sink Sink) *Worker {
	mask := make(reconcile.Mask, len(r.Shape.Schema))
	for _, name := range r.mask() {
		if at := r.Shape.Schema.Index(name); at >= 0 {
			mask[at] = true
		}
	}
	return &Worker{replay: r, sink: sink, mask: mask, rule: zipper.Rule{Shape: r.Shape, Snapshots: r.snapshots()}, rows: fusion.NewDecider(&fusion.Rules{Shape: r.Shape})}
}

// Decide takes a key's records: its rows in the increments, and its versions in all partitions but
// those with the unread ends, which lie before the first day. If it needs some of those it does
// nothing, and returns the end from which on it needs them. Otherwise it returns zipper.Open.
func (w *Worker) Decide(ctx context.Context, key table.Row, records [][]byte, unread []clock.Day) (clock.Day, error) {
	needs, err := w.decide(ctx, key, records, unread)
	if err != nil && !errors.Is(err, errHollow) {
		err = fmt.Errorf("key %s: %w", w.keyText(key), err)
	}
	return needs, err
}

func (w *Worker) decide(ctx context.Context, key table.Row, records [][]byte, unread []clock.Day) (clock.Day, error) {
	from := w.replay.From()
	w.old = AppendVersions(w.old[:0], records)
	if err := w.readChanges(ctx, records); err != nil {
		return 0, err
	}
	history, absences, err := w.rule.Apply(zipper.WindBack(w.history[:0], w.old, from), w.changes)
	if err != nil {
		return 0, err
	}
	w.history = history
	if needs := zipper.LooksBackTo(w.changes, unread); needs != zipper.Open {
		return needs, nil
	}
	if absences > 0 {
		if err := w.refuseHollow(history); err != nil {
			return 0, err
		}
	}
	w.Deleted += int64(absences)
	for _, v := range history {
		if v.End >= from {
			if err := w.sink.Version(v); err != nil {
				return 0, err
			}
		}
	}
	return zipper.Open, w.count(key)
}

var errHollow = errors.New("correct the extract, or give --allow-empty if the table really was emptied")

// refuseHollow fails if an empty snapshot has closed the key. A failed extract looks the same as an emptied table.
func (w *Worker) refuseHollow(history []zipper.Version) error {
	for _, v := range history {
		if v.End < w.replay.From() || v.End == zipper.Open {
			continue
		}
		inc := w.replay.Increments[v.End-w.replay.From()]
		if inc.hollow && !slices.ContainsFunc(w.changes, func(c zipper.Change) bool { return c.Day == v.End }) {
			return fmt.Errorf("the full extract of %s behind %s has no rows, so keys would be closed as deleted; %w", inc.Day, inc.Path, errHollow)
		}
	}
	return nil
}

// readChanges finds each day's last row of the key.
func (w *Worker) readChanges(ctx context.Context, records [][]byte) error {
	slices.SortFunc(records, func(a, b []byte) int { return cmp.Compare(dayAt(a, 1), dayAt(b, 1)) })
	w.changes = w.changes[:0]
	for len(records) > 0 {
		day, late := dayAt(records[0], 1), true
		w.encoded = w.encoded[:0]
		for ; len(records) > 0 && dayAt(records[0], 1) == day; records = records[1:] {
			if kind := records[0][0]; kind != versionRecord {
				w.encoded, late = append(w.encoded, records[0][recordHead:]), late && kind == lateRecord
			}
		}
		if len(w.encoded) == 0 {
			continue
		}
		v, err := w.lastRow(ctx, day)
		if err != nil {
			return err
		}
		change := zipper.Change{Day: day, Row: v.Row, Deleted: !v.Live(), Changed: v.Changed}
		if late && change.Deleted && w.replay.Shape.UpdatedAt >= 0 { // of its time, fuse keeps only that it followed the last image's
			if change.Changed, err = w.replay.Shape.Changed(v.Row); err != nil {
				return err
			}
		}
		w.changes = append(w.changes, change)
	}
	return nil
}

// lastRow orders one day's rows of a key as fuse orders those of an extract.
func (w *Worker) lastRow(ctx context.Context, day clock.Day) (*sources.Version, error) {
	if len(w.encoded) == 1 {
		w.version.Decode(w.encoded[0])
		return &w.version, nil
	}
	w.rows.Day = day
	decision, err := w.rows.Decide(w.encoded)
	if err != nil {
		return nil, err
	}
	last, rival := decision.Offline.Candidate, decision.Offline.Rival
	if rival != nil {
		in := w.replay.Increments[day-w.replay.From()].Input
		return nil, fmt.Errorf("it has two different rows on %s, and nothing says which is the later: %s and %s; "+
			"name the column that orders them with --sequence, or correct --key", day, in.Locate(ctx, rival.Origin), in.Locate(ctx, last.Origin))
	}
	return last, nil
}

func (w *Worker) count(key table.Row) error {
	for _, change := range w.changes {
		var err error
		switch change.Effect {
		case zipper.Unchanged:
			w.Unchanged++
		case zipper.Opened:
			w.Opened++
		case zipper.Replaced:
			w.Replaced++
		case zipper.Deleted:
			w.Deleted++
		case zipper.Outdated:
			w.Held++
			err = w.note(key, change.Day, "held", "the row is from "+w.timeText(change.Changed)+" and the open version is newer")
		case zipper.DeletedSince:
			w.Held++
			err = w.note(key, change.Day, "held", "the row is from "+w.timeText(change.Changed)+" and the key was deleted that day")
		}
		if err != nil {
			return err
		}
	}
	if !w.replay.Restates() {
		return nil
	}
	w.wound = zipper.WindBack(w.wound[:0], w.history, w.replay.Table.Last()+1)
	if day := zipper.FirstDifference(w.old, w.wound); day != zipper.Open {
		w.Restated++
		return w.note(key, day, "restated", "its history differs from this day on")
	}
	return nil
}

func (w *Worker) note(key table.Row, day clock.Day, event, detail string) error {
	return w.sink.Note(table.Row{}.AppendString(w.keyText(key)).AppendString(day.String()).AppendString(event).AppendString(detail))
}

func (w *Worker) keyText(key table.Row) string {
	if w.mask.Any(w.replay.Shape.Key) {
		return reconcile.Masked
	}
	return w.replay.Shape.KeySchema().KeyText(key)
}

func (w *Worker) timeText(at clock.Wall) string {
	if w.mask.HidesTimes(w.replay.Shape) {
		return reconcile.Masked
	}
	return at.String()
}
