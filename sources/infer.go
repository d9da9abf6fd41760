package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// Inferred is what inputs tell of their table where no statement declares it.
type Inferred struct {
	Schema table.Schema // empty if no input has content
	Key    []string     // where a log names it
	Table  string       // where a log names it
	// Doubt, if set, is why the inputs' keys may not meet unless a statement declares them.
	Doubt error

	looks   map[string]look
	unified map[string]bool // the columns that got a type so that their spellings meet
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
	// pandas saves its unnamed index as a column.
	schema = slices.DeleteFunc(schema, func(c table.Column) bool { return strings.HasPrefix(c.Name, "__index_level_") })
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
	all := &Inferred{looks: map[string]look{}, unified: map[string]bool{}}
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
		isKey := slices.ContainsFunc(key, func(name string) bool { return table.FoldName(name) == column.Name })
		seen := all.looks[column.Name]
		if isKey && len(inputs) > 1 && seen.paddedInPart(&column.Type) {
			all.Doubt = fmt.Errorf("key column %s has leading zeros in some rows and not in others, so 007 and 7 could be one key or two: "+
				"declare it as a number or as text with --schema", column.Name)
		}
		if unified, ok := seen.unify(&column.Type, isKey); ok {
			column.Type, all.unified[column.Name] = unified, true
		}
	}
	return all, nil
}

// Refine returns a Hive statement's columns with the types that the inputs need. Sqoop declares
// times as STRING or BIGINT, and their spellings must meet.
func (i *Inferred) Refine(declared table.Schema) table.Schema {
	refined := slices.Clone(declared)
	for at := range refined {
		column := &refined[at]
		found := i.Schema.Index(column.Name)
		if found < 0 || !i.Schema[found].Type.IsTime() {
			continue
		}
		if kind := column.Type.Kind; kind == table.Int || kind == table.Untyped && i.unified[column.Name] {
			column.Type = i.Schema[found].Type
		}
	}
	return refined
}

var errSampled = errors.New("enough rows")

// sample looks at the first values of the input's untyped columns.
func (in *Input) sample(ctx context.Context, schema table.Schema, parser *table.Parser, name TableName, looks map[string]look) error {
	untyped := slices.DeleteFunc(slices.Clone(schema), func(c table.Column) bool { return c.Type.Kind != table.Untyped })
	if len(untyped) == 0 {
		return nil
	}
	for _, column := range untyped {
		seen := looks[column.Name]
		seen.nextInput()
		looks[column.Name] = seen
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
