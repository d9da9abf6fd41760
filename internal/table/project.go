package table

import (
	"strings"

	"dayclose/internal/usage"
)

// A Projection serves a reader that meets a file's columns in the file's order, but owes
// its caller other columns in another. It serves one goroutine.
type Projection struct {
	// Types holds the wanted type for each of the file's columns, or nil for one to pass over.
	Types []*Type

	order []int // each wanted column's place among those read, or -1; nil if they are the same
	cells []Cell
	row   Row
}

// Project matches wanted columns to a file's by name. One that the file lacks
// is an error unless absentIsNull, which may be nil, allows it.
func Project(names []string, want Schema, absentIsNull func(string) bool) (*Projection, error) {
	p := &Projection{Types: make([]*Type, len(names)), order: make([]int, len(want))}
	wanted := make(map[string]int, len(want))
	for i := range want {
		wanted[want[i].Name], p.order[i] = i, -1
	}
	read, inOrder := 0, true
	for position, name := range names {
		if at, ok := wanted[name]; ok {
			p.Types[position], p.order[at], inOrder = &want[at].Type, read, inOrder && at == read
			read++
		}
	}
	for i, place := range p.order {
		if name := want[i].Name; place < 0 && (absentIsNull == nil || !absentIsNull(name)) {
			return nil, usage.Errorf("it has no column %s, only %s: if the column is NULL in all its rows, give --absent-is-null %[1]s",
				name, strings.Join(strings.Fields(strings.Join(names, " ")), ", "))
		}
	}
	if inOrder && read == len(want) {
		p.order = nil
	}
	return p, nil
}

// Arrange turns the cells that were read into the wanted row, which is valid until the next call.
func (p *Projection) Arrange(read Row) Row {
	if p.order == nil {
		return read
	}
	p.cells, p.row = read.Split(p.cells[:0]), p.row[:0]
	for _, place := range p.order {
		if place < 0 {
			p.row = p.row.AppendNull()
		} else {
			p.row = p.row.AppendCell(p.cells[place])
		}
	}
	return p.row
}
