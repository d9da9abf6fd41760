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

// newFolders holds the names of the folders that this process has made, until their parents have been synced.
var newFolders sync.Map

// makeFolder is os.MkdirAll for folders that a later Sync makes last.
func makeFolder(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(path.Dir(name)); err != nil {
		return err
	}
	newFolders.Store(name, nil) // first, since another goroutine may use the folder as soon as it is there
	if err := os.Mkdir(name, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (local) Sync(_ context.Context, folders []string) error {
	return syncFolders(syncFolder, folders...)
}

// syncFolders syncs those of the folders that exist, and the parent of each new folder on the way to them: each once.
func syncFolders(syncOne func(folder string) error, folders ...string) error {
	var made, parents []string
	for _, folder := range folders {
		if err := syncOne(folder); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		for ; folder != "/"; folder = path.Dir(folder) {
			if _, isNew := newFolders.Load(folder); isNew {
				made, parents = append(made, folder), append(parents, path.Dir(folder))
			}
		}
	}
	slices.Sort(parents)
	for _, parent := range slices.Backward(slices.Compact(parents)) {
		if err := syncOne(parent); err != nil {
			return err
		}
	}
	for _, folder := range made {
		newFolders.Delete(folder)
	}
	return nil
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
