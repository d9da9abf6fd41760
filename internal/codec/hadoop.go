package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// maxChunk is far above Hadoop's buffer, which is 256 KiB by default and bounds each chunk.
const maxChunk = 32 << 20

// A hadoopReader reads what Hadoop's BlockCompressorStream writes: for each block its
// raw length, then chunks until that is met, each behind its compressed length.
type hadoopReader struct {
	source io.Reader
	// decode decompresses one chunk of at most limit bytes, into dst if that has room.
	decode func(dst, chunk []byte, limit int) ([]byte, error)

	owed          int // raw bytes that the block has yet to give
	chunk, buffer []byte
	unread        []byte
}

func (h *hadoopReader) Read(p []byte) (int, error) {
	for len(h.unread) == 0 {
		if err := h.readChunk(); err != nil {
			return 0, err
		}
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

func (h *hadoopReader) readChunk() (err error) {
	for h.owed == 0 {
		if h.owed, err = h.readLength(); err != nil {
			return err
		}
	}
	size, err := h.readLength()
	if err != nil {
		return noEOF(err)
	}
	if size > maxChunk {
		return fmt.Errorf("a chunk claims %d bytes, past the limit of %d", size, maxChunk)
	}
	h.chunk = slices.Grow(h.chunk[:0], size)[:size]
	if _, err := io.ReadFull(h.source, h.chunk); err != nil {
		return noEOF(err)
	}
	if h.buffer, err = h.decode(h.buffer, h.chunk, min(h.owed, maxChunk)); err != nil {
		return err
	}
	h.unread, h.owed = h.buffer, h.owed-len(h.buffer)
	return nil
}

func (h *hadoopReader) readLength() (int, error) {
	var length [4]byte
	if _, err := io.ReadFull(h.source, length[:]); err != nil {
		return 0, err
	}
	if length[0] >= 0x80 {
		return 0, errors.New("a length is negative, so these are not Hadoop's blocks")
	}
	return int(binary.BigEndian.Uint32(length[:])), nil
}

func decodeSnappy(dst, chunk []byte, limit int) ([]byte, error) {
	if size, err := s2.DecodedLen(chunk); err == nil && size > limit {
		return nil, errors.New("a chunk is larger than its block")
	}
	return s2.Decode(dst[:cap(dst)], chunk)
}

func decodeLZ4(dst, chunk []byte, limit int) ([]byte, error) {
	// An LZ4 chunk does not say how large it is, but none grows more than this.
	const bestRatio = 255
	limit = min(limit, bestRatio*len(chunk))
	dst = slices.Grow(dst[:0], limit)[:limit]
	size, err := lz4.UncompressBlock(chunk, dst)
	if err != nil {
		return nil, err
	}
	return dst[:size], nil
}
