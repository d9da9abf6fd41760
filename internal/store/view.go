package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"
)

// A View lets several processes see the same files while the stores move on. One process
// records what it finds, and the others get its Seen and are given the same answers. A file
// that has grown since ends where it did then, and one that has been replaced is an error.
type View struct {
	mutex     sync.Mutex
	seen      Seen
	recording bool
	checked   map[string]bool
}

// Seen is what a View has recorded, by URL. It travels as gob.
type Seen struct {
	Stats map[string]Answer[Info]
	Lists map[string]Answer[[]Info]
}

// An Answer is what a store said of a name.
type Answer[T any] struct {
	Value   T
	Missing bool
}

// NewView returns a view that records.
func NewView() *View {
	return &View{seen: Seen{map[string]Answer[Info]{}, map[string]Answer[[]Info]{}}, recording: true}
}

// View returns a view that repeats what was seen.
func (s Seen) View() *View { return &View{seen: s, checked: map[string]bool{}} }

// Release returns what was recorded. From then on the view shows the stores as they are.
func (v *View) Release() Seen {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	seen := v.seen
	v.seen, v.recording = Seen{}, false
	return seen
}

// viewed is a Backend behind a View.
type viewed struct {
	Backend
	view   *View
	prefix string
}

// recall gives the first answer that there was for a name.
func recall[T any](v *View, answers *map[string]Answer[T], url string, ask func() (T, error)) (T, error) {
	v.mutex.Lock()
	answer, known := (*answers)[url]
	v.mutex.Unlock()
	if known && answer.Missing {
		return answer.Value, fs.ErrNotExist
	}
	if known {
		return answer.Value, nil
	}
	value, err := ask()
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if missing := errors.Is(err, fs.ErrNotExist); v.recording && (err == nil || missing) {
		(*answers)[url] = Answer[T]{value, missing}
	}
	return value, err
}

func (b *viewed) Stat(ctx context.Context, name string) (Info, error) {
	return recall(b.view, &b.view.seen.Stats, b.prefix+name, func() (Info, error) { return b.Backend.Stat(ctx, name) })
}

func (b *viewed) List(ctx context.Context, name string) ([]Info, error) {
	infos, err := recall(b.view, &b.view.seen.Lists, b.prefix+name, func() ([]Info, error) { return b.Backend.List(ctx, name) })
	infos = slices.Clone(infos)
	b.view.mutex.Lock()
	defer b.view.mutex.Unlock()
	if b.view.recording {
		// A file has one size, whether it was listed or asked for by name.
		for i, info := range infos {
			url := b.prefix + path.Join(name, info.Name)
			if first, known := b.view.seen.Stats[url]; known && !first.Missing {
				infos[i] = first.Value
			} else if !info.Dir {
				b.view.seen.Stats[url] = Answer[Info]{Value: info}
			}
		}
		if err == nil {
			b.view.seen.Lists[b.prefix+name] = Answer[[]Info]{Value: slices.Clone(infos)}
		}
	}
	return infos, err
}

var errReplaced = errors.New("it has been replaced since the run began; run again once its writer has finished")

// pinnedSize is the size at which a file was seen, or -1. It fails if the file is no longer that one.
func (b *viewed) pinnedSize(ctx context.Context, name string) (int64, error) {
	v, url := b.view, b.prefix+name
	v.mutex.Lock()
	answer, known := v.seen.Stats[url]
	checked := v.checked == nil || v.checked[url]
	v.mutex.Unlock()
	then := answer.Value
	if !known || answer.Missing {
		return -1, nil
	}
	if checked {
		return then.Size, nil
	}
	now, err := b.Backend.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("it has been removed since the run began, or is not on storage that all machines share: %w", fs.ErrNotExist)
	}
	if err != nil {
		return 0, err
	}
	// S3 gives times to the millisecond in a listing, and to the second elsewhere.
	if now.Size < then.Size || now.Size == then.Size && now.Modified.Sub(then.Modified).Abs() >= time.Second {
		return 0, errReplaced
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.checked[url] = true
	return then.Size, nil
}

func (b *viewed) Open(ctx context.Context, name string) (File, error) {
	size, err := b.pinnedSize(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := b.Backend.Open(ctx, name)
	if err == nil && size >= 0 && file.Size() != size { // what is read at random is never appended to
		return nil, errors.Join(errReplaced, file.Close())
	}
	return file, err
}

func (b *viewed) Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	size, err := b.pinnedSize(ctx, name)
	if err != nil {
		return nil, err
	}
	stream, err := b.Backend.Stream(ctx, name, offset)
	if err != nil || size < 0 {
		return stream, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(stream, size-offset), stream}, nil
}
