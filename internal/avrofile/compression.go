package avrofile

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// A decompressor's result is valid until its next call.
type decompressor func(block []byte) ([]byte, error)

var decompressors = map[string]func() decompressor{
	"": stored, "null": stored, "deflate": deflate, "snappy": snappy, "zstandard": zstandard,
	"bzip2": func() decompressor { return streamed(bzip2.NewReader) },
}

var errLargeBlock = fmt.Errorf("a block is larger than the limit of %d MiB", maxBlock>>20)

func stored() decompressor { return func(block []byte) ([]byte, error) { return block, nil } }

func deflate() decompressor {
	inflater := flate.NewReader(nil)
	return streamed(func(r io.Reader) io.Reader {
		_ = inflater.(flate.Resetter).Reset(r, nil) // it cannot fail
		return inflater
	})
}

func streamed(open func(io.Reader) io.Reader) decompressor {
	var buffer bytes.Buffer
	return func(block []byte) ([]byte, error) {
		buffer.Reset()
		n, err := buffer.ReadFrom(io.LimitReader(open(bytes.NewReader(block)), maxBlock+1))
		if n > maxBlock {
			err = errLargeBlock
		}
		return buffer.Bytes(), err
	}
}

func snappy() decompressor {
	var buffer []byte
	return func(block []byte) (_ []byte, err error) {
		end := len(block) - crc32.Size
		if end < 0 {
			return nil, errors.New("a block has no checksum")
		}
		if size, err := s2.DecodedLen(block[:end]); err == nil && size > maxBlock {
			return nil, errLargeBlock
		}
		buffer, err = s2.Decode(buffer[:cap(buffer)], block[:end])
		if err == nil && crc32.ChecksumIEEE(buffer) != binary.BigEndian.Uint32(block[end:]) {
			err = errors.New("a block does not match its checksum")
		}
		return buffer, err
	}
}

func zstandard() decompressor {
	// Without a stream to read, the decoder starts no goroutine and needs no Close. These options are valid.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlock))
	var buffer []byte
	return func(block []byte) (_ []byte, err error) {
		buffer, err = decoder.DecodeAll(block, buffer[:0])
		return buffer, err
	}
}
