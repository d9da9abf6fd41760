package fuse

import (
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// summarize draws up the summary, and refuses a result that its counts speak against.
func (j *Job) summarize(scanned *Scanned, tally *reconcile.Tally, root store.Path) (*reports.Summary, error) {
	own, others := scanned.Log.Count(j.InLog)
	if own == 0 && others > 0 && tally.OfflineOfTheDay > 0 {
		return nil, fmt.Errorf("the offline side has rows of the day, but the change log has no change of %s; it holds %s: name the table with --table",
			j.InLog, scanned.Log.Names())
	}
	totals := tally.Totals(j.Day, j.Checks.Amounts)
	totals.Versions.Read, totals.Versions.OtherTables = others, others
	for _, loaded := range scanned.Sides {
		totals.Versions.Read += loaded.Versions
		totals.Versions.OutsideTheDay += loaded.TooLate
	}
	if !totals.Versions.Holds() {
		return nil, fmt.Errorf("internal error: versions went missing between reading and deciding (%+v); nothing was published", totals.Versions)
	}
	s := reports.NewSummary("fuse", j.Name, j.Day, totals)
	s.Snapshot, s.Settings, s.Output = j.Full, j.Settings(), root.Join(reports.ReportsFolder, j.Partition(j.Day)).String()
	if !j.Checks.Mask.Any(j.Checks.Shape.Key) {
		s.Explain = []string{"dayclose", "explain", "--out", root.String(), "--date", j.Day.String()}
	}
	if reached := j.reached(scanned); reached != clock.NoWall {
		s.LogReached = &reached
	}
	for side, in := range j.Inputs {
		if in != nil {
			j.describeSide(s, sources.Side(side), scanned)
		}
	}
	j.listUnchecked(s, scanned)
	return s, nil
}

func (j *Job) describeSide(s *reports.Summary, side sources.Side, scanned *Scanned) {
	loaded := &scanned.Sides[side]
	input := reports.DescribeInput(side.String(), j.Inputs[side])
	input.Versions = loaded.Versions
	input.LeftOut = slices.DeleteFunc(slices.Clone(loaded.Extra), func(name string) bool { return j.Checks.Shape.Schema.Index(name) >= 0 })
	s.Inputs = append(s.Inputs, input)
	for _, note := range j.Inputs[side].Notes() {
		s.Warn("%s", note)
	}
	if loaded.Versions == loaded.TooLate {
		s.Warn("the %s side is empty", side)
	} else if j.Inputs[side].Log && scanned.Log.OnlyFrom(j.InLog, j.Checks.Shape.Parser.Clock.Zone.Start(j.Day+1)) {
		s.Warn("the %s side is empty until midnight", side)
	}
	if j.Full && side == sources.Offline && loaded.Versions == 0 {
		s.Warn("with an empty full extract, the snapshot says that the table has no rows but those of the realtime side")
	}
	if len(input.LeftOut) > 0 {
		s.Warn("the %s side has fields that the schema lacks, which were left out: %s", side, strings.Join(input.LeftOut, ", "))
	}
	if len(input.Skipped) > 0 {
		s.Warn("%s of the next day's log skipped, being still written: %s", reports.Count(int64(len(input.Skipped)), "file"),
			strings.Join(input.Skipped[:min(len(input.Skipped), 3)], ", "))
	}
}

// listUnchecked names each check that the inputs did not allow, so that silence never reads as clean.
func (j *Job) listUnchecked(s *reports.Summary, scanned *Scanned) {
	const needLog = "lost_version, offline_missing and the midnight proof"
	realtime := j.Inputs[sources.Realtime]
	switch {
	case !j.Checks.BothSides:
		s.Skip("one side against the other", "only one was given")
	case len(j.Checks.Amounts) == 0:
		s.Skip("amounts", "no column is numeric; name some with --amounts")
	}
	if j.Checks.Shape.UpdatedAt < 0 {
		s.Skip("drift by change time, and which side is behind", "the table has no update time")
	}
	switch {
	case realtime == nil || realtime.Format == "":
		s.Skip(needLog, "there is no change log")
		return
	case !realtime.Log:
		s.Skip(needLog, "the realtime side is a table of rows, without before-images")
		return
	}
	if unchained := scanned.Sides[sources.Realtime].Unchained; unchained > 0 {
		s.Skip("lost_version, in part", reports.Count(unchained, "change")+" without a before-image")
	}
	const needNight = "offline_missing and the midnight proof"
	midnight, reached := (j.Day + 1).Start(), j.reached(scanned)
	switch {
	case j.Lookahead == 0:
		s.Skip(needNight, "--lookahead is 0")
	case reached < midnight:
		s.Skip(needNight, "the log does not run past midnight")
	case reached < midnight+clock.Wall(j.Lookahead.Microseconds()):
		const early = "if the extract ran after %s, where the log ends, %s"
		end := reached.Time().Format("15:04")
		if s.KeysByCause[reconcile.OfflineMissing.String()] > 0 {
			s.Warn(early, end, "offline_missing includes keys that changed in between")
		}
		if j.Full {
			s.Warn(early, end, "the snapshot lacks the rows that were deleted in between")
		}
	}
}
