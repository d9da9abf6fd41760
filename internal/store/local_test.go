package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func resolve(t *testing.T, text string) store.Path {
	t.Helper()
	path, err := new(store.Resolver).Resolve(text)
	must(t, err)
	return path
}

func TestLocalConforms(t *testing.T) { storetest.Conform(t, resolve(t, t.TempDir())) }

func TestLinks(t *testing.T) {
	dir := t.TempDir()
	root := resolve(t, dir)
	must(t, root.Join("in", "file").WriteAll(t.Context(), []byte("abc")))
	must(t, os.Symlink("in", filepath.Join(dir, "link")))
	for _, c := range []struct {
		folder, other string
		want          bool
	}{
		{"in", "in", true}, {"in", "link/new/out", true}, {"link", "in/file", true},
		{"in", "input", false}, {"in/file", "link", false},
	} {
		if got := root.Join(c.folder).Contains(root.Join(c.other)); got != c.want {
			t.Errorf("%s contains %s: %v", c.folder, c.other, got)
		}
	}
	must(t, root.Join("link").Remove(t.Context()))
	entries, err := root.List(t.Context())
	must(t, err)
	if len(entries) != 2 || !entries[1].Dir {
		t.Errorf("the link is not listed as a folder: %v", entries)
	}
}

func TestBrokenLinksAndPipesDoNotPassForEmptyFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink("nowhere", filepath.Join(dir, "broken")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	entries, err := resolve(t, dir).List(t.Context())
	if err != nil || len(entries) != 2 {
		t.Fatal(entries, err)
	}
	for _, entry := range entries {
		if _, err := entry.Path.Open(t.Context()); err == nil || entry.Size == 0 {
			t.Errorf("%s has size %d and opens with %v", entry.Path, entry.Size, err)
		}
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	path := resolve(t, t.TempDir()).Join("file")
	must(t, path.WriteAll(t.Context(), []byte("0123456789")))
	file, err := path.Open(t.Context())
	must(t, err)
	defer file.Close()
	must(t, os.Truncate(path.String(), 4))
	_, err = file.ReadAt(make([]byte, 10), 0)
	wantMessage(t, err, "ended before the end")
}

func TestAFailedWriteLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	faults := &storetest.Faults{Mode: storetest.FailOnce, At: 2}
	root, err := (&store.Resolver{Wrap: faults.Wrap}).Resolve(dir)
	must(t, err)
	writer, err := root.Join("file").Create(t.Context())
	must(t, err)
	_, _ = writer.Write([]byte("lost"))
	_, _ = writer.Write([]byte("kept"))
	wantMessage(t, writer.Close(), "injected")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
