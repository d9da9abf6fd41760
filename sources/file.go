package sources

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"dayclose/internal/avrofile"
	"dayclose/internal/codec"
	"dayclose/internal/delimited"
	"dayclose/internal/parquetfile"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// headSize is how much of a text file is looked at to learn its layout.
const headSize = 256 << 10

// A file is a part in a store.
type file struct {
	*Part
	in   *Input
	path store.Path

	mu sync.Mutex
	// What describe finds; never changed after that.
	found   *description
	kind    codec.Kind
	layout  *delimited.Layout // delimited text
	ranged  bool              // text that is read in byte ranges
	parquet *parquetfile.File

	rangeLines map[uint64]int // how many lines each range that was read holds
}

func (in *Input) firstFile() (*file, bool) {
	if in.first == nil {
		return nil, false
	}
	f, ok := in.first.reader.(*file)
	return f, ok
}

// packed reports whether the file is much smaller than its rows.
func (f *file) packed() bool { return f.kind != codec.Plain }

func (f *file) describe(ctx context.Context) (*description, error) {
	f.mu.Lock()
	found := f.found
	f.mu.Unlock()
	if found != nil {
		return found, nil
	}
	opened, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	opened.close()
	return f.found, nil
}

// An opened file is positioned at its first row, if it is text.
type opened struct {
	io.Reader
	avro    *avrofile.Reader
	closers []io.Closer
}

func (o *opened) close() {
	for _, closer := range o.closers {
		_ = closer.Close() // it was only read
	}
}

// open describes the file on the way, so that a small one is fetched only once.
func (f *file) open(ctx context.Context) (*opened, error) {
	o := &opened{}
	if err := f.openInto(ctx, o); err != nil {
		o.close()
		return nil, f.named(err)
	}
	return o, nil
}

func (f *file) openInto(ctx context.Context, o *opened) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Size == 0 { // Sqoop's mappers leave these
		f.found, o.Reader = &description{}, bytes.NewReader(nil)
		return nil
	}
	stream, err := f.stream(ctx, 0)
	if err != nil {
		return err
	}
	o.closers = append(o.closers, stream)
	raw := bufio.NewReaderSize(stream, 512)
	magic, err := raw.Peek(512)
	if err != nil && err != io.EOF {
		return err
	}
	magic = slices.Clone(magic)
	kind, err := codec.Sniff(f.Name, magic)
	if err != nil {
		return err
	}
	if o.Reader = raw; f.found == nil {
		f.kind = kind
	}
	switch kind {
	case codec.Parquet:
		return f.describeParquet(ctx)
	case codec.Avro:
		return f.openAvro(o)
	}
	plain, err := codec.NewReader(kind, raw)
	if err != nil {
		return err
	}
	o.closers = append(o.closers, plain)
	if o.Reader, err = codec.Text(plain, f.in.Encoding); err != nil {
		return err
	}
	var head []byte
	if f.found == nil {
		if head, o.Reader, err = f.describeText(o.Reader); err != nil {
			return err
		}
		f.ranged = f.Size > rangeSize && kind == codec.Plain && f.in.Encoding == "" && bytes.HasPrefix(head, magic) &&
			(f.layout == nil || f.layout.Splittable)
	}
	if f.layout != nil {
		_, err = io.CopyN(io.Discard, o.Reader, int64(f.layout.Skip))
	}
	return err
}

var errVanished = errors.New("the file was listed, but is not there")

func (f *file) stream(ctx context.Context, offset int64) (io.ReadCloser, error) {
	stream, err := f.path.Stream(ctx, offset)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", errVanished, err)
	}
	return stream, err
}

// failing is a reader that gives back an error met while looking ahead.
type failing struct{ error }

func (f failing) Read([]byte) (int, error) { return 0, f.error }

// describeText tells JSON lines from delimited text. It returns what it read, and a reader that starts over.
func (f *file) describeText(text io.Reader) (head []byte, again io.Reader, err error) {
	var buffer bytes.Buffer
	var end error
	found := &description{}
	for size := int64(headSize / 64); ; size *= 8 { // one line tells of JSON, and there may be thousands of files
		more := min(size, MaxLine) - int64(buffer.Len())
		buffer.Grow(int(min(more, f.Size)) + bytes.MinRead)
		_, end = io.CopyN(&buffer, text, more)
		head = buffer.Bytes()
		if found.json, found.isJSON = detectJSON(head); end != nil || found.isJSON ||
			size >= headSize && !looksLikeJSON(head) && bytes.ContainsAny(bytes.TrimLeft(head, "\r\n"), "\r\n") {
			break
		}
		if size >= MaxLine {
			return nil, nil, errLongLine
		}
	}
	again = io.MultiReader(bytes.NewReader(head), text)
	if end != nil {
		again = io.MultiReader(bytes.NewReader(head), failing{end})
	}
	switch {
	case found.isJSON:
		found.format = found.json.String()
	case end != nil && end != io.EOF:
		return nil, nil, end
	case looksLikeJSON(head):
		// No line tells the format, so all are tombstones, heartbeats or broken. Decoding says which.
		found.isJSON = true
	case len(bytes.TrimSpace(head)) > 0:
		if f.layout, err = delimited.Detect(head, end == io.EOF, f.in.Text, f.in.Declared, f.in.Hints); err != nil {
			return nil, nil, err
		}
		found.format = "text"
		for _, name := range f.layout.Names {
			found.columns = append(found.columns, table.Column{Name: name})
		}
	}
	f.found = found
	return head, again, nil
}

func looksLikeJSON(head []byte) bool {
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) > 0 && string(line) != "null" {
			rest := bytes.TrimLeft(bytes.TrimPrefix(line, []byte("[")), " \t")
			inner := bytes.TrimLeft(bytes.TrimPrefix(rest, []byte("{")), " \t")
			return len(rest) == 0 || rest[0] == '{' && (len(inner) == 0 || inner[0] == '"' || inner[0] == '}')
		}
	}
	return bytes.Contains(head, []byte("null"))
}

func detectJSON(head []byte) (changelog.Format, bool) {
	if looksLikeJSON(head) {
		for line := range bytes.Lines(head) {
			if format, ok := changelog.Detect(line); ok {
				return format, true
			}
		}
	}
	return 0, false
}

func isCutOff(err error) bool {
	return errors.Is(err, codec.ErrCutOff) || errors.Is(err, changelog.ErrCutOff) || errors.Is(err, delimited.ErrCutOff)
}

func (f *file) splits(ctx context.Context) ([]split, error) {
	if f.Size <= rangeSize && f.in.Format != parquetFormat {
		return []split{&stream{file: f}}, nil
	}
	if _, err := f.describe(ctx); err != nil {
		return nil, err
	}
	switch {
	case f.parquet != nil:
		return f.groupSplits(), nil
	case f.ranged:
		return f.rangeSplits(), nil
	}
	return []split{&stream{file: f}}, nil
}

func (f *file) locate(ctx context.Context, place uint64) string {
	_, _ = f.describe(ctx) // a place that was read has been described; another process may have read it
	switch {
	case f.kind == codec.Parquet:
		return fmt.Sprintf("row group %d, row %d", place>>groupShift, uint32(place)+1)
	case f.kind == codec.Avro:
		return fmt.Sprintf("row %d", place+1)
	case f.ranged:
		return f.locateInRange(ctx, place)
	}
	return fmt.Sprintf("line %d", place+1)
}
