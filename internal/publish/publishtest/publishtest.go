// Package publishtest checks the manifest protocol on any store: under faults,
// and against other runs.
package publishtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
)

// A result has the shape of a zipper table's: it replaces the folder "open",
// adds one of its own, drops the one before, and has a file with a fixed name.
// Each file holds the result's label, so that a mixture shows.
func filesOf(label string) map[string][]string {
	return map[string][]string{"open": {label, label}, "by/" + label: {label}, "report": {label}}
}

func stage(tx *publish.Tx, label string) error {
	for _, dir := range tx.Previous().Dirs() {
		tx.Drop(dir)
	}
	for dir, contents := range filesOf(label) {
		for _, content := range contents {
			create, name := tx.CreatePart, ".txt"
			if dir == "report" {
				create, name = tx.CreateFile, "summary.json"
			}
			writer, err := create(dir, name)
			if err != nil {
				return err
			}
			_, err = io.WriteString(writer, content)
			if err := errors.Join(err, writer.Close()); err != nil {
				return tx.Explain(err)
			}
		}
	}
	return nil
}

func run(ctx context.Context, target publish.Target, label string) error {
	tx, err := publish.Begin(ctx, target)
	if err != nil {
		return err
	}
	defer tx.Abort()
	if err := stage(tx, label); err != nil {
		return err
	}
	return tx.Commit(ctx, label)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Store is an empty folder to test in, and a way to reach it through faults.
type Store struct {
	root   store.Path
	faults *storetest.Faults
	faulty store.Path
}

// At returns the Store at a path or URL.
func At(t *testing.T, root string) *Store {
	s := &Store{faults: new(storetest.Faults)}
	var err error
	s.root, err = new(store.Resolver).Resolve(root)
	must(t, err)
	s.faulty, err = (&store.Resolver{Wrap: s.faults.Wrap}).Resolve(root)
	must(t, err)
	return s
}

// targets returns a new target that holds the result "old", plainly and through the faults.
func (s *Store) targets(t *testing.T, name string) (plain, faulty publish.Target) {
	plain, faulty = publish.Target{Root: s.root.Join(name), Name: "t"}, publish.Target{Root: s.faulty.Join(name), Name: "t"}
	must(t, run(t.Context(), plain, "old"))
	return plain, faulty
}

func contents(t *testing.T, entries []store.Entry) (texts []string) {
	t.Helper()
	for _, entry := range entries {
		content, err := entry.Path.ReadAll(t.Context())
		must(t, err)
		texts = append(texts, string(content))
	}
	return texts
}

// published returns the label that dayclose reads, once it has found it whole.
func published(t *testing.T, target publish.Target) (label string) {
	t.Helper()
	m, dir, err := publish.Find(t.Context(), target.Root.Join("open"))
	if err != nil || m == nil || dir != "open" {
		t.Fatalf("Find: %v, %q, %v", m, dir, err)
	}
	must(t, m.Decode(&label))
	got := map[string][]string{}
	for _, dir := range m.Dirs() {
		got[dir] = contents(t, m.Files(dir))
		must(t, m.Verify(t.Context(), dir))
	}
	if !maps.EqualFunc(got, filesOf(label), slices.Equal) {
		t.Fatalf("%s: result %q reads as %v", target.Root, label, got)
	}
	return label
}

func list(t *testing.T, folder store.Path) []store.Entry {
	t.Helper()
	entries, err := folder.List(t.Context())
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return entries
}

// marked returns what a reader that knows only _SUCCESS finds, once it has found
// that those folders are whole and of one result.
func marked(t *testing.T, target publish.Target) map[string][]string {
	t.Helper()
	dirs := []string{"open", "report"}
	for _, entry := range list(t, target.Root.Join("by")) {
		dirs = append(dirs, "by/"+entry.Path.Base())
	}
	found, label := map[string][]string{}, ""
	for _, dir := range dirs {
		entries := list(t, target.Root.Join(dir))
		data := slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool { return e.Path.Base() == "_SUCCESS" })
		if len(data) == len(entries) {
			continue
		}
		if found[dir] = contents(t, data); label == "" && len(data) > 0 {
			label = found[dir][0]
		}
		if want, ok := filesOf(label)[dir]; !ok || !slices.Equal(found[dir], want) {
			t.Fatalf("%s: behind _SUCCESS there is %v", target.Root, found)
		}
	}
	return found
}

// settled checks that every reader sees label, and that nothing else is left.
func settled(t *testing.T, target publish.Target, label string) {
	t.Helper()
	if got, plain := published(t, target), marked(t, target); got != label || !maps.EqualFunc(plain, filesOf(label), slices.Equal) {
		t.Fatalf("%s: dayclose reads %q and others %v, want %q", target.Root, got, plain, label)
	}
	if by := list(t, target.Root.Join("by")); len(by) != 1 {
		t.Fatalf("a dropped folder is left: %v", by)
	}
	for _, entry := range list(t, target.Root.Join("_dayclose", target.Name)) {
		if !strings.HasPrefix(entry.Path.Base(), "manifest-") {
			t.Fatalf("%s is left", entry.Path)
		}
	}
}

// recovers checks that later runs get past a fault that left label published.
func recovers(t *testing.T, target publish.Target, label string) {
	t.Helper()
	if label == "new" { // a run with nothing to write must finish it too
		tx, err := publish.Begin(t.Context(), target)
		must(t, err)
		tx.Abort()
		settled(t, target, "new")
	}
	must(t, run(t.Context(), target, "rerun"))
	settled(t, target, "rerun")
}

// FailEach fails every stride-th operation of a run in turn.
func (s *Store) FailEach(t *testing.T, mode storetest.Mode, stride int) {
	outcomes := map[string]int{}
	for at := 1; ; at += stride {
		plain, faulty := s.targets(t, fmt.Sprint(mode, at))
		*s.faults = storetest.Faults{Mode: mode, At: at}
		err := run(t.Context(), faulty, "new")
		if !s.faults.Reached() {
			must(t, err)
			break
		}
		label := published(t, plain)
		outcomes[label]++
		marked(t, plain)
		said := publish.NotCommitted
		if failure, ok := errors.AsType[*publish.CommitError](err); ok {
			said = failure.Outcome
		} else if err == nil {
			said = publish.Committed
		}
		if said != publish.Unknown && (said == publish.Committed) != (label == "new") {
			t.Fatalf("operation %d: the result is %q after: %v", at, label, err)
		}
		recovers(t, plain, label)
	}
	t.Logf("%s: %d operations; results after a fault: %v", mode, s.faults.Count(), outcomes)
	if outcomes["old"] == 0 || outcomes["new"] == 0 {
		t.Errorf("the faults did not fall on both sides of the commit: %v", outcomes)
	}
}

// Overtake pauses a run before every stride-th operation in turn, while another
// goes from start to end.
func (s *Store) Overtake(t *testing.T, stride int) {
	for at := 2; ; at += stride {
		plain, faulty := s.targets(t, fmt.Sprint("overtake", at))
		var other error
		*s.faults = storetest.Faults{At: at, Pause: func() { other = run(t.Context(), plain, "other") }}
		err := run(t.Context(), faulty, "paused")
		if !s.faults.Reached() {
			return
		}
		if !errors.Is(err, publish.ErrLost) {
			must(t, err)
		}
		must(t, other)
		settled(t, plain, "other")
	}
}

// Race commits several runs at once that build on the same result.
func (s *Store) Race(t *testing.T, rounds int) {
	target, _ := s.targets(t, "race")
	for round := range rounds {
		txs := make([]*publish.Tx, 4)
		label := func(i int) string { return fmt.Sprint("run", round, "-", i) }
		for i := range txs {
			var err error
			txs[i], err = publish.Begin(t.Context(), target)
			must(t, err)
			must(t, stage(txs[i], label(i)))
		}
		var group sync.WaitGroup
		winners := make(chan string, len(txs))
		for i, tx := range txs {
			group.Go(func() {
				if err := tx.Commit(t.Context(), label(i)); err == nil {
					winners <- label(i)
				} else if !errors.Is(err, publish.ErrLost) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d runs committed", len(winners))
		}
		settled(t, target, <-winners)
	}
}

// Crowd lets runs begin at any moment, so that they finish each other's commits.
func (s *Store) Crowd(t *testing.T, runs int) {
	target, _ := s.targets(t, "crowd")
	var group sync.WaitGroup
	for worker := range 3 {
		group.Go(func() {
			for i := range runs {
				if err := run(t.Context(), target, fmt.Sprint("run", worker, "-", i)); err != nil && !errors.Is(err, publish.ErrLost) {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	settled(t, target, published(t, target))
}
