package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

var errNotAFile = errors.New("it is not a regular file; save its content to one")

// local is the machine's own file system.
type local struct{}

func openLocal() (Backend, error) { return local{}, nil }

func (local) Stat(_ context.Context, name string) (Info, error) {
	file, err := os.Stat(name)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return Info{}, fs.ErrNotExist
	case err != nil:
		return Info{}, err
	case !file.IsDir() && !file.Mode().IsRegular():
		return Info{}, errNotAFile // a pipe's size of 0 would pass for an empty file
	}
	return infoOf(file), nil
}

func (l local) List(ctx context.Context, name string) ([]Info, error) {
	children, err := os.ReadDir(name)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(children))
	for _, child := range children {
		info, err := l.Stat(ctx, path.Join(name, child.Name()))
		switch {
		case err == nil:
			infos = append(infos, info)
		case child.Type()&^fs.ModeDir != 0:
			// A broken link or a pipe is listed, and not as empty, so that it
			// fails whoever wants its content and nobody else.
			infos = append(infos, Info{Name: child.Name(), Size: 1})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return infos, nil
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func (l local) Open(ctx context.Context, name string) (File, error) {
	if info, err := l.Stat(ctx, name); err != nil { // opening a pipe would block
		return nil, err
	} else if info.Dir {
		return nil, syscall.EISDIR
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return localFile{File: file, size: info.Size()}, nil
}

func (local) Stream(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	if offset != 0 {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

// localWriter fills a temporary file, which place then gives its name.
type localWriter struct {
	*os.File
	name  string
	place func(from, to string) error
	dirty int // bytes that the disk has not been asked to take yet
}

// Write keeps the disk busy while the file is made, so that Close has little to wait for.
func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if w.dirty += n; w.dirty >= 4<<20 {
		w.dirty = 0
		startWriting(w.File)
	}
	return n, err
}

func newLocalWriter(name string, place func(from, to string) error) (Writer, error) {
	if err := makeFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(temporaryName(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localWriter{File: file, name: name, place: place}, nil
}

// temporaryName is a hidden sibling of name: ".NAME.RANDOM.tmp".
func temporaryName(name string) string {
	return path.Join(path.Dir(name), "."+path.Base(name)+"."+rand.Text()[:12]+".tmp")
}

func (w *localWriter) Close() error {
	defer w.Abort()
	if err := w.Sync(); err != nil {
		return err
	}
	if err := w.File.Close(); err != nil {
		return err
	}
	return w.place(w.Name(), w.name)
}

func (w *localWriter) Abort() {
	_ = w.File.Close()
	_ = os.Remove(w.Name())
}

func (local) Create(_ context.Context, name string) (Writer, error) {
	return newLocalWriter(name, os.Rename)
}

func (l local) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	writer, err := newLocalWriter(name, link)
	if err != nil {
		return err
	}
	if err := fill(writer, content); err != nil {
		return err
	}
	return l.Sync(ctx, []string{path.Dir(name)})
}

// link is a rename that cannot replace.
func link(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) {
		return fmt.Errorf("publishing needs a file system with hard links: %w", err)
	}
	return err
}

func (l local) Move(ctx context.Context, from, to string) error {
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	if err := makeFolder(path.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if errors.Is(err, syscall.EXDEV) {
		return l.moveAcrossDisks(ctx, from, to)
	}
	return err
}

// moveAcrossDisks serves an output folder that is a link or a mount point.
func (l local) moveAcrossDisks(ctx context.Context, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	writer, err := l.Create(ctx, to)
	if err != nil {
		return err
	}
	if _, err := io.Copy(writer, source); err != nil {
		writer.Abort()
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	if err := l.Sync(ctx, []string{path.Dir(to)}); err != nil {
		return err
	}
	return l.Remove(ctx, from)
}

func (local) Remove(_ context.Context, name string) error {
	link, err := os.Lstat(name)
	if err != nil {
		return err
	}
	if target, err := os.Stat(name); err == nil && target.IsDir() && !link.IsDir() {
		return nil // a link to a folder is the user's, and the folder may be full
	}
	if err := os.Remove(name); !errors.Is(err, fs.ErrExist) { // not empty
		return err
	}
	return nil
}

// realName resolves the symbolic links in as much of name as exists.
func realName(name string) string {
	if _, err := os.Stat(name); err == nil { // one call, where resolving takes one for each element
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			return resolved
		}
	}
	if name == "/" {
		return name
	}
	return path.Join(realName(path.Dir(name)), path.Base(name))
}
