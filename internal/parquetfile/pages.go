package parquetfile

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/s2"
)

const (
	maxPageBytes   = 1 << 30
	maxHeaderBytes = 16 << 20
)

// A pageHeader is what reading needs of Parquet's PageHeader. The library's page reader
// would decompress every page, also those that are skipped, and hide the stored bytes.
type pageHeader struct {
	kind                 file.PageType
	uncompressed, stored int
	checksum             uint32
	hasChecksum          bool
	count                int // of rows, or of a dictionary's entries
	encoding             parquet.Encoding
	levelEncoding        parquet.Encoding // v1
	// In a v2 page the levels come first and are never compressed.
	repetitionBytes, levelBytes int
	valuesCompressed            bool
}

// thriftFields holds a struct's numbers and booleans by their field ids.
type thriftFields [10]struct {
	value int
	set   bool
}

// read reads a struct, and into inner the header of the kind of page, if inner is not nil.
func (fields *thriftFields) read(in thrift.TProtocol, inner *thriftFields) error {
	const dataHeader, dictionaryHeader, dataHeaderV2 = 5, 7, 8
	ctx := context.Background()
	_, err := in.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		if _, kind, id, err = in.ReadFieldBegin(ctx); err != nil {
			break
		}
		known := id >= 0 && int(id) < len(fields)
		switch {
		case kind == thrift.STOP:
			return in.ReadStructEnd(ctx)
		case kind == thrift.I32 && known:
			var n int32
			n, err = in.ReadI32(ctx)
			fields[id].value, fields[id].set = int(n), true
		case kind == thrift.BOOL && known:
			var yes bool
			if yes, err = in.ReadBool(ctx); yes {
				fields[id].value = 1
			}
			fields[id].set = true
		case kind == thrift.STRUCT && inner != nil && (id == dataHeader || id == dictionaryHeader || id == dataHeaderV2):
			err = inner.read(in, nil)
		default:
			err = in.Skip(ctx, kind)
		}
	}
	return err
}

// parsePageHeader also returns the header's length. The field ids are those of parquet.thrift.
func parsePageHeader(data []byte) (pageHeader, int, error) {
	var outer, inner thriftFields
	input := bytes.NewBuffer(data)
	if err := outer.read(thriftReader(input), &inner); err != nil {
		return pageHeader{}, 0, err
	}
	h := pageHeader{
		kind: file.PageType(outer[1].value), uncompressed: outer[2].value, stored: outer[3].value,
		checksum: uint32(outer[4].value), hasChecksum: outer[4].set,
		count: inner[1].value, encoding: parquet.Encoding(inner[2].value), levelEncoding: parquet.Encoding(inner[3].value),
		valuesCompressed: true,
	}
	if h.kind == file.PageTypeDataPageV2 {
		h.encoding, h.levelBytes, h.repetitionBytes = parquet.Encoding(inner[4].value), inner[5].value, inner[6].value
		h.valuesCompressed = !inner[7].set || inner[7].value == 1
	}
	return h, len(data) - input.Len(), nil
}

// A pageReader goes through the pages of a chunk, holding a window of the file and one page.
type pageReader struct {
	source    io.ReaderAt
	codec     compress.Compression
	next, end int64 // the part of the chunk that is not yet in the window
	readAhead int
	buffer    []byte
	window    []byte // the unread part of buffer
	ahead     fetch
}

func (p *pageReader) left() int64 { return int64(len(p.window)) + p.end - p.next }

// need widens the window to n bytes, or to the end of the chunk.
func (p *pageReader) need(n int) error {
	have := len(p.window)
	if have >= n || p.next == p.end {
		return nil
	}
	fetched, err := p.ahead.take(p.next)
	if err != nil {
		return err
	}
	size := have + len(fetched)
	if size < n {
		size = int(min(int64(max(n, p.readAhead)), p.left()))
	}
	if size == len(fetched) {
		p.buffer, p.ahead.data, p.window = p.ahead.data, p.buffer, fetched
	} else {
		p.buffer = resize(p.buffer, size)
		copy(p.buffer, p.window)
		if filled := have + copy(p.buffer[have:], fetched); filled < size {
			err = readAt(p.source, p.buffer[filled:], p.next+int64(len(fetched)))
		}
		p.window = p.buffer
	}
	p.next += int64(size - have)
	p.fetchAhead()
	return err
}

// header reads the next page's header. A call of skip or body must follow.
func (p *pageReader) header() (pageHeader, error) {
	for size := 256; ; size *= 16 {
		if err := p.need(size); err != nil {
			return pageHeader{}, err
		}
		h, used, err := parsePageHeader(p.window[:min(size, len(p.window))])
		if err != nil {
			if int64(size) < p.left() && size < maxHeaderBytes {
				continue
			}
			return h, damaged("a page header is missing or cannot be read")
		}
		p.window = p.window[used:]
		levels := h.levelBytes + h.repetitionBytes
		if min(h.count, h.levelBytes, h.repetitionBytes) < 0 || levels > min(h.stored, h.uncompressed) || int64(h.stored) > p.left() {
			return h, damaged("a page does not fit its column")
		}
		if max(h.stored, h.uncompressed) > maxPageBytes {
			return h, fmt.Errorf("a page is past the limit of %d MiB; write the file with smaller pages", maxPageBytes>>20)
		}
		return h, nil
	}
}

func (p *pageReader) skip(h *pageHeader) {
	n := min(h.stored, len(p.window))
	p.window, p.next = p.window[n:], p.next+int64(h.stored-n)
}

// body returns the page as it is stored, which stays valid until the next header is read.
func (p *pageReader) body(h *pageHeader) ([]byte, error) {
	if err := p.need(h.stored); err != nil {
		return nil, err
	}
	stored := p.window[:h.stored]
	p.skip(h)
	if h.hasChecksum && crc32.ChecksumIEEE(stored) != h.checksum {
		return nil, damaged("a page does not match its checksum")
	}
	return stored, nil
}

// decompress returns the size bytes that stored holds, in dst's memory if they fit.
func decompress(dst, stored []byte, codec compress.Compression, size int) (plain []byte, err error) {
	switch {
	case size == 0:
		return dst[:0], nil
	case codec == compress.Codecs.Snappy:
		// Snappy cannot pack more than 64 bytes into three.
		if n, err := s2.DecodedLen(stored); err != nil || n != size || size/22 > len(stored) {
			return dst, damaged("a page is not of the size that its header gives")
		}
		plain, err = s2.Decode(resize(dst, size), stored)
	case codec == compress.Codecs.Uncompressed:
		plain = append(dst[:0], stored...)
	default:
		decoder, unknown := compress.GetCodec(codec)
		if unknown != nil {
			return dst, fmt.Errorf("it is compressed with %s, which dayclose does not read; write the file with Snappy, gzip or zstd", codec)
		}
		plain, err = compress.Decode(decoder, resize(dst, size), stored)
	}
	if err != nil || len(plain) != size {
		return dst, damaged("a page cannot be decompressed")
	}
	return plain, nil
}
