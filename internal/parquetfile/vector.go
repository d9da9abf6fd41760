package parquetfile

import (
	"encoding/binary"
	"math"

	"github.com/segmentio/asm/utf8"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A vector is a batch of one column's values in their wanted type: integers, or spans of data.
type vector struct {
	integral bool
	integers []int64
	spans    []span
	data     []byte
	cells    table.Row // memory for data
}

// A span is where a cell lies.
type span struct{ start, end uint32 }

// nullInteger stands for NULL. A batch in which it is a value becomes spans.
const nullInteger = math.MinInt64

var nullSpan = span{start: 1}

func (v *vector) cell(i int) table.Cell {
	s := v.spans[i]
	if s == nullSpan {
		return nil
	}
	return v.data[s.start:s.end]
}

// gather fills v with the entries of a dictionary that indices name.
func (v *vector) gather(dictionary *vector, indices []uint32) {
	if v.integral, v.data = dictionary.integral, dictionary.data; v.integral {
		v.integers = gather(v.integers, dictionary.integers, indices)
	} else {
		v.spans = gather(v.spans, dictionary.spans, indices)
	}
}

func gather[T any](dst, entries []T, indices []uint32) []T {
	dst = resize(dst, len(indices))
	for i, index := range indices {
		dst[i] = entries[index]
	}
	return dst
}

// spread moves the values to their rows, with NULLs between them.
func (v *vector) spread(defined []uint32) {
	if v.integral {
		v.integers = spread(v.integers, defined, nullInteger)
	} else {
		v.spans = spread(v.spans, defined, nullSpan)
	}
}

func spread[T any](dense []T, defined []uint32, null T) []T {
	next := len(dense)
	rows := appendRepeated(dense, null, len(defined)-next)
	for row := len(defined) - 1; row >= next; row-- {
		next -= int(defined[row])
		// A choice by index, since no branch predictor knows where the NULLs are.
		rows[row] = [2]T{null, rows[next]}[defined[row]&1]
	}
	return rows
}

// convert fills dst. With an error it returns the place of the value at fault.
func (c *converter) convert(dst *vector, in *values) (int, error) {
	dst.integers = resize(dst.integers, in.count)
	if dst.integral = c.quickIntegers(dst.integers, in); dst.integral {
		return 0, nil
	}
	dst.spans = resize(dst.spans, in.count)
	if c.sameBytes(in) {
		dst.data = in.data
		for i := range dst.spans {
			dst.spans[i] = span{in.offsets[i] + lengthBytes, in.offsets[i+1]}
		}
		return 0, nil
	}
	cells := dst.cells[:0]
	for i := range dst.spans {
		longer, err := c.append(cells, in.at(i))
		if err != nil {
			return i, err
		}
		dst.spans[i] = nullSpan
		if cell, _ := longer[len(cells):].Cut(); cell != nil {
			dst.spans[i] = span{uint32(len(longer) - len(cell)), uint32(len(longer))}
		}
		cells = longer
	}
	dst.cells, dst.data = cells, cells
	return 0, nil
}

// sameBytes reports whether the values are strings that are their own cells.
func (c *converter) sameBytes(in *values) bool {
	if in.width > 0 || c.from.form > formBytes {
		return false
	}
	switch c.to.Kind {
	case table.Binary:
		return true
	case table.Untyped, table.Text, table.Enum, table.Set:
		return validText(in)
	}
	return false
}

func validText(in *values) bool {
	// Lengths below 128 are ASCII, which cannot complete a neighbour's character, so one pass does.
	var lengths uint32
	for i, end := range in.offsets[1:] {
		lengths |= end - in.offsets[i] - lengthBytes
	}
	if lengths < 0x80 {
		return utf8.Valid(in.encoded(0, in.count))
	}
	for i := range in.count {
		if !utf8.Valid(in.at(i)) {
			return false
		}
	}
	return true
}

// quickIntegers fills dst if every value is an ordinary one of a common form.
// It reports no error: converter.append has the last word on whatever it declines.
func (c *converter) quickIntegers(dst []int64, in *values) bool {
	from, to := c.from, c.to
	exact := to.Kind == table.Int && to.MySQL != "year" || to.Kind == table.Decimal
	switch {
	case exact && from.form == formSigned && from.natural.IsNumber():
		readSigned(dst, in)
		return rescale(dst, from.natural.Scale, to)
	case exact && from.form == formTwos:
		return readTwos(dst, in) && rescale(dst, from.natural.Scale, to)
	case exact && from.form == formText:
		return parseDecimals(dst, in, to)
	case to.IsTime() && from.form == formText:
		return parseTimes(dst, in) && fitTimes(dst, to)
	case to.IsTime():
		return c.readTimes(dst, in) && fitTimes(dst, to)
	case from.form == formBool && (to.Kind == table.Bool || to.Kind == table.Int):
		for i := range dst {
			dst[i] = int64(in.data[i])
		}
		return true
	}
	return false
}

func readSigned(dst []int64, in *values) {
	data := in.data
	if in.width == 4 {
		for i := range dst {
			dst[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
		return
	}
	for i := range dst {
		dst[i] = int64(binary.LittleEndian.Uint64(data[8*i : 8*i+8]))
	}
}

func readTwos(dst []int64, in *values) bool {
	i := 0
	if data, width := in.data, in.width; width > 0 && width <= 8 {
		shift := uint(64-8*width) & 63
		for at := 0; at+8 <= len(data) && i < len(dst); i, at = i+1, at+width {
			dst[i] = int64(binary.BigEndian.Uint64(data[at:at+8])) >> shift
		}
	}
	for ; i < len(dst); i++ {
		value := in.at(i)
		extra := max(0, len(value)-8)
		dst[i] = table.Cell(value[extra:]).Int()
		for _, b := range value[:extra] {
			if b != byte(dst[i]>>63) {
				return false
			}
		}
	}
	return true
}

func bounds(integers []int64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for _, n := range integers {
		low, high = min(low, n), max(high, n)
	}
	return low, high
}

func rescale(integers []int64, scale int, to *table.Type) bool {
	low, high := bounds(integers)
	_, lowFits := to.Unscaled(low, scale)
	if _, highFits := to.Unscaled(high, scale); !lowFits || !highFits || low == nullInteger {
		return false
	}
	if to.Scale > scale {
		for i := range integers {
			integers[i] *= table.Pow10[to.Scale-scale]
		}
	}
	return true
}

func parseDecimals(dst []int64, in *values, to *table.Type) bool {
	for i := range dst {
		text := in.at(i)
		n, scale, used := table.ScanDecimal(text)
		unscaled, fits := to.Unscaled(n, scale)
		if !fits || used != len(text) || used == 0 {
			return false
		}
		dst[i] = unscaled
	}
	return true
}

func parseTimes(dst []int64, in *values) bool {
	for i := range dst {
		w, ok := clock.ParseSQL(in.at(i))
		if !ok {
			return false
		}
		dst[i] = int64(w)
	}
	return true
}

func (c *converter) readTimes(dst []int64, in *values) bool {
	bare := c.from.bareInt64()
	if !bare && !c.from.natural.IsTime() {
		return false
	}
	for i := range dst {
		var w clock.Wall
		var err error
		if bare {
			w, err = c.from.wallOfInteger(signed(in.at(i)), c.parser.Clock)
		} else {
			w, err = c.from.wall(in.at(i), c.parser.Clock.Zone)
		}
		if err != nil {
			return false
		}
		dst[i] = int64(w)
	}
	low, high := bounds(dst)
	return clock.Wall(low) >= clock.FirstDay.Start() && clock.Wall(high) < (clock.LastDay+1).Start()
}

// fitTimes turns readings into days, for a Date.
func fitTimes(readings []int64, to *table.Type) bool {
	if to.Kind == table.Date {
		for i, w := range readings {
			if w%clock.DayLength != 0 {
				return false
			}
			readings[i] = w / clock.DayLength
		}
	}
	return true
}
