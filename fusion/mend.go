package fusion

import (
	"cmp"
	"math/bits"
	"slices"

	"dayclose/sources"
	"dayclose/sources/changelog"
)

// mend replaces the order of commit times by another that implies fewer losses, if it finds one.
func (d *Decider) mend(changes []*sources.Version) {
	crowded, imaged, asDelivered := false, true, true
	for i, v := range changes {
		imaged = imaged && (v.HasBefore || v.Op == changelog.Insert)
		if i > 0 {
			crowded = crowded || v.Commit <= changes[i-1].Commit+lockWait
			asDelivered = asDelivered && byOrigin(changes[i-1], v) <= 0
		}
	}
	if !imaged || !crowded && asDelivered {
		return
	}
	fewest := d.losses(changes)
	if fewest == 0 || d.unavoidable(changes, fewest) {
		return
	}
	try := func(order []*sources.Version) {
		if cost := d.losses(order); cost < fewest {
			fewest = cost
			copy(changes, order)
		}
	}
	if crowded {
		try(d.bestOrder(d.runs(changes)))
	}
	if fewest > 0 && !asDelivered {
		d.alternative = append(d.alternative[:0], changes...)
		slices.SortFunc(d.alternative, byOrigin)
		try(d.alternative)
	}
}

// A draft is the beginning of an order of runs.
type draft struct {
	cost int64
	// All runs before oldest are placed, and those after it whose bit is set in placed.
	oldest int
	placed uint64
	image  int32 // the one that the last run left
	path   *path
}

type path struct {
	previous *path
	run      *run
}

// bestOrder searches for the cheapest order of runs, which are sorted by when they can have begun.
//
// The changes of a log without losses chain into one trail, but no greedy walk finds it: a row
// returns to earlier images (above all to "no row"), and times are up to a minute out. So the
// search keeps the cheapest drafts of each length, and extends each by the oldest runs that it
// lacks and the oldest that follow on. That is exact for the few changes that an ordinary key has
// in a minute, and takes time in proportion to the size of a hot key. Of equal orders, the one
// nearest to the given wins.
func (r *Rules) bestOrder(runs []run) []*sources.Version {
	width, choices := 64, 16
	if len(runs) > 2000 {
		width, choices = 12, 3
	}
	drafts := []draft{{}}
	var longer []extension
	var waiting []int
	for range runs {
		longer = longer[:0]
		for _, from := range drafts {
			waiting = from.appendWaiting(waiting[:0], runs)
			linked := 0
			for i, next := range waiting {
				links := from.path != nil && from.image == runs[next].from
				if links {
					linked++
				}
				if links && linked <= choices || i < choices {
					longer = append(longer, extension{from.with(r, runs, next, waiting), &runs[next]})
				}
			}
		}
		drafts = appendCheapest(drafts[:0], longer, width)
	}
	var order []*sources.Version
	for p := drafts[0].path; p != nil; p = p.previous {
		for _, v := range slices.Backward(p.run.changes) {
			order = append(order, v)
		}
	}
	slices.Reverse(order)
	return order
}

// An extension is a draft whose path does not yet hold its last run.
type extension struct {
	draft
	run *run
}

// appendWaiting lists the runs that may come next.
func (d draft) appendWaiting(waiting []int, runs []run) []int {
	for i := d.oldest; i < min(len(runs), d.oldest+64) && len(waiting) < 24; i++ {
		if runs[i].begins > runs[d.oldest].begins+lockWait {
			break
		}
		if d.placed&(1<<(i-d.oldest)) == 0 {
			waiting = append(waiting, i)
		}
	}
	return waiting
}

// with places a run ahead of the others that wait.
func (d draft) with(rules *Rules, runs []run, next int, waiting []int) draft {
	r := &runs[next]
	if d.path == nil && r.cannotBegin {
		d.cost += lossCost
	} else if d.path != nil && d.image != r.from {
		d.cost += rules.gapCost(d.path.run.after, r.before)
	}
	for _, other := range waiting {
		if other != next {
			d.cost += r.costAheadOf(&runs[other])
		}
	}
	d.placed |= 1 << (next - d.oldest)
	done := bits.TrailingZeros64(^d.placed)
	d.oldest, d.placed, d.image = d.oldest+done, d.placed>>done, r.to
	return d
}

func (r *run) costAheadOf(other *run) int64 {
	switch {
	// A transaction holds the row until it commits, so it can only be cut between one run's end and another's start.
	case r.ends > other.begins+lockWait, earlierInTransaction(other.changes[len(other.changes)-1], r.changes[0]):
		return impossibleCost
	case r.endsAfterDay && other.beginsInDay:
		return crossingCost
	case r.ends > other.begins:
		return waitCost
	}
	return 0
}

// appendCheapest keeps the cheapest of the drafts that have the same future, and then the cheapest of those.
func appendCheapest(drafts []draft, longer []extension, width int) []draft {
	slices.SortStableFunc(longer, func(a, b extension) int { return cmp.Compare(a.cost, b.cost) })
	for _, e := range longer {
		sameFuture := func(d draft) bool { return d.oldest == e.oldest && d.placed == e.placed && d.image == e.image }
		if len(drafts) < width && !slices.ContainsFunc(drafts, sameFuture) {
			e.path = &path{e.path, e.run}
			drafts = append(drafts, e.draft)
		}
	}
	return drafts
}
