package parquetfile

import (
	"encoding/binary"
	"math"
	"reflect"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"

	"dayclose/internal/table"
)

// Pages outside these bounds are not reused, lest they make the output slow or large to read.
const (
	minReusedBytes = 4 << 10
	maxReusedBytes = 2 << 20
	maxReusedRows  = 1 << 18
)

// A columnCopier copies one column of a row group by the cheapest way that each page allows:
// its compressed bytes, its indices, its PLAIN bytes, or else its converted values.
type columnCopier struct {
	in       *columnReader
	out      *columnWriter
	vector   *vector
	sameForm bool // stored values need a check, but no conversion
	checked  bool // and Read has made that check

	// renumbered holds, for each entry of the input's dictionary, its index in the
	// output's plus one, or zero until a kept row uses it.
	renumbered  []uint32
	renumbering int // the output chunk for which that holds, or 0
	encoded     []byte

	picking *pickedColumn // or nil
}

func (c *columnCopier) start(in *columnReader, out *columnWriter, scratch *vector) {
	c.in, c.out, c.vector, c.renumbering = in, out, scratch, 0
	if in.absent {
		return
	}
	from := in.column
	c.sameForm = from.width == out.width && (from.form == out.form || from.form <= formBytes && out.form <= formBytes) &&
		(from.natural.Scale == out.kind.Scale || !out.kind.IsNumber())
	// Integers are left out because their statistics need the values, and the other types because Read respells them.
	asRead := out.form == formTwos || out.form == formText && (out.kind.IsTime() || out.kind.Kind <= table.Set)
	c.checked = c.sameForm && asRead && reflect.DeepEqual(in.chunk.checked.Load(), out.kind)
}

// copyRows copies the kept rows from one index up to another.
func (c *columnCopier) copyRows(keep Keep, from, to int64) error {
	in := c.in
	for {
		start := keep.first(from, to)
		if c.picking != nil {
			start = c.picking.rows.first(from, start)
		}
		if start == to {
			return nil
		}
		if err := in.findPage(start); err != nil {
			return in.fault(start, err)
		}
		pageEnd := in.row + int64(in.left)
		wholePage := !in.decoded && in.row == start && pageEnd <= to && c.reusable() && keep.all(start, pageEnd)
		if wholePage && c.checked {
			c.out.endPage()
			c.out.pages, from = append(c.out.pages, c.reusePage()), pageEnd
			continue
		}
		if from = min(pageEnd, to, start+batchRows); wholePage {
			from = pageEnd
		}
		if err := in.seek(start); err != nil {
			return in.fault(start, err)
		}
		b, err := in.next(int(from - start))
		if err != nil {
			return in.fault(start, err)
		}
		if c.picking != nil {
			if err := c.picking.take(in, b, start, from); err != nil {
				return err
			}
		}
		if wholePage && c.verbatim(&b.values) {
			c.out.endPage()
			c.out.observe(b.values.data)
			c.out.addPage(c.reusePage(), b.values.count)
		} else if err := c.copyBatch(b, keep, start, from); err != nil {
			return err
		}
	}
}

// reusable reports whether the input's page is encoded as the output's would be.
func (c *columnCopier) reusable() bool {
	in, h := c.in, &c.in.header
	return c.sameForm && !c.out.indexing && c.out.form != formBool && in.column.optional && h.encoding == parquet.Encodings.Plain &&
		in.pages.codec == compress.Codecs.Snappy && h.valuesCompressed && h.repetitionBytes == 0 && h.uncompressed > h.levelBytes &&
		h.uncompressed >= minReusedBytes && h.uncompressed <= maxReusedBytes && h.count <= maxReusedRows
}

// reusePage keeps the input's page as a v1 page.
func (c *columnCopier) reusePage() page {
	h, stored, size := &c.in.header, c.in.stored, c.in.header.uncompressed
	if h.kind == file.PageTypeDataPageV2 {
		// A v1 page has its levels inside the Snappy block. Since a block refers only
		// backward, by distance, they can go in front as one more literal.
		levels, block := stored[:h.levelBytes], stored[h.levelBytes:]
		_, sizeBytes := binary.Uvarint(block)
		size += lengthBytes
		v1 := binary.AppendUvarint(c.encoded[:0], uint64(size))
		v1 = binary.LittleEndian.AppendUint32(v1, uint32(lengthBytes+len(levels)-1)<<8|tagLongLiteral)
		v1 = append(binary.LittleEndian.AppendUint32(v1, uint32(len(levels))), levels...)
		return page{c.out.store.keep(v1, block[sizeBytes:]), size, h.count, h.encoding}
	}
	return page{c.out.store.keep(nil, stored), size, h.count, h.encoding}
}

// copyBatch copies the kept rows of a batch that holds those from first up to last.
func (c *columnCopier) copyBatch(b *batch, keep Keep, first, last int64) error {
	lookedUp := !c.in.indexed
	for row, value := first, 0; ; {
		start, end := keep.run(row, last)
		if start == last {
			return nil
		}
		rows := int(end - start)
		skipped, count, defined := int(start-row), rows, []uint32(nil)
		if b.defined != nil {
			defined = b.defined[start-first : end-first]
			skipped, count = sum(b.defined[row-first:start-first]), sum(defined)
		}
		value += skipped
		if c.in.indexed && c.copyIndices(b.indices[value:value+count]) {
			c.out.addRows(rows, defined)
		} else {
			if !lookedUp {
				c.in.lookUp()
				lookedUp = true
			}
			run := b.values.slice(value, value+count)
			if at, err := c.copyValues(&run, rows, defined); err != nil {
				return c.in.fault(start+int64(at), err)
			}
		}
		row, value = end, value+count
	}
}

// copyIndices appends indices into the output's dictionary, if that is the better way.
func (c *columnCopier) copyIndices(indices []uint32) bool {
	out, entries := c.out, &c.in.dictionary
	if out.index(sampleValues); !out.indexing || !c.in.hasDictionary || !out.hasRoom(0, 0) {
		return false
	}
	if c.renumbering != out.chunk {
		if entries.count > maxEntries/2 || int64(entries.count) > c.in.rows/2 {
			return false
		}
		c.renumbered, c.renumbering = resize(c.renumbered, entries.count), out.chunk
		clear(c.renumbered)
	}
	before := len(out.indices)
	out.indices = append(out.indices, indices...)
	added, renumbered := out.indices[before:], c.renumbered
	for i, index := range added {
		if renumbered[index] == 0 && !c.renumber(index) {
			// The values are copied instead, which puts the entries that were added to use.
			out.indices = out.indices[:before]
			return false
		}
		added[i] = renumbered[index] - 1
	}
	return true
}

// renumber adds an entry to the output's dictionary, unless it is invalid or means NULL.
func (c *columnCopier) renumber(index uint32) bool {
	row, err := c.in.append(c.vector.cells[:0], c.in.dictionary.at(int(index)))
	if c.vector.cells = row; err != nil || row.Cell(0) == nil {
		return false
	}
	if c.encoded, err = c.out.appendCell(c.encoded[:0], row.Cell(0)); err != nil || !c.out.hasRoom(1, len(c.encoded)) {
		return false
	}
	c.renumbered[index] = c.out.entry(c.encoded) + 1
	return true
}

// copyValues adds rows with the given values. With an error it returns the place of the row at fault.
func (c *columnCopier) copyValues(run *values, rows int, defined []uint32) (int, error) {
	out, v := c.out, c.vector
	if run.count == 0 || c.verbatim(run) {
		out.plain = append(out.plain, run.encoded(0, run.count)...)
		out.addRows(rows, defined)
		return 0, nil
	}
	if at, err := c.in.convert(v, run); err != nil {
		return rowOf(defined, at), err
	}
	if defined != nil {
		v.spread(defined)
	}
	for i := range rows {
		var err error
		switch {
		case !v.integral:
			err = out.add(v.cell(i))
		case v.integers[i] == nullInteger:
			out.addNull()
		default:
			out.plain, err = out.appendInteger(out.plain, v.integers[i])
			out.rows++
		}
		if err != nil {
			return i, err
		}
	}
	out.endFullPage()
	return 0, nil
}

// verbatim reports whether converting the values and writing them would give the same bytes.
func (c *columnCopier) verbatim(in *values) bool {
	if !c.sameForm {
		return false
	}
	switch out := c.out; {
	case c.checked && !c.in.indexed:
		return true
	case out.ownBytes:
		return c.in.sameBytes(in)
	case out.form == formSigned:
		return c.in.column.natural.Kind == table.Int && out.kind.MySQL != "year"
	case out.form == formBool:
		return true
	case out.form == formTwos:
		c.vector.integers = resize(c.vector.integers, in.count)
		return c.in.quickIntegers(c.vector.integers, in)
	case out.form == formFloat:
		return canonicalFloats(in)
	case out.form == formText && out.kind.IsTime():
		return c.canonicalTimes(in)
	}
	return false
}

func canonicalFloats(in *values) bool {
	for i := range in.count {
		if f := float(in.at(i)); math.IsNaN(f) || math.IsInf(f, 0) || f == 0 && math.Signbit(f) {
			return false
		}
	}
	return true
}

// canonicalTimes reports whether each value is a time as the clock package spells it.
func (c *columnCopier) canonicalTimes(in *values) bool {
	c.vector.integers = resize(c.vector.integers, in.count)
	return spelledAsOurs(in, c.out.kind.Kind) && parseTimes(c.vector.integers, in)
}

// spelledAsOurs tells that, by their lengths, for values that clock.ParseSQL reads.
func spelledAsOurs(in *values, kind table.Kind) bool {
	const date, wholeSeconds = len("2006-01-02"), len("2006-01-02 15:04:05")
	for i, end := range in.offsets[1:] {
		switch length := int(end-in.offsets[i]) - lengthBytes; {
		case kind == table.Date && length == date:
		case kind == table.DateTime && (length == wholeSeconds || length > wholeSeconds && in.data[end-1] != '0'):
		default:
			return false
		}
	}
	return true
}
