package changelog

import (
	"bytes"

	"dayclose/internal/clock"
)

// A stream is the messages that bear one database's and table's name.
type stream struct {
	Activity
	target *target // nil for another table
	plan   *plan   // for the latest declaration of types
}

// A target is a Table and the shapes of its rows. The shards of a table share one.
type target struct {
	*Table
	after, before *shape
	absentIsNull  []bool
	someAbsent    bool
}

// A directory holds the streams that a Decoder has met.
type directory struct {
	route   func(database, table string) *Table
	byKey   map[string]*stream
	byTable map[string]*stream // for guessing only, as it ignores the database
	inOrder []*stream
	targets map[*Table]*target
	latest  *stream
	inRun   bool // the two latest messages were of one stream
	key     []byte
}

func newDirectory(route func(database, table string) *Table) directory {
	return directory{route: route, byKey: map[string]*stream{}, byTable: map[string]*stream{}, targets: map[*Table]*target{}}
}

func (dir *directory) find(database, name []byte) *stream {
	if s := dir.latest; dir.inRun && s.Table == string(name) && s.Database == string(database) {
		return s
	}
	// No UTF-8 text holds this separator.
	dir.key = append(append(append(dir.key[:0], database...), 0xff), name...)
	s := dir.byKey[string(dir.key)]
	if s == nil {
		s = &stream{Activity: Activity{Database: string(database), Table: string(name), Earliest: clock.NoInstant, Latest: clock.NoInstant}}
		s.target = dir.targetFor(dir.route(s.Database, s.Table))
		dir.byKey[string(dir.key)], dir.byTable[s.Table], dir.inOrder = s, s, append(dir.inOrder, s)
	}
	dir.latest, dir.inRun = s, s == dir.latest
	return s
}

// guess names the likely stream of a message whose names come late, as Canal's and Debezium's do. It may give nil.
func (dir *directory) guess(message []byte) *stream {
	if dir.inRun {
		return dir.latest
	}
	return dir.byTable[string(tableNameIn(message[max(len(message)-nameReach, 0):]))]
}

// nameReach is how far from a message's start or end its table's name is looked for.
const nameReach = 400

func tableNameIn(text []byte) []byte {
	_, name, _ := bytes.Cut(text, []byte(`"table":"`))
	return name[:max(bytes.IndexByte(name, '"'), 0)]
}

func (dir *directory) targetFor(t *Table) *target {
	if t == nil || dir.targets[t] != nil {
		return dir.targets[t]
	}
	slots := make(map[string]int, len(t.Schema))
	made := &target{Table: t, absentIsNull: make([]bool, len(t.Schema))}
	for i, column := range t.Schema {
		slots[column.Name] = i
		made.absentIsNull[i] = t.AbsentIsNull != nil && t.AbsentIsNull(column.Name)
		made.someAbsent = made.someAbsent || made.absentIsNull[i]
	}
	slotOf := func(name string) int {
		if _, known := slots[name]; !known {
			if slots[name] = ignored; t.Extra != nil {
				t.Extra(name)
			}
		}
		return slots[name]
	}
	made.after, made.before = newShape(slotOf), newShape(slotOf)
	dir.targets[t] = made
	return made
}

func (t *target) fail(err error) error {
	if t.Fail == nil {
		return err
	}
	return t.Fail(err)
}

func (a *Activity) add(c *Change, rows int64) {
	a.Changes += rows
	if c.Op == Snapshot {
		a.Snapshots += rows
		return
	}
	if a.Earliest == clock.NoInstant || c.Commit < a.Earliest {
		a.Earliest = c.Commit
	}
	a.Latest = max(a.Latest, c.Commit)
}
