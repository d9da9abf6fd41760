package parts

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
)

var schema = table.Schema{
	{Name: "id", Type: table.Type{Kind: table.Int, Bits: 64}},
	{Name: "note", Type: table.Type{Kind: table.Text}},
	{Name: "raw", Type: table.Type{Kind: table.Binary}},
}

type memoryFile struct {
	bytes.Buffer
	closed   int
	writeErr error
}

func (m *memoryFile) Write(data []byte) (int, error) {
	if m.writeErr != nil {
		return 0, m.writeErr
	}
	return m.Buffer.Write(data)
}

func (m *memoryFile) Close() error {
	m.closed++
	return nil
}

type folder []*memoryFile

func (f *folder) create() (io.WriteCloser, error) {
	*f = append(*f, &memoryFile{})
	return (*f)[len(*f)-1], nil
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, file *memoryFile) (*parquetfile.File, io.ReaderAt) {
	t.Helper()
	r := bytes.NewReader(file.Bytes())
	f, err := parquetfile.Open(r, r.Size())
	check(t, err)
	return f, r
}

func TestText(t *testing.T) {
	var source, files folder
	first := NewWriter(source.create, schema[:2], Encoding{})
	for id := range int64(3) {
		check(t, first.Write(table.Row{}.AppendInt(id).AppendString(`\N`)))
	}
	check(t, first.Close())
	f, r := open(t, source[0])

	w := NewWriter(files.create, schema, Encoding{Format: Text})
	check(t, w.Write(table.Row{}.AppendInt(-7).AppendString("a\x01b\nc\rd\\").AppendString("\xff\n")),
		w.Copy(f, r, 0, parquetfile.Keep{0b101}, table.Row{}.AppendNull(), &table.Parser{}), w.Close())
	const want = "-7\x01a\\\x01b\\nc\\rd\\\\\x01/wo=\n" + "0\x01\\\\\\N\x01\\N\n" + "2\x01\\\\\\N\x01\\N\n"
	if got := files[0].String(); got != want || w.Rows() != 3 {
		t.Errorf("%d rows: %q", w.Rows(), got)
	}
}

func TestFilesAreCreatedOnlyWhenNeeded(t *testing.T) {
	var files folder
	w := NewWriter(files.create, schema, Encoding{})
	if check(t, w.Close()); len(files) != 0 {
		t.Fatal("a file without rows")
	}
	if check(t, w.Touch(), w.Touch(), w.Close(), w.Touch(), w.Close()); len(files) != 1 || files[0].closed != 1 {
		t.Fatalf("%d files", len(files))
	}
	if f, _ := open(t, files[0]); len(f.Groups()) != 0 || len(f.Schema()) != len(schema) {
		t.Errorf("%v, %v", f.Groups(), f.Schema())
	}
}

func TestFullPartsAreFollowedByNewOnes(t *testing.T) {
	for _, format := range []string{Parquet, Text} {
		var files folder
		w := NewWriter(files.create, schema, Encoding{Format: format, Buffer: 64 << 10})
		w.limit = 100 << 10
		rng := rand.New(rand.NewPCG(1, 1))
		for range 50000 {
			check(t, w.Write(table.Row{}.AppendInt(rng.Int64()).AppendNull().AppendNull()))
		}
		check(t, w.Close())
		var rows int64
		for _, file := range files {
			if file.closed != 1 || file.Len() > 120<<10 {
				t.Errorf("%s: a part of %d bytes, closed %d times", format, file.Len(), file.closed)
			}
			if format == Text {
				rows += int64(bytes.Count(file.Bytes(), []byte("\n")))
				continue
			}
			f, _ := open(t, file)
			for _, group := range f.Groups() {
				rows += group.Rows
			}
		}
		if rows != 50000 {
			t.Errorf("%s: %d rows in %d parts", format, rows, len(files))
		}
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	full := errors.New("no space left")
	for _, format := range []string{Parquet, Text} {
		file := &memoryFile{writeErr: full}
		w := NewWriter(func() (io.WriteCloser, error) { return file, nil }, schema, Encoding{Format: format})
		check(t, w.Write(table.Row{0, 0, 0}))
		if err := w.Close(); !errors.Is(err, full) {
			t.Errorf("%s: %v", format, err)
		}
	}
}
