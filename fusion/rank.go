package fusion

import (
	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// rank gives each candidate its src and picks the row to keep.
func (d *Decider) rank(x *Decision) {
	offline, realtime := x.Offline.Candidate, x.Realtime.Candidate
	if offline != nil {
		x.Drifted = d.AfterTheDay(offline.Changed) || d.writtenAfterTheDay(offline, x.Realtime)
		if x.Offline.Src = 3; d.OnTheDay(offline.Changed) && !x.Drifted {
			x.Offline.Src = 1
		}
	}
	if realtime != nil {
		if x.Realtime.Src = 4; d.OnTheDay(realtime.Changed) {
			x.Realtime.Src = 2
		}
	}
	winner := x.Realtime
	switch {
	case offline == nil:
		x.Reason = OnlyCandidate
		if d.outsideTheDay(x.Realtime) {
			x.Reason = NotOfTheDay
			return
		}
	case x.Drifted && x.Realtime.Proof != nil:
		x.Reason = ProvenAtMidnight
	case d.createdAfterTheDay(offline):
		x.Drifted, x.Offline.Src, x.Reason = true, 3, CreatedLater
	case realtime == nil:
		winner, x.Reason = x.Offline, OnlyCandidate
	case x.Realtime.Src < x.Offline.Src:
		x.Reason = LowerSrc
	case !realtime.Live() && !x.Drifted && d.deletes(realtime, offline):
		x.Reason = LaterDelete
	case d.PreferLatest && x.Realtime.Src == 2 && realtime.Changed.Later(offline.Changed):
		x.Reason = LaterVersion
	default:
		winner, x.Reason = x.Offline, LowerSrc
	}
	if d.Full && winner.Candidate != nil && !winner.Candidate.Live() {
		x.Reason = NotInSnapshot
		return
	}
	x.Kept, x.Src = winner.Candidate, winner.Src
}

// outsideTheDay reports whether a key that the extract lacks has no business in the result.
func (d *Decider) outsideTheDay(log *History) bool {
	v := log.Candidate
	switch {
	case v == nil:
		return true
	case d.Full:
		// A full extract would hold a row that a late change left, had it not been deleted
		// before the day: that delete is in the previous day's log.
		return len(log.After) == 0 && d.Late(v)
	}
	return log.Restored && len(log.Versions) == 0 && len(log.Snapshots) == 0 && v.Changed < d.Day.Start()
}

// deletes reports whether a delete came after the offline row. Within one second, the image tells.
func (d *Decider) deletes(gone, offline *sources.Version) bool {
	if gone.Changed.Later(offline.Changed) {
		// But a far older row made way for the offline one, whose insert waited for the delete's lock.
		written := d.Shape.ChangedBefore(gone)
		return gone.Changed > offline.Changed+lockWait || written == clock.NoWall || written+lockWait >= offline.Changed
	}
	// A statement that waited for a lock began before the change that it deleted.
	latest := gone.Changed
	if d.Log { // and in the hour after the clock goes back, a later change has an earlier time
		latest = max(latest, d.Shape.Parser.Clock.Zone.Wall(gone.Commit-clock.Hour)+clock.Hour)
	}
	return latest+lockWait >= offline.Changed && d.Shape.Schema.Same(gone.Row, offline.Row)
}

// writtenAfterTheDay catches the drift that change times hide: an update that left the
// update time alone, a change of key, or a statement that began before midnight.
func (d *Decider) writtenAfterTheDay(offline *sources.Version, log *History) bool {
	schema := d.Shape.Schema
	if !d.Log || len(log.After) == 0 || log.Candidate.Live() && schema.Same(log.Candidate.Row, offline.Row) {
		return false
	}
	for i, v := range log.After {
		if v.Live() && schema.Same(v.Row, offline.Row) {
			return true
		}
		// A later before-image shows a row whose own change may be lost.
		if i > 0 && v.Op != changelog.Insert && v.HasBefore && schema.Same(d.before(v), offline.Row) {
			return true
		}
	}
	// A row newer than the proven one, from the day's last minute, waited for the proof's lock, and its change is lost.
	return log.Proof != nil && log.Proof.Commit < d.midnight+lockWait && d.AfterTheDay(offline.Changed+lockWait) &&
		(log.Candidate == nil || offline.Changed.Later(log.Candidate.Changed))
}

func (d *Decider) createdAfterTheDay(offline *sources.Version) bool {
	// A row with an update time on or before the day existed then, whatever date it claims for its creation.
	if d.Shape.UpdatedAt >= 0 && !d.AfterTheDay(offline.Changed) {
		return false
	}
	return d.AfterTheDay(d.created(offline.Row))
}
