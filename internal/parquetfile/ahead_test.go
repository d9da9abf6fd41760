package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"testing"

	"dayclose/internal/table"
)

// A server is a remote file that calls a hook before each read.
type server struct {
	io.ReaderAt
	before func() error
}

func (server) IsRemote() bool { return true }

func (s server) ReadAt(dst []byte, offset int64) (int, error) {
	if err := s.before(); err != nil {
		return 0, err
	}
	return s.ReaderAt.ReadAt(dst, offset)
}

func TestFetchingAheadGivesTheChunksBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 1<<16)
	for i := range data {
		data[i] = byte(rng.Uint32())
	}
	var c cursor // one for all chunks, some of which are left in the middle of a fetch
	for range 2000 {
		at := rng.IntN(len(data))
		end := at + rng.IntN(min(5000, len(data)-at))
		c.reset(server{bytes.NewReader(data), func() error { return nil }}, nil, &chunk{start: int64(at), end: int64(end)}, 0)
		c.pages.start(1 + rng.IntN(600))
		for at < end && rng.IntN(20) > 0 {
			page := pageHeader{stored: 1 + rng.IntN(min(end-at, 1+rng.IntN(900)))}
			if rng.IntN(3) == 0 {
				c.pages.skip(&page)
			} else if got := must(c.pages.body(&page)); !bytes.Equal(got, data[at:at+page.stored]) {
				t.Fatalf("the %d bytes at %d are wrong", page.stored, at)
			}
			if at += page.stored; c.pages.left() != int64(end-at) {
				t.Fatalf("%d bytes are left, want %d", c.pages.left(), end-at)
			}
		}
	}
}

func TestRemoteColumnsAreAskedForTogether(t *testing.T) {
	schema := schemaOf(integer, text, decimal(18, 2))
	want := randomRows(rand.New(rand.NewPCG(3, 4)), schema, 500)
	data := writeRows(t, schema, Options{}, want)
	read := func(before func() error) (rows []table.Row, err error) {
		err = new(Decoder).Read(must(open(data)), server{bytes.NewReader(data), before}, 0, 0, 500, schema, shanghai,
			func(row table.Row, _ int64) error {
				rows = append(rows, bytes.Clone(row))
				return nil
			})
		return rows, err
	}

	var asked sync.WaitGroup // the server answers none until it has been asked for all
	asked.Add(len(schema))
	sameRows(t, schema, must(read(func() error { asked.Done(); asked.Wait(); return nil })), want)

	broken := errors.New("the line is down")
	if _, err := read(func() error { return broken }); !errors.Is(err, broken) {
		t.Fatalf("got %v, want the server's error", err)
	}
}
