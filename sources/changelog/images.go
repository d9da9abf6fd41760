package changelog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/asm/utf8"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// maxCells bounds the memory that one message of many rows can take.
const maxCells = 1 << 24

// images holds a message's rows from before or after the change: one, or for Canal several.
type images struct {
	start int // in the message
	count int
	// What follows was converted with this plan, or is not ready if it is nil.
	plan    *plan
	cells   table.Row // in the message's order
	spans   []span    // for each row and column
	inOrder bool      // the cells are whole rows in the schema's order
	hasNull bool
	fault   error
}

// A span is where a packed cell lies in images.cells. That of an absent field is zero.
type span struct{ start, end uint32 }

func (im *images) forget() { im.count, im.plan, im.fault, im.hasNull = 0, nil, nil, false }

func (im *images) cell(s span) []byte { return im.cells[s.start:s.end] }

// holds reports whether a span has a packed cell. An absent field has NULL.
func (im *images) holds(s span, cell []byte) bool {
	if s.end == 0 {
		return cell[0] == 0
	}
	return im.cells[s.end-1] == cell[len(cell)-1] && bytes.Equal(im.cell(s), cell) // the last byte saves most calls
}

// passImages moves over the rows at the cursor. Their table, their types and whether they are rows at
// all may be named only later in the message, so it converts them as the likely table's, on trial.
func (d *Decoder) passImages(im *images) {
	if d.peek() == 'n' && d.format != Rows {
		d.value()
		return
	}
	im.start = d.at
	if s := d.likelyStream(); s != nil && s.plan != nil && d.wanted && !d.libraryOnly {
		if d.convert(im, s, true); d.err == nil {
			return
		}
		d.at, d.err, im.plan = im.start, nil, nil
	}
	if d.format != Canal {
		d.value()
		im.count = 1
		return
	}
	for im.count = 0; d.element(im.count); im.count++ {
		d.value()
	}
}

// convert reads the rows at the cursor.
func (d *Decoder) convert(im *images, s *stream, onTrial bool) {
	shape, steps := s.target.after, s.plan.after
	if im == &d.before {
		shape, steps = s.target.before, s.plan.before
	}
	shape.frozen = onTrial
	im.forget()
	im.plan, im.cells, im.spans, im.inOrder = s.plan, im.cells[:0], im.spans[:0], true
	if d.format != Canal {
		d.convertRow(im, shape, steps)
		return
	}
	for d.element(im.count) {
		if len(im.spans) > maxCells {
			d.fail(nameError{fmt.Errorf("one message holds more than %d values", maxCells)})
			return
		}
		d.convertRow(im, shape, steps)
	}
}

func (d *Decoder) convertRow(im *images, s *shape, steps []step) {
	columns := im.plan.columns
	im.spans = slices.Grow(im.spans, len(columns))[:len(im.spans)+len(columns)]
	spans := im.spans[len(im.spans)-len(columns):]
	clear(spans)
	im.cells = slices.Grow(im.cells, len(table.Window{})*(len(columns)+1)) // room for all that quickFields can take
	expected := 0                                                          // the slot after the last that was read
	s.walk++
	for m := &s.start; ; {
		from := m
		if m.slot != ignored {
			if last := d.quickFields(im, &steps[expected], spans); last != nil {
				from, expected = last.to, int(last.slot)+1
			}
		}
		if d.at < len(d.message) && d.message[d.at] == '}' && from != &s.start {
			d.at++
			break
		}
		if m = d.next(s, from); m == nil {
			break
		}
		cells := im.cells
		if m.slot == ignored {
			d.value()
			continue
		}
		if spans[m.slot].end != 0 { // the shape is not told of what quickFields takes
			d.fail(m.occursTwice())
			break
		}
		c, start := &columns[m.slot], len(cells)
		if from.usual.to == m && from.slot != ignored && steps[expected].to == nil {
			learn(steps, expected, from.usual, c)
		}
		// Each quick way takes only the plainest spelling, and leaves the rest to the column's reader.
		rest, size := d.message[d.at:], 0
		switch c.quick {
		case quickNumber:
			var n int64
			if n, size = plainNumber(rest, c.to); size > 0 {
				cells = cells.AppendInt(n)
			}
		case quickText:
			if len(rest) > 0 && rest[0] == '"' {
				if size = plainStringSize(rest); size > 0 && size != c.placeholderSize {
					cells = cells.AppendBytes(rest[1 : size-1])
				} else {
					size = 0
				}
			}
		case quickDateTime:
			var n int64
			if n, size = plainDateTime(rest); size > 0 {
				cells = cells.AppendInt(n)
			}
		}
		if d.at += size; size == 0 {
			cells = d.appendValue(im, cells, c)
		}
		im.cells, spans[m.slot] = cells, span{uint32(start), uint32(len(cells))}
		im.inOrder, expected = im.inOrder && m.slot == expected, m.slot+1
	}
	im.inOrder = im.inOrder && expected == len(columns)
	im.count++
}

// plainNumber reads a number without an exponent, quoted or not, that fits a small cell of type t. Any other takes no bytes.
func plainNumber(text []byte, t *table.Type) (unscaled int64, size int) {
	if len(text) < 3 {
		return 0, 0
	}
	var scale int
	if text[0] == '"' {
		unscaled, scale, size = table.ScanDecimal(text[1:])
		if size == 0 || size+2 > len(text) || text[size+1] != '"' {
			return 0, 0
		}
		size += 2
	} else {
		unscaled, scale, size = table.ScanDecimal(text)
		if size == len(text) || text[size] != ',' && text[size] != '}' ||
			text[0] == '0' && text[1]-'0' <= 9 || text[0] == '-' && text[1] == '0' && text[2]-'0' <= 9 {
			return 0, 0
		}
	}
	unscaled, fits := t.Unscaled(unscaled, scale)
	if !fits {
		return 0, 0
	}
	return unscaled, size
}

// plainDateTime reads a quoted time in whole seconds. Any other takes no bytes.
func plainDateTime(text []byte) (wall int64, size int) {
	const quoted = len(`"2019-07-31 10:00:00"`)
	if len(text) >= quoted && text[0] == '"' && text[quoted-1] == '"' {
		if w, ok := clock.ParseSeconds((*[quoted - 2]byte)(text[1:])); ok {
			return int64(w), quoted
		}
	}
	return 0, 0
}

// appendValue converts the value at the cursor. A fault is kept for later, when the table is certain.
func (d *Decoder) appendValue(im *images, cells table.Row, c *column) table.Row {
	v := d.value()
	if v.isNull() {
		im.hasNull = true
		return cells.AppendNull()
	}
	longer, err := c.read(cells, v)
	if err == nil {
		return longer
	}
	if im.fault == nil {
		im.fault = fmt.Errorf("column %s: %w", c.name, err)
	}
	return cells.AppendNull()
}

// settle makes sure that the message's rows are converted with their own table's plan.
func (d *Decoder) settle() error {
	if !d.knownText && !utf8.Valid(d.message) {
		return errEncoding
	}
	s := d.stream
	if types := d.fields[roleTypes]; s.plan == nil || !bytes.Equal(s.plan.types, types) {
		made, err := d.newPlan(s.target.Table, types)
		if err != nil {
			return err
		}
		s.plan = made
	}
	if d.after.count > 0 && d.after.plan != s.plan || d.before.count > 0 && d.before.plan != s.plan {
		d.decimals = undecided
		d.convertAgain()
	}
	if d.after.fault == nil && d.before.fault == nil {
		return nil
	}
	if d.decimals != undecided {
		d.convertAgain() // a later value may have shown how to read an earlier one
	}
	if d.after.fault != nil {
		return d.after.fault
	}
	return d.before.fault
}

func (d *Decoder) convertAgain() {
	for _, im := range [...]*images{&d.after, &d.before} {
		if im.count == 0 {
			continue
		}
		d.at, d.err = im.start, nil
		d.convert(im, d.stream, false)
		if errors.Is(d.err, errSyntax) {
			im.fault = fmt.Errorf("a row must be a JSON object, but the message has %s", table.Quote(d.message[im.start:]))
		} else if d.err != nil {
			im.fault = d.err
		}
	}
}

// emitRows emits a change for each row of the message.
func (d *Decoder) emitRows(t *target, c *Change) error {
	if err := d.settle(); err != nil {
		return t.fail(err)
	}
	rows := &d.after
	if d.format == Debezium && c.Op == Delete {
		rows = &d.before
	}
	hasBefore := c.Op == Update && d.before.count > 0
	switch {
	case rows.count == 0:
		return t.fail(errors.New("the change holds no row; the capture must write whole rows, not encrypted"))
	case hasBefore && d.before.count != rows.count:
		return t.fail(fmt.Errorf("the message has %d rows in data but %d in old, so they cannot be paired", rows.count, d.before.count))
	}
	width := len(t.Schema)
	for i := range rows.count {
		spans := rows.spans[i*width:][:width]
		var err error
		c.Old = nil
		if c.Row, err = d.wholeRow(t, rows, spans); err != nil {
			return t.fail(err)
		}
		if c.HasBefore = c.Op == Delete; hasBefore {
			if err := d.setOld(t, c, spans, d.before.spans[i*width:][:width]); err != nil {
				return t.fail(err)
			}
		}
		if d.format == Canal {
			c.Place, c.HasPlace = uint32(i), true
		}
		if err := t.Emit(c); err != nil {
			return err
		}
	}
	return nil
}

var nullCell = table.Row(nil).AppendNull()

func (d *Decoder) wholeRow(t *target, im *images, spans []span) (table.Row, error) {
	if im.inOrder {
		return im.cells[spans[0].start:spans[len(spans)-1].end], nil
	}
	d.row = d.row[:0]
	for i, s := range spans {
		switch {
		case s.end > 0:
			d.row = append(d.row, im.cell(s)...)
		case t.absentIsNull[i]:
			d.row = d.row.AppendNull()
		default:
			return nil, absent(t.Schema[i].Name)
		}
	}
	return d.row, nil
}

func absent(column string) error {
	return usage.Errorf("the row lacks column %s. If NULLs are left out (Maxwell's output_nulls=false) or the column was added that day, "+
		"say so with --absent-is-null %[1]s; a log of minimal row images cannot be used, and needs binlog_row_image=FULL", column)
}

// setOld records how an update's before-image differs from its after-image.
func (d *Decoder) setOld(t *target, c *Change, after, before []span) error {
	// Maxwell can leave NULLs out of old too. Then a value that old lacks is unchanged, or was NULL.
	nullsMayLack := t.someAbsent && !d.after.hasNull && !d.before.hasNull
	old := d.old[:0]
	c.HasBefore = true
	at, placed := 0, 0 // where in the row a column is, and which
	sparse := d.format != Debezium && !nullsMayLack
	after = after[:len(before)]
	for i := 0; i < len(before); i++ {
		if sparse {
			if i = nextPresent(before, i); i == len(before) {
				break
			}
		}
		was := nullCell
		switch s := before[i]; {
		case s.end > 0:
			was = d.before.cell(s)
		case d.format != Debezium:
			if nullsMayLack && t.absentIsNull[i] && after[i].end > 0 {
				c.HasBefore = false
			}
			continue
		case !t.absentIsNull[i]:
			return absent(t.Schema[i].Name)
		}
		is := after[i]
		if d.after.holds(is, was) {
			continue
		}
		if d.after.inOrder {
			at = int(is.start - after[0].start)
		} else {
			for ; placed < i; placed++ {
				at += max(int(after[placed].end-after[placed].start), len(nullCell))
			}
		}
		if i|at < 0x80 {
			old = append(old, byte(i), byte(at))
		} else {
			old = binary.AppendUvarint(binary.AppendUvarint(old, uint64(i)), uint64(at))
		}
		old = table.Row(old).AppendShort(was)
	}
	d.old, c.Old = old, old
	return nil
}

// nextPresent gives the first field from a column on that a row has, or the number of columns.
func nextPresent(spans []span, column int) int {
	for uint(column) < uint(len(spans)) && spans[column].end == 0 {
		column++
	}
	return column
}
