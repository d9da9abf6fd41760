package compare

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"dayclose/internal/ddl"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/sources"
)

// A side is one of the two tables, and which of its columns are read.
type side struct {
	name     string
	input    *sources.Input
	declared *ddl.Table   // nil without a schema
	schema   table.Schema // empty where neither a file nor a statement tells it
	usual    Roles        // the columns to take, if it has them, where no flag names any
	zipper   store.Path   // its folder, if it is a zipper table
	stale    bool         // it is an earlier run's increment, since a gate kept the last one back
	scan     func(context.Context, sources.Scan, *sources.Request, func(worker int) func(table.Row, sources.Origin) error) error

	wanted  table.Schema
	key     []keyColumn
	amounts []int
	values  int // how many of the first wanted columns are keys and amounts
	// These are positions in wanted, or -1.
	updatedAt, createdAt, deleted int
	deletedSetting                string
}

// typeOf finds the column that a flag names.
func (s *side) typeOf(flag, name string) (table.Type, error) {
	if len(s.schema) == 0 {
		return table.Type{}, nil
	}
	at, err := sources.Find(s.schema, flag, name)
	if err != nil {
		return table.Type{}, fmt.Errorf("--%s: %w", s.name, err)
	}
	return s.schema[at].Type, nil
}

// want has a column read, and gives its position in the rows. One with two uses keeps the type of the first.
func (s *side) want(name string, t table.Type) int {
	if at := s.wanted.Index(name); at >= 0 {
		return at
	}
	s.wanted = append(s.wanted, table.Column{Name: table.FoldName(name), Type: t})
	return len(s.wanted) - 1
}

func (s *side) chooseRoles(own, general Roles) (err error) {
	s.values = len(s.wanted)
	// The readers convert times, which they do in batches.
	asTime := func(table.Type) table.Type { return table.Type{Kind: table.DateTime} }
	if s.updatedAt, err = s.wantRole("updated-at", cmp.Or(own.UpdatedAt, general.UpdatedAt), s.usual.UpdatedAt, asTime); err != nil {
		return err
	}
	if s.createdAt, err = s.wantRole("created-at", cmp.Or(own.CreatedAt, general.CreatedAt), s.usual.CreatedAt, asTime); err != nil {
		return err
	}
	setting := cmp.Or(own.Deleted, general.Deleted)
	column, _, _ := strings.Cut(setting, "=")
	s.deletedSetting = cmp.Or(setting, s.usual.Deleted)
	s.deleted, err = s.wantRole("deleted", column, s.usual.Deleted, func(t table.Type) table.Type { return t })
	return err
}

// wantRole is want for the column that a flag names, or else for the usual one if the side has it.
func (s *side) wantRole(flag, name, usual string, readAs func(table.Type) table.Type) (int, error) {
	if name == sources.None || name == "" && s.schema.Index(usual) < 0 {
		return -1, nil
	}
	name, flag = cmp.Or(name, usual), "--"+s.name+"-"+flag
	t, err := s.typeOf(flag, name)
	if err != nil {
		return -1, fmt.Errorf("%w, or give %s none", err, flag)
	}
	return s.want(name, readAs(t)), nil
}
