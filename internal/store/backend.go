// Package store reads and writes files on local disk, S3 and HDFS through one
// type, Path. A Resolver turns what the user typed into a Path.
package store

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// Backend is one file system or bucket. Names are clean, absolute and
// slash-separated. Methods are safe for concurrent use; Path's methods of the
// same names state their contracts, and storetest.Conform checks them.
type Backend interface {
	Stat(ctx context.Context, name string) (Info, error)
	List(ctx context.Context, name string) ([]Info, error)
	Open(ctx context.Context, name string) (File, error)
	Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	Create(ctx context.Context, name string) (Writer, error)
	CreateIfAbsent(ctx context.Context, name string, content []byte) error
	Move(ctx context.Context, from, to string) error
	Remove(ctx context.Context, name string) error
	Sync(ctx context.Context, folders []string) error
}

// Info is what a Backend knows of a file or folder. Name is its last element.
type Info struct {
	Name     string
	Dir      bool
	Size     int64
	Modified time.Time
}

func infoOf(file fs.FileInfo) Info {
	info := Info{Name: file.Name(), Dir: file.IsDir(), Modified: file.ModTime()}
	if !info.Dir {
		info.Size = file.Size()
	}
	return info
}

// Entry is a file or folder that was found.
type Entry struct {
	Path     Path
	Dir      bool
	Size     int64
	Modified time.Time
}

// File is open for reading at any offset, from several goroutines at once.
// A read returns io.EOF only at Size: a file that ends sooner is an error.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Writer makes a file, which appears under its name only when it is whole.
type Writer interface {
	io.Writer
	// Close makes the content durable and the file visible; see Path.Sync for its name. It fails if any Write did.
	Close() error
	// Abort discards the file. It does nothing after Close, so defer it.
	Abort()
}
