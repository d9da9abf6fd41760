package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/sources"
	"dayclose/zipper"
)

// Admit makes the layout hold an increment's columns, and describes what that changed.
// The first increment gives the table its columns and their roles. past says that the
// table already has later days, whose wider types this one need not know.
func (l *Layout) Admit(inc *Increment, past bool) (changes []string, err error) {
	l.Zone = cmp.Or(l.Zone, inc.Zone)
	if len(inc.columns) == 0 { // an empty file, which says nothing
		return nil, nil
	}
	if l.Schema == nil {
		return nil, l.begin(inc)
	}
	if inc.fused != nil && !sameSet(inc.key, l.Key) {
		return nil, fmt.Errorf("the increment of %s was fused by the key %s, but the table's is %s; fuse it again with that --key",
			inc.Day, strings.Join(inc.key, ","), strings.Join(l.Key, ","))
	}
	for _, column := range l.Schema {
		if inc.columns.Index(column.Name) < 0 && !l.mayLack(inc, column.Name) {
			return nil, fmt.Errorf("the increment of %s has no column %s, and a zipper table never drops one; "+
				"to keep it, as NULL from now on, give --absent-is-null %[2]s", inc.Day, column.Name)
		}
	}
	l.Schema, l.Added = slices.Clone(l.Schema), maps.Clone(l.Added)
	for _, column := range inc.columns {
		at := l.Schema.Index(column.Name)
		if at < 0 {
			if l.Added == nil {
				l.Added = map[string]clock.Day{}
			}
			l.Schema, l.Added[column.Name] = append(l.Schema, column), inc.Day
			changes = append(changes, fmt.Sprintf("column %s is new, and NULL before %s", column.Name, inc.Day))
			continue
		}
		have := l.Schema[at].Type
		switch evolved, fit := zipper.Evolve(have, column.Type); {
		case fit == zipper.Widens:
			l.Schema[at].Type = evolved
			changes = append(changes, fmt.Sprintf("column %s is widened from %s to %s", column.Name, &have, &evolved))
		case past, fit == zipper.Fits:
		// Files store values in many ways, such as times as integers. Each is checked as it is read.
		case !inc.declared && !(fit == zipper.Narrows && have.IsNumber() && column.Type.IsNumber()):
		default:
			return nil, fmt.Errorf("column %s is %s in the increment of %s, which does not hold all of the table's %s; "+
				"a type can only be widened, so give a --schema that declares it as %[4]s or wider", column.Name, &column.Type, inc.Day, &have)
		}
	}
	return changes, l.Schema.Check()
}

func (l *Layout) mayLack(inc *Increment, column string) bool {
	return l.addedAfter(column, inc.Day) || inc.IsAbsentNull(column)
}

func (l *Layout) begin(inc *Increment) error {
	roles := sources.Roles{Key: l.Key, UpdatedAt: l.UpdatedAt, CreatedAt: l.CreatedAt}
	if len(roles.Key) == 0 {
		roles.Key = inc.key
	}
	if fused := inc.fused; fused != nil {
		if !sameSet(roles.Key, fused.Key) {
			return usage.Errorf("--key %s differs from the key that the increment was fused by, %s", strings.Join(roles.Key, ","), strings.Join(fused.Key, ","))
		}
		roles.UpdatedAt, roles.CreatedAt = cmp.Or(roles.UpdatedAt, fused.UpdatedAt), cmp.Or(roles.CreatedAt, fused.CreatedAt)
	}
	if roles.UpdatedAt == "" && inc.columns.Index("update_time") < 0 {
		roles.UpdatedAt = sources.None
	}
	shape, err := sources.NewShape(inc.columns, roles, inc.parser)
	if err != nil {
		return err
	}
	roles = shape.Roles()
	l.Schema, l.Key, l.UpdatedAt, l.CreatedAt = inc.columns, roles.Key, roles.UpdatedAt, roles.CreatedAt
	return l.Schema.Check()
}

// LeftOut names the fields of an increment's files that are not columns of the table.
func (l *Layout) LeftOut(inc *Increment) []string {
	controls := inc.Controls.Columns()
	return slices.DeleteFunc(slices.Clone(inc.names), func(name string) bool {
		return l.Schema.Index(name) >= 0 || slices.Contains(controls[:], name) || name == inc.src || name == inc.start || name == inc.end
	})
}

// ErrNoColumns is the error for a new table whose increments are all empty.
var ErrNoColumns = usage.Errorf("no increment has a row, so the table's columns are unknown: give --schema")
