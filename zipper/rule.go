package zipper

import (
	"bytes"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources"
)

// A Change is what one day's increment says of a key.
type Change struct {
	Day     clock.Day
	Row     table.Row
	Deleted bool
	Changed clock.Wall // the change time, or NoWall
	Effect  Effect     // set by Apply
}

// Late reports whether the change is from before its day.
func (c *Change) Late() bool { return c.Changed != clock.NoWall && c.Changed < c.Day.Start() }

// An Effect is what a change did to its key.
type Effect uint8

// The effects.
const (
	Unchanged    Effect = iota // the row is the open version, or the delete found none
	Opened                     // the key had no open version
	Replaced                   // the open version ended, and the row began the next
	Deleted                    // the open version ended
	Outdated                   // held back: the open version is newer
	DeletedSince               // held back: the key was deleted on the day of the row's change time
)

// A Rule applies days to keys. It is the only one: zip and asof both call Apply.
type Rule struct {
	Shape *sources.Shape
	// Snapshots are the days being applied whose increments hold the whole table, in order.
	Snapshots []clock.Day
}

// Apply extends a history by a key's changes, which are in order of day, one for a day at
// most. It counts the times that the key was closed for being absent from a snapshot.
//
// Of the closed versions it needs only those that end on or after the day that LooksBackTo gives.
func (r *Rule) Apply(history []Version, changes []Change) (_ []Version, absences int, err error) {
	snapshots := r.Snapshots
	passTo := func(day clock.Day) {
		for ; len(snapshots) > 0 && snapshots[0] <= day; snapshots = snapshots[1:] {
			if open := openVersion(history); open != nil && snapshots[0] < day {
				open.End = snapshots[0]
				absences++
			}
		}
	}
	for i := range changes {
		change := &changes[i]
		passTo(change.Day)
		if change.Effect, err = r.effect(history, change); err != nil {
			return nil, 0, err
		}
		if change.Effect == Replaced || change.Effect == Deleted {
			openVersion(history).End = change.Day
		}
		if change.Effect == Replaced || change.Effect == Opened {
			history = append(history, Version{change.Day, Open, change.Row})
		}
	}
	passTo(Open)
	return history, absences, nil
}

func (r *Rule) effect(history []Version, change *Change) (Effect, error) {
	open := openVersion(history)
	switch {
	case open == nil && change.Deleted:
		return Unchanged, nil
	case open == nil && change.Late() && deletedOn(history, change.Changed.Day()):
		return DeletedSince, nil
	case open == nil:
		return Opened, nil
	case !change.Deleted && r.same(open.Row, change):
		return Unchanged, nil
	}
	if change.Late() {
		if current, err := r.Shape.Changed(open.Row); err != nil || current != clock.NoWall && current.Later(change.Changed) {
			return Outdated, err
		}
	}
	if change.Deleted {
		return Deleted, nil
	}
	return Replaced, nil
}

// same forgives what one road loses of a row and the other keeps, such as line breaks, but
// only where an equal change time vouches for it. Untyped numbers and times go by value always.
func (r *Rule) same(row table.Row, change *Change) bool {
	other := change.Row
	if bytes.Equal(row, other) {
		return true
	}
	for i := range r.Shape.Schema {
		var a, b table.Cell
		a, row = row.Cut()
		b, other = other.Cut()
		if a.Equal(b) {
			continue
		}
		t := &r.Shape.Schema[i].Type
		spelling := t.Kind == table.Untyped && !bytes.ContainsAny(a, hiveDelimiters) && !bytes.ContainsAny(b, hiveDelimiters)
		if vouched := r.Shape.UpdatedAt >= 0 && change.Changed != clock.NoWall; !vouched && !spelling || !t.Same(a, b) {
			return false
		}
	}
	return true
}

const hiveDelimiters = "\n\r\x01"

func openVersion(history []Version) *Version {
	if last := len(history) - 1; last >= 0 && history[last].End == Open {
		return &history[last]
	}
	return nil
}

func deletedOn(history []Version, day clock.Day) bool {
	return slices.ContainsFunc(history, func(v Version) bool { return v.End == day }) &&
		!slices.ContainsFunc(history, func(v Version) bool { return v.Start == day })
}

// LooksBackTo gives the earliest of the days, which are in order, on which Apply asked whether
// the key was deleted, or Open. A caller that has left out the versions that end on those days
// must then apply the changes again, with all the versions that end on that day or later.
func LooksBackTo(applied []Change, days []clock.Day) clock.Day {
	earliest, asked := Open, false
	for i := range applied {
		if change := &applied[i]; change.Late() && !change.Deleted {
			if _, found := slices.BinarySearch(days, change.Changed.Day()); found {
				// One answer can change what later rows ask, so the days of all of them count.
				earliest, asked = min(earliest, change.Changed.Day()), asked || change.Effect == Opened
			}
		}
	}
	if !asked {
		return Open
	}
	return earliest
}
