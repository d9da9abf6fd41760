package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Outcome is what a day left of a key. A deleted key keeps its last image.
type Outcome struct {
	Row     Row
	Deleted bool
}

func (o Outcome) String() string {
	if o.Deleted {
		return "deleted " + o.Row.String()
	}
	return o.Row.String()
}

// perKey yields an event's changes by key, a change of key being a delete and an insert.
func (w *World) perKey(e *event) func(yield func(string, change) bool) {
	return func(yield func(string, change) bool) {
		for _, c := range e.changes {
			for _, part := range w.splitKeyChange(c) {
				if !yield(w.Key(*part.image()), part) {
					return
				}
			}
		}
	}
}

func (w *World) splitKeyChange(c change) []change {
	if c.before != nil && c.after != nil && w.Key(*c.before) != w.Key(*c.after) {
		return []change{{before: c.before}, {after: c.after}}
	}
	return []change{c}
}

// image is the row that a change left, or the one it deleted.
func (c change) image() *Row {
	if c.after == nil {
		return c.before
	}
	return c.after
}

// between returns the events committed from one moment up to, and not including, another.
func (w *World) between(from, to moment) []*event {
	find := func(at moment) int {
		i, _ := slices.BinarySearchFunc(w.events, at, func(e *event, at moment) int { return int(e.committed - at) })
		return i
	}
	return w.events[find(from):find(to)]
}

func (w *World) tableAt(at moment) map[string]Row {
	rows := make(map[string]Row, len(w.initial))
	for _, row := range w.initial {
		rows[w.Key(*row)] = *row
	}
	for _, e := range w.between(0, at) {
		for key, c := range w.perKey(e) {
			if c.after == nil {
				delete(rows, key)
			} else {
				rows[key] = *c.after
			}
		}
	}
	return rows
}

// Table is the whole table, by key, at the midnight that ends a day. Day -1 gives the rows that
// the play starts with.
func (w *World) Table(day int) map[string]Row { return w.tableAt(startOf(day + 1)) }

// Increment is the outcome of each key that changed on a day.
func (w *World) Increment(day int) map[string]Outcome {
	outcomes := map[string]Outcome{}
	for _, e := range w.between(startOf(day), startOf(day+1)) {
		for key, c := range w.perKey(e) {
			outcomes[key] = Outcome{Row: *c.image(), Deleted: c.after == nil}
		}
	}
	return outcomes
}

// Extract is what Sqoop selects at 02:00 after a day: all rows if full, else those created or last
// updated on the day.
func (w *World) Extract(day int, full bool) map[string]Row {
	rows := w.tableAt(startOf(day+1) + extractTime)
	if date := w.Date(day); !full {
		maps.DeleteFunc(rows, func(_ string, row Row) bool {
			return !strings.HasPrefix(row[CreateTime], date) && !strings.HasPrefix(row[UpdateTime], date)
		})
	}
	return rows
}

// CheckIncrement describes each key that a day's increment gets wrong: one that changed and is
// missing, or one that is not as it stood at midnight. Keys that did not change may be there too.
func (w *World) CheckIncrement(day int, got map[string]Outcome) map[string]string {
	wrong := map[string]string{}
	for key, want := range w.Increment(day) {
		if _, ok := got[key]; !ok {
			wrong[key] = fmt.Sprintf("missing, want %v", want)
		}
	}
	table := w.Table(day)
	for key, outcome := range got {
		switch want, live := table[key]; {
		case !live && !outcome.Deleted:
			wrong[key] = fmt.Sprintf("got %v, want no row", outcome)
		case live && outcome != (Outcome{Row: want}):
			wrong[key] = fmt.Sprintf("got %v, want %v", outcome, want)
		}
	}
	return wrong
}

// CheckTable describes each key in which a snapshot differs from the table at the end of a day.
func (w *World) CheckTable(day int, got map[string]Outcome) map[string]string {
	wrong := map[string]string{}
	table := w.Table(day)
	for key, want := range table {
		if outcome, ok := got[key]; !ok {
			wrong[key] = fmt.Sprintf("missing, want %v", want)
		} else if outcome != (Outcome{Row: want}) {
			wrong[key] = fmt.Sprintf("got %v, want %v", outcome, want)
		}
	}
	for key, outcome := range got {
		if _, live := table[key]; !live {
			wrong[key] = fmt.Sprintf("got %v, want no row", outcome)
		}
	}
	return wrong
}
