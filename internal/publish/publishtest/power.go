package publishtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"sync"
	"testing"

	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
)

// cutsPerOperation is how many choices of what is lost are tried. The first two lose all that they may.
const cutsPerOperation = 4

// CutPower cuts the power at each operation of a run in a folder on local disk, and once the run has ended.
func CutPower(t *testing.T, root string) {
	s, disk := At(t, root), &volatile{t: t, attic: t.TempDir()}
	var err error
	s.faulty, err = (&store.Resolver{Wrap: func(b store.Backend) store.Backend {
		disk.Backend = b
		return s.faults.Wrap(disk)
	}}).Resolve(root)
	must(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	for at, ended := 1, false; !ended; at++ {
		for cut := range cutsPerOperation {
			plain, faulty := s.targets(t, fmt.Sprint(at, "-", cut))
			*s.faults = storetest.Faults{Mode: storetest.Crash, At: at}
			err := run(t.Context(), faulty, "new")
			if cut == 1 { // the run was only killed, and the power lasts until another has finished its commit
				*s.faults = storetest.Faults{}
				tx, err := publish.Begin(t.Context(), faulty)
				must(t, err)
				tx.Abort()
			}
			disk.lose(func() bool { return cut <= 1 || random.IntN(2) == 0 })
			label, behindMarkers := published(t, plain), marked(t, plain)
			if err == nil && label != "new" || (err == nil || cut == 1) && len(behindMarkers) != len(filesOf(label)) {
				t.Fatalf("operation %d: a finished commit left %q, and %v behind _SUCCESS", at, label, behindMarkers)
			}
			recovers(t, plain, label)
			ended = !s.faults.Reached()
		}
	}
}

// A volatile disk can lose any change to a folder's files that no Sync of the folder has followed.
type volatile struct {
	store.Backend
	t     *testing.T
	attic string // keeps what has been removed or replaced

	mu      sync.Mutex
	changes []change
	kept    int
}

// A change is what happened to the file of a name.
type change struct {
	name   string
	from   string // where it was moved from, if it was
	former string // where in the attic its predecessor is, if it had one
}

func (v *volatile) record(name, from string, do func() error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.kept++
	c := change{name, from, fmt.Sprint(v.attic, "/", v.kept)}
	if os.Link(name, c.former) != nil {
		c.former = ""
	}
	err := do()
	if err == nil {
		v.changes = append(v.changes, c)
	}
	return err
}

// lose undoes the changes that it is told to, the latest first. A file that has moved on since stays where it is.
func (v *volatile) lose(chosen func() bool) {
	for _, c := range slices.Backward(v.changes) {
		if !chosen() {
			continue
		}
		if c.from == "" {
			_ = os.Remove(c.name)
		} else {
			must(v.t, os.MkdirAll(path.Dir(c.from), 0o777))
			_ = os.Rename(c.name, c.from)
		}
		if c.former != "" {
			must(v.t, os.MkdirAll(path.Dir(c.name), 0o777))
			must(v.t, os.Rename(c.former, c.name))
		}
	}
	v.changes = nil
}

func (v *volatile) Sync(_ context.Context, folders []string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.changes = slices.DeleteFunc(v.changes, func(c change) bool { return slices.Contains(folders, path.Dir(c.name)) })
	return nil
}

func (v *volatile) Move(ctx context.Context, from, to string) error {
	return v.record(to, from, func() error { return v.Backend.Move(ctx, from, to) })
}

func (v *volatile) Remove(ctx context.Context, name string) error {
	return v.record(name, "", func() error { return v.Backend.Remove(ctx, name) })
}

func (v *volatile) Create(ctx context.Context, name string) (store.Writer, error) {
	writer, err := v.Backend.Create(ctx, name)
	return volatileWriter{writer, v, name}, err
}

type volatileWriter struct {
	store.Writer
	disk *volatile
	name string
}

func (w volatileWriter) Close() error { return w.disk.record(w.name, "", w.Writer.Close) }
