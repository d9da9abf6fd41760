package changelog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A Decoder reads messages of one format. It is for one goroutine.
type Decoder struct {
	// Line is the number, from 0, of the line that DecodeLines is at or has failed at.
	Line int
	// Needles, if there are any, limit the decoding to messages that hold one of them,
	// or an escape that could hide one. The others are only counted.
	// They are matched against the JSON text, so they suit only keys with one spelling: integers and text.
	Needles [][]byte

	format  Format
	dialect *dialect

	cursor
	envelopes [3]*shape // the message, and Debezium's payload and source
	streams   directory
	sieve     *sieve
	piles     *piles
	knownText bool // the lines at hand have all been found to be UTF-8
	controls  int64
	binlog    binlog

	// The message at hand.
	fields   [storedRoles]value
	stream   *stream // nil until the names have been read
	guessed  *stream
	wanted   bool
	strange  bool // has a field without a role
	complete bool // known to have been written to its end
	after    images
	before   images
	decimals decimalSpelling
	change   Change
	row      table.Row
	old      []byte
	scratch  []byte
}

// NewDecoder returns a decoder that asks route, once for each name, where a table's changes go.
// A table for which it gives nil is only counted. Plain rows have empty names.
func NewDecoder(format Format, route func(database, table string) *Table) *Decoder {
	d := &Decoder{format: format, dialect: dialects[format], streams: newDirectory(route)}
	for depth, roles := range d.dialect.roles {
		d.envelopes[depth] = newShape(func(name string) int {
			if role, ok := roles[name]; ok {
				return role
			}
			return ignored
		})
	}
	return d
}

// Seen lists the tables that had changes, in order of appearance, and counts the messages that held no row.
func (d *Decoder) Seen() (tables []Activity, controls int64) {
	for _, s := range d.streams.inOrder {
		if s.Changes > 0 {
			tables = append(tables, s.Activity)
		}
	}
	return tables, d.controls
}

// DecodeLines decodes a message on each line. Only a file's last chunk may end without a line break.
func (d *Decoder) DecodeLines(chunk []byte) error {
	d.sieve = d.sieve.with(d.Needles)
	d.Line = 0
	if len(d.streams.targets) >= ManyTables {
		var err error
		if chunk, err = d.decodeByTable(chunk); err != nil {
			return err
		}
	}
	for ; len(chunk) > 0; d.Line++ {
		end := bytes.IndexByte(chunk, '\n')
		if end < 0 {
			return d.decode(chunk, false)
		}
		if err := d.decode(chunk[:end], true); err != nil {
			return err
		}
		chunk = chunk[end+1:]
	}
	return nil
}

// Decode decodes one message. An empty one or null, which is a tombstone, is skipped.
func (d *Decoder) Decode(message []byte) error {
	d.sieve = d.sieve.with(d.Needles)
	return d.decode(message, true)
}

func (d *Decoder) decode(message []byte, complete bool) error {
	if len(message) == 0 || message[0] != '{' || message[len(message)-1] != '}' {
		if message = trim(message); len(message) == 0 || string(message) == "null" {
			return nil
		}
	}
	d.reset(message)
	d.stream, d.guessed, d.strange, d.decimals = nil, nil, false, undecided
	d.complete, d.wanted = complete, d.sieve.passes(message)
	clear(d.fields[:])
	d.after.forget()
	d.before.forget()
	if d.format == Rows {
		d.findStream()
		d.passImages(&d.after)
	} else {
		d.readEnvelope(0)
	}
	if d.peek(); d.err != nil || d.at < len(message) {
		return d.describeBreak()
	}
	return d.deliver()
}

func trim(message []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(message, []byte("\ufeff")), " \t\r\n")
}

var errEncoding = errors.New("the message is not UTF-8 text; if the file is in another encoding, name it with --encoding")

// describeBreak says what is wrong with a message that could not be walked to its end.
func (d *Decoder) describeBreak() error {
	var first json.RawMessage
	err := json.NewDecoder(bytes.NewReader(d.message)).Decode(&first)
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && !d.complete:
		return ErrCutOff
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too early: each message must be whole and on one line")
	case !utf8.Valid(d.message):
		return errEncoding
	case errors.As(err, &syntax):
		return fmt.Errorf("not valid JSON at byte %d: %w; repair the line or fetch the log again", syntax.Offset, err)
	case len(first) < len(d.message):
		return fmt.Errorf("%s follows the message: each message needs a line of its own", table.Quote(d.message[len(first):]))
	case errors.As(d.err, new(nameError)):
		return d.err
	}
	return fmt.Errorf("not a message in the format of the others (%s): %s", d.format, table.Quote(d.message))
}

// findStream looks up the table that the message names.
func (d *Decoder) findStream() {
	if s := d.streams.latest; d.streams.inRun && s.isSpelled(d.fields[roleDatabase], d.fields[roleTable]) {
		d.stream = s
		return
	}
	database, _ := d.text(d.fields[roleDatabase])
	name, _ := d.text(d.fields[roleTable])
	d.stream = d.streams.find(database, name)
	d.stream.setSpelling(d.fields[roleDatabase], d.fields[roleTable])
}

// likelyStream is the message's stream if it is known by now, else a guess or nil.
func (d *Decoder) likelyStream() *stream {
	if d.stream != nil {
		return d.stream
	}
	if d.guessed == nil {
		d.guessed = d.streams.guess(d.message)
	}
	return d.guessed
}

// deliver counts the message whose envelope has been read, and emits its changes.
func (d *Decoder) deliver() error {
	c := &d.change
	*c = Change{Commit: clock.NoInstant}
	err := d.dialect.describe(d, c)
	if err == nil && c.Op == control {
		d.controls++
		return nil
	}
	if d.stream == nil {
		if !d.named() && d.format != Rows {
			return fmt.Errorf("not a message in the format of the others (%s): it names no database and table", d.format)
		}
		d.findStream()
	}
	t := d.stream.target
	if err == nil && c.Op == Truncate {
		d.controls++
	} else if err == nil {
		d.stream.add(c, int64(max(d.after.count, 1)))
	}
	switch {
	case t == nil:
		return nil
	case err != nil:
		return t.fail(err)
	case c.Op == Truncate:
		return t.Emit(c)
	case !d.wanted:
		return nil
	case t.Until != 0 && c.Commit >= t.Until:
		for i := 0; i < max(d.after.count, 1) && err == nil; i++ {
			err = t.Emit(c)
		}
		return err
	}
	return d.emitRows(t, c)
}
