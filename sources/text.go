package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"dayclose/internal/delimited"
	"dayclose/internal/table"
)

// A large plain file is read in ranges, and a place in it is the range's number above the line's.
const (
	rangeSize  = 8 << 20
	rangeShift = 24
)

func (f *file) newChunker(text io.Reader, first bool) *chunker {
	if f.layout == nil {
		return &chunker{text: text, cut: cutLines}
	}
	c := &chunker{text: text, cut: f.layout.Cut}
	if first {
		c.lines = uint64(f.layout.SkipLines)
	}
	return c
}

// decodeText decodes a chunk whose first line is at place.
func (f *file) decodeText(ctx context.Context, s *scanner, chunk []byte, place uint64) error {
	if f.layout == nil {
		return s.decodeLines(ctx, f.Part, f.found, chunk, place)
	}
	if s.textFile != f {
		request := s.requests[0]
		decoder, err := f.layout.Bind(request.Schema, request.Parser, request.AbsentIsNull)
		if err == nil {
			err = s.startRows(f.found)
		}
		if err != nil {
			return f.named(err)
		}
		s.textFile, s.text = f, decoder
	}
	// Sqoop, Hive and DataX write no header, and end each row. A person's editor may not.
	if f.layout.SkipLines == 0 && len(chunk) > 0 && chunk[len(chunk)-1] != '\n' && chunk[len(chunk)-1] != '\r' {
		f.in.note("%s has no line end after its last row, and may be cut off", f.Name)
	}
	err := s.text.Decode(chunk, func(row table.Row, line int) error {
		return s.emitRow(ctx, row, Origin{f.number, place + uint64(line)})
	})
	if fault := (*delimited.Error)(nil); errors.As(err, &fault) {
		return s.in.fault(ctx, Origin{f.number, place + uint64(fault.Line)}, err)
	}
	return err
}

// A byteRange is a split of a large plain file.
type byteRange struct {
	*file
	index uint64
}

func (f *file) rangeSplits() []split {
	var splits []split
	for start := int64(0); start < f.Size; start += rangeSize {
		splits = append(splits, byteRange{f, uint64(len(splits))})
	}
	return splits
}

func (r byteRange) part() *Part { return r.Part }

func (r byteRange) scan(ctx context.Context, s *scanner) error {
	return r.read(ctx, &s.buffer, s.chunkSize(), func(chunk []byte, line uint64) error {
		s.advance(int64(len(chunk)))
		return r.decodeText(ctx, s, chunk, r.index<<rangeShift|line)
	})
}

func (r byteRange) read(ctx context.Context, buffer *[]byte, size int, each func(chunk []byte, line uint64) error) error {
	start := int64(r.index)*rangeSize - 1
	if r.index == 0 {
		if start = 0; r.layout != nil {
			start = int64(r.layout.Skip)
		}
	}
	text, err := r.stream(ctx, start)
	if err != nil {
		return err
	}
	defer text.Close()
	chunks := r.newChunker(&lineRange{text: text, skipping: r.index > 0, left: int64(r.index+1)*rangeSize - 1 - start}, r.index == 0)
	for chunks.size = size; err == nil; {
		chunk, line, end := chunks.next(buffer)
		if end == io.EOF {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.rangeLines == nil {
				r.rangeLines = map[uint64]int{}
			}
			r.rangeLines[r.index] = int(line)
			return nil
		}
		if end != nil {
			return fmt.Errorf("%s, after byte %d: %w", r.Name, start, end)
		}
		if err = ctx.Err(); err == nil {
			err = each(chunk, line)
		}
	}
	return err
}

// locateInRange counts the lines of the earlier ranges, reading those that no scan has finished.
func (f *file) locateInRange(ctx context.Context, place uint64) string {
	line := int(place&(1<<rangeShift-1)) + 1
	var buffer []byte
	for index := range place >> rangeShift {
		f.mu.Lock()
		_, counted := f.rangeLines[index]
		f.mu.Unlock()
		if !counted && (byteRange{f, index}).read(ctx, &buffer, chunkSize, func([]byte, uint64) error { return nil }) != nil {
			return fmt.Sprintf("after byte %d", place>>rangeShift*rangeSize)
		}
		f.mu.Lock()
		line += f.rangeLines[index]
		f.mu.Unlock()
	}
	return fmt.Sprintf("line %d", line)
}

// textPieces cuts a stream of text into chunks.
func (f *file) textPieces(ctx context.Context, text io.Reader) pieces {
	chunks := f.newChunker(text, true)
	return func(s *scanner) (func() error, error) {
		chunks.size = s.chunkSize()
		chunk, line, err := chunks.next(&s.buffer)
		if err != nil && err != io.EOF {
			err = fmt.Errorf("%s, line %d: %w", f.Name, line+1, err)
		}
		return func() error { return f.decodeText(ctx, s, chunk, line) }, err
	}
}

func (f *file) messages(ctx context.Context, each func([][]byte) bool) error {
	opened, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer opened.close()
	var buffer []byte
	for chunks := f.newChunker(opened, true); f.found.isJSON && ctx.Err() == nil; {
		// A fault is left for the scan to report, with its place.
		if chunk, _, err := chunks.next(&buffer); err != nil || !each(slices.Collect(bytes.Lines(chunk))) {
			break
		}
	}
	return ctx.Err()
}
