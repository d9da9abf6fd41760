package sources

import (
	"context"
	"io"
	"sync"

	"dayclose/internal/codec"
)

// A stream is a split that must be read from its start: a small, compressed or quoted
// file. Workers take turns to cut a piece from it, and decode their pieces at once.
type stream struct {
	file *file

	mu     sync.Mutex
	opened *opened
	cut    pieces
	done   bool
}

// pieces cuts the next piece for a worker, and returns what decodes it. The end is io.EOF.
type pieces func(s *scanner) (decode func() error, err error)

func (st *stream) part() *Part { return st.file.Part }

func (st *stream) scan(ctx context.Context, s *scanner) error {
	for {
		decode, err := st.next(ctx, s)
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = decode()
		}
		if err != nil {
			return err
		}
	}
}

// next gives a failure to the worker that meets it, and io.EOF to the others.
func (st *stream) next(ctx context.Context, s *scanner) (decode func() error, err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.done {
		return nil, io.EOF
	}
	if err = ctx.Err(); err == nil && st.opened == nil {
		err = st.start(ctx)
	}
	if err == nil {
		decode, err = st.cut(s)
	}
	if err != nil {
		st.finish()
		s.advance(st.file.Size)
	}
	return decode, err
}

func (st *stream) start(ctx context.Context) (err error) {
	f := st.file
	if st.opened, err = f.open(ctx); err != nil {
		return err
	}
	switch f.kind {
	case codec.Parquet:
		st.cut = f.groupPieces(ctx)
	case codec.Avro:
		st.cut = f.avroPieces(ctx, st.opened.avro)
	default:
		st.cut = f.textPieces(ctx, st.opened)
	}
	return nil
}

func (st *stream) finish() {
	if st.opened != nil {
		st.opened.close()
	}
	st.opened, st.cut, st.done = nil, nil, true
}
