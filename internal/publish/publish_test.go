package publish_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/publish"
	"dayclose/internal/store"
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
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func newTarget(t *testing.T) publish.Target {
	root, err := new(store.Resolver).Resolve(t.TempDir())
	must(t, err)
	return publish.Target{Root: root, Name: "zipper"}
}

// stage begins a run that puts one part with content in each of dirs.
func stage(t *testing.T, target publish.Target, content string, dirs ...string) *publish.Tx {
	t.Helper()
	tx, err := publish.Begin(t.Context(), target)
	must(t, err)
	for _, dir := range dirs {
		writer, err := tx.CreatePart(dir, ".txt")
		must(t, err)
		_, err = writer.Write([]byte(content))
		must(t, errors.Join(err, writer.Close()))
	}
	return tx
}

func commit(t *testing.T, target publish.Target, content string, dirs ...string) {
	t.Helper()
	must(t, stage(t, target, content, dirs...).Commit(t.Context(), content))
}

func glob(t *testing.T, target publish.Target, pattern string) []string {
	names, err := filepath.Glob(target.Root.Join(pattern).String())
	must(t, err)
	return names
}

// wantFiles reads the disk itself.
func wantFiles(t *testing.T, target publish.Target, pattern string, want ...string) {
	t.Helper()
	var got []string
	for _, name := range glob(t, target, pattern) {
		content, err := os.ReadFile(name)
		must(t, err)
		got = append(got, string(content))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s holds %q, want %q", pattern, got, want)
	}
}

// hooked runs a function before each commit or move.
type hooked struct {
	store.Backend
	beforeCommit func()
	beforeMove   func(to string) error
}

func (h hooked) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	if h.beforeCommit != nil {
		h.beforeCommit()
	}
	return h.Backend.CreateIfAbsent(ctx, name, content)
}

func (h hooked) Move(ctx context.Context, from, to string) error {
	if h.beforeMove != nil {
		if err := h.beforeMove(to); err != nil {
			return err
		}
	}
	return h.Backend.Move(ctx, from, to)
}

func (h hooked) around(t *testing.T, target publish.Target) publish.Target {
	resolver := store.Resolver{Wrap: func(backend store.Backend) store.Backend {
		h.Backend = backend
		return h
	}}
	root, err := resolver.Resolve(target.Root.String())
	must(t, err)
	return publish.Target{Root: root, Name: target.Name}
}

func TestFoldersNotNamedAreCarriedOver(t *testing.T) {
	target := newTarget(t)
	if m, err := publish.Current(t.Context(), target); m != nil || err != nil || len(glob(t, target, "*")) > 0 {
		t.Fatalf("Current of nothing: %v, %v", m, err)
	}
	commit(t, target, "first", "a", "b", "c", "d")
	tx := stage(t, target, "second", "b")
	tx.Replace("c")
	tx.Drop("d")
	must(t, tx.Commit(t.Context(), nil))
	wantFiles(t, target, "?/*", "", "first", "", "second", "")
	m, err := publish.Current(t.Context(), target)
	must(t, err)
	if got := m.Dirs(); !slices.Equal(got, []string{"a", "b", "c"}) || m.Files("a")[0].Size != 5 {
		t.Errorf("folders %q, files %v", got, m.Files("a"))
	}
}

func TestForeignFilesAreNeverTouched(t *testing.T) {
	for _, name := range []string{"000000_0", "part-00000-aaaaaaaaaaaaaaaa.txt", "nested/data", "_SUCCESS"} {
		for _, publishedBefore := range []bool{false, true} {
			target := newTarget(t)
			if publishedBefore {
				commit(t, target, "old", "a")
			}
			must(t, target.Root.Join("a", name).WriteAll(t.Context(), []byte("theirs")))
			tx := stage(t, target, "new", "a")
			wantMessage(t, tx.Check(t.Context()), "deletes only its own files")
			wantMessage(t, tx.Commit(t.Context(), nil), "this run published nothing")
			wantFiles(t, target, "a/"+name, "theirs")
			wantFiles(t, target, "_dayclose/zipper/staging*")
		}
	}
	target := newTarget(t)
	must(t, target.Root.Join("a", ".DS_Store").WriteAll(t.Context(), []byte("theirs")))
	commit(t, target, "ours", "a")
	tx := stage(t, target, "")
	tx.Drop("a")
	must(t, tx.Commit(t.Context(), nil))
	wantFiles(t, target, "a/*", "theirs")
}

func TestAPartThatWasNotClosedFailsTheCommit(t *testing.T) {
	target := newTarget(t)
	tx := stage(t, target, "whole", "a")
	writer, err := tx.CreatePart("a", ".txt")
	must(t, err)
	defer writer.Abort()
	wantMessage(t, tx.Commit(t.Context(), nil), "was not written to its end")
	wantFiles(t, target, "a/*")
}

func TestNamesStayBelowTheRoot(t *testing.T) {
	tx := stage(t, newTarget(t), "")
	for _, part := range [][2]string{{"../a", "x"}, {"/a", "x"}, {"_dayclose/a", "x"}, {"a", "../x"}, {"a", "_SUCCESS"}, {"a", ""}} {
		if _, err := tx.CreateFile(part[0], part[1]); err == nil {
			t.Errorf("%v was accepted", part)
		}
	}
}

func TestOnlyAdoptedAttemptsArePublished(t *testing.T) {
	target := newTarget(t)
	tx := stage(t, target, "")
	message, err := json.Marshal(tx.Staging())
	must(t, err)
	var staging publish.Staging
	must(t, json.Unmarshal(message, &staging))
	var last publish.Part
	for _, content := range []string{"first attempt", "second attempt"} {
		writer, part, err := staging.CreatePart(t.Context(), new(store.Resolver), "a", 7, ".txt")
		must(t, err)
		_, err = writer.Write([]byte(content))
		must(t, errors.Join(err, writer.Close()))
		last = part
	}
	must(t, tx.Adopt(last))
	wantMessage(t, tx.Adopt(last), "twice")
	must(t, tx.Commit(t.Context(), nil))
	wantFiles(t, target, "a/part-00007-*", "second attempt")
	wantFiles(t, target, "_dayclose/zipper/staging*")
}

func TestARunCannotCommitInAPrunedManifestsPlace(t *testing.T) {
	target := newTarget(t)
	commit(t, target, "old", "a")
	sleeper := hooked{beforeCommit: func() {
		for range 15 {
			commit(t, target, "later", "a")
		}
		if manifests := glob(t, target, "_dayclose/zipper/manifest-*"); len(manifests) != 10 {
			t.Errorf("%d manifests are kept", len(manifests))
		}
	}}
	if err := stage(t, sleeper.around(t, target), "stale", "a").Commit(t.Context(), nil); !errors.Is(err, publish.ErrLost) {
		t.Fatalf("got %v", err)
	}
	wantFiles(t, target, "a/*", "", "later")
}

func TestABeginningRunSparesALiveOnesStaging(t *testing.T) {
	target := newTarget(t)
	commit(t, target, "old", "a")
	live := stage(t, target, "live", "a")
	stage(t, target, "aborted", "a").Abort()
	must(t, live.Commit(t.Context(), nil))
	wantFiles(t, target, "a/*", "", "live")
}

func TestFilesDeletedByHandDoNotBlockTheNextRun(t *testing.T) {
	target := newTarget(t)
	crashing := hooked{beforeMove: func(to string) error {
		if filepath.Base(to) == "_SUCCESS" {
			return errors.New("killed")
		}
		return nil
	}}
	wantMessage(t, stage(t, crashing.around(t, target), "first", "a", "b").Commit(t.Context(), nil), "the result is committed")
	must(t, os.RemoveAll(target.Root.Join("a").String()))
	tx := stage(t, target, "second", "a")
	wantFiles(t, target, "?/*", "", "first")
	must(t, tx.Commit(t.Context(), nil))
	wantFiles(t, target, "?/*", "", "second", "", "first")
}

func TestAnUnreachableFolderKeepsTheCommitForLater(t *testing.T) {
	target := newTarget(t)
	disk := filepath.Join(t.TempDir(), "unmounted")
	must(t, os.Symlink(disk, target.Root.Join("a").String()))
	wantMessage(t, stage(t, target, "first", "a").Commit(t.Context(), nil), "the result is committed")
	_, err := publish.Begin(t.Context(), target)
	wantMessage(t, err, "broken link")
	must(t, os.Mkdir(disk, 0o700))
	commit(t, target, "second", "b")
	wantFiles(t, target, "?/*", "", "first", "", "second")
}

func TestFind(t *testing.T) {
	root := newTarget(t).Root
	commit(t, publish.Target{Root: root, Name: "fuse-20190730"}, "30", "fused/dt=20190730")
	commit(t, publish.Target{Root: root, Name: "fuse-20190731"}, "31", "fused/dt=2019-07-31")
	folder := root.Join("fused", "dt=2019-07-31")
	m, dir, err := publish.Find(t.Context(), folder)
	must(t, err)
	if m.Target().Name != "fuse-20190731" || dir != "fused/dt=2019-07-31" {
		t.Fatalf("found %v, %q", m.Target(), dir)
	}
	for _, other := range []store.Path{root, folder.Dir(), root.Join("fused", "dt=20190801")} {
		if m, _, err := publish.Find(t.Context(), other); m != nil || err != nil {
			t.Errorf("%s: found %v, %v", other, m, err)
		}
	}

	part, added := m.Files(dir)[0].Path, folder.Join("000000_0")
	for _, step := range []struct {
		change func() error
		want   string
	}{
		{func() error { return part.WriteAll(t.Context(), []byte("edited")) }, "has changed since"},
		{func() error { return part.Remove(t.Context()) }, "has been deleted"},
		{func() error { return added.WriteAll(t.Context(), nil) }, "dayclose did not write it"},
	} {
		must(t, step.change())
		_, _, err := publish.Find(t.Context(), folder)
		wantMessage(t, err, step.want)
	}
	must(t, os.RemoveAll(folder.String()))
	if _, _, err := publish.Find(t.Context(), folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted folder gave %v", err)
	}
}

func TestStoredManifests(t *testing.T) {
	const version1 = `{"format":1,"number":3,"run":"abc","folders":{"a":[{"name":"x","size":2}]},"changed":{"a":[]},"record":"kept"}`
	load := func(content string) (*publish.Manifest, error) {
		target := newTarget(t)
		must(t, target.Root.Join("_dayclose/zipper/manifest-0000000003.json").WriteAll(t.Context(), []byte(content)))
		return publish.Current(t.Context(), target)
	}
	m, err := load(version1)
	must(t, err)
	var record string
	must(t, m.Decode(&record))
	if files := m.Files("a"); record != "kept" || len(files) != 1 || files[0].Path.Base() != "x" || files[0].Size != 2 {
		t.Errorf("read %q, %v", record, files)
	}
	for content, want := range map[string]string{
		`{"format":2,"folders":7}`: "upgrade dayclose",
		``:                         "is damaged",
		version1[:40]:              "is damaged",
		strings.Replace(version1, `"a":[]`, `"a":["../../x"]`, 1): "is damaged",
	} {
		_, err := load(content)
		wantMessage(t, err, want)
	}
}
