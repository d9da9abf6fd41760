// Package reports writes what a run found: for the terminal, for scripts, for
// spreadsheets and for auditors. Fuse and compare share all of it.
package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"dayclose/internal/clock"
	"dayclose/reconcile"
	"dayclose/sources"
)

// SummaryVersion is the version of summary.json. Within one, fields are only added.
const SummaryVersion = 1

// Clean is the verdict of a run that has no suspect and no repaired key.
const Clean = "clean"

// A Summary is summary.json.
type Summary struct {
	Version int       `json:"version"`
	Command string    `json:"command"`
	Table   string    `json:"table"`
	Date    clock.Day `json:"date"`
	// Verdict is the worst severity that is not expected, or "clean".
	Verdict string `json:"verdict"`
	// Published is false where a gate kept the increment back.
	Published bool   `json:"published"`
	Snapshot  bool   `json:"snapshot"`
	Gate      *Gate  `json:"gate,omitempty"`
	Output    string `json:"output"`

	reconcile.Totals

	// LogReached is the latest commit time of any table in the change log.
	LogReached *clock.Wall `json:"log_reached,omitempty"`
	NotChecked []Unchecked `json:"not_checked"`
	Warnings   []string    `json:"warnings"`

	Settings map[string]any `json:"settings"`
	Inputs   []Input        `json:"inputs"`

	// Explain is the command that explains a key, up to the key itself; nil if there is none.
	Explain []string `json:"-"`
}

// A Gate is one that tripped.
type Gate struct {
	Reasons  []string `json:"reasons"`
	Accepted string   `json:"accepted,omitempty"` // why the increment was published all the same
}

// An Unchecked is a check that the inputs did not allow.
type Unchecked struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// An Input is what was read of one side.
type Input struct {
	Side     string   `json:"side"`
	Format   string   `json:"format"`
	Versions int64    `json:"versions"`
	Bytes    int64    `json:"bytes"`
	Files    []File   `json:"files"`
	Skipped  []string `json:"skipped,omitempty"`         // the next day's files that were still being written
	LeftOut  []string `json:"fields_left_out,omitempty"` // those that the schema lacks
}

// A File is a part of an input.
type File struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified,omitzero"`
	NextDay  bool      `json:"next_day,omitempty"`
}

// DescribeInput lists an input's parts.
func DescribeInput(side string, in *sources.Input) Input {
	described := Input{Side: side, Format: in.Format, Bytes: in.Size(), Files: []File{}, Skipped: in.Skipped()}
	for _, part := range in.Parts {
		described.Files = append(described.Files, File{part.Name, part.Size, part.Modified.UTC(), part.NextDay})
	}
	return described
}

// NewSummary starts the summary of a tallied run.
func NewSummary(command, tableName string, day clock.Day, totals reconcile.Totals) *Summary {
	s := &Summary{
		Version: SummaryVersion, Command: command, Table: tableName, Date: day, Verdict: Clean, Published: true,
		Totals: totals, NotChecked: []Unchecked{}, Warnings: []string{},
	}
	for _, severity := range []reconcile.Severity{reconcile.Repaired, reconcile.Suspect} {
		if totals.KeysBySeverity[severity] > 0 {
			s.Verdict = severity.String()
		}
	}
	return s
}

// Compares reports whether the run set two tables against each other, and so kept no rows.
func (s *Summary) Compares() bool { return s.Command == "compare" }

func (s *Summary) sides() [2]string {
	if s.Compares() {
		return reconcile.ComparedSides
	}
	return [2]string{sources.Offline.String(), sources.Realtime.String()}
}

// suspectAmounts lists the amounts in which suspect keys differ by a figure that may be shown.
func (s *Summary) suspectAmounts() []reconcile.AmountTotals {
	return slices.DeleteFunc(slices.Clone(s.Amounts), func(a reconcile.AmountTotals) bool {
		suspect := a.Differences[reconcile.Suspect]
		return suspect.Keys == 0 || suspect.Gross == nil
	})
}

// worstOutages lists at most so many outages, those with the most keys first.
func (s *Summary) worstOutages(most int) []reconcile.Outage {
	outages := slices.Clone(s.Outages)
	slices.SortStableFunc(outages, func(a, b reconcile.Outage) int { return cmp.Compare(b.Keys, a.Keys) })
	return outages[:min(len(outages), most)]
}

// Skip records a check that the inputs did not allow.
func (s *Summary) Skip(check, reason string) {
	s.NotChecked = append(s.NotChecked, Unchecked{check, reason})
}

// Warn records something that a person should look at.
func (s *Summary) Warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Headline is the verdict in a sentence.
func (s *Summary) Headline() string {
	suspect, repaired := s.KeysBySeverity[reconcile.Suspect], s.KeysBySeverity[reconcile.Repaired]
	switch {
	case suspect > 0 && s.Compares():
		return fmt.Sprintf("The two tables disagree on %s of %s.", humanize.Comma(suspect), Count(s.Keys, "key"))
	case suspect > 0:
		return fmt.Sprintf("%s of %s may be wrong.", humanize.Comma(suspect), Count(s.Keys, "key"))
	case repaired > 0:
		return fmt.Sprintf("No suspect keys. A faulty source was repaired for %s of %s.", humanize.Comma(repaired), Count(s.Keys, "key"))
	case len(s.NotChecked) > 0:
		return fmt.Sprintf("No fault found in %s, but not everything could be checked.", Count(s.Keys, "key"))
	}
	return fmt.Sprintf("No fault found in %s.", Count(s.Keys, "key"))
}

// Count spells a number of things: 1 key, 8,113 keys.
func Count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(n) + " " + thing
}

// DescribeOutage spells one as "14:02 to 14:09, 8,113 keys".
func DescribeOutage(o reconcile.Outage) string {
	when := o.From.Time().Format("15:04")
	if o.To != o.From {
		when += " to " + o.To.Time().Format("15:04")
	}
	return when + ", " + Count(o.Keys, "key")
}
