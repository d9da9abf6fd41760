package delimited

import (
	"bytes"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/spare"
	"dayclose/internal/table"
)

// A sample is rows from the start of a file, as one dialect reads them.
type sample []sampleRow

type sampleRow struct {
	fields     []field
	start, end int // offsets in the head
}

const (
	maxTitleRows  = 50
	maxSampleRows = 1000
)

// A sampler holds the fields of a detector's samples. For hundreds of small files, new memory for them would cost more than filling it.
type sampler struct{ fields []field }

var usedSamplers spare.Shelf[sampler]

// sample reads up to limit rows that are not blank, from an offset.
func (d *detector) sample(syntax dialect, at, limit int) (rows sample) {
	for head := d.head; at < len(head) && len(rows) < limit; {
		kept := len(d.sampler.fields)
		all, used, err := syntax.split(d.sampler.fields, head[at:])
		d.sampler.fields = all[:kept]
		if err != nil {
			// A title may hold stray quotes. In a row, Decode reports them.
			line, _, _ := bytes.Cut(head[at:], []byte("\n"))
			at += len(line) + 1
			continue
		}
		if fields := slices.Clip(all[kept:]); !blank(fields) {
			d.sampler.fields, rows = all, append(rows, sampleRow{fields, at, at + used})
		}
		at += used
	}
	return rows
}

// count says how many rows have the given number of fields.
func (s sample) count(width int) (n int) {
	for _, row := range s {
		if len(row.fields) == width {
			n++
		}
	}
	return n
}

// paddedWidth is the number of fields in each row if all have the same empty ones
// past the given width, as a spreadsheet may save them. Otherwise it is that width.
func (s sample) paddedWidth(width int) int {
	for _, row := range s {
		if len(row.fields) < width || len(row.fields) != len(s[0].fields) || !blank(row.fields[width:]) {
			return width
		}
	}
	if len(s) == 0 {
		return width
	}
	return len(s[0].fields)
}

// has reports whether any field passes a test.
func (s sample) has(test func(position int, f field) bool) bool {
	for _, row := range s {
		for i, f := range row.fields {
			if test(i, f) {
				return true
			}
		}
	}
	return false
}

// countWith counts the rows in which a field passes a test.
func (s sample) countWith(test func(position int, f field) bool) (n int) {
	for i := range s {
		if s[i : i+1].has(test) {
			n++
		}
	}
	return n
}

// holdsValues reports whether a row has a number or a time, which a header has not.
func (r sampleRow) holdsValues() bool {
	return sample{r}.has(func(_ int, f field) bool { return isNumberOrTime(f.raw) })
}

func isNumberOrTime(text []byte) bool {
	if _, err := table.ParseNumber(bytes.TrimSpace(text)); err == nil {
		return true
	}
	_, err := clock.Reader{Order: clock.DayFirst}.Parse(text)
	return err == nil
}

// onlyNumbersOrTimes reports whether a column has values, and none of them is text.
func (s sample) onlyNumbersOrTimes(position int) (seen bool) {
	for _, row := range s {
		if position >= len(row.fields) {
			continue
		}
		if raw := row.fields[position].raw; !mayBeNull(raw) {
			if seen = true; !isNumberOrTime(raw) {
				return false
			}
		}
	}
	return seen
}

// startsWithCaptions reports whether the first row is all words, and one of them tops a column of
// numbers or times. Under a schema of strings nothing else would stop such a header from becoming a row.
func (s sample) startsWithCaptions() bool {
	if len(s) < 2 || s[0].holdsValues() {
		return false
	}
	return s[:1].has(func(i int, f field) bool { return !mayBeNull(f.raw) && s[1:].onlyNumbersOrTimes(i) })
}

func mayBeNull(raw []byte) bool {
	return len(raw) == 0 || string(raw) == hiveNull || string(raw) == escapedNull || isNullWord(raw)
}
