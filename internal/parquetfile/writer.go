package parquetfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

const (
	defaultBuffer = 32 << 20
	// maxGroupRows leaves the readers of even a narrow table several groups to share out.
	maxGroupRows = 1 << 18

	createdBy = "dayclose version 1.0.0"
	// Hive 2 takes INT96 for an instant, as Spark does, only under this name.
	createdByForInt96 = "parquet-mr version 1.10.0 (build dayclose)"
)

// Options say how a file is written.
type Options struct {
	Int96  bool        // DATETIME as INT96 and DATE as DATE, instead of text
	Zone   *clock.Zone // needed for INT96
	Buffer int         // about the most bytes that are held before a row group is written; 32 MiB if zero
}

// A Writer writes one file. After an error the file is useless, and every call fails.
type Writer struct {
	// AbsentIsNull is the Decoder's, for Copy.
	AbsentIsNull func(name string) bool

	schema     table.Schema
	groupBytes int // the part of the buffer that open pages and dictionaries leave
	out        sink
	footer     *metadata.FileMetaDataBuilder
	groups     int
	columns    []columnWriter
	store      pageStore
	rows       int // in the open group
	copier     copier
	borrowed   *buffers
	err        error
}

// A sink counts what is written, as the library's page writer needs.
type sink struct {
	*bufio.Writer
	size int64
}

func (s *sink) Write(data []byte) (int, error) {
	n, err := s.Writer.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *sink) Tell() int64 { return s.size }

// NewWriter starts a file. Closing the Writer does not close out.
func NewWriter(out io.Writer, schema table.Schema, options Options) (*Writer, error) {
	if err := schema.Check(); err != nil {
		return nil, err
	}
	if !plausible(schema) {
		return nil, errors.New("the schema has a number type that Parquet cannot hold")
	}
	buffer := cmp.Or(options.Buffer, defaultBuffer)
	w := &Writer{schema: schema, columns: make([]columnWriter, len(schema))}
	w.borrowed = usedBuffers.Get()
	w.store = w.borrowed.store
	w.store.reset()
	w.out.Writer, w.store.blockBytes = w.borrowed.writer(out, min(256<<10, buffer/8)), min(1<<20, buffer/4)
	share := buffer / len(schema)
	// A page that is smaller than Snappy's window of 64 KiB compresses worse, so a wide table's get a good part of the buffer.
	pageBytes, dictionaryBytes := min(max(share/4, 2<<10), 256<<10), min(max(share/8, 2<<10), 1<<20)
	w.groupBytes = max(buffer/2, buffer-len(schema)*(pageBytes+dictionaryBytes))
	declared, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	entries, name := metadata.NewKeyValueMetadata(), createdBy
	for i := range schema {
		t := &schema[i].Type
		w.columns[i] = columnWriter{
			layout: layoutOf(t, options.Int96), name: schema[i].Name, kind: t, ownBytes: t.IsText() || t.Kind == table.Binary,
			zone: options.Zone, store: &w.store, compressor: compressor{early: min(bytesBeforeSearch, pagesBeforeSearch*pageBytes)},
			pageBytes: pageBytes, pageRows: min(maxPageRows, pageBytes/2), dictionaryBytes: dictionaryBytes,
		}
		w.columns[i].short, w.columns[i].longestShort = shortFormOf(&w.columns[i])
		w.columns[i].borrow(w.borrowed, i)
		w.columns[i].startChunk()
		if w.columns[i].form == formInt96 {
			name = createdByForInt96
		}
	}
	if name == createdByForInt96 {
		if options.Zone == nil {
			return nil, usage.Errorf("--time-encoding int96 stores instants, so it needs --tz, such as --tz Asia/Shanghai")
		}
		err = entries.Append(zoneKey, options.Zone.String())
	}
	stored, schemaErr := parquetSchema(w.columns)
	if err := errors.Join(err, schemaErr, entries.Append(schemaKey, string(declared))); err != nil {
		return nil, err
	}
	w.footer = metadata.NewFileMetadataBuilder(stored, parquet.NewWriterProperties(
		parquet.WithVersion(parquet.V1_0), parquet.WithCompression(compress.Codecs.Snappy), parquet.WithCreatedBy(name)), entries)
	_, err = w.out.Write([]byte(magic))
	return w, err
}

// Size is about the size that the file would have if it were closed now.
func (w *Writer) Size() int64 { return w.out.size + int64(w.store.size) }

// Write adds a row of the writer's schema.
func (w *Writer) Write(row table.Row) error {
	if w.err != nil {
		return w.err
	}
	column, at := 0, 0
	for {
		if column, at = addShortCells(w.columns, column, row, at); column == len(w.columns) || at >= len(row) {
			break
		}
		c := &w.columns[column]
		if err := c.add(row[at:].Cell(0)); err != nil {
			return w.fail(fmt.Errorf("column %s: %w", c.name, err))
		}
		column, at = column+1, row.End(at)
	}
	if at < len(row) {
		return w.fail(errors.New("a row has more cells than its schema has columns"))
	} else if at > len(row) || column < len(w.columns) {
		return w.fail(errors.New("a row has fewer cells than its schema has columns"))
	}
	return w.endRow()
}

func (w *Writer) endRow() error {
	if w.rows++; w.rows >= maxGroupRows || w.store.size >= w.groupBytes {
		return w.fail(w.endGroup())
	}
	return nil
}

func (w *Writer) fail(err error) error {
	w.err = err
	return err
}

func (w *Writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := w.footer.AppendRowGroup()
	group.SetNumRows(w.rows)
	for i := range w.columns {
		if err := w.writeChunk(&w.columns[i], group.NextColumnChunk()); err != nil {
			return err
		}
		w.columns[i].startChunk()
	}
	w.store.reset()
	w.rows, w.groups = 0, w.groups+1
	return group.Finish(0, int16(w.groups-1))
}

func (w *Writer) writeChunk(c *columnWriter, meta *metadata.ColumnChunkMetaDataBuilder) error {
	c.endPage()
	pages, err := file.NewPageWriter(&w.out, compress.Codecs.Snappy, compress.DefaultCompressionLevel, meta, -1, -1, memory.DefaultAllocator, false, nil, nil)
	if err != nil {
		return err
	}
	hasDictionary := c.dictionary.count > 0
	if hasDictionary {
		entries := file.NewDictionaryPage(memory.NewBufferBytes(c.dictionary.data), int32(c.dictionary.count), parquet.Encodings.PlainDict)
		if _, err := pages.WriteDictionaryPage(entries); err != nil {
			return err
		}
	}
	for _, p := range c.pages {
		levels := parquet.Encodings.RLE
		data := file.NewDataPageV1(memory.NewBufferBytes(p.compressed), int32(p.rows), p.encoding, levels, levels, int32(p.uncompressed))
		if _, err := pages.WriteDataPage(data); err != nil {
			return err
		}
	}
	if stats, ok := c.statistics(); ok {
		meta.SetStats(stats)
	}
	return pages.Close(hasDictionary, hasDictionary && !c.indexing)
}

// Close writes the last row group and the footer.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	w.err = errors.New("the Parquet file is closed")
	if err := w.endGroup(); err != nil {
		return err
	}
	defer w.giveBack()
	footer, err := w.footer.Finish()
	if err != nil {
		return err
	}
	length, err := footer.WriteTo(&w.out, nil)
	if err != nil {
		return err
	}
	if _, err := w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(length)), magic...)); err != nil {
		return err
	}
	return w.out.Flush()
}
