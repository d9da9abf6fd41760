package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// reportGaps writes a lost_version row for each break in a key's chain.
func (a *Auditor) reportGaps(log *fusion.History) error {
	var minutes []int
	for i, gap := range log.Gaps {
		at := a.LostAt(gap)
		if i == 0 {
			a.count(LostVersion, at)
		}
		minutes = append(minutes, int((at-a.Day.Start())/clock.Minute))
		if err := a.reportKey(LostVersion, []byte(a.DescribeGap(gap))); err != nil {
			return err
		}
	}
	a.Tally.addLosses(minutes)
	return nil
}

func (a *Auditor) committed(v *sources.Version) clock.Wall {
	return a.Shape.Parser.Clock.Zone.Wall(v.Commit)
}

// LostAt places a loss within the day: when the lost version was written, else when the next one was.
func (a *Auditor) LostAt(gap fusion.Gap) clock.Wall {
	from, to := a.Day.Start(), min(a.committed(gap.Next), (a.Day+1).Start()-1)
	if gap.Previous != nil {
		from = max(from, a.committed(gap.Previous))
	}
	// An update time that is a bare date says nothing about the hour.
	if written := a.Shape.ChangedBefore(gap.Next); written >= from && written <= to && written != a.Day.Start() {
		return written
	}
	return max(to, a.Day.Start())
}

// DescribeGap gives the moments on either side of a loss, and what the lost version must have held.
func (a *Auditor) DescribeGap(gap fusion.Gap) string {
	from := "the start of the day"
	if gap.Previous != nil {
		from = a.committed(gap.Previous).String()
	}
	when := fmt.Sprintf("between %s and %s", from, a.committed(gap.Next))
	if a.Mask.HidesTimes(a.Shape) { // a commit time gives the update time away
		when = "between " + Masked + " and " + Masked
	}
	switch {
	case gap.Next.Op == changelog.Insert:
		return "a delete was lost " + when
	case !gap.Next.HasBefore:
		return "an insert was lost " + when
	}
	a.image = gap.Next.AppendBefore(a.image[:0])
	return fmt.Sprintf("a version was lost %s; it held %s", when, a.values(a.image, liveRow(gap.Previous)))
}

// values lists the columns of a row that differ from another's, or all but the key if there is no other.
func (a *Auditor) values(row, other table.Row) string {
	var list []string
	others := other.Split(nil)
	for column, cell := range row.Split(nil) {
		if other == nil && !slices.Contains(a.Shape.Key, column) || other != nil && !cell.Equal(others[column]) {
			list = append(list, a.Shape.Schema[column].Name+"="+a.Mask.Show(a.Shape.Schema, column, cell))
		}
	}
	if len(list) == 0 {
		return "the same values"
	}
	return strings.Join(list, ", ")
}

// extracted reports whether the extract has a version's row, as its row of the day.
func (a *Auditor) extracted(x *fusion.Decision, v *sources.Version) bool {
	return x.Offline.Src == 1 && v.Live() && a.Shape.Schema.Same(x.Offline.Candidate.Row, v.Row)
}

// dismissReplay drops the doubt that a replay was a real change, where the extract shows that it was not.
func (a *Auditor) dismissReplay(x *fusion.Decision) {
	log := x.Realtime
	if log.Rival == nil || !a.BothSides || !slices.Contains(log.Replays, log.Rival) {
		return
	}
	staysDeleted := !log.Candidate.Live() && x.Offline.Candidate == nil && len(log.After) == 0 && (a.Full || a.OnTheDay(log.Rival.Changed))
	if staysDeleted || a.extracted(x, log.Candidate) {
		log.Rival = nil
	}
}

// reportRivals writes an ambiguous_order row for each side whose last version is a guess.
func (a *Auditor) reportRivals(x *fusion.Decision) error {
	var details []string
	at := clock.NoWall
	for side, h := range [...]*fusion.History{x.Offline, x.Realtime} {
		if h.Rival == nil {
			continue
		}
		at = h.Candidate.Changed
		details = append(details, fmt.Sprintf("the %s side ends in %s, or in %s", sources.Side(side),
			a.ending(h.Candidate, h.Rival), a.ending(h.Rival, h.Candidate)))
	}
	// An extract that still has the version before the loss puts it after midnight.
	if slices.ContainsFunc(x.Realtime.Gaps, func(gap fusion.Gap) bool { return gap.Spans && !a.extracted(x, gap.Previous) }) {
		at = (a.Day + 1).Start() - 1
		details = append(details, "nothing shows whether the lost change came before or after midnight")
	}
	for i, detail := range details {
		if i == 0 {
			a.count(AmbiguousOrder, at)
		}
		if err := a.reportKey(AmbiguousOrder, []byte(detail)); err != nil {
			return err
		}
	}
	return nil
}

func (a *Auditor) ending(v, other *sources.Version) string {
	switch {
	case !v.Live():
		return "a delete"
	case !other.Live():
		return "a live row"
	}
	return a.values(v.Row, other.Row)
}
