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
	// The two names as the latest message had them, in JSON.
	database, table value
}

func (s *stream) isSpelled(database, table value) bool {
	return bytes.Equal(s.table, table) && bytes.Equal(s.database, database)
}

func (s *stream) setSpelling(database, table value) {
	s.database, s.table = append(s.database[:0], database...), append(s.table[:0], table...)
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
	nameAt  int // where tableNameIn last found the field
}

func newDirectory(route func(database, table string) *Table) directory {
	return directory{route: route, byKey: map[string]*stream{}, byTable: map[string]*stream{}, targets: map[*Table]*target{}}
}

func (dir *directory) find(database, name []byte) *stream {
	// No UTF-8 text holds this separator.
	dir.key = append(append(append(dir.key[:0], database...), 0xff), name...)
	s := dir.byKey[string(dir.key)]
	if s == nil {
		s = &stream{Database: string(database), Table: string(name), Earliest: clock.NoInstant, Latest: clock.NoInstant}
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
	return dir.byTable[string(dir.tableNameIn(message[max(len(message)-nameReach, 0):]))]
}

// nameReach is how far from a message's start or end its table's name is looked for.
const nameReach = 400

func (dir *directory) tableNameIn(text []byte) []byte {
	const field = `"table":"`
	if end := dir.nameAt + len(field); end > len(text) || string(text[dir.nameAt:end]) != field {
		at := bytes.Index(text, []byte(field))
		if at < 0 {
			return nil
		}
		dir.nameAt = at
	}
	name := text[dir.nameAt+len(field):]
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
