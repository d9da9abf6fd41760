package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"dayclose/internal/store"
)

// findDepth is how far below its root a published folder can be found.
const findDepth = 3

// Find returns the manifest that publishes folder, such as OUT/fused/dt=20190731,
// and the folder's name in it. The manifest is nil if dayclose did not publish
// the folder. Read its Files instead of listing the folder, which need not even
// exist while a commit is unfinished. Find applies Verify.
func Find(ctx context.Context, folder store.Path) (*Manifest, string, error) {
	root, dir := folder, "."
	for range findDepth + 1 {
		m, err := findBelow(ctx, root, dir)
		if errors.Is(err, fs.ErrPermission) && !holdsOwnParts(ctx, folder) {
			break // a reader of other tools' files needs no right to the folders above
		}
		if err != nil {
			return nil, "", err
		}
		if m != nil {
			return m, dir, m.Verify(ctx, dir)
		}
		if root.Dir() == root {
			break
		}
		root, dir = root.Dir(), path.Join(root.Base(), dir)
	}
	return nil, "", nil
}

func findBelow(ctx context.Context, root store.Path, dir string) (*Manifest, error) {
	targets, err := Targets(ctx, root)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		if ofAnotherDay(target.Name, dir) {
			continue
		}
		if m, err := Current(ctx, target); err != nil || m.owns(dir) {
			return m, err
		}
	}
	return nil, nil
}

// Targets lists by name the targets that runs have begun to write below root.
func Targets(ctx context.Context, root store.Path) ([]Target, error) {
	entries, err := listByName(ctx, root.Join(controlFolder))
	var targets []Target
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name].Dir {
			targets = append(targets, Target{Root: root, Name: name})
		}
	}
	return targets, err
}

var endsInDay = regexp.MustCompile(`[-=](\d{4})-?(\d\d)-?(\d\d)$`)

// ofAnotherDay spares Find from reading years of daily manifests.
func ofAnotherDay(name, dir string) bool {
	a, b := endsInDay.FindStringSubmatch(name), endsInDay.FindStringSubmatch(dir)
	return a != nil && b != nil && !slices.Equal(a[1:], b[1:])
}

func holdsOwnParts(ctx context.Context, folder store.Path) bool {
	entries, _ := folder.List(ctx) // the caller is about to list it, and to report any error
	return slices.ContainsFunc(entries, func(entry store.Entry) bool { return ownPart.MatchString(entry.Path.Base()) })
}

// Verify fails if another program has added, deleted or resized a data file of
// dir, so that Hive and dayclose would read different rows. The error is
// fs.ErrNotExist if the whole folder has been deleted.
func (m *Manifest) Verify(ctx context.Context, dir string) error {
	folder := m.target.Root.Join(dir)
	entries, err := listByName(ctx, folder)
	if err != nil {
		return err
	}
	problem := m.compare(dir, entries)
	if problem == nil {
		return nil
	}
	if latest, err := m.target.latest(ctx); err != nil {
		return err
	} else if latest != m.Number {
		return fmt.Errorf("%s was published anew while it was being read; run again", folder)
	}
	return problem
}

func (m *Manifest) compare(dir string, entries map[string]store.Entry) error {
	const advice = "publish the folder again, or copy the files that you want to another folder"
	folder := m.target.Root.Join(dir)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		leaving := m.unfinished(dir) && slices.Contains(m.Changed[dir], name)
		if isData(entries[name]) && !m.has(dir, name) && !leaving {
			return fmt.Errorf("%s is in a folder that dayclose published, but dayclose did not write it; "+
				"move it away, or copy the files that you want to another folder", folder.Join(name))
		}
	}
	if name := m.missing(dir, entries); name != "" {
		if len(entries) == 0 {
			return fmt.Errorf("%s was published, but has been deleted: %w", folder, fs.ErrNotExist)
		}
		return fmt.Errorf("%s was published, but has been deleted; %s", folder.Join(name), advice)
	}
	for _, f := range m.Folders[dir] {
		if _, staged := m.staged[stagedName(dir, f.Name)]; !staged && entries[f.Name].Size != f.Size {
			return fmt.Errorf("%s has changed since it was published; %s", folder.Join(f.Name), advice)
		}
	}
	return nil
}
