package reports

import (
	"cmp"
	_ "embed" // the page's body
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"dayclose/internal/table"
	"dayclose/reconcile"
)

//go:embed html/report.html
var reportHTML string

var reportPage = NewPage(reportHTML)

const (
	outagesOnPage = 12
	amountsNamed  = 3 // in the verdict
)

// WritePage writes report.html.
func (s *Summary) WritePage(out io.Writer) error {
	page := &auditPage{Summary: s, Sides: s.sides(), WorstOutages: s.worstOutages(outagesOnPage)}
	page.addSeverities()
	page.addAmounts()
	page.addFindings()
	return reportPage.Write(out, fmt.Sprintf("%s %s: %s", s.Table, s.Date, page.Label()), page)
}

// An auditPage is a summary as report.html's template needs it.
type auditPage struct {
	*Summary
	Sides        [2]string
	Severities   []severityLine
	TotalNames   []string
	AmountRows   []amountRow
	WorstOutages []reconcile.Outage
	Shown        int // findings
	FindingRows  template.HTML
}

// Tone is the style of the verdict. What was not all checked does not look clean.
func (p *auditPage) Tone() string {
	if p.Verdict == Clean && len(p.NotChecked)+len(p.Warnings) > 0 {
		return "partial"
	}
	return p.Verdict
}

// Label is the verdict in a word or two.
func (p *auditPage) Label() string {
	return map[string]string{"suspect": "Needs attention", "repaired": "Repaired", "partial": "Clean, with reservations", Clean: "Clean"}[p.Tone()]
}

// AtStake names the amounts in which suspect keys differ most.
func (p *auditPage) AtStake() string {
	amounts := p.suspectAmounts()
	gross := func(a reconcile.AmountTotals) *table.Number { return a.Differences[reconcile.Suspect].Gross }
	slices.SortStableFunc(amounts, func(a, b reconcile.AmountTotals) int { return gross(b).Cmp(*gross(a)) })
	var named []string
	for _, amount := range amounts[:min(len(amounts), amountsNamed)] {
		named = append(named, Grouped(gross(amount))+" in "+amount.Column)
	}
	if more := len(amounts) - len(named); more > 0 {
		named = append(named, "less in "+Count(int64(more), "other amount"))
	}
	if last := len(named) - 1; last > 0 {
		return strings.Join(named[:last], ", ") + " and " + named[last]
	}
	return strings.Join(named, "")
}

type rank struct {
	Src            int
	Meaning, Width string
	Rows           int64
}

// Ranks lists the rows by src.
func (p *auditPage) Ranks() (ranks []rank) {
	for i, meaning := range []string{
		"The nightly extract (offline), changed on the day", "The change log (realtime), changed on the day",
		"The nightly extract, changed on another day", "The change log, changed on another day",
	} {
		rows := p.RowsBySrc[strconv.Itoa(i+1)]
		ranks = append(ranks, rank{i + 1, meaning, fmt.Sprintf("%.1f", scaled(rows, p.Rows, 100, 0.5)), rows})
	}
	return ranks
}

// scaled is the length of a bar. Anything above zero can be seen.
func scaled(n, most int64, full, least float64) float64 {
	if n == 0 {
		return 0
	}
	return max(least, full*float64(n)/float64(most))
}

type severityLine struct {
	severity      reconcile.Severity
	Name, Meaning string
	Keys, Peak    int64
	Bars          template.HTML
}

func (p *auditPage) addSeverities() {
	meanings := []string{"the kept row may be wrong", "a faulty source was made good", "they differ, and nothing is broken"}
	if p.Compares() {
		meanings = []string{"the two tables disagree", "", "they differ by changes after the day"}
	}
	for i, meaning := range meanings {
		if severity := reconcile.Severity(i); meaning != "" {
			line := severityLine{severity: severity, Name: severity.String(), Meaning: meaning, Keys: p.KeysBySeverity[severity]}
			p.addBars(&line)
			p.Severities = append(p.Severities, line)
		}
	}
}

// addBars draws in a box of 280 by 50: ten for each hour, and twenty at each end for the other days.
func (p *auditPage) addBars(line *severityLine) {
	for _, hour := range p.Hours {
		line.Peak = max(line.Peak, hour[line.severity])
	}
	var bars markup
	for slot, hour := range p.Hours {
		x, when := 11+10*slot, fmt.Sprintf("%02d:00 to %02d:00", slot-1, slot)
		switch slot {
		case 0:
			x, when = 6, "Before the day, or at no known time"
		case len(p.Hours) - 1:
			x, when = 266, "After the day"
		}
		if keys := hour[line.severity]; keys > 0 {
			y := 50 - int(scaled(keys, line.Peak, 48, 2))
			bars.add(`<rect x="{}" y="{}" width="8" height="50"><title>{}: {}</title></rect>`, strconv.Itoa(x), strconv.Itoa(y), when, Count(keys, "key"))
		}
	}
	line.Bars = bars.html()
}

type amountRow struct {
	Column string
	cells  []amountCell
}

// Cells are the row's, after its name.
func (r amountRow) Cells() template.HTML {
	var row markup
	for _, cell := range r.cells {
		if row.add(`<td class="num {}" data-label="{}"`, cell.Class, cell.Label); cell.Span > 1 {
			row.add(` colspan="{}"`, strconv.Itoa(cell.Span))
		}
		row.add(`>{}</td>`, cell.Text)
	}
	return row.html()
}

type amountCell struct {
	Label, Text, Class string
	Span               int
}

func (p *auditPage) addAmounts() {
	if p.TotalNames = p.Sides[:]; !p.Compares() {
		p.TotalNames = []string{p.Sides[0], p.Sides[1], "kept"}
	}
	for _, amount := range p.Amounts {
		row, totals := amountRow{Column: amount.Column}, []*table.Number{cmp.Or(amount.Offline, amount.Left), cmp.Or(amount.Realtime, amount.Right), amount.Fused}
		if totals[0] == nil {
			row.cells = append(row.cells, amountCell{"Total", "masked, or not a number", "none", len(p.TotalNames)})
		} else {
			for i, name := range p.TotalNames {
				row.cells = append(row.cells, amountCell{Label: capitalize(name) + " total", Text: Grouped(totals[i])})
			}
		}
		for _, line := range p.Severities {
			row.cells = append(row.cells, differenceCells(line.severity, amount.Differences[line.severity])...)
		}
		p.AmountRows = append(p.AmountRows, row)
	}
}

func differenceCells(severity reconcile.Severity, d reconcile.Difference) []amountCell {
	label, class := capitalize(severity.String()), ""
	if d.Keys == 0 {
		class = "none"
	} else if severity == reconcile.Suspect {
		class = "suspect strong"
	}
	if d.Gross == nil {
		return []amountCell{{label, Count(d.Keys, "key"), class, 2}}
	}
	return []amountCell{{label + ", net", Grouped(d.Net), class, 1}, {label + ", gross", Grouped(d.Gross), class, 1}}
}
