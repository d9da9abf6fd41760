package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"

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
	err := m.place(ctx, touched)
	if errors.Is(err, fs.ErrNotExist) {
		err = m.mend(ctx, touched)
	}
	if err != nil {
		return err
	}
	m.staged = nil
	m.tidy(ctx)
	return nil
}

// place takes all of dirs through each step before the next, so that no folder
// has its new _SUCCESS while another still has its old one. It fails with
// fs.ErrNotExist if another run finished the work first.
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
	moveErr := each(arriving, func(part Part) error { return m.moveIn(ctx, part) })
	if moveErr != nil && !errors.Is(moveErr, errFileGone) {
		return moveErr
	}
	if err := each(leaving, func(part Part) error { return m.target.Root.Join(part.Dir, part.Name).Remove(ctx) }); err != nil {
		return err
	}
	if moveErr != nil {
		return moveErr
	}
	return each(dirs, func(dir string) error { return m.mark(ctx, dir) })
}

func (m *Manifest) unmark(ctx context.Context, dir string) error {
	if _, err := m.stagedMarker(dir).Stat(ctx); err != nil {
		return err
	}
	return m.marker(dir).Remove(ctx)
}

func (m *Manifest) moveIn(ctx context.Context, part Part) error {
	path := m.target.Root.Join(part.Dir, part.Name)
	err := m.staging().Join(stagedName(part.Dir, part.Name)).MoveTo(ctx, path)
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

func (m *Manifest) mark(ctx context.Context, dir string) error {
	if m.owns(dir) {
		return m.stagedMarker(dir).MoveTo(ctx, m.marker(dir))
	}
	if err := m.target.Root.Join(dir).Remove(ctx); err != nil {
		return err
	}
	if _, err := m.stagedMarker(dir).Stat(ctx); err != nil {
		return err
	}
	return m.stagedMarker(dir).Remove(ctx)
}

// mend follows a place that another run overtook. The late run may have removed
// a _SUCCESS that the other had written, or copied in a part that it had removed.
func (m *Manifest) mend(ctx context.Context, dirs []string) error {
	current, err := Current(ctx, m.target)
	if err != nil {
		return err
	}
	if current == nil {
		return fmt.Errorf("%s was deleted during the commit", m.target.control())
	}
	// This recursion ends: each round has fewer staged markers or a later manifest.
	if err := current.finish(ctx); err != nil {
		return err
	}
	return each(dirs, func(dir string) error { return current.restore(ctx, dir, m) })
}

// restore takes late's parts out of a finished folder and gives it its _SUCCESS.
func (m *Manifest) restore(ctx context.Context, dir string, late *Manifest) error {
	entries, err := listByName(ctx, m.target.Root.Join(dir))
	if err != nil {
		return err
	}
	for name, entry := range entries {
		if ownPart.MatchString(name) && late.has(dir, name) && !m.has(dir, name) {
			if err := entry.Path.Remove(ctx); err != nil {
				return err
			}
		}
	}
	_, marked := entries[successMarker]
	if marked || !m.owns(dir) || m.missing(dir, entries) != "" {
		return nil
	}
	// Stage the marker like any other: the next commit clears that folder.
	staged := m.staging().Join(stagedName(dir, uniqueID()))
	if err := staged.WriteAll(ctx, nil); err != nil {
		return err
	}
	if latest, err := m.target.latest(ctx); err != nil {
		return err
	} else if latest == m.Number {
		if err := staged.MoveTo(ctx, m.marker(dir)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return m.mend(ctx, []string{dir})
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

// tidy follows a finished commit. It removes old manifests, and what runs left
// that can no longer commit. A failure is harmless: the next run tries again.
func (m *Manifest) tidy(ctx context.Context) {
	entries, _ := listByName(ctx, m.target.control())
	for name, entry := range entries {
		upTo := func(pattern *regexp.Regexp, limit int64) bool {
			number := numberIn(pattern, name)
			return number > 0 && number <= limit
		}
		if upTo(stagingName, m.Number) {
			_ = removeStaging(ctx, entry.Path)
		} else if upTo(unwrittenManifest, m.Number) || upTo(manifestName, m.Number-keptManifests) {
			_ = entry.Path.Remove(ctx)
		}
	}
}

// each does something to every item, several at a time, since on S3 each step
// waits for a server. It prefers any other error to errFileGone.
func each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelism)
	gone := make([]error, len(items))
	failed, fail := context.WithCancel(context.Background())
	defer fail()
	for i, item := range items {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			err := do(item)
			if errors.Is(err, errFileGone) {
				gone[i] = err
				return nil
			} else if err != nil {
				fail()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(gone...)
}
