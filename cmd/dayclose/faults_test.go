package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"dayclose/internal/publish"
	"dayclose/internal/sim"
	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/jobs/night"
)

// A trial replaces a day that was closed from the extract alone with one closed from both sides.
type trial struct {
	*testing.T
	dir, out string
	old, new [2]state // of fuse and of zip
}

// A state has a digest of the content of each folder of a target. With one worker, a rerun writes the same bytes.
type state map[string]string

func (t *trial) must(err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func newTrial(test *testing.T, rows int) *trial {
	t := &trial{T: test, dir: test.TempDir()}
	t.out = filepath.Join(t.dir, "loan")
	paths, err := sim.Play(sim.Config{Seed: 1, Rows: rows}).WriteInputs(filepath.Join(t.dir, "in"), sim.Inputs{})
	t.must(err)
	for name, realtime := range map[string]string{"old": "none", "new": paths.Realtime} {
		t.must(os.WriteFile(filepath.Join(t.dir, name+".yaml"), fmt.Appendf(nil,
			"defaults: {workers: 1, tz: %s}\ntables:\n  loan: {schema: %q, offline: %q, realtime: %q, out: loan, zipper: loan/zipper}",
			sim.Zone, paths.Schema, paths.Offline, realtime), 0o666))
	}
	t.runWhole("old")
	t.old = t.published()
	t.must(os.CopyFS(filepath.Join(t.dir, "before"), os.DirFS(t.out)))
	t.runWhole("new")
	if t.new = t.published(); maps.Equal(t.old[0], t.new[0]) || maps.Equal(t.old[1], t.new[1]) {
		t.Fatal("the two results do not differ")
	}
	return t
}

func (t *trial) reset() {
	t.must(os.RemoveAll(t.out))
	t.must(os.CopyFS(t.out, os.DirFS(filepath.Join(t.dir, "before"))))
}

func (t *trial) arguments(config string) []string {
	return []string{"run", filepath.Join(t.dir, config+".yaml"), "--date", "2019-07-31"}
}

func (t *trial) runWhole(config string) {
	t.Helper()
	if output, err := exec.Command("dayclose", t.arguments(config)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// fuse runs the new fuse alone, in this process, through faults.
func (t *trial) fuse(faults *storetest.Faults) error {
	config, err := night.Load(filepath.Join(t.dir, "new.yaml"))
	t.must(err)
	env, err := (&jobs.Resources{Workers: 1}).NewEnv(zerolog.Nop())
	t.must(err)
	options := config.Tables[0].Fuse
	options.Date, env.Resolver.Wrap = "2019-07-31", faults.Wrap
	_, err = fuse.Run(t.Context(), env, options)
	return err
}

func (t *trial) targets() [2]publish.Target {
	root, err := new(store.Resolver).Resolve(t.out)
	t.must(err)
	return [2]publish.Target{{Root: root, Name: "fuse-20190731"}, {Root: root.Join("zipper"), Name: "zipper"}}
}

func (t *trial) digest(files []store.Entry) string {
	var sums []string
	for _, file := range files {
		if name := file.Path.Base(); !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
			content, err := file.Path.ReadAll(t.Context())
			t.must(err)
			sums = append(sums, fmt.Sprintf("%.8x", sha256.Sum256(content)))
		}
	}
	slices.Sort(sums)
	return strings.Join(sums, " ")
}

// published is what dayclose reads.
func (t *trial) published() (states [2]state) {
	for i, target := range t.targets() {
		manifest, err := publish.Current(t.Context(), target)
		t.must(err)
		states[i] = state{}
		for _, dir := range manifest.Dirs() {
			t.must(manifest.Verify(t.Context(), dir))
			states[i][dir] = t.digest(manifest.Files(dir))
		}
	}
	return states
}

// marked is what another program reads, which lists the folders that have _SUCCESS.
func (t *trial) marked(target int) state {
	root, found := t.targets()[target].Root, state{}
	for _, dir := range slices.Concat(slices.Collect(maps.Keys(t.old[target])), slices.Collect(maps.Keys(t.new[target]))) {
		if _, err := root.Join(dir, "_SUCCESS").Stat(t.Context()); err == nil {
			files, err := root.Join(dir).List(t.Context())
			t.must(err)
			found[dir] = t.digest(files)
		}
	}
	return found
}

func (s state) partOf(whole state) bool {
	for dir, digest := range s {
		if whole[dir] != digest {
			return false
		}
	}
	return true
}

// checkWhole holds both kinds of reader to the old result or the new, and says which dayclose has.
func (t *trial) checkWhole(when string) (isNew [2]bool) {
	t.Helper()
	for i, published := range t.published() {
		if isNew[i] = maps.Equal(published, t.new[i]); !isNew[i] && !maps.Equal(published, t.old[i]) {
			t.Fatalf("%s, dayclose reads %v", when, published)
		}
		if marked := t.marked(i); !marked.partOf(t.old[i]) && !(isNew[i] && marked.partOf(t.new[i])) {
			t.Fatalf("%s, the folders with _SUCCESS are %v", when, marked)
		}
	}
	return isNew
}

// checkFinished requires the new result of so many targets in place, and nothing left over.
func (t *trial) checkFinished(when string, targets int) {
	t.Helper()
	for i := range targets {
		if marked := t.marked(i); !maps.Equal(marked, t.new[i]) {
			t.Fatalf("%s, a rerun left %v", when, marked)
		}
	}
	if left := t.leftovers(); left != nil {
		t.Fatalf("%s, a rerun left %v", when, left)
	}
}

func (t *trial) leftovers() (paths []string) {
	t.must(filepath.WalkDir(t.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasPrefix(entry.Name(), "staging-") || strings.HasSuffix(path, ".tmp")) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestFaults_AtEachStorageOperationOfFuse(t *testing.T) {
	t.Parallel()
	for _, mode := range storetest.Modes {
		t.Run(string(mode), func(test *testing.T) {
			test.Parallel()
			t := newTrial(test, 40)
			for at := 1; ; at++ {
				t.reset()
				faults := &storetest.Faults{Mode: mode, At: at}
				err := t.fuse(faults)
				if !faults.Reached() {
					t.must(err)
					t.Logf("%d operations", at-1)
					return
				}
				when, said := fmt.Sprintf("after operation %d (%v)", at, err), publish.NotCommitted
				if failed, ok := errors.AsType[*publish.CommitError](err); ok {
					said = failed.Outcome
				} else if err == nil {
					said = publish.Committed
				}
				if isNew := t.checkWhole(when)[0]; said != publish.Unknown && isNew != (said == publish.Committed) {
					t.Fatalf("%s, the message is wrong about the commit", when)
				}
				t.must(t.fuse(&storetest.Faults{}))
				t.checkFinished(when, 1)
			}
		})
	}
}

func TestFaults_ASecondFuseBetweenAnyTwoOperations(test *testing.T) {
	test.Parallel()
	t, lost := newTrial(test, 40), 0
	for at := 1; ; at++ {
		t.reset()
		var second error
		faults := &storetest.Faults{At: at, Pause: func() { second = t.fuse(&storetest.Faults{}) }}
		first := t.fuse(faults)
		if !faults.Reached() {
			break
		}
		commits := 3 // the old one's, and each of these that did not lose
		for _, err := range []error{first, second} {
			if errors.Is(err, publish.ErrLost) {
				commits, lost = commits-1, lost+1
			} else {
				t.must(err)
			}
		}
		if manifests, _ := filepath.Glob(t.out + "/_dayclose/fuse-*/manifest-*"); len(manifests) != commits || commits == 1 {
			t.Fatalf("at operation %d the runs ended with %v and %v, and committed %v", at, first, second, manifests)
		}
		t.checkFinished(fmt.Sprint("at operation ", at), 1)
	}
	if t.Logf("a run lost %d times", lost); lost == 0 {
		t.Error("the runs never met")
	}
}

func TestFaults_SignalsAtRandomMoments(test *testing.T) {
	test.Parallel()
	t, random := newTrial(test, 200), rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	for _, signal := range slices.Repeat([]syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}, 10) {
		t.reset()
		output, err := t.interrupt(signal, random)
		when := fmt.Sprintf("after %v (%v)\n%s", signal, err, output)
		outcomes[fmt.Sprint("new fuse and zip: ", t.checkWhole(when))]++
		if signal != syscall.SIGKILL && err != nil {
			if !strings.Contains(output, "stopped by a signal") || err.Error() != "exit status 1" {
				t.Fatal(when)
			}
			if left := t.leftovers(); left != nil {
				t.Fatalf("%s left %v", when, left)
			}
		}
		t.runWhole("new")
		t.checkFinished(when, 2)
	}
	t.Log(outcomes)
}

// interrupt signals the real process a random while after one of its log lines. Counting
// from those spreads the moments over the whole run, however busy the machine is.
func (t *trial) interrupt(signal syscall.Signal, random *rand.Rand) (output string, err error) {
	log := &lineCounter{left: 1 + random.IntN(8), reached: make(chan struct{})}
	command := exec.Command("dayclose", append(t.arguments("new"), "--log-level", "debug")...)
	command.Stderr = log
	t.must(command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case <-log.reached:
		time.Sleep(time.Duration(random.ExpFloat64() * float64(10*time.Millisecond)))
		_ = command.Process.Signal(signal) // it may have ended
		err = <-ended
	case err = <-ended:
	}
	return log.text.String(), err
}

type lineCounter struct {
	text    strings.Builder
	left    int
	reached chan struct{}
}

func (c *lineCounter) Write(lines []byte) (int, error) {
	before := c.left
	if c.left -= strings.Count(string(lines), "\n"); before > 0 && c.left <= 0 {
		close(c.reached)
	}
	return c.text.Write(lines)
}

// A limit on the size of files makes the kernel itself refuse a write halfway, as a full disk does.
func TestFaults_NoRoomForAFile(test *testing.T) {
	test.Parallel()
	t := newTrial(test, 200)
	t.reset()
	output, err := exec.Command("sh", append([]string{"-c", `ulimit -f 8; exec dayclose "$@"`, "sh"}, t.arguments("new")...)...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "file too large") || t.checkWhole("without room") != [2]bool{} || t.leftovers() != nil {
		t.Fatalf("%v, leaving %v\n%s", err, t.leftovers(), output)
	}
	t.runWhole("new")
	t.checkFinished("with room again", 2)
}
