package codec

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxZstdWindow is what the zstd command accepts by default.
const maxZstdWindow = 128 << 20

// NewReader decompresses r, through all its members if several were joined. A kind that
// is not compressed is passed through. Close frees the decoder, and leaves r open.
func NewReader(kind Kind, r io.Reader) (io.ReadCloser, error) {
	if !kind.Compressed() {
		return io.NopCloser(r), nil
	}
	d := &decompressor{kind: kind, source: watchedReader{Reader: r}}
	var err error
	if d.decoder, err = newDecoder(kind, bufio.NewReaderSize(&d.source, 256<<10)); err != nil {
		return nil, d.explain(noEOF(err))
	}
	return d, nil
}

func newDecoder(kind Kind, r *bufio.Reader) (io.Reader, error) {
	switch {
	case kind == Gzip:
		return gzip.NewReader(r)
	case kind == Bzip2:
		return bzip2.NewReader(r), nil
	case kind == Zlib:
		member, err := zlib.NewReader(r)
		return &zlibMembers{member, r}, err
	case kind == Zstd:
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	// Tools other than Hadoop give the same suffixes to the two codecs' own stream formats.
	case startsWith(r, snappyStreamMagic):
		return s2.NewReader(r), nil
	case startsWith(r, lz4FrameMagic):
		return lz4.NewReader(r), nil
	case kind == HadoopSnappy:
		return &hadoopReader{source: r, decode: decodeSnappy}, nil
	}
	return &hadoopReader{source: r, decode: decodeLZ4}, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic)) // a watchedReader repeats its error to the next read
	return string(head) == magic
}

// A watchedReader remembers a failure of the storage, so that it is not blamed on the file.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Reader.Read(p)
	}
	return n, w.err
}

type decompressor struct {
	kind    Kind
	source  watchedReader
	decoder io.Reader
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	if err != nil {
		err = d.explain(err)
	}
	return n, err
}

func (d *decompressor) explain(err error) error {
	switch {
	case d.source.err != nil && d.source.err != io.EOF:
		return d.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data ends early: %w", d.kind, ErrCutOff)
	}
	return fmt.Errorf("the %s data is damaged (%w): copy or extract the file again", d.kind, err)
}

func (d *decompressor) Close() error {
	if closer, ok := d.decoder.(io.Closer); ok {
		_ = closer.Close() // it only repeats what Read has reported
	}
	return nil
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// zlibMembers reads on after the first stream, where the library would stop without a word.
type zlibMembers struct {
	member io.Reader
	source *bufio.Reader
}

func (z *zlibMembers) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if _, err = z.source.Peek(1); err != nil {
		return n, err
	}
	next, err := zlib.NewReader(z.source)
	if err == nil {
		z.member = next
	}
	return n, noEOF(err)
}
