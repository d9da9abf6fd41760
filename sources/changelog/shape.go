package changelog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"dayclose/internal/table"
)

const (
	// maxNames bounds the memory that objects with ever new field names can take.
	maxNames = 2 * table.MaxColumns
	// maxEdges bounds the comparisons before a name is looked up instead.
	maxEdges = 8
	// ignored is the slot of a field that nothing reads.
	ignored = -1
)

// A shape is what has been learnt about one kind of object: its fields, and which follows which.
type shape struct {
	start     member
	bySpelled map[string]*member
	byFolded  map[string]*member
	slotOf    func(folded string) int
	walk      uint64 // counts the objects walked
	frozen    bool   // a new name is an error, because the object may be of another kind
}

// A member is a field of a shape.
type member struct {
	slot     int
	lastWalk uint64
	usual    usualEdge // the first edge that leads to another member
	edges    []edge
	name     string
	previous []byte // see cursor.repeatedValue
}

// An edge is the text that has led from one value to the next, such as `,"id":`, or to the object's end.
type edge struct {
	text []byte
	to   *member // nil for the end
}

// A usualEdge is a short edge as words, which are compared without a call.
type usualEdge struct {
	to           *member // nil if the edge is too long, or leads to the end
	first, last  uint64  // they may overlap
	mask         uint64  // keeps the bytes of an edge that is shorter than a word
	size, lastAt uint8
	middle       [2]uint64 // of an edge longer than two words: the second, and the last but one
}

// A field is what the quick ways look at: 32 bytes for an edge, and a table.Window for the value.
type field = [window]byte

func wordAt(text *field, at uint8) uint64 { return binary.LittleEndian.Uint64(text[at&31:]) }

func newUsualEdge(e *edge) (u usualEdge) {
	if len(e.text) >= window/2 {
		return u
	}
	var text field
	u.to, u.size = e.to, uint8(copy(text[:], e.text))
	u.lastAt, u.mask = max(u.size, 8)-8, 1<<(8*u.size)-1
	u.first, u.last, u.middle = wordAt(&text, 0), wordAt(&text, u.lastAt), [2]uint64{wordAt(&text, 8), wordAt(&text, u.lastAt-8)}
	return u
}

func (u *usualEdge) matches(text *field) bool {
	return ((wordAt(text, 0)^u.first)|(wordAt(text, u.lastAt)^u.last))&u.mask == 0 &&
		(u.size <= 16 || wordAt(text, 8) == u.middle[0] && wordAt(text, u.lastAt-8) == u.middle[1])
}

// value is where the edge leads in a text that it matches.
func (u *usualEdge) value(text *field) *table.Window { return (*table.Window)(text[u.size&31:]) }

// A nameError is a fault in the field names of an object that may well be valid JSON.
type nameError struct{ error }

var errNewName = nameError{errors.New("a field is new")}

func (m *member) occursTwice() error {
	return nameError{fmt.Errorf("field %s occurs twice in one object (letter case does not tell names apart)", table.Quote([]byte(m.name)))}
}

func newShape(slotOf func(folded string) int) *shape {
	return &shape{slotOf: slotOf, bySpelled: map[string]*member{}, byFolded: map[string]*member{}}
}

// first enters an object and moves to its first value. It gives nil for an empty object and on an error.
func (c *cursor) first(s *shape) *member {
	s.walk++
	return c.next(s, &s.start)
}

// next moves from the end of one member's value to the next value, or past the object's end.
func (c *cursor) next(s *shape, from *member) *member {
	// The bytes past the message's end are its neighbour's.
	u, at := &from.usual, c.at
	if end := at + int(u.size); u.to != nil && end <= len(c.message) && at+window <= cap(c.message) && u.to.lastWalk != s.walk &&
		u.matches((*field)(c.message[at:at+window])) {
		c.at, u.to.lastWalk = end, s.walk
		return u.to
	}
	return c.otherNext(s, from)
}

func (c *cursor) otherNext(s *shape, from *member) *member {
	rest := c.message[c.at:]
	for i := range from.edges {
		e := &from.edges[i]
		if len(rest) < len(e.text) || string(rest[:len(e.text)]) != string(e.text) {
			continue
		}
		if e.to != nil {
			if e.to.lastWalk == s.walk {
				break
			}
			e.to.lastWalk = s.walk
		}
		c.at += len(e.text)
		return e.to
	}
	return c.unexpectedNext(s, from)
}

func (c *cursor) unexpectedNext(s *shape, from *member) *member {
	start := c.at
	to := c.readName(s, from == &s.start)
	if to != nil && to.lastWalk == s.walk {
		c.fail(to.occursTwice())
	}
	if c.err != nil {
		return nil
	}
	if to != nil {
		to.lastWalk = s.walk
	}
	if !c.libraryOnly {
		if len(from.edges) < maxEdges {
			from.edges = append(from.edges, edge{})
		}
		last := &from.edges[len(from.edges)-1]
		last.text, last.to = append(last.text[:0], c.message[start:c.at]...), to
		if from.usual.to == nil {
			from.usual = newUsualEdge(last)
		}
	}
	return to
}

func (c *cursor) readName(s *shape, isFirst bool) *member {
	if isFirst {
		c.expect('{')
	}
	if c.take('}') {
		return nil
	}
	if !isFirst {
		c.expect(',')
	}
	key := c.value()
	c.expect(':')
	c.peek()
	name, err := c.text(key)
	if err != nil || !key.isString() {
		c.fail(errSyntax)
	}
	if c.err != nil {
		return nil
	}
	m, err := s.member(name)
	if err != nil {
		c.fail(err)
	}
	return m
}

func (s *shape) member(name []byte) (*member, error) {
	if m := s.bySpelled[string(name)]; m != nil {
		return m, nil
	}
	if s.frozen {
		return nil, errNewName
	}
	if len(s.bySpelled) == maxNames {
		return nil, nameError{fmt.Errorf("more than %d different field names", maxNames)}
	}
	folded := table.FoldName(string(name))
	m := s.byFolded[folded]
	if m == nil {
		m = &member{name: folded, slot: s.slotOf(folded)}
		s.byFolded[folded] = m
	}
	s.bySpelled[string(name)] = m
	return m, nil
}

// expectedValue is value for an object or array that is long and likely to equal a known one, such as a schema.
func (c *cursor) expectedValue(known value) value {
	if first := c.peek(); (first == '{' || first == '[') && len(known) > 0 && bytes.HasPrefix(c.message[c.at:], known) && !c.libraryOnly {
		c.at += len(known)
		return c.message[c.at-len(known) : c.at]
	}
	return c.value()
}

// repeatedValue expects the object or array that the member had before.
func (c *cursor) repeatedValue(m *member) value {
	if first := c.peek(); first != '{' && first != '[' {
		return c.value()
	}
	v := c.expectedValue(m.previous)
	m.previous = append(m.previous[:0], v...)
	return v
}
