package parquetfile

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// batchRows keeps a batch of each column in the processor's cache.
const batchRows = 1024

// A cursor goes forward through one column of a row group, in batches.
type cursor struct {
	column *storedColumn
	chunk  *chunk
	pages  pageReader
	row    int64 // the next one
	rows   int64 // in the group

	dictionary    values
	hasDictionary bool

	// The current page.
	header     pageHeader
	stored     []byte
	left       int // rows
	decoded    bool
	levels     hybrid
	indexed    bool
	indices    hybrid
	plain      []byte
	transcoder transcoder

	batch                                            batch
	pageBuffer, dictionaryBuffer, transcoded, packed []byte
	definedBuffer                                    []uint32
}

// A batch is consecutive rows of a page.
type batch struct {
	defined []uint32 // for each row 1, or 0 for NULL; nil if there is no NULL
	// The other rows' values are one or the other, as the cursor's indexed says.
	indices []uint32
	values  values
}

func (c *cursor) reset(r io.ReaderAt, column *storedColumn, at *chunk, rows int64) {
	c.pages.ahead.drop()
	c.pages = pageReader{source: r, codec: at.codec, next: at.start, end: at.end, buffer: c.pages.buffer, ahead: c.pages.ahead}
	c.column, c.chunk, c.row, c.rows, c.left, c.hasDictionary = column, at, 0, rows, 0, false
}

// seek moves on to a row of the group, from which next can read.
func (c *cursor) seek(row int64) error {
	if err := c.findPage(row); err != nil {
		return err
	}
	if !c.decoded {
		if err := c.decodePage(); err != nil {
			return err
		}
	}
	for c.row < row {
		if _, err := c.next(int(min(row-c.row, batchRows))); err != nil {
			return err
		}
	}
	return nil
}

// findPage moves on to the page that holds a row. It decompresses only dictionaries.
func (c *cursor) findPage(row int64) error {
	if row >= c.row+int64(c.left) {
		c.row, c.left = c.row+int64(c.left), 0
	}
	for c.left == 0 {
		h, err := c.pages.header()
		if err != nil {
			return err
		}
		switch {
		case h.kind == file.PageTypeDictionaryPage:
			err = c.loadDictionary(&h)
		case h.kind != file.PageTypeDataPage && h.kind != file.PageTypeDataPageV2:
			c.pages.skip(&h)
		case int64(h.count) > c.rows-c.row:
			err = damaged("the pages hold more rows than the row group")
		case c.row+int64(h.count) <= row:
			c.pages.skip(&h)
			c.row += int64(h.count)
		default:
			c.header, c.left, c.decoded = h, h.count, false
			c.stored, err = c.pages.body(&h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) loadDictionary(h *pageHeader) error {
	stored, err := c.pages.body(h)
	if err != nil {
		return err
	}
	if c.dictionaryBuffer, err = decompress(c.dictionaryBuffer, stored, c.pages.codec, h.uncompressed); err != nil {
		return err
	}
	_, whole := c.dictionary.cut(c.dictionaryBuffer, c.column.width, h.count)
	plain := h.encoding == parquet.Encodings.Plain || h.encoding == parquet.Encodings.PlainDict
	if !whole || !plain || c.hasDictionary || c.column.form == formBool {
		return damaged("a dictionary cannot be read")
	}
	c.hasDictionary = true
	return nil
}

func (c *cursor) decodePage() (err error) {
	h := &c.header
	codec, front := c.pages.codec, h.repetitionBytes+h.levelBytes
	if !h.valuesCompressed {
		codec = compress.Codecs.Uncompressed
	}
	if c.pageBuffer, err = decompress(c.pageBuffer, c.stored[front:], codec, h.uncompressed-front); err != nil {
		return err
	}
	levels, data := c.stored[h.repetitionBytes:front], c.pageBuffer
	if h.kind == file.PageTypeDataPage && c.column.optional {
		if h.levelEncoding != parquet.Encodings.RLE {
			return errors.New("its NULLs are marked in an encoding that Parquet has withdrawn; write the file again with a current program")
		}
		if len(data) < lengthBytes || int(binary.LittleEndian.Uint32(data)) > len(data)-lengthBytes {
			return damaged("a page ends within its NULL marks")
		}
		end := lengthBytes + binary.LittleEndian.Uint32(data)
		levels, data = data[lengthBytes:end], data[end:]
	}
	c.decoded, c.levels, c.plain, c.transcoder = true, hybrid{data: levels, bits: 1}, data, nil
	c.indexed = h.encoding == parquet.Encodings.PlainDict || h.encoding == parquet.Encodings.RLEDict
	switch {
	case c.indexed && len(data) == 0: // only NULLs
		c.indices = hybrid{}
	case c.indexed && (data[0] > 32 || !c.hasDictionary):
		return damaged("a page does not fit its dictionary")
	case c.indexed:
		c.indices = hybrid{data: data[1:], bits: uint(data[0])}
	case h.encoding != parquet.Encodings.Plain || c.column.form == formBool:
		return c.startTranscoder(data)
	}
	return nil
}

func (c *cursor) startTranscoder(data []byte) error {
	levels, count := c.levels, 0
	for left := c.left; left > 0; left -= batchRows {
		n, err := c.readLevels(min(left, batchRows))
		if err != nil {
			return err
		}
		count += n
	}
	var err error
	c.levels = levels
	if c.transcoder, err = newTranscoder(c.column, c.header.encoding, data, count); err != nil {
		return c.undecodable(err)
	}
	return nil
}

func (c *cursor) undecodable(cause error) error {
	return damaged("a page in the %s encoding cannot be read (%v)", c.header.encoding, cause)
}

// readLevels sets the batch's defined for the next rows, and counts their values.
func (c *cursor) readLevels(rows int) (int, error) {
	c.batch.defined = nil
	if !c.column.optional || c.levels.skipOnes(rows) {
		return rows, nil
	}
	c.definedBuffer = resize(c.definedBuffer, rows)
	if !c.levels.read(c.definedBuffer) || slices.Max(c.definedBuffer) > 1 {
		return 0, damaged("a page's NULL marks cannot be read")
	}
	count := sum(c.definedBuffer)
	if count < rows {
		c.batch.defined = c.definedBuffer
	}
	return count, nil
}

func sum(defined []uint32) (n int) {
	for _, one := range defined {
		n += int(one)
	}
	return n
}

// next returns from 1 to c.left rows, which stay valid until the cursor moves again.
func (c *cursor) next(rows int) (*batch, error) {
	count, err := c.readLevels(rows)
	if err != nil {
		return nil, err
	}
	b, whole := &c.batch, false
	switch {
	case c.indexed:
		b.indices = resize(b.indices, count)
		whole = count == 0 || c.indices.read(b.indices) && int(slices.Max(b.indices)) < c.dictionary.count
	case c.transcoder != nil && count > 0:
		if c.transcoded, err = c.transcoder(c.transcoded[:0], count); err != nil {
			return nil, c.undecodable(err)
		}
		_, whole = b.values.cut(c.transcoded, c.column.width, count)
	default:
		c.plain, whole = b.values.cut(c.plain, c.column.width, count)
	}
	if !whole {
		return nil, damaged("a page lacks some of its values")
	}
	c.row, c.left = c.row+int64(rows), c.left-rows
	return b, nil
}

// lookUp fills the batch's values from its indices.
func (c *cursor) lookUp() {
	b := &c.batch
	c.packed = c.dictionary.appendEncoded(c.packed[:0], b.indices)
	b.values.cut(c.packed, c.column.width, len(b.indices))
}

// rowOf gives the place among rows with these levels of the value at a place among their values.
func rowOf(defined []uint32, value int) int {
	for row, one := range defined {
		if value -= int(one); value < 0 {
			return row
		}
	}
	return value
}
