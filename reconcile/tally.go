package reconcile

import (
	"bytes"
	"cmp"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/natural"
	"dayclose/internal/table"
)

// LargestKept is how many findings of each severity a tally keeps, for the audit page.
const LargestKept = 300

// LongestKept is where a kept finding's texts are cut.
const LongestKept = 2000

// A Tally counts what one worker has seen. Tallies merge in any order to the same
// result, and travel between processes as JSON. Totals is the form that is published.
type Tally struct {
	Keys      int64
	Versions  Balance
	RowsBySrc [4]int64
	// Deleted and Restored count kept rows; Proven and OfflineOfTheDay count keys.
	Deleted, Restored, Proven, OfflineOfTheDay int64
	// Matched counts the keys that both sides of a comparison have.
	Matched int64

	Findings       int64
	KeysByCause    [causeCount]int64
	KeysBySeverity [Severities]int64 // each key under its worst
	Hours          [hourSlots][Severities]int64
	Amounts        []amountTally
	// Losses counts losses by their minute of the day and by the minute of the same key's
	// previous loss, or -1. From that, the distinct keys of any span of minutes follow.
	Losses  map[int]map[int]int64
	Largest [Severities][]*Finding
	floor   [Severities]*Finding // the smallest that Largest held when it was last cut
}

// A Balance accounts for every version that was read: Read is the sum of the rest.
type Balance struct {
	Read          int64 `json:"read"`
	Kept          int64 `json:"kept"`
	Superseded    int64 `json:"superseded"`
	Replayed      int64 `json:"replayed"`
	OutsideTheDay int64 `json:"outside_the_day"`
	OtherTables   int64 `json:"other_tables"`
}

// Holds reports whether the counts balance.
func (b Balance) Holds() bool {
	return b.Read == b.Kept+b.Superseded+b.Replayed+b.OutsideTheDay+b.OtherTables
}

// The totals of an amount. Nearly all keys agree, and are added once instead of three times.
const (
	offlineTotal = iota
	realtimeTotal
	fusedTotal
	agreedTotal
)

type amountTally struct {
	Totals      [agreedTotal + 1]table.Sum
	Differences [Severities]struct {
		Keys       int64
		Net, Gross table.Sum
	}
}

// The hours of the day, between a slot for earlier or unknown times and one for later ones.
const hourSlots = 26

func hourSlot(day clock.Day, at clock.Wall) int {
	if at < day.Start() {
		return 0
	}
	return int(min((at-day.Start())/clock.Hour+1, hourSlots-1))
}

// NewTally returns an empty tally for a number of amounts.
func NewTally(amounts int) *Tally {
	return &Tally{Amounts: make([]amountTally, amounts), Losses: map[int]map[int]int64{}}
}

// Merge adds another tally of the same run.
func (t *Tally) Merge(other *Tally) {
	t.Keys += other.Keys
	t.Deleted += other.Deleted
	t.Restored += other.Restored
	t.Proven += other.Proven
	t.OfflineOfTheDay += other.OfflineOfTheDay
	t.Matched += other.Matched
	t.Findings += other.Findings
	t.Versions.Read += other.Versions.Read
	t.Versions.Kept += other.Versions.Kept
	t.Versions.Superseded += other.Versions.Superseded
	t.Versions.Replayed += other.Versions.Replayed
	t.Versions.OutsideTheDay += other.Versions.OutsideTheDay
	t.Versions.OtherTables += other.Versions.OtherTables
	addEach(t.RowsBySrc[:], other.RowsBySrc[:])
	addEach(t.KeysByCause[:], other.KeysByCause[:])
	addEach(t.KeysBySeverity[:], other.KeysBySeverity[:])
	for slot := range t.Hours {
		addEach(t.Hours[slot][:], other.Hours[slot][:])
	}
	for i := range t.Amounts {
		mine, theirs := &t.Amounts[i], &other.Amounts[i]
		for total := range mine.Totals {
			mine.Totals[total].Add(theirs.Totals[total].Total())
		}
		for severity := range mine.Differences {
			sum, more := &mine.Differences[severity], &theirs.Differences[severity]
			sum.Keys += more.Keys
			sum.Net.Add(more.Net.Total())
			sum.Gross.Add(more.Gross.Total())
		}
	}
	for minute, byPrevious := range other.Losses {
		for previous, count := range byPrevious {
			t.addLoss(minute, previous, count)
		}
	}
	for severity, findings := range other.Largest {
		t.keep(Severity(severity), findings...)
	}
}

func addEach(sums, more []int64) {
	for i, n := range more {
		sums[i] += n
	}
}

// addLosses counts the minutes of one key's losses.
func (t *Tally) addLosses(minutes []int) {
	slices.Sort(minutes)
	previous := -1
	for _, minute := range minutes {
		t.addLoss(minute, previous, 1)
		previous = minute
	}
}

func (t *Tally) addLoss(minute, previous int, count int64) {
	if t.Losses[minute] == nil {
		t.Losses[minute] = map[int]int64{}
	}
	t.Losses[minute][previous] += count
}

// consider keeps a copy of a finding while it may be among the largest.
func (t *Tally) consider(f *Finding) {
	severity := f.Cause.Severity()
	if floor := t.floor[severity]; floor != nil && largerFirst(f, floor) >= 0 {
		return
	}
	kept := *f
	for _, text := range []*[]byte{&kept.Key, &kept.Values[0], &kept.Values[1], &kept.Difference, &kept.Detail} {
		*text = bytes.Clone((*text)[:min(len(*text), LongestKept)])
	}
	t.keep(severity, &kept)
}

// keep takes findings whose texts will not change.
func (t *Tally) keep(severity Severity, findings ...*Finding) {
	if t.Largest[severity] = append(t.Largest[severity], findings...); len(t.Largest[severity]) >= 2*LargestKept {
		t.floor[severity] = t.largest(severity)[LargestKept-1]
	}
}

func (t *Tally) largest(severity Severity) []*Finding {
	findings := t.Largest[severity]
	slices.SortFunc(findings, largerFirst)
	t.Largest[severity] = findings[:min(len(findings), LargestKept)]
	return t.Largest[severity]
}

func largerFirst(a, b *Finding) int {
	if a.Size != b.Size {
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Or(natural.Compare(a.Key, b.Key), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Column, b.Column), bytes.Compare(a.Detail, b.Detail))
}
