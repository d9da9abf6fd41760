package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// errOvertaken means that yet another run got in the way, so mend starts again.
var errOvertaken = errors.New("overtaken")

// mend follows a place that another run overtook. The late run may have removed
// a _SUCCESS that the other had written, or copied in a part that it had removed.
// It repeats only when some other run has made progress.
func (m *Manifest) mend(ctx context.Context, dirs []string) error {
	for {
		current, err := Current(ctx, m.target)
		if err != nil {
			return err
		}
		if current == nil {
			return fmt.Errorf("%s was deleted during the commit", m.target.control())
		}
		if err := current.finish(ctx); err != nil {
			return err
		}
		err = each(dirs, func(dir string) error { return current.restore(ctx, dir, m) })
		if !errors.Is(err, errOvertaken) {
			current.tidy(ctx, current.Number)
			return err
		}
	}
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
	if err := m.target.Root.Sync(ctx, dir); err != nil {
		return err
	}
	if !m.owns(dir) { // a late move makes its folder even as it fails
		return m.target.Root.Join(dir).Remove(ctx)
	}
	if _, marked := entries[successMarker]; marked || m.missing(dir, entries) != "" {
		return nil
	}
	err = m.remark(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return errOvertaken
	}
	return err
}

// remark stages a marker before it checks that m is still the latest. A later
// commit clears that staging folder before it touches dir, so the marker cannot
// land on a folder that is half replaced.
func (m *Manifest) remark(ctx context.Context, dir string) error {
	staged := m.staging().Join(stagedName(dir, uniqueID()))
	if err := staged.WriteAll(ctx, nil); err != nil {
		return err
	}
	if latest, err := m.target.latest(ctx); err != nil {
		return err
	} else if latest != m.Number {
		return errOvertaken
	}
	if err := move(ctx, staged, m.marker(dir)); err != nil {
		return err
	}
	return m.target.Root.Sync(ctx, dir)
}
