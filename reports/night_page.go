package reports

import (
	_ "embed" // the page's body
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"dayclose/internal/clock"
	"dayclose/reconcile"
)

//go:embed html/night.html
var nightHTML string

var nightPage = NewPage(nightHTML)

// Print writes the night for a person at a terminal: a line for each table, worst first.
func (n *Night) Print(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s\n\n", n.Date, n.Headline())
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "  table\tverdict\trows\tsuspect\tsteps\n")
	var notes []string
	for _, t := range n.Tables {
		rows, suspect := "-", "-"
		if counts := t.Steps[0].Counts; counts != nil {
			rows, suspect = humanize.Comma(counts.Rows), humanize.Comma(t.Keys(reconcile.Suspect))
		}
		var steps []string
		for _, step := range t.Steps {
			if steps = append(steps, step.Label()+" "+spellStatus(step.Status)); step.Status == Failed || step.Status == Held {
				notes = append(notes, fmt.Sprintf("%s, %s: %s", t.Name, step.Label(), strings.ReplaceAll(step.Message, "\n", "; ")))
			}
		}
		for _, sentence := range t.Thin {
			notes = append(notes, t.Name+": "+sentence)
		}
		fmt.Fprintf(columns, "  %s\t%s\t%s\t%s\t%s\n", Printable(t.Name), spellStatus(t.Verdict), rows, suspect, Printable(strings.Join(steps, ", ")))
	}
	_ = columns.Flush() // into memory
	if n.Page != "" {
		notes = append(notes, "Report: "+n.Page)
	}
	if len(notes) > 0 {
		text.WriteString("\n")
	}
	for _, note := range notes {
		text.WriteString(Printable(note) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// A nightView is a night as its template needs it.
type nightView struct {
	*Night
	Tone     string
	Verdicts []verdictTile
	Rows     []tableRow
}

type verdictTile struct {
	Name, Label, Tone string
	Tables            int
}

type tableRow struct {
	*TableNight
	Rank                    int
	Label, Tone, Link       string
	Suspect, Repaired       int64
	StepLines               []stepLine
	RowChart, FindingsChart chart
}

type stepLine struct {
	*Step
	Spelled, Link string
}

// A chart has a bar for each of the last days, as SVG paths in a box of 120 by 24.
type chart struct {
	Bars  string
	Worst string // the part of each bar that is suspect
	Peak  int64
}

// WritePage writes night.html, whose links are relative to n.Page so that a copy of the folders keeps them.
func (n *Night) WritePage(out io.Writer) error {
	view := &nightView{Night: n}
	for _, verdict := range verdicts {
		if tables := n.Counts[verdict.name]; tables > 0 {
			view.Verdicts = append(view.Verdicts, verdictTile{verdict.name, spellStatus(verdict.name), verdict.tone, tables})
		}
	}
	view.Tone = view.Verdicts[0].Tone
	for _, t := range n.Tables {
		rank := rankOf(t.Verdict)
		row := tableRow{
			TableNight: t, Rank: rank, Label: spellStatus(t.Verdict), Tone: verdicts[rank].tone, Link: link(n.Page, t.Steps[0].Report),
			Suspect: t.Keys(reconcile.Suspect), Repaired: t.Keys(reconcile.Repaired),
			RowChart: draw(n.Date, t.History, func(c DayCounts) (int64, int64) { return c.Rows, 0 }),
			FindingsChart: draw(n.Date, t.History, func(c DayCounts) (int64, int64) {
				return c.Keys[reconcile.Suspect] + c.Keys[reconcile.Repaired], c.Keys[reconcile.Suspect]
			}),
		}
		for _, step := range t.Steps {
			row.StepLines = append(row.StepLines, stepLine{step, spellStatus(step.Status), link(n.Page, step.Report)})
		}
		view.Rows = append(view.Rows, row)
	}
	return nightPage.Write(out, fmt.Sprintf("%s, %s", n.Date, n.Headline()), view)
}

func draw(last clock.Day, history []DayCounts, measure func(DayCounts) (all, worst int64)) (c chart) {
	const height = 24
	for _, day := range history {
		all, _ := measure(day)
		c.Peak = max(c.Peak, all)
	}
	bar := func(day clock.Day, value int64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf("M%d %dv-%dh3V%dz", 4*(HistoryDays-1-int(last-day)), height, max(1, value*height/c.Peak), height)
	}
	for _, day := range history {
		all, worst := measure(day)
		c.Bars, c.Worst = c.Bars+bar(day.Date, all), c.Worst+bar(day.Date, worst)
	}
	return c
}

// link is the relative URL from one page to another, or "" if they are in different stores.
func link(from, to string) string {
	fromStore, fromPath := splitStore(from)
	toStore, toPath := splitStore(to)
	relative, err := filepath.Rel(filepath.Dir(fromPath), toPath)
	if to == "" || fromStore != toStore || err != nil {
		return ""
	}
	return (&url.URL{Path: relative}).String()
}

func splitStore(path string) (store, name string) {
	scheme, rest, isURL := strings.Cut(path, "://")
	if !isURL {
		return "", path
	}
	host, name, _ := strings.Cut(rest, "/")
	return scheme + "://" + host, "/" + name
}
