// Package changelog turns JSON messages into typed changes. It reads Maxwell,
// Canal's flat messages, Debezium with and without its envelope, and plain rows.
//
// A table's messages nearly all have one shape, so a Decoder expects the field
// names that it has met before and converts each value where it finds it. Whatever
// does not fit that expectation is read by a JSON library.
package changelog

import (
	"errors"
	"math"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// Format is a kind of message.
type Format uint8

// The formats.
const (
	Maxwell Format = iota
	Canal
	Debezium
	Rows // one row on each line, with nothing around it
)

func (f Format) String() string { return [...]string{"Maxwell", "Canal", "Debezium", "JSON lines"}[f] }

// Op is what a change did.
type Op uint8

// The operations.
const (
	Row Op = iota // a plain row, which has no commit time
	Insert
	Update
	Delete
	Snapshot // Maxwell's bootstrap, Debezium's r
	Truncate // has no row
	control  // a message that changes no row
)

// LastPlace is the Place of Maxwell's commit row, which ends its transaction and carries no number.
const LastPlace = math.MaxUint32

// A Change is one version of one row. Its bytes are valid only during Table.Emit.
type Change struct {
	Op     Op
	Commit clock.Instant // clock.NoInstant for a plain row
	Row    table.Row     // the after-image; for a delete, the last image
	// Old holds, for each column that an update is known to have changed, in ascending
	// order, as uvarints the column's index and the place of its cell in Row, then its former value as a packed cell.
	Old []byte
	// HasBefore is true for a delete, and for an update whose whole before-image is Row
	// with Old applied. Where it is false, Old may still show some changes, such as the key's.
	HasBefore bool

	Xid    uint64
	HasXid bool

	Place    uint32 // order within the transaction or the message
	HasPlace bool

	Server      uint32 // a hash of the server's id and the binlog's base name
	File        uint32 // the binlog's number
	Offset      uint64
	HasPosition bool
}

// A Table says how to read one table's changes, and where they go. Only Schema, Parser and Emit are required.
type Table struct {
	Schema       table.Schema
	Parser       *table.Parser
	AbsentIsNull func(column string) bool
	// Until, unless zero, is the commit time from which changes are emitted unread, without their
	// rows. What a later day does to the table must not stop an earlier one.
	Until clock.Instant
	// Emit receives each change. Its error ends the decoding.
	Emit func(*Change) error
	// Fail receives a fault in one of this table's messages. If it returns nil, decoding
	// goes on with the next message. Broken JSON is no one table's fault and is not sent here.
	Fail func(error) error
	// Extra is told, once for each name, of a field that the schema lacks.
	Extra func(field string)
}

// Activity is what a log holds of one table.
type Activity struct {
	Database, Table string
	Changes         int64 // snapshot rows included
	Snapshots       int64
	// The range of commit times, snapshots aside; clock.NoInstant if there is none.
	Earliest, Latest clock.Instant
}

// ErrCutOff marks a last line that ends within its message and has no line break.
var ErrCutOff = errors.New("the last line is cut off: the file is incomplete or still being written; fetch it again, or wait for its writer")
