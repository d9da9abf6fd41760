package explain

import (
	"fmt"
	"io"
	"os"
	"strings"

	"dayclose/reports"
)

// A printer builds text in which no user's value can act on the terminal.
type printer struct {
	strings.Builder
	here string // the working folder, which paths leave out
}

func (p *printer) line(format string, args ...any) {
	p.WriteString(reports.Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")) + "\n")
}

// Print writes the result for a person.
func (r *Result) Print(out io.Writer) error {
	p := &printer{}
	if here, err := os.Getwd(); err == nil {
		p.here = here + string(os.PathSeparator)
	}
	for i, story := range r.Keys {
		if i > 0 {
			p.line("")
		}
		p.line("%s on %s", strings.TrimSpace(r.Table+" key "+story.Key), r.Date)
		p.story(story)
	}
	for _, note := range r.Notes {
		p.line("Note: %s.", note)
	}
	_, err := io.WriteString(out, p.String())
	return err
}

func (p *printer) story(s *Story) {
	if len(s.Timeline) > 0 {
		p.line("")
	}
	if s.Omitted > 0 {
		p.line("  (%s before these)", reports.Count(int64(s.Omitted), "event"))
	}
	pastMidnight := false
	for _, event := range s.Timeline {
		if event.AfterTheDay && !pastMidnight {
			pastMidnight = true
			p.line("  ---- midnight ----")
		}
		p.event(event)
	}
	p.line("")
	if kept := s.Kept; kept != nil {
		deleted := ""
		if kept.Deleted {
			deleted = ", deleted"
		}
		p.line("Kept: %s, src %d%s: %s", kept.Side, kept.Src, deleted, joinValues(kept.Row))
	}
	p.line("%s", s.Why)
	for _, f := range s.Findings {
		text := ""
		if f.Column != nil {
			text = fmt.Sprintf(": %s is %s offline, %s realtime", *f.Column, orNull(f.Offline), orNull(f.Realtime))
		} else if f.Detail != nil {
			text = ": " + *f.Detail
		}
		p.line("Finding: %s (%s)%s", f.Cause, f.Severity, text)
	}
	if s.History != nil {
		p.line("")
		p.line("History: %s", reports.Count(int64(len(s.History)), "version"))
	}
	for _, period := range s.History {
		p.line("  %s to %s  %s", period.Start, period.End, joinValues(period.Values))
	}
}

func (p *printer) event(e *Event) {
	var marks []string
	for _, mark := range []struct {
		set  bool
		text string
	}{
		{e.Src > 0, fmt.Sprint("src ", e.Src)}, {e.Kept, "kept"}, {e.Replay, "replay, ignored"},
		{e.Proof, "proves midnight"}, {e.Rival, "may be the last"}, {e.Moved, "change of key"},
	} {
		if mark.set {
			marks = append(marks, mark.text)
		}
	}
	marked := ""
	if len(marks) > 0 {
		marked = "[" + strings.Join(marks, ", ") + "]"
	}
	p.line("  %-19s  %-8s  %-8s  %s", e.At, e.Side, e.Kind, marked)
	const indent = "      "
	switch {
	case e.Replay, e.Kind == "gap", e.Kind == "delete" && len(e.Values) == 0:
	case len(e.Values) == 0:
		p.line(indent + "the same values")
	default:
		p.line(indent+"%s", joinValues(e.Values))
	}
	if text := strings.TrimSpace(e.Detail + " " + strings.TrimPrefix(e.Where, p.here)); text != "" {
		p.line(indent+"%s", text)
	}
}

func joinValues(values []Value) string {
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = value.shown
	}
	return strings.Join(shown, ", ")
}

func orNull(text *string) string {
	if text == nil {
		return "NULL"
	}
	return *text
}
