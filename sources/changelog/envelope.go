package changelog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// The roles of the fields around a row. Those before storedRoles are kept in Decoder.fields.
const (
	roleDatabase = iota
	roleTable
	roleOp
	roleTime
	roleSentTime
	roleXid
	rolePlace
	roleCommit
	roleServer
	roleFile
	rolePosition
	roleSnapshot
	roleControl
	roleStatement
	roleKey
	roleTypes
	storedRoles

	roleAfter
	roleBefore
	rolePayload
	roleSource
)

// The depths of Debezium's inner objects in dialect.roles.
const (
	payloadDepth = 1
	sourceDepth  = 2
)

// A dialect is what sets one format apart.
type dialect struct {
	roles []map[string]int // by folded name, for each object of the envelope
	// describe fills in what Decoder.fields say about the message's changes.
	describe func(d *Decoder, c *Change) error
	// declare reads the types that a message declares, where the format has any.
	declare func(types value) ([]declared, error)
	// choose settles how a column's values are read. The declaration may be nil.
	choose func(d *Decoder, c *column, as *declared)
}

var dialects = [...]*dialect{Maxwell: &maxwell, Canal: &canal, Debezium: &debezium, Rows: &plainRows}

var plainRows = dialect{
	describe: func(*Decoder, *Change) error { return nil },
	choose:   (*Decoder).choosePlain,
}

func (d *Decoder) readEnvelope(depth int) {
	s := d.envelopes[depth]
	s.walk++
	for m := d.next(s, d.quickRoles(&s.start, s.walk)); m != nil; m = d.next(s, d.quickRoles(m, s.walk)) {
		switch m.slot {
		case ignored:
			d.repeatedValue(m)
			d.strange = true
		case roleTypes:
			if s := d.likelyStream(); s != nil && s.plan != nil {
				d.fields[roleTypes] = d.expectedValue(s.plan.types)
			} else {
				d.fields[roleTypes] = d.repeatedValue(m)
			}
		case roleKey:
			d.fields[m.slot] = d.repeatedValue(m)
		case roleAfter:
			if d.stream == nil && d.named() {
				d.findStream()
			}
			if d.canSkipRest() {
				d.at = len(d.message)
				return
			}
			d.passImages(&d.after)
		case roleBefore:
			d.passImages(&d.before)
		case rolePayload:
			if d.peek() == '{' {
				d.readEnvelope(payloadDepth)
			} else if d.fields[roleControl] = d.value(); !d.fields[roleControl].isNull() {
				d.fail(errSyntax)
			}
		case roleSource:
			d.readEnvelope(sourceDepth)
		default:
			d.fields[m.slot] = d.value()
		}
	}
}

func (d *Decoder) named() bool {
	return d.fields[roleDatabase].isString() && d.fields[roleTable].isString()
}

// canSkipRest reports whether a Maxwell message is only to be counted, and all that takes has been read.
// It is not if a writer may have broken off within it and gone on with another message, which could be wanted.
func (d *Decoder) canSkipRest() bool {
	const opening = len(`{"database"`)
	return d.format == Maxwell && d.stream != nil && (d.stream.target == nil || !d.wanted) &&
		d.fields[roleOp] != nil && d.fields[roleTime] != nil &&
		d.complete && d.message[len(d.message)-1] == '}' && !bytes.Contains(d.message[d.at:], d.message[:opening])
}

// word gives the text of a field that holds one of a few known words.
func (d *Decoder) word(role int) []byte {
	v := d.fields[role]
	if v.isString() {
		return v[1 : len(v)-1]
	}
	return v
}

// number reads a field that holds a whole number, if it is there. A fault is stored in err.
func (d *Decoder) number(role int, name string, limit uint64, err *error) (n uint64, present bool) {
	if d.fields[role].isNull() {
		return 0, false
	}
	n, ok := wholeNumber(d.word(role))
	if !ok || n > limit {
		*err = fmt.Errorf("field %s holds %s, not a whole number up to %d", name, table.Quote(d.word(role)), limit)
	}
	return n, true
}

func wholeNumber(text []byte) (uint64, bool) {
	if size := len(text); size > 0 && size <= 16 && cap(text) >= 16 {
		high, digits := table.LeadingDigits(binary.LittleEndian.Uint64(text[:8]))
		if digits == size {
			return uint64(high), true
		}
		if low, more := table.LeadingDigits(binary.LittleEndian.Uint64(text[8:16])); digits == 8 && more == size-8 {
			return uint64(high*table.Pow10[more] + low), true
		}
	}
	if n, scale, used := table.ScanDecimal(text); used == len(text) && used > 0 {
		return uint64(n), scale == 0 && n >= 0
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	return n, err == nil
}

// instant reads a commit time. Its size gives its unit, since some forks and versions write seconds and others milliseconds.
func (d *Decoder) instant(role int, name string, err *error) clock.Instant {
	n, present := d.number(role, name, 1e13, err)
	if !present {
		*err = fmt.Errorf("the message has no commit time (field %s)", name)
	}
	if n < 1e11 {
		return clock.Instant(n * clock.Second)
	}
	return clock.Instant(n * clock.Millisecond)
}

func (d *Decoder) unknownOp() error {
	return fmt.Errorf("%s is not a kind of %s message that dayclose knows", table.Quote(d.word(roleOp)), d.format)
}

// A binlog is the latest file that a message named.
type binlog struct {
	name, serverID []byte
	server, number uint32
}

// setPosition records a place in a binlog such as mysql-bin.000012.
func (d *Decoder) setPosition(c *Change, file, offset []byte) error {
	b, serverID := &d.binlog, d.word(roleServer)
	if len(file) == 0 || !bytes.Equal(file, b.name) || !bytes.Equal(serverID, b.serverID) {
		dot := bytes.LastIndexByte(file, '.')
		number, ok := wholeNumber(file[dot+1:])
		if dot < 0 || !ok || number > math.MaxUint32 {
			return fmt.Errorf("%s is not the name of a binlog, such as mysql-bin.000012", table.Quote(file))
		}
		b.name, b.serverID = append(b.name[:0], file...), append(b.serverID[:0], serverID...)
		b.server, b.number = uint32(xxh3.HashSeed(file[:dot], xxh3.Hash(serverID))), uint32(number)
	}
	c.Server, c.File = b.server, b.number
	if c.Offset, c.HasPosition = wholeNumber(offset); !c.HasPosition {
		return fmt.Errorf("%s is not an offset in a binlog", table.Quote(offset))
	}
	return nil
}
