package fusion

import (
	"slices"

	"github.com/zeebo/xxh3"

	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// What an order has to assume, from the most likely to the least.
const (
	waitCost       = 1       // a change waited for a lock behind a later one
	crossingCost   = 1 << 12 // and did so over midnight
	lossCost       = 1 << 24 // a change was lost
	impossibleCost = 1 << 40 // a wait of over a minute, or a transaction out of its own order
)

// losses weighs the lost changes that an order implies.
func (d *Decider) losses(changes []*sources.Version) (cost int64) {
	if d.cannotBegin(changes[0]) {
		cost = lossCost
	}
	for i := 1; i < len(changes); i++ {
		if !d.follows(changes[i-1], changes[i]) {
			cost += d.gapCost(d.timesAfter(changes[i-1]), d.timesBefore(changes[i]))
		}
	}
	return cost
}

// cannotBegin reports whether a change replaced a row so new that the log should hold the change that wrote it.
func (d *Decider) cannotBegin(v *sources.Version) bool {
	written := d.Shape.ChangedBefore(v)
	return written >= d.Day.Start() || d.Late(v) && written >= d.Shape.Parser.Clock.Zone.Wall(v.Commit)
}

// times are what a row on one side of a gap says of its past. Either may be NoWall.
type times struct{ created, changed clock.Wall }

// gapCost weighs what must have been lost between one row and another.
func (r *Rules) gapCost(from, to times) int64 {
	cost := int64(lossCost)
	if from.created != to.created && from.created != clock.NoWall && to.created != clock.NoWall {
		cost += lossCost // a delete and an insert
	}
	if to.changed != clock.NoWall && to.changed < from.changed {
		cost += lossCost / 2 // and it ran backwards
		if r.AfterTheDay(from.changed) && !r.AfterTheDay(to.changed) {
			cost += lossCost // over midnight
		}
	}
	return cost
}

func (d *Decider) timesAfter(v *sources.Version) times {
	if !v.Live() {
		return times{clock.NoWall, v.Changed}
	}
	return times{d.created(v.Row), v.Changed}
}

func (d *Decider) timesBefore(v *sources.Version) times {
	if v.Op == changelog.Insert {
		return times{clock.NoWall, clock.NoWall}
	}
	return times{d.created(d.before(v)), d.Shape.ChangedBefore(v)}
}

// created is a row's creation time, or NoWall.
func (d *Decider) created(row []byte) clock.Wall {
	at, err := d.Shape.Time(row, d.Shape.CreatedAt)
	if err != nil {
		return clock.NoWall
	}
	return at
}

// unavoidable reports whether no order can cost less than the given one, which spares a hot key
// the search: each break is one plain loss, before an image that no change in the log left.
func (d *Decider) unavoidable(changes []*sources.Version, cost int64) bool {
	if len(changes) < 1000 || d.cannotBegin(changes[0]) {
		return false
	}
	orphans := map[uint64]bool{}
	if changes[0].Op != changelog.Insert {
		orphans[xxh3.Hash(d.before(changes[0]))] = true
	}
	for i, v := range changes[1:] {
		if v.Op != changelog.Update {
			return false
		}
		if !d.follows(changes[i], v) {
			orphans[xxh3.Hash(d.before(v))], cost = true, cost-lossCost
		}
	}
	return cost == 0 && !slices.ContainsFunc(changes, func(v *sources.Version) bool { return orphans[xxh3.Hash(v.Row)] })
}
