package changelog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/table"
)

// Inferred is what a log's messages tell of a table.
type Inferred struct {
	Schema table.Schema // empty if the sample has no row of the table
	Key    []string     // where the messages name it
}

// Infer finds the columns of the accepted tables in a sample of lines, for a run without a schema.
// A column whose type no message declares is untyped. Lines that cannot be read are passed over,
// since decoding will report them with their place.
func Infer(format Format, sample [][]byte, accept func(database, table string) bool) (Inferred, error) {
	var found Inferred
	names := newShape(func(name string) int {
		found.Schema = append(found.Schema, table.Column{Name: name})
		return ignored
	})
	d := NewDecoder(format, func(string, string) *Table { return nil })
	var types value
	for _, line := range sample {
		// As an incomplete line it is walked to its end, though no table wants it.
		d.stream = nil
		if d.decode(line, false) != nil || d.stream == nil || !accept(d.stream.Database, d.stream.Table) || d.change.Op >= Truncate {
			continue
		}
		for _, im := range [...]*images{&d.after, &d.before} {
			if d.at, d.err = im.start, nil; im.count > 0 {
				d.learnNames(names)
			}
		}
		if len(found.Schema) > table.MaxColumns {
			break
		}
		if !d.fields[roleTypes].isNull() {
			types = d.fields[roleTypes]
		}
		var key []string
		if json.Unmarshal(d.fields[roleKey], &key) == nil && len(key) > 0 {
			found.Key = key
		}
	}
	if len(found.Schema) == 0 {
		return found, nil
	}
	for i, name := range found.Key {
		found.Key[i] = table.FoldName(name)
	}
	if err := errors.Join(found.Schema.Check(), found.setTypes(d.dialect, types)); err != nil {
		return Inferred{}, fmt.Errorf("cannot tell the table's columns from its messages: %w; give them with --schema", err)
	}
	return found, nil
}

func (d *Decoder) learnNames(names *shape) {
	if d.format == Canal {
		d.element(0) // the first row speaks for all
	}
	for m := d.first(names); m != nil; m = d.next(names, m) {
		d.value()
	}
}

func (found *Inferred) setTypes(in *dialect, types value) error {
	if types == nil {
		return nil
	}
	columns, err := in.declare(types)
	for _, column := range columns {
		if at := slices.IndexFunc(found.Schema, func(c table.Column) bool { return c.Name == column.Name }); at >= 0 {
			found.Schema[at].Type = column.Type
		}
	}
	return err
}
