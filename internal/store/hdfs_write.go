package store

import (
	"context"
	"errors"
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
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	defer w.limitTime()()
	n, err := w.file.Write(data)
	return n, interpretHDFS(err)
}

// limitTime fails a write that stalls, until the function returned is called.
func (w *hdfsWriter) limitTime() func() {
	_ = w.file.SetDeadline(time.Now().Add(5 * patience)) // a dead connection fails the write itself
	return func() { _ = w.file.SetDeadline(time.Time{}) }
}

func (w *hdfsWriter) Close() error {
	defer w.limitTime()()
	// The first Close may come before the data nodes have told the name node.
	err := w.store.call(w.ctx, func(*hdfs.Client) error { return w.file.Close() })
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
