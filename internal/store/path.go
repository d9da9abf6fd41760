package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// volume is a Backend and the URL prefix of its names, empty for local disk.
type volume struct {
	Backend
	prefix string
}

// Path names a file or folder in some store. The zero Path names nothing.
type Path struct {
	volume *volume
	name   string
	origin string // see MovingFrom
}

// IsZero reports whether p names nothing.
func (p Path) IsZero() bool { return p.volume == nil }

// IsLocal reports whether p is on local disk, where String is its file name.
func (p Path) IsLocal() bool { return p.volume != nil && p.volume.prefix == "" }

// String is an absolute path or a URL that resolves to p. It holds no secret.
func (p Path) String() string {
	if p.IsZero() {
		return ""
	}
	return p.volume.prefix + p.name
}

// Base is the last element of p.
func (p Path) Base() string { return path.Base(p.name) }

// Dir is the folder that holds p. The root is its own folder.
func (p Path) Dir() Path { return Path{volume: p.volume, name: path.Dir(p.name)} }

// Join is a path below p.
func (p Path) Join(elements ...string) Path {
	return Path{volume: p.volume, name: path.Join(p.name, path.Join(elements...))}
}

// MovingFrom is p for a file that may be moved there from origin, in the same
// store, at any moment. Reading it finds the file in either place.
func (p Path) MovingFrom(origin Path) Path {
	p.origin = origin.name
	return p
}

// movedAway reports whether err means that an open file has since left its
// origin, and returns its destination. Only servers lose a file that is open.
func (p Path) movedAway(err error) (Path, bool) {
	return p.Join(), p.origin != "" && errors.Is(err, fs.ErrNotExist)
}

// Contains reports whether other is p or lies below it. On local disk it sees
// through symbolic links, also where the paths do not exist yet.
func (p Path) Contains(other Path) bool {
	return p.Locate().contains(other.Locate())
}

// A Location is a Path whose symbolic links have been looked up, for comparing it with many others.
type Location struct {
	Path
	real string
}

// Locate looks up the links in as much of p as exists.
func (p Path) Locate() Location {
	if p.IsLocal() {
		return Location{p, realName(p.name)}
	}
	return Location{p, p.name}
}

// Overlaps reports whether one of the two contains the other.
func (l Location) Overlaps(other Location) bool { return l.contains(other) || other.contains(l) }

func (l Location) contains(other Location) bool {
	return !l.IsZero() && !other.IsZero() && l.volume.prefix == other.volume.prefix && (within(l.name, other.name) || within(l.real, other.real))
}

func within(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// Stat describes p. The error is fs.ErrNotExist if nothing is there.
func (p Path) Stat(ctx context.Context) (Entry, error) {
	info, err := read(ctx, p, "find", p.volume.Stat)
	return p.entry(info), err
}

// List returns the direct children of folder p, sorted by name, with symbolic
// links followed. The error is fs.ErrNotExist if there is no such folder.
func (p Path) List(ctx context.Context) ([]Entry, error) {
	infos, err := read(ctx, p, "list", p.volume.List)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	entries := make([]Entry, len(infos))
	for i, info := range infos {
		entries[i] = p.Join(info.Name).entry(info)
	}
	return entries, nil
}

func (p Path) entry(info Info) Entry {
	return Entry{Path: p, Dir: info.Dir, Size: info.Size, Modified: info.Modified}
}

// Open opens p for ranged reads, which end when ctx does.
func (p Path) Open(ctx context.Context) (File, error) {
	file, err := read(ctx, p, "open", p.volume.Open)
	if err != nil {
		return nil, err
	}
	return wholeFile{File: file, ctx: ctx, path: p}, nil
}

// Stream reads p from offset to its end.
func (p Path) Stream(ctx context.Context, offset int64) (io.ReadCloser, error) {
	stream, err := read(ctx, p, "open", func(ctx context.Context, name string) (io.ReadCloser, error) {
		return p.volume.Stream(ctx, name, offset)
	})
	if err != nil {
		return nil, err
	}
	return &namedStream{ReadCloser: stream, ctx: ctx, path: p, offset: offset}, nil
}

// ReadAll returns the content of a small file.
func (p Path) ReadAll(ctx context.Context) ([]byte, error) {
	stream, err := p.Stream(ctx, 0)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(stream)
	return content, errors.Join(err, stream.Close())
}

// Create starts a file that replaces p when it is closed. Missing folders are
// made. The memory that it needs does not grow with the file.
func (p Path) Create(ctx context.Context) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	writer, err := p.volume.Create(ctx, p.name)
	if err != nil {
		return nil, p.failed("create", err)
	}
	return &onceWriter{writer: writer, path: p}, nil
}

// WriteAll creates or replaces a small file.
func (p Path) WriteAll(ctx context.Context, content []byte) error {
	writer, err := p.Create(ctx)
	if err != nil {
		return err
	}
	return fill(writer, content)
}

func fill(writer Writer, content []byte) error {
	if _, err := writer.Write(content); err != nil {
		writer.Abort()
		return err
	}
	return writer.Close()
}

// CreateIfAbsent makes p appear with its whole content, or fails with
// fs.ErrExist. Of several callers at once, one makes the file. After any error
// it may still have been this caller, as a server's answer can be lost.
func (p Path) CreateIfAbsent(ctx context.Context, content []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.failed("create", p.volume.CreateIfAbsent(ctx, p.name, content))
}

// MoveTo moves file p within its store, replacing any file at target and making
// missing folders. After a failure the file is whole in one place or in both.
func (p Path) MoveTo(ctx context.Context, target Path) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.volume.prefix != target.volume.prefix {
		return fmt.Errorf("move %s: %s is in another store", p, target)
	}
	if err := p.volume.Move(ctx, p.name, target.name); err != nil {
		return target.failed("move "+p.String()+" to", err)
	}
	return nil
}

// Remove deletes a file or an empty folder. It is no error if p is missing, or
// is a folder that is not empty, which stays.
func (p Path) Remove(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.volume.Remove(ctx, p.name); !errors.Is(err, fs.ErrNotExist) {
		return p.failed("remove", err)
	}
	return nil
}

// Sync makes what has been created in, moved into or removed from these folders below p
// survive a power cut, and the folders themselves. Only CreateIfAbsent needs no Sync.
// A folder that is missing is passed over.
func (p Path) Sync(ctx context.Context, folders ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	names := make([]string, len(folders))
	for i, folder := range folders {
		names[i] = p.Join(folder).name
	}
	return p.failed("sync", p.volume.Sync(ctx, names))
}

// read applies a reading operation to wherever the file is now. Files move one
// way, so trying the origin first cannot miss one.
func read[T any](ctx context.Context, p Path, verb string, do func(context.Context, string) (T, error)) (T, error) {
	if err := ctx.Err(); err != nil {
		return *new(T), err
	}
	if p.origin != "" {
		if result, err := do(ctx, p.origin); !errors.Is(err, fs.ErrNotExist) {
			return result, p.failed(verb, err)
		}
	}
	result, err := do(ctx, p.name)
	return result, p.failed(verb, err)
}

// failed names p in err, in place of the name that a library may have put there.
func (p Path) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok && named.Error() == err.Error() {
		err = named.Err
	} else if linked, ok := errors.AsType[*os.LinkError](err); ok && linked.Error() == err.Error() {
		err = linked.Err
	}
	return &fs.PathError{Op: verb, Path: p.String(), Err: err}
}
