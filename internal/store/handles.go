package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// errCutShort is distinct from io.ErrUnexpectedEOF, which callers of
// io.ReadFull take for the end of a file.
var errCutShort = errors.New("the data ended before the end of the file; run again once nothing is changing it")

// wholeFile gives every back end's File the same behaviour at its end.
type wholeFile struct {
	File
	ctx  context.Context
	path Path
}

func (f wholeFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, f.path.failed("read", fs.ErrInvalid)
	}
	want := int(min(int64(len(buffer)), max(f.Size()-offset, 0)))
	if want > 0 {
		if n, err := f.File.ReadAt(buffer[:want], offset); n < want {
			if destination, ok := f.path.movedAway(err); ok {
				return f.readMoved(destination, buffer, offset)
			}
			if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				err = errCutShort
			}
			return n, f.path.failed("read", err)
		}
	}
	if want < len(buffer) {
		return want, io.EOF
	}
	return want, nil
}

// IsRemote tells a reader that it pays to ask for several ranges at once.
func (f wholeFile) IsRemote() bool {
	_, remote := f.File.(*remoteFile)
	return remote
}

func (f wholeFile) readMoved(destination Path, buffer []byte, offset int64) (int, error) {
	moved, err := destination.Open(f.ctx)
	if err != nil {
		return 0, err
	}
	defer moved.Close()
	return moved.ReadAt(buffer, offset)
}

// namedStream puts the file's name in errors, and follows a file that moves.
type namedStream struct {
	io.ReadCloser
	ctx    context.Context
	path   Path
	offset int64
}

func (s *namedStream) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	s.offset += int64(n)
	if destination, ok := s.path.movedAway(err); ok {
		moved, err := destination.volume.Stream(s.ctx, destination.name, s.offset)
		if err != nil {
			return n, s.path.failed("read", err)
		}
		_ = s.Close()
		s.ReadCloser, s.path = moved, destination
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, s.path.failed("read", err)
}

// onceWriter ends a back end's Writer exactly once, and never closes it after a
// failed write.
type onceWriter struct {
	writer Writer
	path   Path
	err    error
	ended  bool
}

func (w *onceWriter) Write(data []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.ended {
		return 0, w.path.failed("write", fs.ErrClosed)
	}
	n, err := w.writer.Write(data)
	w.err = w.path.failed("write", err)
	return n, w.err
}

func (w *onceWriter) Close() error {
	if w.err != nil {
		w.Abort()
	}
	if !w.ended {
		w.ended = true
		w.err = w.path.failed("write", w.writer.Close())
	}
	return w.err
}

func (w *onceWriter) Abort() {
	if w.ended {
		return
	}
	w.ended = true
	w.writer.Abort()
	if w.err == nil {
		w.err = w.path.failed("write", fs.ErrClosed)
	}
}
