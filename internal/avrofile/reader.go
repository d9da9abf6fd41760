// Package avrofile reads Avro container files of flat records, as Sqoop writes them.
//
// One goroutine takes blocks from a Reader, and any number of Decoders, one for
// each goroutine, decompress them and turn them into rows.
package avrofile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"dayclose/internal/codec"
	"dayclose/internal/table"
)

const (
	magic    = "Obj\x01"
	syncSize = 16
	// maxBlock bounds a block, compressed or not. Writers aim at 64 KB, and Sqoop inlines values of up to 16 MiB.
	maxBlock  = 128 << 20
	maxHeader = 8 << 20
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the Avro data is damaged (%w): copy or extract the file again", fmt.Errorf(format, args...))
}

// A Reader hands out a file's blocks in order.
type Reader struct {
	Schema table.Schema // the file's own columns

	source      *bufio.Reader
	fields      []field
	compression string
	sync        []byte
	rows        int64
}

// A Block is a run of rows, still compressed. It owns its bytes.
type Block struct {
	First int64 // how many rows come before it
	Rows  int64
	data  []byte
}

// Size is the number of bytes that the block holds.
func (b Block) Size() int { return len(b.data) }

// Open reads a file's header. Here and in Next, the error for a file that ends early is codec.ErrCutOff.
func Open(source io.Reader) (*Reader, error) {
	r := &Reader{source: bufio.NewReaderSize(source, 256<<10)}
	metadata, err := r.readHeader()
	if err != nil {
		return nil, fmt.Errorf("the Avro header: %w", err)
	}
	r.compression = string(metadata["avro.codec"])
	if _, known := decompressors[r.compression]; !known {
		return nil, fmt.Errorf("its blocks are compressed with %q, which dayclose does not read: write it with deflate, snappy, zstandard or bzip2", r.compression)
	}
	if r.Schema, r.fields, err = parseSchema(metadata["avro.schema"]); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) readHeader() (map[string][]byte, error) {
	start, err := r.read(int64(len(magic)))
	if err != nil {
		return nil, err
	}
	if string(start) != magic {
		return nil, errors.New("it is not an Avro container file")
	}
	metadata, room := map[string][]byte{}, int64(maxHeader)
	for {
		count, err := r.long()
		if count < 0 && err == nil { // a size in bytes follows
			count = -count
			_, err = r.long()
		}
		if err != nil {
			return nil, err
		}
		if count == 0 {
			r.sync, err = r.read(syncSize)
			return metadata, err
		}
		for range count {
			var entry [2][]byte
			for i := range entry {
				if entry[i], err = r.sized(room); err != nil {
					return nil, err
				}
				room -= int64(len(entry[i])) + 1
			}
			metadata[string(entry[0])] = entry[1]
		}
	}
}

// Next returns the next block, or io.EOF after the last.
func (r *Reader) Next() (Block, error) {
	if _, err := r.source.Peek(1); err != nil {
		return Block{}, err
	}
	b, err := r.readBlock()
	if err != nil {
		return Block{}, fmt.Errorf("the block after row %d: %w", r.rows, err)
	}
	r.rows += b.Rows
	return b, nil
}

func (r *Reader) readBlock() (b Block, err error) {
	b.First = r.rows
	if b.Rows, err = r.long(); err != nil {
		return b, err
	}
	if b.Rows < 0 || b.Rows > maxBlock {
		return b, damaged("it claims %d rows", b.Rows)
	}
	if b.data, err = r.sized(maxBlock); err != nil {
		return b, err
	}
	sync, err := r.read(syncSize)
	if err == nil && !bytes.Equal(sync, r.sync) {
		err = damaged("it does not end in the file's marker")
	}
	return b, err
}

func (r *Reader) long() (int64, error) {
	n, err := binary.ReadVarint(r.source)
	return n, cutOff(err)
}

func (r *Reader) sized(limit int64) ([]byte, error) {
	size, err := r.long()
	if err != nil {
		return nil, err
	}
	if size < 0 || size > limit {
		return nil, damaged("it claims %d bytes, and the limit is %d", size, limit)
	}
	return r.read(size)
}

func (r *Reader) read(size int64) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(r.source, data)
	return data, cutOff(err)
}

func cutOff(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return codec.ErrCutOff
	}
	return err
}
