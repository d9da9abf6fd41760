// Package storetest holds what tests of storage share: the conformance suite
// that every back end passes, and a wrapper that injects faults.
package storetest

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"syscall"

	"dayclose/internal/store"
)

// ErrInjected is the failure that Faults causes, except for a full disk.
var ErrInjected = errors.New("injected fault")

// Mode is a kind of fault.
type Mode string

const (
	// FailOnce fails operation At, which has no effect.
	FailOnce Mode = "fail once"
	// LoseAnswer performs operation At and then reports that it failed.
	LoseAnswer Mode = "lose answer"
	// Crash fails every operation from At on, clean-up included, as a kill would.
	Crash Mode = "crash"
	// DiskFull fails all that needs space from operation At on. A write gets halfway.
	DiskFull Mode = "disk full"
)

// Modes lists every Mode.
var Modes = []Mode{FailOnce, LoseAnswer, Crash, DiskFull}

// Faults counts storage operations, each read, write and close among them, and
// fails those that Mode and At choose. Give its Wrap to a store.Resolver, and
// raise At from 1 until a run ends without Reached.
type Faults struct {
	Mode Mode
	// At counts from 1. With 0 nothing fails.
	At int
	// Pause, if set, runs before operation At: with no Mode, it lets a test put
	// a whole other run between any two steps of this one.
	Pause func()

	count atomic.Int64
}

// Count is the number of operations so far.
func (f *Faults) Count() int { return int(f.count.Load()) }

// Reached reports whether operation At was attempted.
func (f *Faults) Reached() bool { return f.At > 0 && f.Count() >= f.At }

// Wrap returns backend with the faults.
func (f *Faults) Wrap(backend store.Backend) store.Backend { return faulty{backend, f} }

const needsSpace, needsNoSpace = true, false

func (f *Faults) run(space bool, operation func() error) error {
	n := int(f.count.Add(1))
	if n == f.At && f.Pause != nil {
		f.Pause()
	}
	switch {
	case f.At == 0 || n < f.At:
	case f.Mode == Crash, f.Mode == FailOnce && n == f.At:
		return ErrInjected
	case f.Mode == DiskFull && space:
		return syscall.ENOSPC
	case f.Mode == LoseAnswer && n == f.At:
		_ = operation()
		return ErrInjected
	}
	return operation()
}

func get[T any](f *Faults, space bool, operation func() (T, error)) (T, error) {
	var result T
	err := f.run(space, func() (err error) {
		result, err = operation()
		return err
	})
	if errors.Is(err, ErrInjected) {
		switch handle := any(result).(type) {
		case store.Writer:
			handle.Abort()
		case io.Closer:
			_ = handle.Close()
		}
		return *new(T), err
	}
	return result, err
}

type faulty struct {
	backend store.Backend
	faults  *Faults
}

func (b faulty) Stat(ctx context.Context, name string) (store.Info, error) {
	return get(b.faults, needsNoSpace, func() (store.Info, error) { return b.backend.Stat(ctx, name) })
}

func (b faulty) List(ctx context.Context, name string) ([]store.Info, error) {
	return get(b.faults, needsNoSpace, func() ([]store.Info, error) { return b.backend.List(ctx, name) })
}

func (b faulty) Open(ctx context.Context, name string) (store.File, error) {
	file, err := get(b.faults, needsNoSpace, func() (store.File, error) { return b.backend.Open(ctx, name) })
	return faultyFile{file, b.faults}, err
}

func (b faulty) Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	stream, err := get(b.faults, needsNoSpace, func() (io.ReadCloser, error) { return b.backend.Stream(ctx, name, offset) })
	return faultyStream{stream, b.faults}, err
}

func (b faulty) Create(ctx context.Context, name string) (store.Writer, error) {
	writer, err := get(b.faults, needsSpace, func() (store.Writer, error) { return b.backend.Create(ctx, name) })
	return faultyWriter{writer, b.faults}, err
}

func (b faulty) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	return b.faults.run(needsSpace, func() error { return b.backend.CreateIfAbsent(ctx, name, content) })
}

func (b faulty) Move(ctx context.Context, from, to string) error {
	return b.faults.run(needsSpace, func() error { return b.backend.Move(ctx, from, to) })
}

func (b faulty) Remove(ctx context.Context, name string) error {
	return b.faults.run(needsNoSpace, func() error { return b.backend.Remove(ctx, name) })
}

func (b faulty) Sync(ctx context.Context, folders []string) error {
	return b.faults.run(needsNoSpace, func() error { return b.backend.Sync(ctx, folders) })
}

type faultyFile struct {
	store.File
	faults *Faults
}

func (f faultyFile) ReadAt(buffer []byte, offset int64) (int, error) {
	return get(f.faults, needsNoSpace, func() (int, error) { return f.File.ReadAt(buffer, offset) })
}

type faultyStream struct {
	io.ReadCloser
	faults *Faults
}

func (s faultyStream) Read(buffer []byte) (int, error) {
	return get(s.faults, needsNoSpace, func() (int, error) { return s.ReadCloser.Read(buffer) })
}

type faultyWriter struct {
	store.Writer
	faults *Faults
}

func (w faultyWriter) Write(data []byte) (int, error) {
	n, err := get(w.faults, needsSpace, func() (int, error) { return w.Writer.Write(data) })
	if errors.Is(err, syscall.ENOSPC) {
		n, _ = w.Writer.Write(data[:len(data)/2])
	}
	return n, err
}

func (w faultyWriter) Close() error {
	closed := false
	err := w.faults.run(needsSpace, func() error {
		closed = true
		return w.Writer.Close()
	})
	if !closed {
		w.Writer.Abort()
	}
	return err
}
