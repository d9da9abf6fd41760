package changelog

import (
	"encoding/base64"
	"fmt"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A plan says how to read each column of a table, given the types that its messages declare.
type plan struct {
	types   value
	columns []column
	// For the rows from after and before a change: the usual step from their start, and then that from each column.
	after, before []step
}

// A reader appends the cell for a value that is not null.
type reader func(row table.Row, v value) (table.Row, error)

type column struct {
	quick           quickWay
	placeholderSize int // of a string that quickText must leave to read
	to              *table.Type
	read            reader
	name            string
	parser          *table.Parser
}

// A quickWay is a conversion that convertRow does in place, with the result that the column's reader would give.
type quickWay uint8

const (
	noQuickWay quickWay = iota
	quickNumber
	quickText
	quickDateTime
)

// declared is what a message says about one of its columns.
type declared struct {
	table.Column
	encoding string // Debezium's name for the type
}

func (d *Decoder) newPlan(t *Table, types value) (*plan, error) {
	byName := map[string]*declared{}
	if !types.isNull() {
		all, err := d.dialect.declare(types)
		if err != nil {
			return nil, fmt.Errorf("cannot read the types that the message declares: %w", err)
		}
		for i := range all {
			byName[all[i].Name] = &all[i]
		}
	}
	p := &plan{types: slices.Clone(types), columns: make([]column, len(t.Schema))}
	p.after, p.before = make([]step, len(t.Schema)+1), make([]step, len(t.Schema)+1)
	for i := range p.columns {
		c := &p.columns[i]
		*c = column{name: t.Schema[i].Name, to: &t.Schema[i].Type, parser: t.Parser}
		if d.dialect.choose(d, c, byName[c.name]); d.libraryOnly {
			c.quick = noQuickWay
		}
	}
	return p, nil
}

// choosePlain reads values as JSON itself spells them.
func (d *Decoder) choosePlain(c *column, _ *declared) {
	c.read = d.textReader(c)
	switch c.to.Kind {
	case table.Int, table.Decimal:
		c.quick = quickNumber
	case table.Untyped, table.Text, table.Enum:
		c.quick = quickText
	case table.DateTime:
		c.quick = quickDateTime
	case table.Set:
		c.read = d.setReader(c)
	case table.Binary:
		c.read = d.base64Reader
	default:
	}
}

var nullSpellings = []string{"", `\N`, "null", "NULL"}

func (d *Decoder) textReader(c *column) reader {
	return func(row table.Row, v value) (table.Row, error) {
		text, err := d.text(v)
		if err != nil {
			return row, err
		}
		// A dump in which every value is a string spells NULL as delimited text does.
		if d.format == Rows && !c.to.IsText() && slices.Contains(nullSpellings, string(text)) {
			return row.AppendNull(), nil
		}
		return c.parser.Append(row, c.to, text)
	}
}

// setReader joins an array of labels as MySQL does.
func (d *Decoder) setReader(c *column) reader {
	asText := d.textReader(c)
	var labels cursor
	return func(row table.Row, v value) (table.Row, error) {
		if v[0] != '[' {
			return asText(row, v)
		}
		labels.reset(v)
		d.scratch = d.scratch[:0]
		for i := 0; labels.element(i); i++ {
			label := labels.value()
			text, err := labels.text(label)
			if err != nil || !label.isString() {
				return row, fmt.Errorf("%s is not a list of a SET's labels", table.Quote(v))
			}
			if i > 0 {
				d.scratch = append(d.scratch, ',')
			}
			d.scratch = append(d.scratch, text...)
		}
		return row.AppendBytes(d.scratch), nil
	}
}

var strictBase64 = base64.StdEncoding.Strict()

// base64 gives the bytes that a string spells. They are valid until the next value is read.
func (d *Decoder) base64(v value) ([]byte, error) {
	text, err := d.text(v)
	if err == nil {
		d.scratch, err = strictBase64.AppendDecode(d.scratch[:0], text)
	}
	if err != nil || !v.isString() {
		return nil, fmt.Errorf("%s is not base64, in which %s messages hold bytes", table.Quote(text), d.format)
	}
	return d.scratch, nil
}

func (d *Decoder) base64Reader(row table.Row, v value) (table.Row, error) {
	raw, err := d.base64(v)
	return row.AppendBytes(raw), err
}

// via makes a reader for the column from one that gives cells of another type.
func (c *column) via(from *table.Type, read reader) reader {
	if c.to.Holds(from) {
		return read
	}
	var cells table.Row
	return func(row table.Row, v value) (_ table.Row, err error) {
		if cells, err = read(cells[:0], v); err != nil {
			return row, err
		}
		return c.parser.Convert(row, c.to, from, cells.Cell(0))
	}
}

var dateTimeType = &table.Type{Kind: table.DateTime}

// utcReader reads a MySQL TIMESTAMP that is printed in UTC, and gives the database's wall clock.
func (d *Decoder) utcReader(c *column) reader {
	utc, _ := clock.LoadZone("UTC")
	inUTC := clock.Reader{Zone: utc}
	return c.via(dateTimeType, func(row table.Row, v value) (table.Row, error) {
		text, err := d.text(v)
		if err != nil {
			return row, err
		}
		const dateSize = len("2019-07-31")
		if len(text) > dateSize && text[dateSize] == 'T' && text[len(text)-1] == 'Z' {
			// Spelled as SQL spells it, the time is read many times faster.
			d.scratch = append(d.scratch[:0], text[:len(text)-1]...)
			d.scratch[dateSize], text = ' ', d.scratch
		}
		w, err := inUTC.Parse(text)
		switch {
		case err != nil:
			return row, fmt.Errorf("cannot read %s as TIMESTAMP: %w", table.Quote(text), err)
		case w == clock.NoWall || w == 0: // a TIMESTAMP stores its zero date as the epoch
			return row.AppendNull(), nil
		case c.parser.Clock.Zone == nil:
			return row, clock.ErrNoZone
		}
		return row.AppendTime(dateTimeType, c.parser.Clock.Zone.Wall(clock.Instant(w)))
	})
}
