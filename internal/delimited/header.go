package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// A header is a row that may name the columns.
type header struct {
	dialect
	row     sampleRow
	above   sample
	names   []string // folded; "" where the field is empty
	matches int      // how many names are expected ones
}

// headedLayout returns nil for a file without a header.
func (d *detector) headedLayout() (*Layout, error) {
	if d.headerLines == 0 || d.isEmpty() {
		return nil, nil
	}
	h := d.headerByNames()
	if h == nil && (d.headerLines > 0 || len(d.declared) == 0) {
		var err error
		if h, err = d.headerByShape(); err != nil {
			return nil, err
		}
	}
	if h == nil && d.headerLines > 0 {
		return nil, usage.Errorf("a header is expected, but no row at the top looks like one: give --header no if it starts with data, else check --delimiter")
	}
	if h == nil {
		return nil, nil
	}
	for _, row := range h.above {
		if len(row.fields) == len(h.names) && row.holdsValues() && 2*named(h.foldedNames(row)) > named(h.names) {
			return nil, fmt.Errorf("line %d looks like data, but stands above the header on line %d: remove it or move the header up", d.lineAt(row.start), d.lineAt(h.row.start))
		}
	}
	return d.layoutUnder(h)
}

func (d *detector) lineAt(offset int) int { return bytes.Count(d.head[:offset], []byte("\n")) + 1 }

func (d *detector) newHeader(dia dialect, rows sample, at int) *header {
	h := &header{dialect: dia, row: rows[at], above: rows[:at], names: dia.foldedNames(rows[at])}
	var expected []string
	for _, name := range h.names {
		if d.known[name] {
			expected = append(expected, name)
		}
	}
	slices.Sort(expected)
	h.matches = len(slices.Compact(expected))
	return h
}

func (d *dialect) foldedNames(row sampleRow) []string {
	names := make([]string, len(row.fields))
	for i, f := range row.fields {
		names[i] = table.FoldName(strings.Trim(string(d.value(f)), " \t`\"\ufeff"))
	}
	// Hive prints each name as table.column.
	prefix := names[0][:strings.IndexByte(names[0], '.')+1]
	if len(names) > 1 && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }) {
		for i := range names {
			names[i] = names[i][len(prefix):]
		}
	}
	return names
}

func named(names []string) (n int) {
	for _, name := range names {
		if name != "" {
			n++
		}
	}
	return n
}

// headerByNames finds the row that holds the most expected names.
func (d *detector) headerByNames() (best *header) {
	for _, delimiter := range d.delimiters() {
		dia := d.quoting(delimiter)
		rows := d.sample(dia, d.start, maxTitleRows)
		for at := range rows {
			if h := d.newHeader(dia, rows, at); d.isHeader(h) && (best == nil || h.matches > best.matches) {
				best = h
			}
		}
	}
	return best
}

// isHeader tells a header from a row in which a value happens to be a column's name.
func (d *detector) isHeader(h *header) bool {
	switch {
	case h.matches == 0:
		return false
	case 2*h.matches > named(h.names):
		return h.matches > 1 || len(d.declared) <= 1
	case len(d.declared) == 0:
		return h.matches > 1 || !h.row.holdsValues()
	}
	return 2*h.matches > len(d.declared) || len(h.above) == 0 && !h.row.holdsValues()
}

// headerByShape finds the first row that is as wide as those below it, and holds no number or time.
func (d *detector) headerByShape() (*header, error) {
	var best, rival *header
	bestFit := 0
	for _, delimiter := range d.delimiters() {
		dia := d.quoting(delimiter)
		rows := d.sample(dia, d.start, 2*maxTitleRows)
		for at, row := range rows[:min(len(rows), maxTitleRows)] {
			h, fit := d.newHeader(dia, rows, at), rows[at:].count(len(row.fields))
			if named(h.names) < 2 || 2*named(h.names) <= len(h.names) || 2*fit <= len(rows)-at {
				continue // a title
			}
			switch {
			case row.holdsValues():
			case fit > bestFit:
				best, rival, bestFit = h, nil, fit
			case fit == bestFit:
				rival = h
			}
			break
		}
	}
	if rival != nil {
		return nil, usage.Errorf("both %s and %s part its rows evenly: say which is meant with --delimiter", spell(best.delimiter), spell(rival.delimiter))
	}
	return best, nil
}

func (d *detector) layoutUnder(h *header) (*Layout, error) {
	line := bytes.TrimRight(d.head[h.row.start:h.row.end], "\r\n")
	if !utf8.Valid(line) {
		return nil, fmt.Errorf("line %d: %w", d.lineAt(h.row.start), errEncoding)
	}
	l := &Layout{Skip: h.row.end, dialect: h.dialect, slots: h.names, headerLine: bytes.Clone(line)}
	for d.lineAt(l.Skip) <= d.headerLines && l.Skip < len(d.head) {
		skipped, _, _ := bytes.Cut(d.head[l.Skip:], []byte("\n"))
		l.Skip = min(l.Skip+len(skipped)+1, len(d.head))
	}
	rows := d.sampleOf(l.dialect, l.Skip)
	// People type a space after each comma. Taken for data, it would make another key of every text key.
	unspaced := func(i int, f field) bool { return i > 0 && (f.quoted || len(f.raw) > 0 && f.raw[0] != ' ') }
	if d.delimiter == "" && len(h.names) > 1 && !(sample{h.row}).has(unspaced) && !rows.has(unspaced) {
		spaced := l.dialect
		spaced.delimiter += " "
		if again := d.sample(spaced, l.Skip, maxSampleRows); again.count(len(h.names)) >= rows.count(len(h.names)) {
			l.dialect, rows = spaced, again
		}
	}
	if d.headerLines > 0 && d.onlyCaptions(h.names) {
		l.slots = d.declared.Names()
	}
	if l.slots[0] == "" && rows.has(func(i int, f field) bool { return i == 0 && len(f.raw) > 0 }) {
		l.slots[0] = "_c0" // the row numbers that pandas and R put first
	}
	l.minFields = len(l.slots)
	for l.slots[l.minFields-1] == "" {
		l.minFields--
	}
	if padded := rows.paddedWidth(l.minFields); padded > len(l.slots) {
		l.slots = append(l.slots, make([]string, padded-len(l.slots))...)
	}
	var columns table.Schema
	for _, name := range l.slots {
		if name != "" {
			columns = append(columns, table.Column{Name: name})
		}
	}
	if err := columns.Check(); err != nil {
		return nil, fmt.Errorf("the header on line %d: %w", d.lineAt(h.row.start), err)
	}
	return l, nil
}

// onlyCaptions reports whether a header calls the schema's columns by other names, in
// the schema's order as far as one can tell. Hive skips such a line without reading it.
func (d *detector) onlyCaptions(names []string) bool {
	if len(names) != len(d.declared) {
		return false
	}
	for i, name := range names {
		if at := d.declared.Index(name); at >= 0 && at != i {
			return false
		}
	}
	return true
}
