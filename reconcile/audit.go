package reconcile

import (
	"bytes"
	"math"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources"
)

// Checks are the settings of an audit, and what its inputs allow it to conclude.
type Checks struct {
	*fusion.Rules
	Amounts []Amount
	Mask    Mask
	// BothSides is false where one was given as none. Nothing is then compared.
	BothSides bool
	// PastMidnight says that the change log was read into the next day.
	PastMidnight bool
}

// An Auditor gives decided keys their causes, for one goroutine.
type Auditor struct {
	ledger
	*Checks
	keySchema   table.Schema
	key, detail []byte
	image       table.Row
}

// NewAuditor returns an auditor that passes each finding to emit.
func NewAuditor(checks *Checks, emit func(*Finding) error) *Auditor {
	return &Auditor{ledger: newLedger(checks.Day, checks.Amounts, emit), Checks: checks, keySchema: checks.Shape.KeySchema()}
}

// Audit tallies a key and reports its findings.
func (a *Auditor) Audit(key table.Row, x *fusion.Decision) error {
	a.countVersions(x)
	a.addAmounts(x)
	a.dismissReplay(x)
	cause := a.cause(x)
	if cause == NoCause && len(x.Realtime.Gaps) == 0 && x.Offline.Rival == nil && x.Realtime.Rival == nil {
		return nil
	}
	a.key = appendKey(a.key[:0], a.keySchema, key, a.Mask.Any(a.Shape.Key))
	changedAt := [2]clock.Wall{a.changed(x.Offline.Candidate), changed(x.Realtime.Candidate)}
	a.begin(a.key, x.Src, changedAt, a.Mask.HidesTimes(a.Shape))
	if cause != NoCause {
		a.count(cause, max(changedAt[0], changedAt[1]))
		a.pick(a.cells[0], liveRow(x.Offline.Candidate))
		a.pick(a.cells[1], liveRow(x.Realtime.Candidate))
		report := a.reportAmounts
		if !a.BothSides {
			report = a.reportKey
		}
		if err := report(cause, append(a.detail[:0], remark(cause, x)...)); err != nil {
			return err
		}
	}
	if err := a.reportGaps(x.Realtime); err != nil {
		return err
	}
	return a.reportRivals(x)
}

// cause returns the first cause that fits.
func (a *Auditor) cause(x *fusion.Decision) Cause {
	offline, realtime := x.Offline.Candidate, x.Realtime.Candidate
	timed := a.Shape.UpdatedAt >= 0
	switch {
	case x.Kept != nil && (a.AfterTheDay(x.Kept.Changed) || x.Drifted && x.Kept == offline):
		return DriftUnrepaired
	case x.Drifted, realtime != nil && a.AfterTheDay(realtime.Changed):
		return Drift
	case !a.BothSides:
		return NoCause
	case realtime == nil:
		// Without update times, a full extract does not say which of its rows changed.
		if offline != nil && a.OnTheDay(offline.Changed) && (timed || !a.Full) {
			return OfflineOnly
		}
		return NoCause
	case offline == nil:
		switch {
		case !x.Kept.Live():
			return NoCause
		case a.PastMidnight && a.OnTheDay(realtime.Changed) && len(x.Realtime.After) == 0:
			return OfflineMissing
		}
		return RealtimeOnly
	case x.Reason == fusion.LaterDelete, !realtime.Live() && x.Kept != offline:
		return OfflineBehind
	case !realtime.Live() || timed && offline.Changed.Later(realtime.Changed):
		// The rest of a late change's day is in that day's log.
		if offline.Changed < a.Day.Start() && realtime.Changed < a.Day.Start() && (a.Log || !a.Full) {
			return NoCause
		}
		return RealtimeBehind
	case timed && realtime.Changed.Later(offline.Changed):
		return OfflineBehind
	case bytes.Equal(offline.Row, realtime.Row) || !a.amountsDiffer():
		return NoCause
	}
	return Conflict
}

// remark adds what the cause and the two change times leave unsaid.
func remark(cause Cause, x *fusion.Decision) string {
	switch {
	case x.Reason == fusion.CreatedLater:
		return "the offline row was created after the day"
	case x.Reason == fusion.ProvenAtMidnight && x.Realtime.Candidate == nil:
		return "the key did not exist at midnight"
	case x.Realtime.Restored && x.Kept == x.Realtime.Candidate:
		return "the row at midnight was restored from the before-image of the next change"
	case cause != OfflineOnly && x.Realtime.Candidate != nil && !x.Realtime.Candidate.Live():
		return "the realtime side ends in a delete"
	}
	return ""
}

// changed is an offline candidate's change time as reports give it: none if the table has none.
func (a *Auditor) changed(v *sources.Version) clock.Wall {
	if a.Shape.UpdatedAt < 0 {
		return clock.NoWall
	}
	return changed(v)
}

func changed(v *sources.Version) clock.Wall {
	if v == nil {
		return clock.NoWall
	}
	return v.Changed
}

func liveRow(v *sources.Version) table.Row {
	if v.Live() {
		return v.Row
	}
	return nil
}

// addAmounts adds the key to the totals. It leaves each side's amounts in cells, unless the rows are equal.
func (a *Auditor) addAmounts(x *fusion.Decision) {
	offline, realtime := liveRow(x.Offline.Candidate), liveRow(x.Realtime.Candidate)
	a.pick(a.cells[0], offline)
	if x.Kept.Live() && bytes.Equal(offline, realtime) {
		a.add(agreedTotal, a.cells[0])
		return
	}
	a.pick(a.cells[1], realtime)
	a.add(offlineTotal, a.cells[0])
	a.add(realtimeTotal, a.cells[1])
	if x.Kept.Live() {
		a.add(fusedTotal, a.cells[x.Kept.Side])
	}
}

// AddAgreed counts a key whose only versions are two equal rows of the day, as Audit would. The row's cells are
// given as integers, with math.MinInt64 for NULL.
func (t *Tally) AddAgreed(amounts []Amount, row []int64) {
	t.Keys++
	t.OfflineOfTheDay++
	t.RowsBySrc[0]++
	t.Versions.Kept++
	t.Versions.Superseded++
	for i := range amounts {
		if a := &amounts[i]; a.Numeric && row[a.Column] != math.MinInt64 {
			t.Amounts[i].Totals[agreedTotal].Add(table.NewNumber(row[a.Column], a.Type.Scale))
		}
	}
}

// countVersions gives each version that was read exactly one fate.
func (a *Auditor) countVersions(x *fusion.Decision) {
	t := a.Tally
	t.Keys++
	for _, h := range [...]*fusion.History{x.Offline, x.Realtime} {
		t.Versions.Superseded += int64(len(h.Versions) + len(h.Snapshots))
		t.Versions.OutsideTheDay += int64(len(h.After))
		t.Versions.Replayed += int64(len(h.Replays))
	}
	if x.Offline.Src == 1 {
		t.OfflineOfTheDay++
	}
	if x.Realtime.Proof != nil {
		t.Proven++
	}
	if x.Kept == nil {
		return
	}
	t.Versions.Kept++
	t.RowsBySrc[x.Src-1]++
	if !x.Kept.Live() {
		t.Deleted++
	}
	if x.Realtime.Restored && x.Kept == x.Realtime.Candidate {
		t.Restored++
		t.Versions.OutsideTheDay-- // the change whose before-image was kept
	} else {
		t.Versions.Superseded--
	}
}
