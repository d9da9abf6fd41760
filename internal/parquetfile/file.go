// Package parquetfile reads Parquet files as packed rows, writes them, and copies
// chosen rows from one to another without building rows.
//
// Apache Arrow's library supplies the footer, the page headers that are written,
// the codecs and the rarer encodings. PLAIN and dictionary pages, which hold nearly
// all data, are handled here as bytes, because the library's typed readers and
// writers take several times as long.
package parquetfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"dayclose/internal/table"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 8 // the footer's length and the magic
	maxFooterBytes = 256 << 20
	// schemaKey is the footer entry in which our own files keep their table.Schema.
	schemaKey = "dayclose.schema"
)

// A File is what a footer says. It holds no handle, and goroutines can share it.
type File struct {
	schema  table.Schema
	columns []storedColumn // beside schema
	groups  []Group
	chunks  [][]chunk // by group and column
}

// A Group is a row group.
type Group struct {
	Rows  int64
	Bytes int64 // as stored
}

// A chunk is the pages of one column in one group.
type chunk struct {
	start, end   int64
	uncompressed int64
	codec        compress.Compression
	// checked is a type as which Read found all the values valid, and spelled as we write them.
	// Copy need not decompress a page of such a chunk to reuse it.
	checked  atomic.Pointer[table.Type]
	min, max []byte // its statistics, as PLAIN values without a length; may be nil
}

// Schema gives the columns with the types that the file declares. Strings are
// Untyped, except in files that dayclose wrote, which keep their exact schema.
func (f *File) Schema() table.Schema { return f.schema }

// Groups lists the row groups.
func (f *File) Groups() []Group { return f.groups }

// Open reads the footer of a file of the given size.
func Open(r io.ReaderAt, size int64) (*File, error) {
	footer, err := readFooter(r, size)
	if err != nil {
		return nil, err
	}
	meta, err := parseFooter(footer)
	if err != nil {
		return nil, damaged("its footer cannot be read (%v)", err)
	}
	f := &File{}
	by := writerOf(meta)
	leaves, err := f.readColumns(meta, by)
	if err != nil {
		return nil, err
	}
	if err := f.readGroups(meta, leaves, size-trailerBytes-int64(len(footer))); err != nil {
		return nil, err
	}
	// Other programs carry footer entries over into files with other columns.
	if declared := meta.KeyValueMetadata().FindValue(schemaKey); declared != nil && by.dayclose {
		var schema table.Schema
		if json.Unmarshal([]byte(*declared), &schema) != nil || len(schema) != len(f.schema) || !plausible(schema) {
			return nil, damaged("the schema in its footer does not fit its columns")
		}
		f.schema = schema
	}
	return f, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the Parquet file is damaged: "+format+"; copy or extract it again", args...)
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	n, err := r.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case err == nil, errors.Is(err, io.EOF):
		return damaged("it ends early")
	}
	return err
}

func readFooter(r io.ReaderAt, size int64) ([]byte, error) {
	// One read is enough for most footers, which counts on a remote store.
	tail := make([]byte, max(0, min(size, 32<<10)))
	if err := readAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	if bytes.HasSuffix(tail, []byte(encryptedMagic)) {
		return nil, errors.New("the Parquet file is encrypted; give dayclose a decrypted copy")
	}
	if len(tail) < len(magic)+trailerBytes || !bytes.HasSuffix(tail, []byte(magic)) {
		return nil, errors.New("the file has no Parquet footer, so it is cut off or still being written; wait for its writer, or copy it again")
	}
	end := len(tail) - trailerBytes
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	switch {
	case length > size-trailerBytes-int64(len(magic)):
		return nil, damaged("its footer is longer than the file")
	case length > maxFooterBytes:
		return nil, fmt.Errorf("the Parquet footer is past the limit of %d MiB; split the file", maxFooterBytes>>20)
	case length <= int64(end):
		return tail[end-int(length) : end], nil
	}
	footer := make([]byte, length)
	return footer, readAt(r, footer, size-trailerBytes-length)
}

// parseFooter fills only the Thrift structure. metadata.NewFileMetaData would go on to
// build a schema, and panic on a logical type that it does not know, wanted or not.
func parseFooter(footer []byte) (meta *metadata.FileMetaData, err error) {
	defer catch(&err)
	meta = &metadata.FileMetaData{}
	allocate(&meta.FileMetaData)
	return meta, meta.Read(context.Background(), thriftReader(bytes.NewBuffer(footer)))
}

// allocate makes a value of a type that the library does not export.
func allocate[T any](pointer **T) { *pointer = new(T) }

// thriftReader believes no length that is greater than its input.
func thriftReader(input *bytes.Buffer) thrift.TProtocol {
	limits := &thrift.TConfiguration{MaxMessageSize: int32(max(1, input.Len()))}
	return thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: input}, limits)
}

// catch turns the panic with which the library meets some bad input into an error.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func (f *File) readGroups(meta *metadata.FileMetaData, leaves int, dataEnd int64) error {
	var rows int64
	for number, stored := range meta.RowGroups {
		if len(stored.Columns) != leaves || stored.NumRows < 0 {
			return damaged("row group %d does not fit the schema", number)
		}
		group, chunks := Group{Rows: stored.NumRows}, make([]chunk, len(f.columns))
		for i := range f.columns {
			column := &f.columns[i]
			if column.refusal != nil || group.Rows == 0 {
				continue
			}
			entry := stored.Columns[column.leaf]
			m := entry.MetaData
			if m == nil || entry.IsSetCryptoMetadata() || entry.GetFilePath() != "" {
				column.refusal = errors.New("it is encrypted or kept in another file; give dayclose a plain copy")
				continue
			}
			start := m.DataPageOffset
			if at := m.GetDictionaryPageOffset(); at > 0 && at < start {
				start = at
			}
			if start < int64(len(magic)) || m.TotalCompressedSize < 0 || m.TotalCompressedSize > dataEnd-start || m.NumValues != group.Rows {
				return damaged("column %s of row group %d does not fit the file", f.schema[i].Name, number)
			}
			chunks[i] = chunk{start: start, end: start + m.TotalCompressedSize, uncompressed: m.TotalUncompressedSize, codec: compress.Compression(m.Codec)}
			if m.Statistics != nil { // not the older fields, which some writers filled wrongly for strings
				chunks[i].min, chunks[i].max = m.Statistics.MinValue, m.Statistics.MaxValue
			}
			group.Bytes += m.TotalCompressedSize
		}
		f.groups, f.chunks, rows = append(f.groups, group), append(f.chunks, chunks), rows+group.Rows
	}
	if rows != meta.NumRows {
		return damaged("its row groups hold %d rows, but its footer counts %d", rows, meta.NumRows)
	}
	return nil
}
