package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"dayclose/internal/clock"
	"dayclose/reconcile"
	"dayclose/sources"
)

// The files of a night's report, and the days that it looks back on, its own among them.
const (
	NightFile     = "night.json"
	NightPageFile = "night.html"
	HistoryDays   = 30
)

// NightVersion is the version of night.json. Within one, fields are only added.
const NightVersion = 1

// The statuses of a step.
const (
	Done      = "done"
	Unchanged = "unchanged" // an earlier run did it, from the same settings and inputs
	Ready     = "ready"     // a dry run found nothing against it
	Held      = "held"      // a gate tripped
	Failed    = "failed"
	NotRun    = "not_run"
)

// The verdicts on a table that are neither a status nor a summary's verdict.
const (
	thin   = "thin"
	warned = "warned" // no fault was found, but there are warnings or checks that could not be made
)

// verdicts lists what can be said of a table, worst first, with the style that a page gives it.
var verdicts = []struct{ name, tone string }{
	{Failed, "failed"}, {Held, "failed"}, {reconcile.Suspect.String(), "suspect"}, {thin, "suspect"}, {NotRun, "partial"},
	{reconcile.Repaired.String(), "repaired"}, {warned, "expected"}, {Clean, "clean"}, {Ready, "clean"},
}

func rankOf(verdict string) int {
	return max(0, slices.IndexFunc(verdicts, func(v struct{ name, tone string }) bool { return v.name == verdict }))
}

// A Night is night.json.
type Night struct {
	Version int            `json:"version"`
	Date    clock.Day      `json:"date"`
	Counts  map[string]int `json:"tables_by_verdict"`
	Tables  []*TableNight  `json:"tables"` // worst first
	// Page is where the night's page was published, if it was.
	Page string `json:"-"`
}

// A TableNight is what became of one table.
type TableNight struct {
	Name    string   `json:"name"`
	File    string   `json:"file"` // the name of the YAML file that lists it
	Verdict string   `json:"verdict"`
	Steps   []*Step  `json:"steps"`
	Thin    []string `json:"thin"` // a sentence for each source that is far thinner than usual
	// History has the last days that have a report, oldest first.
	History []DayCounts `json:"history"`
}

// A Step is one command for one table.
type Step struct {
	Command string `json:"command"`
	Name    string `json:"name,omitempty"` // of a comparison
	Status  string `json:"status"`
	// Message says why the step failed, was held or was not run.
	Message  string     `json:"message,omitempty"`
	Verdict  string     `json:"verdict,omitempty"`
	Counts   *DayCounts `json:"counts,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	Report   string     `json:"report,omitempty"` // the path of its page
}

// DayCounts are the figures of one summary that are followed from day to day.
type DayCounts struct {
	Date     clock.Day                    `json:"date"`
	Rows     int64                        `json:"rows"`
	Keys     map[reconcile.Severity]int64 `json:"keys_by_severity"`
	Versions map[string]int64             `json:"versions_by_side"`
}

// Counts picks the figures that a night's report follows.
func (s *Summary) Counts() DayCounts {
	counts := DayCounts{Date: s.Date, Rows: s.Rows, Keys: s.KeysBySeverity, Versions: map[string]int64{}}
	for _, input := range s.Inputs {
		counts.Versions[input.Side] = input.Versions
	}
	return counts
}

// Take fills in the step from its summary, whose page is at report.
func (s *Step) Take(summary *Summary, report string) {
	counts := summary.Counts()
	s.Verdict, s.Counts, s.Report, s.Warnings = summary.Verdict, &counts, report, slices.Clone(summary.Warnings)
	for _, unchecked := range summary.NotChecked {
		s.Warnings = append(s.Warnings, fmt.Sprintf("not checked: %s (%s)", unchecked.Check, unchecked.Reason))
	}
	if gate := summary.Gate; gate != nil && gate.Accepted != "" {
		s.Warnings = append(s.Warnings, "a gate tripped, and was accepted: "+gate.Accepted)
	} else if gate != nil {
		s.Message = strings.Join(gate.Reasons, "; ")
	}
}

// Label names the step for a person.
func (s *Step) Label() string { return strings.TrimSpace(s.Command + " " + s.Name) }

// NewNight judges the tables and puts the worst first. The first step of each is its fuse.
func NewNight(day clock.Day, tables []*TableNight) *Night {
	n := &Night{Version: NightVersion, Date: day, Counts: map[string]int{}, Tables: slices.Clone(tables)}
	for _, t := range tables {
		t.findThin()
		t.judge()
		n.Counts[t.Verdict]++
	}
	slices.SortStableFunc(n.Tables, func(a, b *TableNight) int {
		return cmp.Or(cmp.Compare(rankOf(a.Verdict), rankOf(b.Verdict)),
			cmp.Compare(b.Keys(reconcile.Suspect), a.Keys(reconcile.Suspect)),
			cmp.Compare(b.Keys(reconcile.Repaired), a.Keys(reconcile.Repaired)), cmp.Compare(a.Name, b.Name))
	})
	return n
}

// Keys counts the table's keys of a severity, over its steps.
func (t *TableNight) Keys(severity reconcile.Severity) (keys int64) {
	for _, step := range t.Steps {
		if step.Counts != nil {
			keys += step.Counts.Keys[severity]
		}
	}
	return keys
}

func (t *TableNight) judge() {
	var found []string
	rehearsed := slices.ContainsFunc(t.Steps, func(s *Step) bool { return s.Status == Ready }) // so later steps had nothing to read
	if len(t.Thin) > 0 {
		found = append(found, thin)
	}
	for _, step := range t.Steps {
		if step.Status != Done && step.Status != Unchanged && (step.Status != NotRun || !rehearsed) {
			found = append(found, step.Status)
		}
		if step.Verdict != "" {
			found = append(found, step.Verdict)
		}
		if len(step.Warnings) > 0 {
			found = append(found, warned)
		}
	}
	if t.Verdict = Clean; len(found) > 0 {
		t.Verdict = slices.MinFunc(found, func(a, b string) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	}
}

// A source is thin below a third of its median. A few days, or a handful of rows, make no habit.
const (
	thinDivisor   = 3
	leastDays     = 3
	leastVersions = 20
)

func (t *TableNight) findThin() {
	t.Thin = []string{}
	today := t.Steps[0].Counts
	if today == nil {
		return
	}
	for _, side := range []string{sources.Offline.String(), sources.Realtime.String()} {
		var earlier []int64
		for _, day := range t.History {
			if versions, ok := day.Versions[side]; ok && day.Date < today.Date {
				earlier = append(earlier, versions)
			}
		}
		versions, ok := today.Versions[side]
		if !ok || len(earlier) < leastDays {
			continue
		}
		slices.Sort(earlier)
		if usual := earlier[len(earlier)/2]; usual >= leastVersions && versions*thinDivisor < usual {
			t.Thin = append(t.Thin, fmt.Sprintf("the %s side is thin: %s, where %s is usual", side, Count(versions, "version"), humanize.Comma(usual)))
		}
	}
}

// Headline counts the tables by verdict, as in "300 tables: 1 failed, 299 clean."
func (n *Night) Headline() string {
	var counts []string
	for _, verdict := range verdicts {
		if tables := n.Counts[verdict.name]; tables > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", tables, spellStatus(verdict.name)))
		}
	}
	return Count(int64(len(n.Tables)), "table") + ": " + strings.Join(counts, ", ") + "."
}

func spellStatus(status string) string { return strings.ReplaceAll(status, "_", " ") }
