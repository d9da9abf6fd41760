package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// The client's only rename overwrites, but HDFS never lets a folder replace one
// that has content. So CreateIfAbsent stores NAME as NAME.dayclose-once/content,
// and the other methods show that folder as the file NAME.
const onceSuffix, onceContent = ".dayclose-once", "/content"

// hdfsStore is one name service. It connects on first use.
type hdfsStore struct {
	options hdfs.ClientOptions

	mutex  sync.Mutex
	client *hdfs.Client
}

func (h *hdfsStore) connect() (client *hdfs.Client, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.client == nil {
		h.client, err = hdfs.NewClient(h.options)
	}
	return h.client, err
}

// attempt runs one operation and turns the library's errors into this package's.
func (h *hdfsStore) attempt(operation func(*hdfs.Client) error) error {
	client, err := h.connect()
	if err == nil {
		err = operation(client)
	}
	return interpretHDFS(err)
}

func (h *hdfsStore) call(ctx context.Context, operation func(*hdfs.Client) error) error {
	return retry(ctx, func() error { return h.attempt(operation) })
}

func interpretHDFS(err error) error {
	if err == nil {
		return nil
	}
	for _, final := range []error{
		syscall.ENOTEMPTY, syscall.EISDIR, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, errChanged, errStillOpen,
	} {
		if errors.Is(err, final) {
			return final
		}
	}
	remote, ok := errors.AsType[hdfsException](err)
	if !ok {
		return transient{err}
	}
	message, _, _ := strings.Cut(remote.Message(), "\n") // a Java stack trace follows
	exception := strings.TrimPrefix(path.Ext(remote.Exception()), ".")
	plain := fmt.Errorf("%s: %s", exception, message)
	switch {
	case exception == "FileNotFoundException":
		return fs.ErrNotExist
	case exception == "AccessControlException":
		return fmt.Errorf("%w: %s", fs.ErrPermission, message)
	case exception == "RetriableException", exception == "StandbyException":
		return transient{plain}
	}
	return plain
}

type hdfsException interface {
	error
	hdfs.Error
}

// openReader opens name, whichever way it was stored.
func openReader(client *hdfs.Client, name string) (*hdfs.FileReader, error) {
	reader, err := client.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return client.Open(name + onceSuffix + onceContent)
	}
	if remote, ok := errors.AsType[hdfsException](err); ok && strings.Contains(remote.Message(), "is not a directory") {
		return nil, fs.ErrNotExist
	}
	return reader, err
}

func (h *hdfsStore) Stat(ctx context.Context, name string) (info Info, err error) {
	err = h.call(ctx, func(client *hdfs.Client) error {
		reader, err := openReader(client, name)
		if err != nil {
			return err
		}
		info = infoOf(reader.Stat())
		info.Name = path.Base(name)
		return reader.Close()
	})
	return info, err
}

func (h *hdfsStore) List(ctx context.Context, name string) ([]Info, error) {
	var children []fs.FileInfo
	err := h.call(ctx, func(client *hdfs.Client) error {
		folder, err := openReader(client, name)
		if err != nil {
			return err
		}
		defer folder.Close()
		if !folder.Stat().IsDir() {
			return fs.ErrNotExist
		}
		children, err = folder.Readdir(0)
		return err
	})
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(children))
	for i, child := range children {
		infos[i] = infoOf(child)
		if base, once := strings.CutSuffix(child.Name(), onceSuffix); once {
			if infos[i], err = h.Stat(ctx, path.Join(name, base)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			infos[i].Name = base // listed even without content, so that it can be removed
		}
	}
	return infos, nil
}

var errStillOpen = errors.New("a program is still writing the file, or died doing so; wait for it, or run hdfs debug recoverLease")

func (h *hdfsStore) open(ctx context.Context, name string) (*remoteFile, error) {
	var opened fs.FileInfo
	err := h.call(ctx, func(client *hdfs.Client) error {
		reader, err := openReader(client, name)
		if err != nil {
			return err
		}
		defer reader.Close()
		if opened = reader.Stat(); opened.IsDir() {
			return syscall.EISDIR
		}
		// The name node's size leaves out the last block of a file that is open.
		// An empty read makes the client ask the data nodes.
		if _, err := reader.Read(nil); err != nil && err != io.EOF {
			return err
		}
		if _, err := reader.Seek(opened.Size()+1, io.SeekStart); err == nil {
			return errStillOpen
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &remoteFile{ctx: ctx, size: opened.Size(), fetch: func(start, _ int64) (body io.ReadCloser, err error) {
		err = h.attempt(func(client *hdfs.Client) error {
			reader, err := openReader(client, name)
			if err != nil {
				return err
			}
			// Blocks are asked for by name: load them, then see whose they are.
			if _, err := reader.Read(nil); err != nil && err != io.EOF {
				return err
			}
			if now, err := openReader(client, name); err != nil {
				return err
			} else if fileID(now.Stat()) != fileID(opened) || now.Stat().Size() != opened.Size() {
				return errChanged
			}
			if _, err := reader.Seek(start, io.SeekStart); err != nil {
				return err
			}
			body = hdfsBody{reader}
			return nil
		})
		return body, err
	}}, nil
}

func fileID(info fs.FileInfo) uint64 { return info.Sys().(*hdfs.FileStatus).GetFileId() }

// hdfsBody fails a read that stalls.
type hdfsBody struct{ *hdfs.FileReader }

func (b hdfsBody) Read(buffer []byte) (int, error) {
	if err := b.SetDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return b.FileReader.Read(buffer)
}

func (h *hdfsStore) Open(ctx context.Context, name string) (File, error) { return h.open(ctx, name) }

func (h *hdfsStore) Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := h.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return file.from(offset), nil
}

func (h *hdfsStore) Move(ctx context.Context, from, to string) error {
	return h.call(ctx, func(client *hdfs.Client) error {
		if _, err := client.Stat(from); err != nil {
			return err
		}
		if err := client.MkdirAll(path.Dir(to), hdfsFolderMode); err != nil {
			return err
		}
		return client.Rename(from, to)
	})
}

// Sync has nothing to do: the name node answers once a change is in its log.
func (*hdfsStore) Sync(context.Context, []string) error { return nil }

func (h *hdfsStore) Remove(ctx context.Context, name string) error {
	err := h.call(ctx, func(client *hdfs.Client) error {
		if err := client.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return client.RemoveAll(name + onceSuffix)
	})
	if errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	return err
}
