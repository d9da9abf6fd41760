package fusion

import (
	"bytes"
	"cmp"
	"slices"

	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// lockWait is how far a commit time may be out of order. It is when the statement
// began, and InnoDB lets a statement wait 50 seconds for a row.
const lockWait = clock.Minute

// orderLog puts one shard's changes in order, and finds its candidate, proof and gaps.
func (d *Decider) orderLog(h *History) {
	slices.SortFunc(h.ordered, byCommit)
	changes := d.setAside(h)
	if len(changes) > 1 {
		orderTransactions(changes)
		if !d.orderByPosition(changes) {
			d.mend(changes)
		}
	}
	d.closeTheDay(h, changes)
}

func byCommit(a, b *sources.Version) int {
	if a.Commit != b.Commit {
		return cmp.Compare(a.Commit, b.Commit)
	}
	return byOrigin(a, b)
}

// byOrigin is the input's own order. A Canal message holds many rows on one line.
func byOrigin(a, b *sources.Version) int {
	if a.Origin != b.Origin {
		return a.Origin.Compare(b.Origin)
	}
	return cmp.Compare(a.Place, b.Place)
}

// setAside takes replays and snapshots out of the changes, which are sorted by commit time.
func (d *Decider) setAside(h *History) []*sources.Version {
	changes := h.ordered[:0]
	for rest := h.ordered; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].Commit == rest[0].Commit {
			size++
		}
		if size > 1 {
			d.sameSecond = make(map[string]*sources.Version, size)
		}
		for _, v := range rest[:size] {
			switch {
			case size > 1 && d.seen(v):
				h.Replays = append(h.Replays, v)
			case v.Op == changelog.Snapshot:
				h.Snapshots = append(h.Snapshots, v)
			default:
				changes = append(changes, v)
			}
		}
		rest = rest[size:]
	}
	return changes
}

// seen reports whether the same change was delivered earlier.
func (d *Decider) seen(v *sources.Version) bool {
	bare := sources.Version{Change: v.Change}
	if !v.HasXid && !v.HasPosition {
		bare.Place = 0 // only a place in the message, which a second delivery may cut differently
	}
	d.image = bare.Append(d.image[:0])
	if d.sameSecond[string(d.image)] != nil {
		return true
	}
	d.sameSecond[string(d.image)] = v
	return false
}

// identified reports whether a change carries what tells a replay from the same change made twice.
func identified(v *sources.Version) bool { return v.HasPosition || v.HasXid && v.HasPlace }

// orderTransactions sorts each transaction's changes of one second among themselves.
func orderTransactions(changes []*sources.Version) {
	for start := 0; start < len(changes); {
		end := start + 1
		for end < len(changes) && changes[end].Commit == changes[start].Commit {
			end++
		}
		if end-start > 1 {
			sortWithin(changes[start:end], func(v *sources.Version) (uint64, bool) { return v.Xid, v.HasXid },
				func(a, b *sources.Version) int { return cmp.Compare(a.Place, b.Place) })
		}
		start = end
	}
}

// sortWithin sorts each group within the slots that its members hold.
func sortWithin(changes []*sources.Version, group func(*sources.Version) (uint64, bool), order func(a, b *sources.Version) int) {
	var slots []int
	for i, v := range changes {
		if _, member := group(v); member {
			slots = append(slots, i)
		}
	}
	byGroup := func(a, b *sources.Version) int {
		x, _ := group(a)
		y, _ := group(b)
		return cmp.Compare(x, y)
	}
	slices.SortStableFunc(slots, func(i, j int) int { return byGroup(changes[i], changes[j]) })
	members := make([]*sources.Version, len(slots))
	for i, slot := range slots {
		members[i] = changes[slot]
	}
	slices.SortStableFunc(members, func(a, b *sources.Version) int { return cmp.Or(byGroup(a, b), order(a, b)) })
	for i, slot := range slots {
		changes[slot] = members[i]
	}
}

func byPosition(a, b *sources.Version) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Place, b.Place))
}

// orderByPosition applies binlog positions, and reports whether they settle the whole order.
func (d *Decider) orderByPosition(changes []*sources.Version) bool {
	some, all := false, true
	for _, v := range changes {
		some = some || v.HasPosition
		all = all && v.HasPosition && v.Server == changes[0].Server
	}
	if !some || all && slices.IsSortedFunc(changes, byPosition) {
		return all
	}
	placed := append(d.alternative[:0], changes...)
	d.alternative = placed
	sortWithin(placed, func(v *sources.Version) (uint64, bool) { return uint64(v.Server), v.HasPosition }, byPosition)
	// Positions start again after a failover or RESET MASTER, which a log without server ids does not show.
	for i := 1; i < len(placed); i++ {
		if placed[i].Commit+lockWait < placed[i-1].Commit {
			if d.losses(changes) < d.losses(placed) {
				return false
			}
			break
		}
	}
	copy(changes, placed)
	return all
}

// follows reports whether next can come straight after previous: its before-image is the row that previous left.
func (d *Decider) follows(previous, next *sources.Version) bool {
	if next.Op == changelog.Insert {
		// No image links these two, so only their times can.
		return !previous.Live() && previous.Commit <= next.Commit+lockWait
	}
	return previous.Live() && (!next.HasBefore || bytes.Equal(d.before(next), previous.Row))
}

// before returns a change's before-image, in memory that the next call reuses.
func (d *Decider) before(v *sources.Version) []byte {
	if len(v.Old) == 0 {
		return v.Row
	}
	d.image = v.AppendBefore(d.image[:0])
	return d.image
}
