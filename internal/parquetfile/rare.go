package parquetfile

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// onePage hands the library's column reader a page that is already in memory.
type onePage struct {
	file.PageReader
	page file.Page
	done bool
}

func (o *onePage) Next() bool {
	first := !o.done
	o.done = true
	return first
}
func (o *onePage) Page() file.Page                                  { return o.page }
func (o *onePage) Err() error                                       { return nil }
func (o *onePage) GetDictionaryPage() (*file.DictionaryPage, error) { return nil, nil }

var libraryBuffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

// A transcoder gives the next n values of a page as PLAIN, appended to dst.
type transcoder func(dst []byte, n int) ([]byte, error)

// newTranscoder has the library decode booleans, which become a byte each, and the encodings
// other than PLAIN and dictionary. data holds count values and no levels.
func newTranscoder(c *storedColumn, encoding parquet.Encoding, data []byte, count int) (_ transcoder, err error) {
	defer catch(&err)
	physical := c.physical
	if physical == parquet.Types.FixedLenByteArray && encoding == parquet.Encodings.DeltaByteArray {
		physical = parquet.Types.ByteArray // the same bytes, which the library decodes only under this name
	}
	node, err := schema.NewPrimitiveNode("value", parquet.Repetitions.Required, physical, -1, int32(c.width))
	if err != nil {
		return nil, err
	}
	page := file.NewDataPageV1(memory.NewBufferBytes(data), int32(count), encoding, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(data)))
	//nolint:staticcheck // The library has no other way to decode a page that is in memory.
	switch r := file.NewColumnReader(schema.NewColumn(node, 0, 0), &onePage{page: page}, memory.DefaultAllocator, &libraryBuffers).(type) {
	case *file.BooleanColumnChunkReader:
		return transcode(r, appendNumbers), nil
	case *file.Int32ColumnChunkReader:
		return transcode(r, appendNumbers), nil
	case *file.Int64ColumnChunkReader:
		return transcode(r, appendNumbers), nil
	case *file.Float32ColumnChunkReader:
		return transcode(r, appendNumbers), nil
	case *file.Float64ColumnChunkReader:
		return transcode(r, appendNumbers), nil
	case *file.ByteArrayColumnChunkReader:
		return transcode(r, func(dst []byte, batch []parquet.ByteArray) []byte {
			for _, value := range batch {
				if c.width == 0 {
					dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
				} else if len(value) != c.width {
					break // which leaves the page short of values
				}
				dst = append(dst, value...)
			}
			return dst
		}), nil
	case *file.FixedLenByteArrayColumnChunkReader:
		return transcode(r, func(dst []byte, batch []parquet.FixedLenByteArray) []byte {
			for _, value := range batch {
				dst = append(dst, value...)
			}
			return dst
		}), nil
	}
	return nil, errors.New("the type has no such encoding")
}

// batchReader leaves out ReadBatch, which loops for ever on a page that has too few values.
type batchReader[T any] interface {
	ReadBatchInPage(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
	Err() error
}

func transcode[T any](r batchReader[T], appendPlain func([]byte, []T) []byte) transcoder {
	var batch []T
	return func(dst []byte, n int) (_ []byte, err error) {
		defer catch(&err)
		batch = resize(batch, n)
		clear(batch) // the library may write into the slices that it finds here
		_, got, err := r.ReadBatchInPage(int64(n), batch, nil, nil)
		return appendPlain(dst, batch[:got]), errors.Join(err, r.Err())
	}
}

func appendNumbers[T bool | int32 | int64 | float32 | float64](dst []byte, batch []T) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, batch) // cannot fail for these types
	return dst
}
