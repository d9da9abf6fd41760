package zipper

import (
	"bytes"
	"cmp"
	"slices"

	"dayclose/internal/clock"
	"dayclose/sources"
)

// A Fault is a way in which a key's versions fail to be a history.
type Fault string

// The faults.
const (
	Inverted  Fault = "inverted"   // a version covers no day
	OpenTwice Fault = "open_twice" // it is open, and so is another
	Overlap   Fault = "overlap"    // it shares a day with another
)

// Check calls report for each faulty version of a sorted history.
func Check(history []Version, report func(Version, Fault)) {
	reach := clock.FirstDay
	for _, v := range history {
		switch {
		case v.End <= v.Start:
			report(v, Inverted)
			continue
		case v.End == Open && reach == Open:
			report(v, OpenTwice)
		case v.Start < reach:
			report(v, Overlap)
		}
		reach = max(reach, v.End)
	}
}

// A Mend is what Repair did to a version.
type Mend struct {
	Version Version // as it was
	Fault   Fault
	Dropped bool
	End     clock.Day // its new end, unless it was dropped
}

// Repair makes a history that passes Check, in place. A version that covers no day is dropped.
// Of versions with one start, the latest changed stays, or else the one that lasts longest.
// A version that reaches into the next is cut off where that starts.
func Repair(shape *sources.Shape, history []Version, report func(Mend)) []Version {
	changed := func(v Version) clock.Wall {
		at, err := shape.Changed(v.Row)
		if err != nil {
			return clock.NoWall
		}
		return at
	}
	slices.SortFunc(history, func(a, b Version) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return -cmp.Or(cmp.Compare(changed(a), changed(b)), cmp.Compare(a.End, b.End), bytes.Compare(a.Row, b.Row))
	})
	kept := history[:0]
	for _, v := range history {
		if v.End <= v.Start {
			report(Mend{Version: v, Fault: Inverted, Dropped: true})
			continue
		}
		if last := len(kept) - 1; last >= 0 && v.Start < kept[last].End {
			previous, fault := &kept[last], Overlap
			if previous.End == Open && v.End == Open {
				fault = OpenTwice
			}
			if previous.Start == v.Start {
				report(Mend{Version: v, Fault: fault, Dropped: true})
				continue
			}
			report(Mend{Version: *previous, Fault: fault, End: v.Start})
			previous.End = v.Start
		}
		kept = append(kept, v)
	}
	return kept
}
