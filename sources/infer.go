package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// Inferred is what inputs tell of their table where no statement declares it.
type Inferred struct {
	Schema table.Schema // empty if no input has content
	Key    []string     // where a log names it
	Table  string       // where a log names it
	looks  map[string]look
}

// A look is what the first values of an untyped column could all be.
type look struct {
	values, numbers, times, withHours int
	// wholes are numbers without a fraction, and dressed those of them that are spelled as 1001.0 or 1,001,000.
	wholes, dressed int
}

func (l *look) add(cell table.Cell, parser *table.Parser) {
	if len(cell) == 0 || strings.EqualFold(string(cell), "null") {
		return
	}
	l.values++
	onlyDigits := len(bytes.Trim(cell, "-0123456789")) == 0
	if table.LooksNumeric(cell) {
		l.numbers++
		if _, err := parser.Append(nil, &table.Type{Kind: table.Int, Bits: 64}, cell); err == nil {
			if l.wholes++; !onlyDigits {
				l.dressed++
			}
		}
	} else if l.times == l.values-1 && len(bytes.Trim(cell, "0123456789")) > 0 {
		if at, err := parser.Clock.Parse(cell); err == nil {
			if l.times++; at != clock.NoWall && bytes.Contains(cell, []byte(":")) {
				l.withHours++
			}
		}
	}
}

// LooksNumeric reports whether an untyped column is an amount. A few dirty cells, or only NULLs so far, must not
// take it out of the comparison.
func (i *Inferred) LooksNumeric(column string) bool {
	return i != nil && 2*i.looks[column].numbers >= i.looks[column].values
}

// Columns returns the columns that the input's files or messages name, with the types that they declare.
func (in *Input) Columns(ctx context.Context, name TableName) (*Inferred, error) {
	if in.first == nil {
		return &Inferred{}, nil
	}
	first, err := in.first.reader.describe(ctx)
	if err != nil {
		return nil, err
	}
	if first.isJSON {
		return in.inferFromMessages(ctx, first.json, name)
	}
	schema := slices.Clone(first.columns)
	if in.Format != parquetFormat {
		for i, column := range schema {
			if at := in.Declared.Index(column.Name); at >= 0 && in.Typed {
				schema[i] = in.Declared[at]
			}
		}
		return &Inferred{Schema: schema}, nil
	}
	described, err := in.describeAll(ctx)
	if err != nil {
		return nil, err
	}
	for _, found := range described {
		for _, column := range found.columns {
			if at := schema.Index(column.Name); at >= 0 {
				schema[at].Type = widen(schema[at].Type, column.Type)
			}
		}
	}
	return &Inferred{Schema: schema}, nil
}

// Names lists the columns that the first part with content names.
func (in *Input) Names(ctx context.Context) ([]string, error) {
	if in.first == nil {
		return nil, nil
	}
	first, err := in.first.reader.describe(ctx)
	if err != nil {
		return nil, err
	}
	if !first.isJSON {
		return first.columns.Names(), nil
	}
	found, err := in.inferFromMessages(ctx, first.json, "")
	if err != nil {
		return nil, err
	}
	return found.Schema.Names(), nil
}

// inferFromMessages reads as far as the table's first changes.
func (in *Input) inferFromMessages(ctx context.Context, format changelog.Format, name TableName) (*Inferred, error) {
	var found changelog.Inferred
	var tables []string
	var fault error
	for _, part := range in.Parts {
		err := part.reader.messages(ctx, func(messages [][]byte) bool {
			found, fault = changelog.Infer(format, messages, func(database, table string) bool {
				matched := format == changelog.Rows || name.Matches(database, table)
				if full := database + "." + table; matched && !slices.Contains(tables, full) {
					tables = append(tables, full)
				}
				return matched
			})
			return fault == nil && len(found.Schema) == 0
		})
		switch err = in.tolerate(part, err); {
		case err != nil:
			return nil, err
		case len(tables) > 1 && !name.IsPattern():
			return nil, errSeveralTables(tables)
		case fault != nil:
			return nil, fmt.Errorf("%s: %w", part.Name, fault)
		case len(found.Schema) > 0:
			return &Inferred{Schema: found.Schema, Key: found.Key, Table: strings.Trim(tables[0], ".")}, nil
		}
	}
	return &Inferred{}, nil
}

// Infer finds one schema for inputs of the same table. The first that has content gives the
// columns, and each may tell their types. key names the key's columns, if they are known.
func Infer(ctx context.Context, parser *table.Parser, name TableName, key []string, inputs ...*Input) (*Inferred, error) {
	all := &Inferred{looks: map[string]look{}}
	for _, in := range inputs {
		found, err := in.Columns(ctx, name)
		if err == nil {
			err = in.sample(ctx, found.Schema, parser, name, all.looks)
		}
		if err != nil {
			return nil, err
		}
		if all.Schema == nil {
			all.Schema = found.Schema
		}
		for _, column := range found.Schema {
			if at := all.Schema.Index(column.Name); at >= 0 {
				all.Schema[at].Type = widen(all.Schema[at].Type, column.Type)
			}
		}
		if found.Table != "" {
			all.Key, all.Table = found.Key, found.Table
		}
	}
	if len(key) == 0 {
		key = Roles{Key: all.Key}.key()
	}
	for i := range all.Schema {
		column := &all.Schema[i]
		seen := all.looks[column.Name]
		isKey := slices.ContainsFunc(key, func(name string) bool { return table.FoldName(name) == column.Name })
		switch kind := column.Type.Kind; {
		case seen.values == 0:
		case seen.times == seen.values && (kind == table.Int || kind == table.Untyped && isKey):
			// Sqoop stores times as bare integers; and a key must have one spelling, or its rows would not meet.
			if column.Type = (table.Type{Kind: table.Date}); seen.withHours > 0 {
				column.Type.Kind = table.DateTime
			}
		case seen.wholes == seen.values && seen.dressed > 0 && kind == table.Untyped && isKey:
			column.Type = table.Type{Kind: table.Int, Bits: 64}
		case seen.numbers == seen.values && kind == table.Bool: // TINYINT(1), which Sqoop makes a boolean
			column.Type = table.Type{Kind: table.Int, Bits: 32}
		}
	}
	return all, nil
}

var errSampled = errors.New("enough rows")

// sample looks at the first values of the input's untyped columns.
func (in *Input) sample(ctx context.Context, schema table.Schema, parser *table.Parser, name TableName, looks map[string]look) error {
	untyped := slices.DeleteFunc(slices.Clone(schema), func(c table.Column) bool { return c.Type.Kind != table.Untyped })
	if len(untyped) == 0 {
		return nil
	}
	rows := 0
	sink := func(change *changelog.Change, _ []byte, _ Origin) error {
		for i, cell := range change.Row.Split(nil) {
			seen := looks[untyped[i].Name]
			seen.add(cell, parser)
			looks[untyped[i].Name] = seen
		}
		if rows++; rows == 1000 {
			return errSampled
		}
		return nil
	}
	request := &Request{Schema: untyped, Parser: parser, Table: name, AbsentIsNull: func(string) bool { return true }, NewSink: func(int) Sink { return sink }}
	// A fault is left for the real scan, which reads the columns with their final types.
	_, _ = in.Scan(ctx, Scan{Workers: 1, Requests: []*Request{request}})
	return ctx.Err()
}

// widen returns a type for the values of both. Whatever does not fit it stops the scan.
func widen(a, b table.Type) table.Type {
	digits := func(t *table.Type) int { // before the point
		if t.Kind == table.Int {
			return 10 + 9*(t.Bits/64)
		}
		return t.Precision - t.Scale
	}
	exact := func(t *table.Type) bool { return t.Kind == table.Int || t.Kind == table.Decimal }
	switch {
	case b.Kind == table.Untyped:
		return a
	case a.Kind == table.Untyped, b.MySQL != "" && a.MySQL == "":
		return b
	case a.Holds(&b):
		return a
	case b.Holds(&a), a.Kind == table.Bool, a.Kind == table.Int && b.IsTime(), a.Kind == table.Date && b.Kind == table.DateTime,
		a.Kind == table.Float && (exact(&b) || b.Bits == 64), a.Kind == table.Binary && b.IsText():
		return b
	case exact(&a) && exact(&b):
		scale := max(a.Scale, b.Scale)
		return table.Type{Kind: table.Decimal, Precision: max(digits(&a), digits(&b)) + scale, Scale: scale}
	}
	return a
}
