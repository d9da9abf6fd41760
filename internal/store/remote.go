package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// patience is how long a server may stay silent before the attempt has failed.
const patience = time.Minute

// retryWaits outlast a name node's failover and a burst of throttling.
var retryWaits = []time.Duration{
	100 * time.Millisecond, 400 * time.Millisecond, time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second,
}

var errChanged = errors.New("the file changed while it was being read; run again once nothing is changing it")

// transient marks a failure that another attempt may not meet.
type transient struct{ error }

// retry repeats attempt while it fails with a transient error, a bounded number
// of times. The final error hides its cause from errors.Is: a connection's
// io.EOF must not pass for the end of a file.
func retry(ctx context.Context, attempt func() error) error {
	for tries := 0; ; tries++ {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !errors.As(err, new(transient)) {
			return err
		}
		if tries == len(retryWaits) {
			return fmt.Errorf("%s (gave up after %d attempts; check that the server is up and can be reached)", err.Error(), tries+1)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryWaits[tries]):
		}
	}
}

// remoteFile is one version of a file on a server.
type remoteFile struct {
	ctx  context.Context
	size int64
	// fetch makes one attempt to read [start, end), and fails with errChanged
	// if that version is gone.
	fetch func(start, end int64) (io.ReadCloser, error)
}

func (f *remoteFile) Size() int64  { return f.size }
func (f *remoteFile) Close() error { return nil }

func (f *remoteFile) ReadAt(buffer []byte, offset int64) (int, error) {
	section := &remoteSection{file: f, offset: offset, end: min(offset+int64(len(buffer)), f.size)}
	defer section.drop()
	return io.ReadFull(section, buffer)
}

func (f *remoteFile) from(offset int64) io.ReadCloser {
	return &remoteSection{file: f, offset: offset, end: f.size}
}

// remoteSection counts bytes itself, so that however a connection ends, it
// either resumes at the right place or fails.
type remoteSection struct {
	file        *remoteFile
	offset, end int64
	body        io.ReadCloser
}

func (s *remoteSection) Read(buffer []byte) (int, error) {
	if s.offset >= s.end {
		return 0, io.EOF
	}
	if len(buffer) == 0 {
		return 0, nil
	}
	if err := s.file.ctx.Err(); err != nil {
		return 0, err
	}
	buffer = buffer[:min(int64(len(buffer)), s.end-s.offset)]
	var n int
	err := retry(s.file.ctx, func() (err error) {
		if s.body == nil {
			if s.body, err = s.file.fetch(s.offset, s.end); err != nil {
				return err
			}
		}
		if n, err = io.ReadAtLeast(s.body, buffer, 1); err != nil {
			s.drop()
			return transient{fmt.Errorf("the transfer broke off at byte %d: %w", s.offset, err)}
		}
		return nil
	})
	s.offset += int64(n)
	return n, err
}

func (s *remoteSection) drop() {
	if s.body != nil {
		_ = s.body.Close() // all that was wanted of it has been counted
		s.body = nil
	}
}

func (s *remoteSection) Close() error {
	s.drop()
	return nil
}

// afterCancel gives clean-up a few seconds, even once ctx has ended.
func afterCancel(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
}
