package fusion

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// A run is a stretch of changes whose images allow only one order.
type run struct {
	changes       []*sources.Version
	from, to      int32         // the images before and after it
	before, after times         // of those images
	begins, ends  clock.Instant // the earliest that its first change, and all of them, can have been made
	cannotBegin   bool          // the key's history, without a loss

	beginsInDay, endsAfterDay bool
}

const (
	noRow = 0 // the image before an insert and after a delete

	none    = -1
	several = -2
)

// An image knows the change that leaves it and the one that replaces it, or none, or several.
type image struct{ leftBy, replacedBy int32 }

// A link is a change's two images.
type link struct{ from, to int32 }

func (d *Decider) links(changes []*sources.Version) ([]link, []image) {
	links, images := make([]link, len(changes)), []image{noRow: {several, several}}
	known := make(map[uint64]int32, len(changes)+1)
	number := func(row []byte) int32 {
		hash := xxh3.Hash(row) // a collision costs an order, which mend then rejects
		n, ok := known[hash]
		if !ok {
			n, images = int32(len(images)), append(images, image{none, none})
			known[hash] = n
		}
		return n
	}
	note := func(by *int32, change int) {
		if *by == none {
			*by = int32(change)
		} else {
			*by = several
		}
	}
	for i, v := range changes {
		if v.Op != changelog.Insert {
			links[i].from = number(d.before(v))
		}
		if v.Live() {
			links[i].to = number(v.Row)
		}
		note(&images[links[i].from].replacedBy, i)
		note(&images[links[i].to].leftBy, i)
	}
	return links, images
}

// runs joins changes, given by commit time, wherever an image was left once and replaced once.
func (d *Decider) runs(changes []*sources.Version) []run {
	links, images := d.links(changes)
	joins := func(at image) bool {
		if at.leftBy < 0 || at.replacedBy < 0 {
			return false
		}
		previous, next := changes[at.leftBy], changes[at.replacedBy]
		return max(previous.Commit-next.Commit, next.Commit-previous.Commit) <= lockWait && !earlierInTransaction(next, previous)
	}
	var runs []run
	members := make([]*sources.Version, 0, len(changes))
	taken := make([]bool, len(changes))
	add := func(i int32, mayJoin bool) {
		v := changes[i]
		at := d.earliest(v)
		// A run of at most a minute leaves room for others to go between.
		if !mayJoin || at > runs[len(runs)-1].begins+lockWait {
			runs = append(runs, run{changes: members[len(members):], from: links[i].from, begins: at, ends: at})
		}
		r := &runs[len(runs)-1]
		members, taken[i] = append(members, v), true
		r.changes, r.to, r.ends = r.changes[:len(r.changes)+1], links[i].to, max(r.ends, at)
	}
	for head := range int32(len(changes)) {
		if joins(images[links[head].from]) {
			continue
		}
		add(head, false)
		for at := images[links[head].to]; joins(at); at = images[links[at.replacedBy].to] {
			add(at.replacedBy, true)
		}
	}
	for i := range int32(len(changes)) {
		if !taken[i] { // in a closed loop, which could begin anywhere
			add(i, false)
		}
	}
	for i := range runs {
		r := &runs[i]
		first, last := r.changes[0], r.changes[len(r.changes)-1]
		r.before, r.after, r.cannotBegin = d.timesBefore(first), d.timesAfter(last), d.cannotBegin(first)
		r.beginsInDay, r.endsAfterDay = r.begins < d.midnight, r.ends >= d.midnight
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.begins, b.begins) })
	return runs
}

// earliest is a change's commit time, or the time of its before-image where that shows a wait for a lock.
func (d *Decider) earliest(v *sources.Version) clock.Instant {
	began, written := d.Shape.Parser.Clock.Zone.Wall(v.Commit), d.Shape.ChangedBefore(v)
	if written <= began || written > began+lockWait {
		return v.Commit
	}
	return v.Commit + clock.Instant(written-began)
}

func earlierInTransaction(a, b *sources.Version) bool {
	return a.HasXid && b.HasXid && a.Xid == b.Xid && a.Place < b.Place
}
