package sources_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

var numbered = table.Schema{{Name: "id", Type: table.Type{Kind: table.Int, Bits: 64}}, {Name: "note", Type: table.Type{Kind: table.Text}}}

func open(t *testing.T, name string, content []byte) (*sources.Input, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return sources.Open(t.Context(), &store.Resolver{}, sources.Options{Flag: "--offline", Paths: []string{path}, Declared: numbered})
}

// scan returns where each id was read, and fails for one that is read twice.
func scan(t *testing.T, in *sources.Input, how sources.Scan) (map[int64]sources.Origin, error) {
	t.Helper()
	var mu sync.Mutex
	found := map[int64]sources.Origin{}
	return found, in.ScanRows(t.Context(), how, &sources.Request{Schema: numbered, Parser: &table.Parser{}}, func(int) func(table.Row, sources.Origin) error {
		return func(row table.Row, at sources.Origin) error {
			mu.Lock()
			defer mu.Unlock()
			if _, twice := found[row.Cell(0).Int()]; twice {
				return errors.New("read twice")
			}
			found[row.Cell(0).Int()] = at
			return nil
		}
	})
}

// largeText has a line for each id from 1. Lines end just before, at and just after
// the edges of the 8 MiB ranges, and one covers a whole range.
func largeText() (text []byte, lines int) {
	const edge = 8 << 20
	random := rand.New(rand.NewPCG(1, 1))
	line := func(size int) {
		lines++
		start := len(text)
		text = fmt.Appendf(text, "%d\x01", lines)
		text = append(append(text, bytes.Repeat([]byte("x"), size-1-len(text)+start)...), '\n')
	}
	for i, past := range []int{-1, 0, 1} {
		for len(text) < (i+1)*edge-5000 {
			line(20 + random.IntN(4000))
		}
		line((i+1)*edge + past - len(text))
	}
	line(2*edge + 100)
	line(20)
	return text, lines
}

func TestLargeFileIsReadOnceWithItsLineNumbers(t *testing.T) {
	text, lines := largeText()
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := writer.Write(text); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"plain": text, "packed.gz": packed.Bytes()} {
		in, err := open(t, name, content)
		if err != nil {
			t.Fatal(err)
		}
		found, err := scan(t, in, sources.Scan{Workers: 3})
		if err != nil || len(found) != lines {
			t.Fatalf("%s: read %d of %d lines: %v", name, len(found), lines, err)
		}
		for id, at := range found {
			if where := in.Locate(t.Context(), at); !strings.HasSuffix(where, fmt.Sprint(name, ", line ", id)) {
				t.Fatalf("line %d is located at %s", id, where)
			}
		}
	}
}

func TestFaultInALaterRangeNamesItsLine(t *testing.T) {
	text, lines := largeText()
	in, err := open(t, "part", append(text, "x\x01y\n"...))
	if err != nil {
		t.Fatal(err)
	}
	// Only the last share is read, so the earlier lines have to be counted afterwards.
	_, err = scan(t, in, sources.Scan{Workers: 1, Slice: 5, Slices: 6})
	if want := fmt.Sprintf("part, line %d: column id", lines+1); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %s", err, want)
	}
}

func TestLinePastTheLimitIsRefused(t *testing.T) {
	for _, start := range []string{"", "1\x01a\n"} {
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		if _, err := io.WriteString(writer, start+"2\x01"+strings.Repeat("x", sources.MaxLine+1<<20)+"\n"); errors.Join(err, writer.Close()) != nil {
			t.Fatal(err)
		}
		in, err := open(t, "part.gz", packed.Bytes())
		if err == nil {
			_, err = scan(t, in, sources.Scan{Workers: 1})
		}
		if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestVersionSurvivesItsEncoding(t *testing.T) {
	row := table.Row{}.AppendInt(7).AppendNull().AppendString("new")
	for _, want := range []sources.Version{
		{Commit: clock.NoInstant, Row: row, Changed: clock.NoWall},
		{
			Op: changelog.Update, Commit: -5, Row: row, Old: table.Row{1, 2}.AppendInt(300), HasBefore: true,
			Xid: math.MaxUint64, HasXid: true, Place: changelog.LastPlace, HasPlace: true,
			Server: math.MaxUint32, File: 100000, Offset: 1 << 40, HasPosition: true,
			Side: sources.Realtime, Changed: 12, Origin: sources.Origin{Part: 5000, Place: 1 << 50}, Moved: true,
			Shard: []byte("db.t"), Sequence: []byte("1_10"),
		},
	} {
		var got sources.Version
		if got.Decode(want.Append(nil)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if before := (table.Row{}).AppendInt(7).AppendInt(300).AppendString("new"); want.HasBefore && !bytes.Equal(got.AppendBefore(nil), before) {
			t.Errorf("before-image %q, want %q", got.AppendBefore(nil), before)
		}
	}
}

func TestBeforeImageOfAColumnFarIntoTheRow(t *testing.T) {
	long := strings.Repeat("x", 200)
	start := table.Row{}.AppendString(long)
	old := table.Row(binary.AppendUvarint([]byte{1}, uint64(len(start)))).AppendString(long + "y")
	v := sources.Version{Row: slices.Clone(start).AppendInt(5).AppendNull(), Old: old}
	if got, want := v.AppendBefore(nil), start.AppendString(long+"y").AppendNull(); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
