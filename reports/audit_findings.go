package reports

import (
	"bytes"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/reconcile"
)

// The page stays small enough to mail, and quick to write for hundreds of tables. The CSV has the rest.
var findingsOnPage = [reconcile.Severities]int{reconcile.Suspect: reconcile.LargestKept, reconcile.Repaired: 100, reconcile.Expected: 50}

const (
	longestText = 300 // bytes of one value
	usualRow    = 600 // bytes of HTML, without the command
)

// AllShown reports whether the page lists every finding.
func (p *auditPage) AllShown() bool { return int64(p.Shown) == p.Findings }

func (p *auditPage) addFindings() {
	var rows markup
	room, explain := findingsOnPage, ShellCommand(p.Explain...)+" -- "
	rows.written.Grow(min(len(p.Largest), reconcile.LargestKept) * (len(explain) + usualRow))
	for _, f := range p.Largest {
		command := ""
		if room[f.Cause.Severity()]--; room[f.Cause.Severity()] < 0 {
			continue
		}
		// A key that was cut short would name another, and no command line can hold a NUL.
		if p.Explain != nil && len(f.Key) < reconcile.LongestKept && !bytes.Contains(f.Key, []byte{0}) {
			command = explain + ShellCommand(string(f.Key))
		}
		p.addFinding(&rows, f, command)
		p.Shown++
	}
	p.FindingRows = rows.html()
}

func (p *auditPage) addFinding(row *markup, f *reconcile.Finding, command string) {
	row.add(`<tr class="{}"><td class="key">`, f.Cause.Severity().String())
	if command != "" {
		row.add(`<details><summary>{}</summary><code class="command">{}</code></details>`, excerpt(f.Key), command)
	} else {
		row.add(`{}`, excerpt(f.Key))
	}
	row.add("</td>\n"+`<td><span class="badge">{}</span></td>`, f.Cause.String())
	if f.Column != "" {
		class, difference := "value", ""
		if f.Difference != nil {
			class, difference = "num", pageValue(f, f.Difference)
		}
		row.add(`<td class="value" data-label="Amount">{}</td>`, Printable(f.Column))
		for side, value := range f.Values {
			row.add(`<td class="{}" data-label="{}">{}</td>`, class, capitalize(p.Sides[side]), pageValue(f, value))
		}
		row.add(`<td class="num strong" data-label="Difference">{}</td>`, difference)
	} else {
		row.add(`<td></td><td></td><td></td><td></td>`)
	}
	row.add("\n"+`<td class="prose note">{}</td>`, p.note(f))
	if command != "" {
		row.add(`<td><button data-copy hidden title="Copy the explain command">Copy</button></td>`)
	} else if p.Explain != nil {
		row.add(`<td></td>`)
	}
	row.add("</tr>\n")
}

// note gives a finding's detail, and the change times where its cause speaks of them.
func (p *auditPage) note(f *reconcile.Finding) string {
	var notes []string
	if len(f.Detail) > 0 {
		notes = append(notes, excerpt(f.Detail))
	}
	for side, at := range f.ChangedAt {
		if at == clock.NoWall || f.Cause == reconcile.LostVersion {
			continue
		}
		layout := "15:04:05"
		if at.Day() != p.Date {
			layout = "15:04:05 on 2006-01-02"
		}
		notes = append(notes, p.Sides[side]+" changed at "+at.Time().Format(layout))
	}
	return strings.Join(notes, "; ")
}

func pageValue(f *reconcile.Finding, value []byte) string {
	if value == nil {
		return "none"
	}
	if number, err := table.ParseNumber(value); err == nil && f.Difference != nil {
		return Grouped(&number)
	}
	return excerpt(value)
}

func excerpt(text []byte) string {
	switch {
	case len(text) == 0:
		return `""`
	case len(text) > longestText:
		return Printable(strings.ToValidUTF8(string(text[:longestText]), "")) + "…"
	}
	return Printable(string(text))
}
