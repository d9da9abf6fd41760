package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const hdfsFolderMode = 0o755

// hdfsWriter fills a temporary file, and renames it when it is whole.
type hdfsWriter struct {
	store           *hdfsStore
	ctx             context.Context
	file            *hdfs.FileWriter
	temporary, name string
	size            int64
}

func (h *hdfsStore) Create(ctx context.Context, name string) (Writer, error) {
	w := &hdfsWriter{store: h, ctx: ctx, name: name}
	err := h.call(ctx, func(client *hdfs.Client) (err error) {
		if err := client.MkdirAll(path.Dir(name), hdfsFolderMode); err != nil {
			return err
		}
		w.temporary = temporaryName(name)
		w.file, err = client.Create(w.temporary)
		return err
	})
	return w, err
}

func (w *hdfsWriter) Write(data []byte) (int, error) {
	start := w.size
	// The loop also skips an empty write, which would add a block that never completes.
	for rest := data; len(rest) > 0; rest = data[w.size-start:] {
		if err := w.writeSome(rest); err != nil {
			return int(w.size - start), err
		}
	}
	return len(data), nil
}

func (w *hdfsWriter) writeSome(data []byte) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	defer w.limitTime()()
	n, err := w.file.Write(data)
	w.size += int64(n)
	if remote, ok := errors.AsType[hdfsException](err); !ok || path.Ext(remote.Exception()) != ".NotReplicatedYetException" {
		return interpretHDFS(err)
	}
	if err := w.seal(); err != nil {
		return err
	}
	return w.store.attempt(func(client *hdfs.Client) error {
		file, err := client.Append(w.temporary)
		if err == nil {
			w.file = file
		}
		return err
	})
}

// seal has the name node close the file. A busy one may answer "not yet" at the
// end of a block, and the client cannot ask again, having forgotten the block.
func (w *hdfsWriter) seal() error {
	var sealed fs.FileInfo
	err := w.store.call(w.ctx, func(client *hdfs.Client) error {
		closed, err := client.RecoverLease(w.temporary)
		if err != nil || !closed {
			return cmp.Or(err, hdfs.ErrReplicating)
		}
		sealed, err = client.Stat(w.temporary)
		return err
	})
	if err == nil && sealed.Size() != w.size {
		return fmt.Errorf("HDFS kept %d of %d bytes; check the data nodes", sealed.Size(), w.size)
	}
	return err
}

// limitTime fails a write that stalls, until the function returned is called.
func (w *hdfsWriter) limitTime() func() {
	_ = w.file.SetDeadline(time.Now().Add(5 * patience)) // a dead connection fails the write itself
	return func() { _ = w.file.SetDeadline(time.Time{}) }
}

func (w *hdfsWriter) Close() error {
	defer w.limitTime()()
	err := w.file.Close()
	// The data nodes may not yet have told the name node, which is usually a matter of milliseconds.
	for wait := 5 * time.Millisecond; errors.Is(err, hdfs.ErrReplicating) && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		err = w.file.Close()
	}
	if errors.Is(err, hdfs.ErrReplicating) {
		err = w.seal()
	} else {
		err = interpretHDFS(err)
	}
	if err == nil {
		err = w.store.call(w.ctx, func(client *hdfs.Client) error { return client.Rename(w.temporary, w.name) })
	}
	if err != nil {
		w.Abort()
	}
	return err
}

func (w *hdfsWriter) Abort() {
	_ = w.file.Abandon() // only to close its connection
	w.store.discard(w.ctx, w.temporary)
}

func (h *hdfsStore) discard(ctx context.Context, temporary string) {
	ctx, cancel := afterCancel(ctx)
	defer cancel()
	_ = h.call(ctx, func(client *hdfs.Client) error { return client.RemoveAll(temporary) }) // hidden, so harmless if it stays
}

// CreateIfAbsent: see onceSuffix.
func (h *hdfsStore) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	if _, err := h.Stat(ctx, name); err == nil {
		return fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temporary := temporaryName(name) + onceSuffix
	defer h.discard(ctx, temporary)
	writer, err := h.Create(ctx, temporary+onceContent)
	if err != nil {
		return err
	}
	if err := fill(writer, content); err != nil {
		return err
	}
	err = h.call(ctx, func(client *hdfs.Client) error { return client.Rename(temporary, name+onceSuffix) })
	if err != nil {
		if _, statErr := h.Stat(ctx, name); statErr == nil {
			return fs.ErrExist
		}
	}
	return err
}
