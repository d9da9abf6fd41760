package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSyncReachesEachParentOnce(t *testing.T) {
	root := t.TempDir()
	err := errors.Join(os.Mkdir(root+"/old", 0o777), syncFolders(syncFolder, root+"/old"))
	// Another process has made one of them, and synced nothing.
	if err := errors.Join(err, os.MkdirAll(root+"/old/t/a/day", 0o777), makeFolder(root+"/old/t/b/day")); err != nil {
		t.Fatal(err)
	}
	errDisk := errors.New("the disk failed")
	for _, step := range []struct{ folders, failing, want string }{
		{"/old/t/a/day", "/old/t", "/old/t/a/day /old/t/a /old/t"},
		{"/old/t/a/day /old/t/b/day /old/t/gone", "", "/old/t/a/day /old/t/b/day /old/t/gone /old/t/b /old/t/a /old/t /old"},
		{"/old/t/a/day", "", "/old/t/a/day"},
	} {
		var folders, synced []string
		for folder := range strings.FieldsSeq(step.folders) {
			folders = append(folders, root+folder)
		}
		err := syncFolders(func(folder string) error {
			if synced = append(synced, strings.TrimPrefix(folder, root)); folder == root+step.failing {
				return errDisk
			}
			return syncFolder(folder)
		}, folders...)
		if (err != nil) != (step.failing != "") || !slices.Equal(synced, strings.Fields(step.want)) {
			t.Errorf("%s: synced %v with error %v, want %s", step.folders, synced, err, step.want)
		}
	}
}

func TestSyncReachesTheParentOfAFolderThatIsMadeAgain(t *testing.T) {
	root, synced := t.TempDir(), []string(nil)
	err := errors.Join(makeFolder(root+"/day"), syncFolders(syncFolder, root+"/day"), os.Remove(root+"/day"), makeFolder(root+"/day"))
	err = errors.Join(err, syncFolders(func(folder string) error {
		if synced = append(synced, folder); folder == root {
			return os.ErrPermission // which is no failure in a parent
		}
		return nil
	}, root+"/day"))
	if err != nil || !slices.Equal(synced, []string{root + "/day", root}) {
		t.Errorf("synced %v with error %v", synced, err)
	}
}
