package reports

import (
	"slices"
	"strings"

	"dayclose/internal/table"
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
