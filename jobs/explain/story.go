package explain

import (
	"context"
	"fmt"
	"slices"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/jobs/fuse"
	"dayclose/reconcile"
	"dayclose/sources"
)

// A Story is all that is known of one key.
type Story struct {
	Key      string   `json:"key"`
	Found    bool     `json:"found"`
	Timeline []*Event `json:"timeline"`
	// Omitted counts the events that were left out of a very long timeline, from its start.
	Omitted  int       `json:"omitted,omitempty"`
	Kept     *Kept     `json:"kept"`
	Why      string    `json:"why"`
	Findings []Finding `json:"findings"`
	History  []Period  `json:"history,omitzero"` // with --zipper

	key   table.Row
	typed string
}

// Kept is the key's row in the result.
type Kept struct {
	Side    string  `json:"side"`
	Src     int     `json:"src"`
	Deleted bool    `json:"deleted"`
	Row     []Value `json:"row"`
}

// A Value is one column of a row. Values are text, and nil is NULL.
type Value struct {
	Column string  `json:"column"`
	Value  *string `json:"value"`
	// Was is the value before an update: absent for a row that no update wrote.
	Was **string `json:"was,omitempty"`

	shown string
}

// A Finding is a row of the discrepancies.
type Finding struct {
	Cause      string  `json:"cause"`
	Severity   string  `json:"severity"`
	Column     *string `json:"column_name"`
	Offline    *string `json:"offline_value"`
	Realtime   *string `json:"realtime_value"`
	Difference *string `json:"difference"`
	Detail     *string `json:"detail"`
}

// findingOf reads a row of reconcile.FindingSchema.
func findingOf(row table.Row) Finding {
	text := func(column string) *string {
		at := reconcile.FindingSchema.Index(column)
		return optional(&reconcile.FindingSchema[at].Type, row.Cell(at))
	}
	return Finding{
		*text("cause"), *text("severity"), text("column_name"), text("offline_value"), text("realtime_value"), text("difference"), text("detail"),
	}
}

func optional(t *table.Type, cell table.Cell) *string {
	if cell == nil {
		return nil
	}
	return new(t.Text(cell))
}

// A speller turns cells into Values, and hides the masked ones.
type speller struct {
	schema table.Schema
	mask   reconcile.Mask
}

func (s speller) text(column int, cell table.Cell) *string {
	if s.mask[column] {
		return new(reconcile.Masked)
	}
	return optional(&s.schema[column].Type, cell)
}

func (s speller) value(column int, cell table.Cell) Value {
	name := s.schema[column].Name
	return Value{Column: name, Value: s.text(column, cell), shown: name + "=" + s.mask.Show(s.schema, column, cell)}
}

func (s speller) change(column int, from, to table.Cell) Value {
	value := s.value(column, to)
	value.Was = new(s.text(column, from))
	value.shown = fmt.Sprintf("%s %s -> %s", value.Column, s.mask.Show(s.schema, column, from), s.mask.Show(s.schema, column, to))
	return value
}

// row spells the columns in which a row differs from another: all of them if that is nil.
func (s speller) row(row, other table.Row) []Value {
	values, others := []Value{}, other.Split(nil)
	for column, cell := range row.Split(nil)[:len(s.schema)] {
		if other == nil || !s.schema[column].Type.Same(cell, others[column]) {
			values = append(values, s.value(column, cell))
		}
	}
	return values
}

// tell fills in the story from a decision.
func (s *Story) tell(ctx context.Context, job *fuse.Job, checks *reconcile.Checks, x *fusion.Decision) error {
	auditor := reconcile.NewAuditor(checks, func(f *reconcile.Finding) error {
		if len(s.Findings) < maxEvents {
			s.Findings = append(s.Findings, findingOf(f.AppendRow(nil)))
		}
		return nil
	})
	t := &timeline{job: job, auditor: auditor, x: x, speller: speller{checks.Shape.Schema, checks.Mask}}
	s.Found, s.Why = true, why(checks, x)
	s.Timeline, s.Omitted = t.events(ctx)
	if x.Kept != nil {
		s.Kept = &Kept{Side: x.Kept.Side.String(), Src: x.Src, Deleted: !x.Kept.Live(), Row: t.row(x.Kept.Row, nil)}
	}
	return auditor.Audit(s.key, x)
}

// why says in one sentence what settled a key.
func why(checks *reconcile.Checks, x *fusion.Decision) string {
	offline, realtime := x.Offline, x.Realtime
	switch x.Reason {
	case fusion.NotOfTheDay:
		return "Nothing shows a change of this key on the day, so it has no row."
	case fusion.NotInSnapshot:
		return "The key was deleted by midnight, and a snapshot leaves deleted rows out."
	case fusion.LaterDelete:
		return "The realtime side deleted the key after the offline row's last change, and an extract cannot show a delete."
	case fusion.LaterVersion:
		return "The realtime version is later than the offline row, and --prefer latest keeps the later one."
	case fusion.CreatedLater:
		return "The offline row was created after the day, so it is set aside."
	case fusion.ProvenAtMidnight:
		if !realtime.Candidate.Live() {
			return "The offline row is from after the day, and the first change after midnight proves that the key had no row then."
		}
		return "The offline row changed after the day, and the first change after midnight proves the row as it stood then."
	case fusion.OnlyCandidate:
		if realtime.Restored && x.Kept == realtime.Candidate {
			return "The offline side lacks the key, and the first change after midnight shows the row as it stood then."
		}
		return fmt.Sprintf("Only the %s side has a candidate, which %s.", x.Kept.Side, when(checks, x, x.Kept))
	}
	loser := offline
	if x.Kept == offline.Candidate {
		loser = realtime
	}
	if x.Src == 1 && loser.Src == 2 {
		return "Both sides' candidates are of the day, and the extract (src 1) ranks above the realtime side (src 2)."
	}
	if x.Src == 3 && loser.Src == 4 {
		return "Neither side's candidate is of the day, and the extract (src 3) ranks above the realtime side (src 4)."
	}
	return fmt.Sprintf("The %s row (src %d) %s, so it outranks the %s one (src %d), which %s.",
		x.Kept.Side, x.Src, when(checks, x, x.Kept), loser.Candidate.Side, loser.Src, when(checks, x, loser.Candidate))
}

func when(checks *reconcile.Checks, x *fusion.Decision, v *sources.Version) string {
	verb := "changed"
	if !v.Live() {
		verb = "was deleted"
	}
	switch {
	case v.Changed == clock.NoWall:
		return "has no change time"
	case checks.AfterTheDay(v.Changed), x.Drifted && slices.Contains(x.Offline.Versions, v):
		return verb + " after the day"
	case checks.OnTheDay(v.Changed):
		return verb + " on the day"
	}
	return verb + " before the day"
}
