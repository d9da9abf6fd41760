package fusion

import (
	"bytes"
	"slices"

	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// closeTheDay cuts a key's ordered changes at midnight, and finds what they prove.
func (d *Decider) closeTheDay(h *History, changes []*sources.Version) {
	// A change that follows one from after midnight is after midnight too, whenever its statement began.
	end := 0
	for end < len(changes) && changes[end].Commit < d.midnight && !d.waitedPastMidnight(changes[:end], changes[end]) {
		end++
	}
	h.Versions, h.After = changes[:end], changes[end:]
	var last *sources.Version
	for _, v := range h.Versions {
		d.checkLink(h, last, v)
		last = v
	}
	h.Candidate = last
	if len(h.Versions) > 1 {
		h.Rival = d.rival(h)
	}
	if len(h.Snapshots) > 0 {
		d.considerSnapshots(h)
	}
	if len(h.After) > 0 {
		d.prove(h, last)
	}
}

// waitedPastMidnight reports whether a change replaced a row that a lost change wrote after midnight.
// Where the log has that row's change, from before midnight, it is the row's time that runs ahead.
func (d *Decider) waitedPastMidnight(earlier []*sources.Version, v *sources.Version) bool {
	return d.nearMidnight(v) && d.earliest(v) >= d.midnight && (len(earlier) == 0 || !d.follows(earlier[len(earlier)-1], v))
}

// nearMidnight reports whether a change may have been made after midnight.
func (d *Decider) nearMidnight(v *sources.Version) bool { return v.Commit+lockWait >= d.midnight }

// undated reports whether the change lost between two others left the update time alone.
// An update time that is a bare date stays the same all day, and so says nothing of the kind.
func (d *Decider) undated(previous, next *sources.Version) bool {
	written := d.Shape.ChangedBefore(next)
	if written == clock.NoWall || written == d.Day.Start() {
		return false
	}
	return previous.Live() && written == previous.Changed || written+lockWait < previous.Changed
}

// checkLink records a gap between two neighbours. previous is nil before the day's first change.
func (d *Decider) checkLink(h *History, previous, next *sources.Version) {
	switch {
	case previous != nil && d.follows(previous, next):
	case previous == nil || d.Late(previous):
		// What came before the day is in an earlier day's log.
		if d.OnTheDay(d.Shape.ChangedBefore(next)) && !d.Late(next) && !d.inSnapshot(h, next) {
			h.Gaps = append(h.Gaps, Gap{Next: next})
		}
	case !d.bridged(h, previous, next):
		h.Gaps = append(h.Gaps, Gap{Previous: previous, Next: next, Spans: d.nearMidnight(next) && d.undated(previous, next)})
	}
}

// inSnapshot reports whether the log holds a change's before-image as a bootstrap row.
func (d *Decider) inSnapshot(h *History, next *sources.Version) bool {
	return slices.ContainsFunc(h.Snapshots, func(s *sources.Version) bool { return d.Shape.Schema.Same(s.Row, d.before(next)) })
}

// repeats lists the dropped replays from v's second that may be real: a row can go
// from A to B twice in a second, and without an identity the two changes are equal.
func repeats(h *History, v *sources.Version) []*sources.Version {
	from, _ := slices.BinarySearchFunc(h.Replays, v.Commit, func(r *sources.Version, at clock.Instant) int {
		return int(max(-1, min(1, r.Commit-at)))
	})
	var found []*sources.Version
	// The bound keeps a hot key linear; a row that flips more often in a second is reported as a loss.
	for _, r := range h.Replays[from:min(from+64, len(h.Replays))] {
		if r.Commit == v.Commit && !identified(r) && r.Op != changelog.Snapshot {
			found = append(found, r)
		}
	}
	return found
}

func (d *Decider) bridged(h *History, previous, next *sources.Version) bool {
	return slices.ContainsFunc(slices.Concat(repeats(h, previous), repeats(h, next)), func(r *sources.Version) bool { return d.follows(r, next) })
}

// rival finds a change that may be the day's last as well as the one that was put last.
func (d *Decider) rival(h *History) *sources.Version {
	last, previous := h.Versions[len(h.Versions)-1], h.Versions[len(h.Versions)-2]
	differs := func(v *sources.Version) bool {
		return v.Live() != last.Live() || v.Live() && !bytes.Equal(v.Row, last.Row)
	}
	// A transaction's commit row is its last, whatever else was repeated in it.
	for _, r := range repeats(h, last) {
		if differs(r) && d.follows(last, r) && (!last.HasXid || !last.HasPlace || r.Xid != last.Xid) {
			return r
		}
	}
	// The chain orders the changes back to its latest break, so the rival is the one before that.
	start := len(h.Versions) - 1
	for start > 0 && h.Versions[start].Commit == last.Commit && h.Versions[start].HasBefore == (h.Versions[start].Op != changelog.Insert) &&
		d.follows(h.Versions[start-1], h.Versions[start]) {
		start--
	}
	first := h.Versions[start]
	switch {
	case first.Commit != last.Commit:
		return nil
	case start > 0:
		previous = h.Versions[start-1]
		// A before-image from an earlier second would have put this trail first.
		if previous.Commit != last.Commit || d.beganEarlier(h.Versions[:start], last.Commit) {
			return nil
		}
	case !d.follows(last, first) || d.cannotBegin(last) && !d.cannotBegin(first):
		return nil // else the changes form a loop, and nothing says where it begins
	}
	if differs(previous) && !ordered(previous, last) {
		return previous
	}
	return nil
}

// beganEarlier reports whether the last of these changes chains back to before a given second.
func (d *Decider) beganEarlier(changes []*sources.Version, second clock.Instant) bool {
	i := len(changes) - 1
	for i > 0 && changes[i].Commit == second && d.follows(changes[i-1], changes[i]) && changes[i].HasBefore {
		i--
	}
	written := d.Shape.ChangedBefore(changes[i])
	return changes[i].Commit != second || written != clock.NoWall && written < changes[i].Changed
}

// ordered reports whether anything but the chain orders two changes of one second.
func ordered(a, b *sources.Version) bool {
	return a.Origin.Part == b.Origin.Part ||
		a.HasPosition && b.HasPosition && a.Server == b.Server ||
		a.HasXid && b.HasXid && a.Xid == b.Xid && a.Place != b.Place
}

// considerSnapshots lets a bootstrap row stand for the key where it is newer than all its changes.
// Its time is when it was sent, not when it was read, so a change with an earlier time may be newer.
func (d *Decider) considerSnapshots(h *History) {
	var newest *sources.Version
	for _, s := range h.Snapshots {
		if s.Commit < d.midnight && !d.AfterTheDay(s.Changed) {
			newest = s
		}
	}
	last := h.Candidate
	if newest == nil {
		return
	}
	if last != nil {
		superseded := slices.ContainsFunc(h.Versions, func(v *sources.Version) bool {
			return d.Shape.Schema.Same(v.Row, newest.Row) || v.HasBefore && d.Shape.Schema.Same(d.before(v), newest.Row)
		})
		newer := newest.Changed.Later(last.Changed) || newest.Changed.Same(last.Changed) && newest.Commit > last.Commit+lockWait
		if superseded || !newer || newest.Commit < last.Commit {
			return
		}
	}
	h.Candidate, h.Rival = newest, nil
}

// prove takes the first change after the day as a witness of midnight. last is the day's last change.
func (d *Decider) prove(h *History, last *sources.Version) {
	first := h.After[0]
	if first.Op == changelog.Insert {
		if !h.Candidate.Live() {
			h.Proof, h.Rival = first, nil
		} else if h.Candidate == last && !d.Late(last) && !d.bridged(h, last, first) {
			h.Gaps = append(h.Gaps, Gap{Previous: last, Next: first, Spans: true})
		}
		return
	}
	written := d.Shape.ChangedBefore(first)
	if !first.HasBefore || d.AfterTheDay(written) {
		return
	}
	h.Proof, h.Rival = first, nil
	if h.Candidate.Live() && bytes.Equal(d.before(first), h.Candidate.Row) {
		return
	}
	gaps := len(h.Gaps)
	d.checkLink(h, last, first)
	if d.Shape.UpdatedAt < 0 && h.Candidate != nil {
		written = h.Candidate.Changed
		if len(h.Gaps) > gaps {
			h.Gaps[gaps].Spans = true
		}
	}
	image := first.AppendBefore(h.restored.Row[:0])
	h.restored = sources.Version{Side: sources.Realtime, Changed: written, Origin: first.Origin, Shard: first.Shard}
	h.restored.Op, h.restored.Commit, h.restored.Row = changelog.Row, clock.NoInstant, image
	h.Candidate, h.Restored = &h.restored, true
}
