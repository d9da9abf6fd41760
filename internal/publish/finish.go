package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"dayclose/internal/store"
)

const (
	keptManifests = 10
	parallelism   = 8
)

var errFileGone = errors.New("it was committed, but has been deleted since")

// stagedMarker becomes dir's _SUCCESS. While it is staged the folder is
// unfinished. It is moved rather than written, so that a run which another has
// overtaken has nothing with which to mark a folder as whole.
func (m *Manifest) stagedMarker(dir string) store.Path {
	return m.staging().Join(stagedName(dir, successMarker))
}

func (m *Manifest) marker(dir string) store.Path { return m.target.Root.Join(dir, successMarker) }

func (m *Manifest) unfinished(dir string) bool {
	_, ok := m.staged[stagedName(dir, successMarker)]
	return ok
}

// finish makes the folders show m. Any number of runs may do so, at once or
// after each other's crashes.
func (m *Manifest) finish(ctx context.Context) error {
	touched := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Changed)), func(dir string) bool { return !m.unfinished(dir) })
	if len(touched) > 0 {
		m.tidy(ctx, m.Number-1) // takes away any marker that a late run has ready; see remark
	}
	err := m.place(ctx, touched)
	if errors.Is(err, fs.ErrNotExist) {
		err = m.mend(ctx, touched)
	}
	if m.staged != nil && (err == nil || errors.Is(err, errFileGone)) {
		err = cmp.Or(m.syncChanged(ctx), err)
	}
	if err != nil {
		return err
	}
	m.staged = nil
	m.tidy(ctx, m.Number)
	return nil
}

// syncChanged syncs the markers that place has moved, in this run or a killed one. It must precede the staging folder's removal.
func (m *Manifest) syncChanged(ctx context.Context) error {
	var dirs []string
	for dir := range m.Changed {
		if !m.owns(dir) {
			dir = path.Dir(dir) // which it has left
		}
		dirs = append(dirs, dir)
	}
	return m.target.Root.Sync(ctx, dirs...)
}

// place takes all of dirs through each step before the next, so that no folder
// has its new _SUCCESS while another still has its old one, even after a power cut.
// It fails with fs.ErrNotExist if another run finished the work first.
func (m *Manifest) place(ctx context.Context, dirs []string) error {
	var arriving, leaving []Part
	for _, dir := range dirs {
		for _, f := range m.Folders[dir] {
			arriving = append(arriving, Part{dir, f.Name})
		}
		for _, name := range m.Changed[dir] {
			leaving = append(leaving, Part{dir, name})
		}
	}
	if err := each(dirs, func(dir string) error { return m.unmark(ctx, dir) }); err != nil {
		return err
	}
	if err := m.target.Root.Sync(ctx, dirs...); err != nil {
		return err
	}
	var gone sync.Map // folder to error: those stay unmarked, and the others go on
	if err := each(arriving, func(part Part) error {
		err := m.moveIn(ctx, part)
		if errors.Is(err, errFileGone) {
			gone.Store(part.Dir, err)
			return nil
		}
		return err
	}); err != nil {
		return err
	}
	if err := each(leaving, func(part Part) error { return m.target.Root.Join(part.Dir, part.Name).Remove(ctx) }); err != nil {
		return err
	}
	if err := m.target.Root.Sync(ctx, dirs...); err != nil {
		return err
	}
	var whole []string
	var problems []error
	for _, dir := range dirs {
		if err, ok := gone.Load(dir); ok {
			problems = append(problems, err.(error))
		} else {
			whole = append(whole, dir)
		}
	}
	if err := each(whole, func(dir string) error { return m.mark(ctx, dir) }); err != nil {
		return err
	}
	return errors.Join(problems...)
}

func (m *Manifest) unmark(ctx context.Context, dir string) error {
	if _, err := m.stagedMarker(dir).Stat(ctx); err != nil {
		return err
	}
	return m.marker(dir).Remove(ctx)
}

func (m *Manifest) moveIn(ctx context.Context, part Part) error {
	path := m.target.Root.Join(part.Dir, part.Name)
	err := move(ctx, m.staging().Join(stagedName(part.Dir, part.Name)), path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := path.Stat(ctx); !errors.Is(err, fs.ErrNotExist) {
		return err // none if it was moved before
	}
	if _, err := m.stagedMarker(part.Dir).Stat(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", path, errFileGone)
}

// move fails with fs.ErrNotExist only if it is the source that is missing.
func move(ctx context.Context, from, to store.Path) error {
	err := from.MoveTo(ctx, to)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := from.Stat(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%s cannot be reached; check for a broken link", to.Dir())
}

func (m *Manifest) mark(ctx context.Context, dir string) error {
	if m.owns(dir) {
		return move(ctx, m.stagedMarker(dir), m.marker(dir))
	}
	if err := m.target.Root.Join(dir).Remove(ctx); err != nil {
		return err
	}
	if _, err := m.stagedMarker(dir).Stat(ctx); err != nil {
		return err
	}
	return m.stagedMarker(dir).Remove(ctx)
}

// missing names a file of dir that is neither among entries nor staged.
func (m *Manifest) missing(dir string, entries map[string]store.Entry) string {
	for _, f := range m.Folders[dir] {
		_, placed := entries[f.Name]
		if _, staged := m.staged[stagedName(dir, f.Name)]; !placed && !staged {
			return f.Name
		}
	}
	return ""
}

var (
	ownPart           = regexp.MustCompile(`^part-\d{5,}-[a-z2-7]{16}`)
	stagingName       = regexp.MustCompile(`^staging-(\d{10})-[a-z2-7]+$`)
	unwrittenManifest = regexp.MustCompile(`^\.manifest-(\d{10})\.json\.\w+\.tmp$`)
)

// tidy removes old manifests, and what is left of the runs that aimed at a number
// up to finished. A failure is harmless: the next run tries again.
func (m *Manifest) tidy(ctx context.Context, finished int64) {
	entries, _ := listByName(ctx, m.target.control())
	for name, entry := range entries {
		upTo := func(pattern *regexp.Regexp, limit int64) bool {
			number := numberIn(pattern, name)
			return number > 0 && number <= limit
		}
		if upTo(stagingName, finished) {
			_ = removeStaging(ctx, entry.Path)
		} else if upTo(unwrittenManifest, finished) || upTo(manifestName, m.Number-keptManifests) {
			_ = entry.Path.Remove(ctx)
		}
	}
}

// each does something to every item until one fails, several at a time, since
// on S3 each step waits for a server.
func each[T any](items []T, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelism)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(item) })
		}
	}
	return group.Wait()
}
