package delimited

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/segmentio/asm/utf8"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// An Error is a fault in one row.
type Error struct {
	Line   int    // counted from 0 within the chunk
	Column string // "" where the fault is the whole row's
	Err    error
}

// Error leaves out the line, which only the caller can place in the file.
func (e *Error) Error() string {
	if e.Column == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("column %s: %v", e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ErrCutOff is the fault of a file whose writer did not finish its last row.
var ErrCutOff = errors.New("the last row has no line end, so the file is cut off or still being written: copy or extract it again")

var errEncoding = usage.Errorf("the text is not UTF-8: name its encoding with --encoding, such as --encoding gbk")

// A Decoder turns chunks of one file into rows of one schema. It serves one goroutine.
type Decoder struct {
	layout     *Layout
	parser     *table.Parser
	columns    []column // one for each field of a row
	projection *table.Projection
	quick      bool // lines without quotes and escapes can go through quickRow

	row           table.Row
	fields        []field
	value, binary []byte
}

// A column says what to do with one field.
type column struct {
	name   string
	scan   scanKind
	typ    *table.Type // nil for a field that is not wanted
	null   nullRule
	number table.ShortNumber
}

// Bind makes a decoder for the columns of want, which are found by name. A column
// that the file lacks is an error unless absentIsNull, which may be nil, allows it.
func (l *Layout) Bind(want table.Schema, p *table.Parser, absentIsNull func(string) bool) (*Decoder, error) {
	if len(l.slots) == 0 {
		want = nil // an empty file lacks nothing
	}
	projection, err := table.Project(l.slots, want, absentIsNull)
	if err != nil {
		return nil, err
	}
	d := &Decoder{layout: l, parser: p, projection: projection, columns: make([]column, len(l.slots)), quick: canScan(l.delimiter)}
	for position, t := range projection.Types {
		c := &d.columns[position]
		if c.name, c.typ = l.slots[position], t; t == nil {
			continue
		}
		c.null = l.nulls.ruleFor(t, position)
		if !l.nulls.likeValues {
			c.scan, c.number = scanKindOf(t), t.ShortNumber()
		}
	}
	return d, nil
}

// Decode calls each for the rows of a chunk, which is what Cut allowed or the end of the file.
// A row is valid only during the call. Faults in the text are of type *Error; an error from each is returned as it is.
func (d *Decoder) Decode(chunk []byte, each func(row table.Row, line int) error) error {
	l := d.layout
	if l.machineMade && len(chunk) > 0 && chunk[len(chunk)-1] != '\n' {
		return &Error{Line: countLines(chunk), Err: ErrCutOff}
	}
	if !utf8.Valid(chunk) {
		return &Error{Line: firstInvalidLine(chunk), Err: errEncoding}
	}
	marked := l.hasMarks(chunk)
	for line := 0; len(chunk) > 0; {
		used, lines, isRow := bytes.IndexByte(chunk, '\n')+1, 1, true
		if used == 0 {
			used = len(chunk)
		}
		text := l.trimLineEnd(chunk[:used])
		if l.headerLine != nil && l.isTotals(text) {
			return &Error{Line: line, Err: errTotals}
		}
		if l.repeatsHeader(text) {
			isRow = false
		} else if !d.quick || marked && l.hasMarks(text) || !d.quickRow(text) {
			var fault *Error
			if used, isRow, fault = d.generalRow(chunk); fault != nil {
				fault.Line = line
				return fault
			}
			lines = countLines(chunk[:used])
		}
		if isRow {
			if err := each(d.projection.Arrange(d.row), line); err != nil {
				return err
			}
		}
		chunk, line = chunk[used:], line+lines
	}
	return nil
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

func firstInvalidLine(text []byte) (n int) {
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		n++
	}
	return n
}

func (l *Layout) trimLineEnd(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\n' {
		line = line[:n-1]
	}
	if n := len(line); n > 0 && line[n-1] == '\r' && !l.keepCR {
		line = line[:n-1]
	}
	return line
}

// repeatsHeader finds the seams of files that were joined end to end.
func (l *Layout) repeatsHeader(line []byte) bool {
	return l.headerLine != nil && bytes.Equal(bytes.TrimPrefix(line, []byte("\ufeff")), l.headerLine)
}

var errTotals = errors.New("this looks like a spreadsheet's row of totals: remove it, or put its first field in quotes if it is data")

// isTotals finds a row that a key of text would otherwise let pass: a word for a total, and some empty field.
func (l *Layout) isTotals(line []byte) bool {
	for _, word := range [...]string{"Total", "TOTAL", "Grand Total", "合计", "总计"} {
		if len(line) > len(word) && string(line[:len(word)]) == word && l.atDelimiter(line[len(word):]) {
			return bytes.HasSuffix(line, []byte(l.delimiter)) || bytes.Contains(line, []byte(l.delimiter+l.delimiter))
		}
	}
	return false
}

// generalRow decodes the first row of text into d.row, whatever its spelling. A blank row is no row.
func (d *Decoder) generalRow(text []byte) (used int, isRow bool, fault *Error) {
	l := d.layout
	var err error
	if d.fields, used, err = l.split(d.fields[:0], text); err != nil {
		return 0, false, &Error{Err: err}
	}
	if blank(d.fields) && (!l.machineMade || len(d.fields) == 1) {
		return used, false, nil
	}
	if len(d.fields) < l.minFields || len(d.fields) > len(d.columns) {
		return 0, false, &Error{Err: l.countError(d.fields)}
	}
	d.row = d.row[:0]
	for i, f := range d.fields {
		c := &d.columns[i]
		if c.name == "" && !blank(d.fields[i:i+1]) {
			return 0, false, &Error{Err: fmt.Errorf("field %d holds %s, but no column is named there: name it in the header, or quote the value that holds a %s", i+1, table.Quote(f.raw), spell(l.delimiter))}
		}
		if d.row, err = d.appendField(d.row, c, f); err != nil {
			return 0, false, &Error{Column: c.name, Err: err}
		}
	}
	return used, true, nil
}
