package sources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// None, as a path or as the name of a time column, says that there is no such thing.
const None = "none"

// A Shape is a schema with the roles of its columns, as positions in it.
type Shape struct {
	Schema    table.Schema
	Key       []int
	UpdatedAt int // or -1
	CreatedAt int // or -1
	Parser    *table.Parser
}

// Roles names the columns of a Shape. Empty names take the defaults.
type Roles struct {
	Key       []string // default: id
	UpdatedAt string   // default: update_time
	CreatedAt string   // default: create_time, if there is one
}

func (r Roles) key() []string {
	if len(r.Key) == 0 {
		return []string{"id"}
	}
	return r.Key
}

// Hints lists the names that a file's header is expected to hold.
func (r Roles) Hints() []string {
	names := append([]string{cmp.Or(r.UpdatedAt, "update_time"), cmp.Or(r.CreatedAt, "create_time")}, r.key()...)
	for i, name := range names {
		names[i] = table.FoldName(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == None })
}

// NewShape finds the roles' columns.
func NewShape(schema table.Schema, roles Roles, parser *table.Parser) (*Shape, error) {
	s := &Shape{Schema: schema, UpdatedAt: -1, CreatedAt: -1, Parser: parser}
	for _, name := range roles.key() {
		at, err := Find(schema, "--key", name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(s.Key, at) {
			s.Key = append(s.Key, at)
		}
	}
	if roles.CreatedAt == "" && schema.Index("create_time") >= 0 {
		roles.CreatedAt = "create_time"
	}
	if roles.UpdatedAt == "" {
		roles.UpdatedAt = "update_time"
	}
	var err error
	if roles.UpdatedAt != None {
		if s.UpdatedAt, err = Find(schema, "--updated-at", roles.UpdatedAt); err != nil {
			return nil, fmt.Errorf("%w, or give --updated-at none", err)
		}
	}
	if roles.CreatedAt != "" && roles.CreatedAt != None {
		s.CreatedAt, err = Find(schema, "--created-at", roles.CreatedAt)
	}
	return s, err
}

// Find returns the position of the column that a flag names.
func Find(schema table.Schema, flag, name string) (int, error) {
	if at := schema.Index(name); at >= 0 {
		return at, nil
	}
	names := schema.Names()
	if len(names) > 30 {
		names = append(names[:30], "...")
	}
	return 0, usage.Errorf("the table has no column %q (it has %s): name the right one with %s", name, strings.Join(names, ", "), flag)
}

// Roles gives back the names.
func (s *Shape) Roles() Roles {
	name := func(at int) string {
		if at < 0 {
			return None
		}
		return s.Schema[at].Name
	}
	return Roles{Key: s.KeySchema().Names(), UpdatedAt: name(s.UpdatedAt), CreatedAt: name(s.CreatedAt)}
}

// Narrow returns the shape of only the columns that have a role, and these others.
func (s *Shape) Narrow(others ...int) *Shape {
	kept := slices.Concat(s.Key, others, []int{s.UpdatedAt, s.CreatedAt})
	slices.Sort(kept)
	kept = slices.DeleteFunc(slices.Compact(kept), func(at int) bool { return at < 0 })
	narrow := &Shape{Schema: s.Schema.Pick(kept), Parser: s.Parser}
	narrow.UpdatedAt, narrow.CreatedAt = slices.Index(kept, s.UpdatedAt), slices.Index(kept, s.CreatedAt)
	for _, at := range s.Key {
		narrow.Key = append(narrow.Key, slices.Index(kept, at))
	}
	return narrow
}

// KeySchema is the key's columns.
func (s *Shape) KeySchema() table.Schema { return s.Schema.Pick(s.Key) }

// AppendKey appends a row's key.
func (s *Shape) AppendKey(dst, row table.Row) (table.Row, error) {
	for _, at := range s.Key {
		switch rest, column := row.Skip(at), &s.Schema[at]; {
		case rest[0] == 0:
			return dst, fmt.Errorf("column %s: a key cannot be NULL; correct the row, or --key", column.Name)
		case column.Type.Kind == table.Untyped:
			dst = dst.AppendBytes(column.Type.KeyCell(rest.Cell(0)))
		default:
			dst = dst.AppendShort(rest[:rest.End(0)])
		}
	}
	return dst, nil
}

// Changed is a row's change time: its update time, else its creation time, else NoWall.
// In a table without an update time the creation time says nothing about changes.
func (s *Shape) Changed(row table.Row) (clock.Wall, error) {
	at, err := s.Time(row, s.UpdatedAt)
	if at == clock.NoWall && s.UpdatedAt >= 0 {
		return s.Time(row, s.CreatedAt)
	}
	return at, err
}

// Time reads a column as a time. Column -1 gives NoWall.
func (s *Shape) Time(row table.Row, column int) (clock.Wall, error) {
	if column < 0 {
		return clock.NoWall, nil
	}
	at, err := s.Parser.Time(&s.Schema[column].Type, row.Cell(column))
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", s.Schema[column].Name, err)
	}
	return at, nil
}

// ChangedBefore is the change time of a change's before-image. The Loader has refused unreadable ones.
func (s *Shape) ChangedBefore(v *Version) clock.Wall {
	if s.UpdatedAt < 0 || !v.HasBefore {
		return clock.NoWall
	}
	at := s.timeBefore(v, s.UpdatedAt)
	if at == clock.NoWall {
		at = s.timeBefore(v, s.CreatedAt)
	}
	return at
}

func (s *Shape) timeBefore(v *Version, column int) clock.Wall {
	var at clock.Wall
	var err error
	for changed, cell := range v.OldCells {
		if changed == column {
			if at, err = s.Parser.Time(&s.Schema[column].Type, cell); err != nil {
				return clock.NoWall
			}
			return at
		}
	}
	if at, err = s.Time(v.Row, column); err != nil {
		return clock.NoWall
	}
	return at
}

// ParseKey reads a key as a user types it.
func (s *Shape) ParseKey(text string) (table.Row, error) {
	typed, err := s.Parser.ParseKey(s.KeySchema(), text)
	if err != nil {
		return nil, err
	}
	return s.KeyOnly().AppendKey(nil, typed)
}

// KeyOnly is the shape of rows that hold just the key's columns.
func (s *Shape) KeyOnly() *Shape {
	alone := &Shape{Schema: s.KeySchema(), UpdatedAt: -1, CreatedAt: -1, Parser: s.Parser}
	for i := range s.Key {
		alone.Key = append(alone.Key, i)
	}
	return alone
}
