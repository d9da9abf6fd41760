package parquetfile

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

const (
	maxPageRows = 1 << 15
	// sampleValues are enough to tell whether a column repeats its values.
	sampleValues = 4096
	// glanceValues are enough where next to none of them is repeated.
	glanceValues = 1024
	// chunksWithoutDictionary follow one in which a dictionary was of no use at all.
	chunksWithoutDictionary = 3
)

// A columnWriter collects one column of the row group that is being written.
type columnWriter struct {
	layout
	name            string
	kind            *table.Type
	ownBytes        bool // cells are written as they are
	short           shortForm
	longestShort    int
	zone            *clock.Zone
	store           *pageStore
	pageRows        int
	pageBytes       int
	dictionaryBytes int

	// The chunk so far. It starts with a dictionary, and is PLAIN from where that stops paying.
	chunk          int // counts from 1
	pages          []page
	indexing       bool
	dictionary     dictionary
	nextDictionary int // the first chunk that may try one
	committed      int // entries that finished pages use
	indexed        int // values in those pages
	nulls          int64
	low, high      int64 // of an integer column

	// The open page. Its values are those of indices, then those of plain.
	rows    int
	defined []uint32 // up to the last NULL, at least
	indices []uint32
	plain   []byte

	scratch    values
	compressor compressor
}

// A page is ready to be written.
type page struct {
	compressed         []byte
	uncompressed, rows int
	encoding           parquet.Encoding
}

func (c *columnWriter) startChunk() {
	c.chunk++
	c.indexing = c.form != formBool && c.chunk >= c.nextDictionary
	c.pages, c.committed, c.indexed, c.nulls = c.pages[:0], 0, 0, 0
	c.low, c.high = math.MaxInt64, math.MinInt64
	c.dictionary.reset(c.width)
}

// add adds a row.
func (c *columnWriter) add(cell table.Cell) (err error) {
	if cell == nil {
		c.addNull()
	} else {
		c.plain, err = c.appendCell(c.plain, cell)
		c.rows++
	}
	c.endFullPage()
	return err
}

func (c *columnWriter) addNull() {
	for len(c.defined) < c.rows {
		c.defined = append(c.defined, 1)
	}
	c.defined = append(c.defined, 0)
	c.rows++
}

// addRows counts rows whose values have been appended. defined is nil if none is NULL.
func (c *columnWriter) addRows(rows int, defined []uint32) {
	if defined != nil {
		c.defined = append(appendRepeated(c.defined, 1, c.rows-len(c.defined)), defined...)
	}
	c.rows += rows
	c.endFullPage()
}

func (c *columnWriter) endFullPage() {
	if len(c.plain) >= c.pageBytes || c.rows >= c.pageRows {
		c.endPage()
	}
}

// openValues counts the open page's values.
func (c *columnWriter) openValues() int { return c.rows - len(c.defined) + sum(c.defined) }

// hasRoom reports whether the dictionary can take so many more entries and bytes.
func (c *columnWriter) hasRoom(entries, bytes int) bool {
	return c.dictionary.count+entries <= maxEntries && len(c.dictionary.data)+bytes <= c.dictionaryBytes
}

// index turns the open page's plain values into indices, or gives the dictionary up if
// it is full, or if nearly all values have been new once there are enough to judge.
func (c *columnWriter) index(enough int) {
	if !c.indexing || len(c.plain) == 0 {
		return
	}
	before := len(c.indices)
	c.scratch.cut(c.plain, c.width, c.openValues()-before)
	pays := true
	for from := 0; pays && from < c.scratch.count; from += glanceValues {
		sample := c.scratch.slice(from, min(from+glanceValues, c.scratch.count))
		c.indices = c.dictionary.appendIndices(c.indices, &sample)
		seen := c.indexed + len(c.indices)
		repeats, last := seen-c.dictionary.count, from+glanceValues >= c.scratch.count
		hopeless := seen >= glanceValues && 128*repeats < seen
		poor := (seen >= sampleValues || last && seen >= enough) && 10*repeats < seen
		pays = c.hasRoom(0, 0) && !hopeless && !poor
	}
	if pays {
		c.plain = c.plain[:0]
		return
	}
	if before > 0 {
		c.plain = append(c.dictionary.appendEncoded(nil, c.indices[:before]), c.plain...)
	}
	if c.committed == 0 && len(c.indices) >= glanceValues {
		c.nextDictionary = c.chunk + 1 + chunksWithoutDictionary
	}
	c.indexing, c.indices = false, c.indices[:0]
	c.dictionary.truncate(c.committed)
}

// endPage compresses the open page.
func (c *columnWriter) endPage() {
	if c.rows == 0 {
		return
	}
	c.index(0)
	count := c.openValues()
	body := append(c.store.body[:0], 0, 0, 0, 0)
	if count == c.rows {
		body = appendRun(body, 1, c.rows, 1)
	} else {
		c.defined = appendRepeated(c.defined, 1, c.rows-len(c.defined))
		body = appendHybrid(body, c.defined, 1)
	}
	body = setLength(body, 0)
	encoding, start, records := parquet.Encodings.Plain, len(body), 0
	switch {
	case c.indexing && c.dictionary.count > 0:
		width := uint(max(1, bits.Len(uint(c.dictionary.count-1))))
		body, encoding = appendHybrid(append(body, byte(width)), c.indices, width), parquet.Encodings.PlainDict
		c.committed, c.indexed = c.dictionary.count, c.indexed+count
	case c.form == formBool:
		body = appendBits(body, c.plain)
	default:
		// A page of NULLs alone ends indexing too: old readers expect no indices after a PLAIN page.
		body, c.indexing, records = append(body, c.plain...), false, count
		c.observe(c.plain)
	}
	c.store.body = body
	block := c.compressor.compress(&c.store.scratch, body, start, records, c.form == formSigned)
	c.addPage(page{c.store.keep(nil, block), len(body), c.rows, encoding}, count)
	c.rows, c.defined, c.indices, c.plain = 0, c.defined[:0], c.indices[:0], c.plain[:0]
}

func (c *columnWriter) addPage(p page, values int) {
	c.pages, c.nulls = append(c.pages, p), c.nulls+int64(p.rows-values)
}

func appendBits(dst, booleans []byte) []byte {
	for at := 0; at < len(booleans); at += 8 {
		// The product gathers the low bit of each byte in its top byte.
		dst = append(dst, byte(littleEndian(booleans[at:])&0x0101010101010101*0x0102040810204080>>56))
	}
	return dst
}

// observe widens an integer column's bounds to PLAIN values.
func (c *columnWriter) observe(plain []byte) {
	if c.form != formSigned {
		return
	}
	low, high := c.low, c.high
	for width := c.width; len(plain) >= width; plain = plain[width:] {
		n := signed(plain[:width])
		low, high = min(low, n), max(high, n)
	}
	c.low, c.high = low, high
}

// statistics are given for integers only. Hive 2 orders the bytes of strings and
// decimals as signed, and takes a count of NULLs without bounds to mean bounds of zero.
func (c *columnWriter) statistics() (stats metadata.EncodedStatistics, ok bool) {
	c.observe(c.dictionary.data)
	if c.low > c.high {
		return stats, false
	}
	stats.Signed = true
	stats.SetMin(binary.LittleEndian.AppendUint64(nil, uint64(c.low))[:c.width])
	stats.SetMax(binary.LittleEndian.AppendUint64(nil, uint64(c.high))[:c.width])
	stats.SetNullCount(c.nulls)
	return stats, true
}
