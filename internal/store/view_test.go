package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dayclose/internal/store"
)

func TestAViewHoldsFilesStill(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, content string) { must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	for _, name := range []string{"grows", "shrinks", "rewritten", "removed"} {
		write(name, "12345")
	}
	recorder := &store.Resolver{View: store.NewView()}
	live, err := recorder.Resolve(dir)
	must(err)
	_, err = live.List(ctx)
	must(err)
	seen := recorder.View.Release()

	write("grows", "1234567")
	write("shrinks", "1")
	write("new", "")
	write("newer", "")
	must(os.Chtimes(filepath.Join(dir, "rewritten"), time.Time{}, time.Now().Add(time.Minute)))
	must(os.Remove(filepath.Join(dir, "removed")))

	folder, err := (&store.Resolver{View: seen.View(), Dir: dir}).Resolve(".")
	must(err)
	if entries, err := folder.List(ctx); len(entries) != 4 {
		t.Errorf("the view lists %v, %v", entries, err)
	}
	if entries, err := live.List(ctx); len(entries) != 5 {
		t.Errorf("the released view lists %v, %v", entries, err)
	}
	if content, err := folder.Join("grows").ReadAll(ctx); string(content) != "12345" {
		t.Errorf("a file that grew reads %q, %v", content, err)
	}
	if _, err := folder.Join("grows").Open(ctx); err == nil {
		t.Error("a file of another size was opened for ranged reads")
	}
	for name, want := range map[string]string{"shrinks": "replaced", "rewritten": "replaced", "removed": "all machines share"} {
		if _, err := folder.Join(name).ReadAll(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
