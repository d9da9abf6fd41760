package reports

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"

	"dayclose/internal/table"
	"dayclose/reconcile"
)

// A terminal summary must fit a glance; the files have the rest.
const (
	outagesShown = 5
	amountsShown = 8
)

// Print writes the summary for a person at a terminal.
func (s *Summary) Print(out io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n") }
	line("%s %s: %s", s.Table, s.Date, s.Headline())
	if !s.Compares() {
		line("%s: %s", Count(s.Rows, "row"), s.describeRows())
	}
	s.printCauses(&text)
	s.printAmounts(&text)
	if len(s.Outages) > 0 {
		line("")
		line("Versions were lost at these times, and deletes may have been lost with them:")
		for _, outage := range s.worstOutages(outagesShown) {
			line("  %s", DescribeOutage(outage))
		}
		if more := len(s.Outages) - outagesShown; more > 0 {
			line("  and %d shorter", more)
		}
	}
	line("")
	if s.LogReached != nil {
		line("The log reached %s.", s.LogReached.Time().Format("2006-01-02 15:04:05"))
	}
	for _, warning := range s.Warnings {
		line("Warning: %s.", warning)
	}
	for _, unchecked := range s.NotChecked {
		line("Not checked: %s (%s).", unchecked.Check, unchecked.Reason)
	}
	if s.Gate != nil {
		line("Gate tripped: %s.", strings.Join(s.Gate.Reasons, "; "))
		if s.Gate.Accepted != "" {
			line("Accepted all the same: %s", s.Gate.Accepted)
		} else if !s.Compares() {
			line("The increment was kept back.")
		}
	}
	line("Reports: %s", s.Output)
	_, err := io.WriteString(out, text.String())
	return err
}

func (s *Summary) describeRows() string {
	var parts []string
	for src := 1; src <= 4; src++ {
		parts = append(parts, fmt.Sprintf("src %d = %s", src, humanize.Comma(s.RowsBySrc[strconv.Itoa(src)])))
	}
	text := strings.Join(parts, ", ")
	if s.Snapshot {
		return text + "; a full snapshot"
	}
	return fmt.Sprintf("%s; %s deleted", text, humanize.Comma(s.Deleted))
}

func (s *Summary) printCauses(text *strings.Builder) {
	if len(s.Causes) == 0 {
		return
	}
	columns := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "\n  severity\tcause\tkeys\n")
	for _, c := range s.Causes {
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", c.Cause.Severity(), c.Cause, humanize.Comma(c.Keys))
	}
	_ = columns.Flush() // into memory
}

// printAmounts lists the amounts in which suspect keys differ.
func (s *Summary) printAmounts(text *strings.Builder) {
	amounts := s.suspectAmounts()
	if len(amounts) == 0 {
		return
	}
	columns := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "\n  suspect amount\tnet\tgross\n")
	for _, amount := range amounts[:min(len(amounts), amountsShown)] {
		suspect := amount.Differences[reconcile.Suspect]
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", Printable(amount.Column), Grouped(suspect.Net), Grouped(suspect.Gross))
	}
	_ = columns.Flush() // into memory
	if more := len(amounts) - amountsShown; more > 0 {
		fmt.Fprintf(text, "  and %d more\n", more)
	}
}

// Grouped spells an amount exactly, with commas between its thousands.
func Grouped(n *table.Number) string {
	text := n.String()
	whole, _, _ := strings.Cut(text, ".")
	for at := len(whole) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Printable keeps users' text from acting on a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
