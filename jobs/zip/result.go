package zip

import (
	"fmt"
	"io"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/spool"
	"dayclose/jobs/history"
	"dayclose/reports"
)

// An Action is what a run came to.
type Action string

// The actions.
const (
	Applied   Action = "applied"
	Restated  Action = "restated"
	Unchanged Action = "unchanged"
	Adopted   Action = "adopted"
	Checked   Action = "checked"
)

// How many lines of a list a result holds. A faulty table gets no file, so its list is longer.
const (
	shownNotes     = 20
	shownOffenders = 1000
)

// A Result is what a run did.
type Result struct {
	Zipper string `json:"zipper"`
	Action Action `json:"action"`
	// From and To are the days that were replayed, and Through is the table's last.
	From    clock.Day `json:"from"`
	To      clock.Day `json:"to"`
	Through clock.Day `json:"through"`
	history.Counts

	// What adopting or checking has read.
	Keys     int64 `json:"keys,omitempty"`
	Versions int64 `json:"versions,omitempty"`
	Faults   int64 `json:"faults,omitempty"`

	// Revised are the days beyond those asked for whose increments had changed since they were applied.
	Revised       []clock.Day `json:"revised,omitempty"`
	SchemaChanges []string    `json:"schema_changes,omitempty"`
	LeftOut       []string    `json:"fields_left_out,omitempty"`
	NoChangeTime  bool        `json:"no_change_time,omitempty"`

	// Notes are the first lines of a CSV list of keys, with its header. NotesFile has all of them.
	Notes     []string `json:"-"`
	NotesFile string   `json:"notes_file,omitempty"`
	moreNotes int64
}

func (r *Result) sample(header []byte, lines *spool.Lines, limit int) error {
	r.Notes, r.moreNotes = []string{string(header)}, max(0, lines.Count()-int64(limit))
	return lines.Each(func(line []byte) error {
		if len(r.Notes) <= limit {
			r.Notes = append(r.Notes, string(line))
		}
		return nil
	})
}

// Print writes the result for a person at a terminal.
func (r *Result) Print(out io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(reports.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	days := r.From.String()
	if r.To != r.From {
		days += " to " + r.To.String()
	}
	size := reports.Count(r.Versions, "version") + " of " + reports.Count(r.Keys, "key")
	switch r.Action {
	case Unchanged:
		line("%s already has these rows for %s; it is complete through %s.", r.Zipper, days, r.Through)
	case Checked:
		line("Checked %s in %s: %s.", size, r.Zipper, reports.Count(r.Faults, "fault"))
	case Adopted:
		line("Adopted %s into %s, complete through %s; %s.", size, r.Zipper, r.Through, reports.Count(r.Faults, "repair"))
	case Restated:
		line("Restated %s in %s: %s changed.", days, r.Zipper, reports.Count(r.Counts.Restated, "key"))
	case Applied:
		line("Applied %s to %s.", days, r.Zipper)
	}
	if r.Action == Applied || r.Action == Restated {
		line("Rows: %d new, %d changed, %d deleted, %d unchanged, %d held back.", r.Opened, r.Replaced, r.Deleted, r.Counts.Unchanged, r.Held)
		if r.NoChangeTime {
			line("Not checked: late rows, since the table has no update time.")
		}
	}
	for _, day := range r.Revised {
		line("The increment of %s has changed too, and was replayed as it is now.", day)
	}
	for _, change := range r.SchemaChanges {
		line("Schema: %s.", change)
	}
	if len(r.LeftOut) > 0 {
		line("Left out, since the schema lacks them: %s.", strings.Join(r.LeftOut, ", "))
	}
	for _, note := range r.Notes {
		line("  %s", strings.TrimSuffix(note, "\n"))
	}
	if r.moreNotes > 0 {
		line("  and %d more", r.moreNotes)
	}
	if r.NotesFile != "" {
		line("The list is in %s", r.NotesFile)
	}
	_, err := io.WriteString(out, text.String())
	return err
}
