package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"dayclose/internal/store"
)

// ErrLost is the failure of the later of two runs at once.
var ErrLost = errors.New("another run published first")

// Outcome says how far a failed Commit got.
type Outcome int

const (
	// NotCommitted means that the previous result stands.
	NotCommitted Outcome = iota
	// Committed means that the new result stands, but is not yet all in place.
	Committed
	// Unknown means that the store did not say which of the two stands.
	Unknown
)

// CommitError is every failure of Commit.
type CommitError struct {
	Outcome Outcome
	Err     error
}

func (e *CommitError) Unwrap() error { return e.Err }

func (e *CommitError) Error() string {
	return e.Err.Error() + [...]string{
		NotCommitted: "; this run published nothing",
		Committed:    "; the result is committed, and running again puts its files in place",
		Unknown:      "; the result may or may not be committed, and running again is safe",
	}[e.Outcome]
}

// Commit publishes the change, and stores record as JSON in its manifest.
func (tx *Tx) Commit(ctx context.Context, record any) error {
	if !tx.end() {
		return errEnded
	}
	m, err := tx.prepare(ctx, record)
	outcome := NotCommitted
	if err != nil {
		err = tx.Explain(err)
	} else {
		outcome, err = tx.claim(ctx, m)
	}
	switch outcome {
	case NotCommitted:
		tx.discard()
	case Committed:
		err = m.finishDespite(ctx)
	case Unknown: // the staged files may be the published ones
	}
	if err != nil {
		return &CommitError{Outcome: outcome, Err: err}
	}
	return nil
}

// finishDespite goes on for a while after ctx ends, so that a signal does not leave folders without _SUCCESS.
func (m *Manifest) finishDespite(ctx context.Context) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTime, cancel) })()
	return m.finish(lasting)
}

// Check fails if a folder that tx so far replaces or drops holds a file that
// dayclose did not write. Commit checks too; this lets a long run fail early.
func (tx *Tx) Check(ctx context.Context) error {
	tx.mutex.Lock()
	defer tx.mutex.Unlock()
	for _, dir := range tx.changed() {
		if err := checkDir(dir); err != nil {
			return err
		}
		entries, err := listByName(ctx, tx.target.Root.Join(dir))
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if !tx.previous.has(dir, name) && (isData(entries[name]) || tx.replaced[dir][name] || isForeignMarker(entries[name])) {
				return tx.Explain(fmt.Errorf("%s was not published by this command, and dayclose deletes only its own files; "+
					"move it away or choose another output folder", entries[name].Path))
			}
		}
	}
	return nil
}

// isData reports whether Hive and Spark would read entry as part of its folder.
func isData(entry store.Entry) bool {
	name := entry.Path.Base()
	return !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".")
}

// isForeignMarker spots a _SUCCESS with content, as S3A's committers write.
func isForeignMarker(entry store.Entry) bool {
	return entry.Path.Base() == successMarker && (entry.Size > 0 || entry.Dir)
}

func (tx *Tx) changed() []string {
	dirs := slices.AppendSeq(slices.Collect(maps.Keys(tx.replaced)), maps.Keys(tx.dropped))
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// prepare stages a marker for each changed folder, and describes the new state.
func (tx *Tx) prepare(ctx context.Context, record any) (*Manifest, error) {
	m := &Manifest{target: tx.target, document: document{
		Format: FormatVersion, Number: tx.number(), Run: tx.run, Committed: time.Now().UTC(),
		Folders: map[string][]file{}, Changed: map[string][]string{},
	}}
	var err error
	if m.Record, err = json.Marshal(record); err != nil {
		return nil, fmt.Errorf("encode the manifest: %w", err)
	}
	if err := tx.Check(ctx); err != nil {
		return nil, err
	}
	changed := tx.changed()
	if err := each(changed, func(dir string) error { return m.stagedMarker(dir).WriteAll(ctx, nil) }); err != nil {
		return nil, err
	}
	if err := m.staging().Sync(ctx, "."); err != nil {
		return nil, err
	}
	if m.staged, err = listByName(ctx, m.staging()); err != nil {
		return nil, err
	}
	for _, dir := range tx.previous.Dirs() {
		if !tx.dropped[dir] {
			m.Folders[dir] = tx.previous.files(dir)
		}
	}
	for dir, names := range tx.replaced {
		m.Folders[dir] = []file{}
		for _, name := range slices.Sorted(maps.Keys(names)) {
			staged, ok := m.staged[stagedName(dir, name)]
			if !ok {
				return nil, fmt.Errorf("%s was not written to its end", tx.target.Root.Join(dir, name))
			}
			m.Folders[dir] = append(m.Folders[dir], file{Name: name, Size: staged.Size, Modified: staged.Modified.UTC()})
		}
	}
	for _, dir := range changed {
		m.Changed[dir] = []string{}
		for _, old := range tx.previous.files(dir) {
			if !tx.replaced[dir][old.Name] {
				m.Changed[dir] = append(m.Changed[dir], old.Name)
			}
		}
	}
	return m, nil
}

// claim is the commit itself: it creates the manifest and learns who won.
func (tx *Tx) claim(ctx context.Context, m *Manifest) (Outcome, error) {
	content, err := json.MarshalIndent(m.document, "", " ")
	if err != nil {
		return NotCommitted, fmt.Errorf("encode the manifest: %w", err)
	}
	if latest, err := tx.target.latest(ctx); err != nil {
		return NotCommitted, err
	} else if latest >= m.Number {
		return NotCommitted, tx.lost()
	}
	path := tx.target.manifest(m.Number)
	createErr := path.CreateIfAbsent(ctx, append(content, '\n'))

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	if createErr != nil {
		// Even "it exists" can be the answer to a retry of this run's own request.
		switch stored, err := tx.target.read(ctx, m.Number); {
		case errors.Is(err, fs.ErrNotExist) && (path.IsLocal() || errors.Is(createErr, errors.ErrUnsupported)):
			return NotCommitted, createErr
		case err != nil: // a request to a server may yet arrive
			return Unknown, createErr
		case stored.Run != m.Run:
			return NotCommitted, tx.lost()
		}
	}
	// A run that slept through many commits finds its number free again, since
	// old manifests are pruned. Nobody reads what it wrote there.
	if latest, err := tx.target.latest(ctx); err != nil {
		return Unknown, err
	} else if latest-m.Number >= keptManifests {
		return NotCommitted, tx.lost()
	}
	return Committed, nil
}
