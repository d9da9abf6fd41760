// Package zipper holds the rules of a zipper (SCD type 2) table: how a day's rows open
// and close a key's versions, what makes a history faulty, and how a schema may change.
//
// Everything here is a pure function of one key's versions. Intervals are half-open,
// whichever convention a table stores them in.
package zipper

import (
	"cmp"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// Open is the end of a version that is still current.
const Open = clock.LastDay

// A Version is a key's row from the day Start up to, and not including, the day End.
type Version struct {
	Start, End clock.Day
	Row        table.Row
}

// On reports whether the version is the key's row at the end of a day.
func (v Version) On(day clock.Day) bool { return v.Start <= day && day < v.End }

// Sort puts a key's versions in the order that every function here expects.
func Sort(history []Version) {
	slices.SortFunc(history, func(a, b Version) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
}

// WindBack appends to dst the history as it was before a day was applied.
func WindBack(dst, history []Version, day clock.Day) []Version {
	for _, v := range history {
		if v.Start >= day {
			break
		}
		if v.End >= day {
			v.End = Open
		}
		dst = append(dst, v)
	}
	return dst
}

// FirstDifference returns the first day on which two histories differ, or Open.
func FirstDifference(a, b []Version) clock.Day {
	for ; len(a) > 0 && len(b) > 0; a, b = a[1:], b[1:] {
		if a[0].Start != b[0].Start || string(a[0].Row) != string(b[0].Row) {
			return min(a[0].Start, b[0].Start)
		}
		if a[0].End != b[0].End {
			return min(a[0].End, b[0].End)
		}
	}
	if rest := slices.Concat(a, b); len(rest) > 0 {
		return rest[0].Start
	}
	return Open
}

// Intervals is a convention for storing the end of a version.
type Intervals string

// The values of --intervals.
const (
	HalfOpen Intervals = "half-open" // the day on which it was replaced
	Closed   Intervals = "closed"    // the day before that
)

// Stored turns a version's End into the date that a table holds.
func (i Intervals) Stored(end clock.Day) clock.Day {
	if i == Closed && end != Open {
		return end - 1
	}
	return end
}

// End is the reverse of Stored.
func (i Intervals) End(stored clock.Day) clock.Day {
	if i == Closed && stored != Open {
		return stored + 1
	}
	return stored
}

// Other is the convention that i is not.
func (i Intervals) Other() Intervals {
	if i == Closed {
		return HalfOpen
	}
	return Closed
}

// Evidence counts the adjoining versions, read in convention i, that meet
// exactly, and those that would if they had been read in the other.
func (i Intervals) Evidence(history []Version) (own, other int64) {
	for n := 1; n < len(history); n++ {
		switch end, next := history[n-1].End, history[n].Start; next {
		case end:
			own++
		case i.Other().End(i.Stored(end)):
			other++
		}
	}
	return own, other
}
