package fusion

import (
	"bytes"
	"cmp"
	"iter"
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
		d.orderTransactions(changes)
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

// seconds yields the changes of each commit time, of changes that are sorted by it.
func seconds(changes []*sources.Version) iter.Seq[[]*sources.Version] {
	return func(yield func([]*sources.Version) bool) {
		for len(changes) > 0 {
			size := 1
			for size < len(changes) && changes[size].Commit == changes[0].Commit {
				size++
			}
			if !yield(changes[:size]) {
				return
			}
			changes = changes[size:]
		}
	}
}

// setAside takes replays and snapshots out of the changes, which are sorted by commit time.
func (d *Decider) setAside(h *History) []*sources.Version {
	changes := h.ordered[:0]
	for second := range seconds(h.ordered) {
		var delivered map[string]bool
		if !d.inSeparateTransactions(second) {
			delivered = make(map[string]bool, len(second))
		}
		for _, v := range second {
			switch {
			case delivered != nil && d.seen(delivered, v):
				h.Replays = append(h.Replays, v)
			case v.Op == changelog.Snapshot:
				h.Snapshots = append(h.Snapshots, v)
			default:
				changes = append(changes, v)
			}
		}
	}
	return changes
}

// inSeparateTransactions reports whether no two changes have one xid. Then none repeats another, and no transaction needs sorting.
func (d *Decider) inSeparateTransactions(changes []*sources.Version) bool {
	if len(changes) == 1 {
		return true
	}
	d.xids = d.xids[:0]
	for _, v := range changes {
		if !v.HasXid {
			return false
		}
		d.xids = append(d.xids, v.Xid)
	}
	slices.Sort(d.xids)
	return len(slices.Compact(d.xids)) == len(changes)
}

// seen reports whether the same change was delivered earlier, and notes its delivery.
func (d *Decider) seen(delivered map[string]bool, v *sources.Version) bool {
	bare := sources.Version{Change: v.Change}
	if !v.HasXid && !v.HasPosition {
		bare.Place = 0 // only a place in the message, which a second delivery may cut differently
	}
	d.image = bare.Append(d.image[:0])
	if delivered[string(d.image)] {
		return true
	}
	delivered[string(d.image)] = true
	return false
}

// identified reports whether a change carries what tells a replay from the same change made twice.
func identified(v *sources.Version) bool { return v.HasPosition || v.HasXid && v.HasPlace }

// orderTransactions sorts each transaction's changes of one second among themselves.
func (d *Decider) orderTransactions(changes []*sources.Version) {
	for second := range seconds(changes) {
		if !d.inSeparateTransactions(second) {
			sortWithin(second, func(v *sources.Version) (uint64, bool) { return v.Xid, v.HasXid },
				func(a, b *sources.Version) int { return cmp.Compare(a.Place, b.Place) })
		}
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
