package reports

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"

	"dayclose/internal/bucket"
	"dayclose/internal/natural"
	"dayclose/internal/table"
	"dayclose/reconcile"
)

// AppendCSV appends a row as a line that a spreadsheet opens without running any of it. NULL is an empty field.
func AppendCSV(dst []byte, schema table.Schema, row table.Row) []byte {
	for i := range schema {
		var cell table.Cell
		if cell, row = row.Cut(); i > 0 {
			dst = append(dst, ',')
		}
		t := &schema[i].Type
		if cell != nil && t.Kind == table.Binary {
			dst = appendField(dst, t.AppendText(nil, cell))
		} else if cell != nil && t.IsText() {
			dst = appendField(dst, cell)
		} else {
			dst = t.AppendText(dst, cell)
		}
	}
	return append(dst, '\n')
}

// AppendCSVHeader appends the line of column names.
func AppendCSVHeader(dst []byte, schema table.Schema) []byte {
	for i := range schema {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendField(dst, []byte(schema[i].Name))
	}
	return append(dst, '\n')
}

// Semicolons and tabs are quoted too, since a spreadsheet in another locale splits at them.
var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

func appendField(dst, text []byte) []byte {
	formula := isFormula(text)
	if len(text) > 0 && !formula && !slices.ContainsFunc(text, func(c byte) bool { return needsQuotes[c] }) {
		return append(dst, text...)
	}
	if dst = append(dst, '"'); formula {
		dst = append(dst, '\'')
	}
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func isFormula(text []byte) bool {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	if len(text) == 0 || strings.IndexByte("=+-@", text[0]) < 0 {
		return false
	}
	_, err := table.ParseNumber(text)
	return text[0] != '-' || err != nil
}

// spoolSize is how much of one worker's lines of one severity stays in memory.
const spoolSize = 2 << 20

// A spool holds lines back, so that suspect ones can go first.
type spool struct {
	lines []byte
	ends  []int32
	file  *os.File
}

func (s *spool) add(budget *bucket.Budget, row table.Row) (err error) {
	s.lines = AppendCSV(s.lines, reconcile.FindingSchema, row)
	if s.ends = append(s.ends, int32(len(s.lines))); len(s.lines) < spoolSize {
		return nil
	}
	if s.file == nil {
		if s.file, err = budget.TempFile(); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.lines)
	s.lines, s.ends = s.lines[:0], s.ends[:0]
	return err
}

// writeSpools writes the lines of one severity: by key if they are few, since people read those.
func writeSpools(out io.Writer, spools []*spool) error {
	var lines [][]byte
	sorted := true
	for _, s := range spools {
		if s.file != nil {
			sorted = false
			if _, err := s.file.Seek(0, io.SeekStart); err != nil {
				return err
			}
			if _, err := io.Copy(out, s.file); err != nil {
				return err
			}
		}
		start := int32(0)
		for _, end := range s.ends {
			lines, start = append(lines, s.lines[start:end]), end
		}
	}
	if sorted && len(lines) <= 20_000 {
		slices.SortFunc(lines, natural.Compare)
	}
	_, err := out.Write(bytes.Join(lines, nil))
	return err
}
