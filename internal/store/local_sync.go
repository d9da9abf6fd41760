package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
)

// anchored remembers folders whose parents this process has synced since they were there. Any
// other may be new, also if it was found: its maker may have failed, or still be at work.
var anchored folderSet

// maxAnchored bounds the memory of a long backfill. Forgetting only costs syncs.
const maxAnchored = 1 << 14

type folderSet struct {
	mu    sync.Mutex
	names map[string]bool
}

func (s *folderSet) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[name]
}

func (s *folderSet) set(name string, member bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil || len(s.names) >= maxAnchored {
		s.names = map[string]bool{}
	}
	s.names[name] = member
}

// makeFolder is os.MkdirAll for folders that a later Sync makes last.
func makeFolder(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(path.Dir(name)); err != nil {
		return err
	}
	anchored.set(name, false) // it may have been there before
	if err := os.Mkdir(name, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (local) Sync(_ context.Context, folders []string) error {
	return syncFolders(syncFolder, folders...)
}

// syncFolders syncs those of the folders that exist, and the parent of each on the way to them that is not anchored: each once.
func syncFolders(syncOne func(folder string) error, folders ...string) error {
	var loose, parents []string
	for _, folder := range folders {
		if err := syncOne(folder); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		// A mount point, or a link to another disk, is not of dayclose's making, nor is what lies above it.
		for ; folder != "/" && (anchored.has(folder) || onOneDisk(folder, path.Dir(folder))); folder = path.Dir(folder) {
			if !anchored.has(folder) {
				loose, parents = append(loose, folder), append(parents, path.Dir(folder))
			}
		}
	}
	slices.Sort(parents)
	for _, parent := range slices.Backward(slices.Compact(parents)) {
		// A folder far up, such as another user's home, may only be passed through.
		if err := syncOne(parent); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	for _, folder := range loose {
		anchored.set(folder, true)
	}
	return nil
}

func onOneDisk(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) != nil || syscall.Stat(b, &second) != nil || first.Dev == second.Dev
}

func syncFolder(name string) error {
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	err = folder.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // some network file systems cannot, and need not
	}
	return errors.Join(err, folder.Close())
}
