package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"dayclose/internal/store"
)

// cleanupTime bounds the work that goes on after a run is cancelled.
const cleanupTime = 10 * time.Second

// Tx is one run's change to a Target. Its methods are safe for concurrent use.
type Tx struct {
	ctx      context.Context // of Begin, for the writers
	target   Target
	previous *Manifest
	run      string

	mutex    sync.Mutex
	replaced map[string]map[string]bool // folder, then file name
	dropped  map[string]bool
	parts    int
	ended    bool
}

// Begin starts a change, after finishing any commit that was interrupted. Defer
// Abort.
func Begin(ctx context.Context, target Target) (*Tx, error) {
	if err := checkName(target.Name); err != nil {
		return nil, err
	}
	previous, err := Current(ctx, target)
	if err != nil {
		return nil, err
	}
	if previous != nil {
		// Files deleted by hand must not block the run that would replace them.
		if err := previous.finish(ctx); err != nil && !errors.Is(err, errFileGone) {
			return nil, fmt.Errorf("finish an earlier run's commit: %w", err)
		}
	}
	return &Tx{
		ctx: ctx, target: target, previous: previous, run: uniqueID(),
		replaced: map[string]map[string]bool{}, dropped: map[string]bool{},
	}, nil
}

// Previous is the state that tx builds on, or nil.
func (tx *Tx) Previous() *Manifest { return tx.previous }

func (tx *Tx) number() int64 { return tx.previous.number() + 1 }

func (tx *Tx) staging() store.Path { return tx.target.staging(tx.number(), tx.run) }

// Replace makes dir, a slash-separated folder below the root, hold only what tx
// puts there. Creating or adopting a file implies it. Folders that are neither
// replaced nor dropped are carried over.
func (tx *Tx) Replace(dir string) {
	tx.mutex.Lock()
	defer tx.mutex.Unlock()
	tx.folder(dir)
}

func (tx *Tx) folder(dir string) map[string]bool {
	if tx.replaced[dir] == nil {
		tx.replaced[dir] = map[string]bool{}
	}
	return tx.replaced[dir]
}

// Drop removes a published folder, unless tx also replaces it.
func (tx *Tx) Drop(dir string) {
	tx.mutex.Lock()
	defer tx.mutex.Unlock()
	if tx.previous.owns(dir) {
		tx.dropped[dir] = true
	}
}

// CreatePart starts a uniquely named file of dir. Parts sort in the order of the
// calls. See CreateFile.
func (tx *Tx) CreatePart(dir, suffix string) (store.Writer, error) {
	tx.mutex.Lock()
	index := tx.parts
	tx.parts++
	tx.mutex.Unlock()
	return tx.CreateFile(dir, partName(index, suffix))
}

// CreateFile starts a file of dir. Commit fails unless it has been closed
// without an error, so that no part can go missing unnoticed.
func (tx *Tx) CreateFile(dir, name string) (store.Writer, error) {
	if err := tx.Adopt(Part{Dir: dir, Name: name}); err != nil {
		return nil, err
	}
	writer, err := tx.staging().Join(stagedName(dir, name)).Create(tx.ctx)
	if err != nil {
		return nil, tx.Explain(err)
	}
	return stagedWriter{Writer: writer, tx: tx}, nil
}

// WriteFile stages a file of dir whose content write gives.
func (tx *Tx) WriteFile(dir, name string, write func(io.Writer) error) error {
	file, err := tx.CreateFile(dir, name)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file); err != nil {
		return err
	}
	return file.Close()
}

// stagedWriter tells a run that lost why its staging folder has gone.
type stagedWriter struct {
	store.Writer
	tx *Tx
}

func (w stagedWriter) Close() error { return w.tx.Explain(w.Writer.Close()) }

// Staging returns the handle with which other processes stage parts for tx.
func (tx *Tx) Staging() Staging { return Staging{Folder: tx.staging().String()} }

// Adopt includes parts that were staged through Staging. Others are discarded.
func (tx *Tx) Adopt(parts ...Part) error {
	tx.mutex.Lock()
	defer tx.mutex.Unlock()
	if tx.ended {
		return errEnded
	}
	for _, part := range parts {
		if err := errors.Join(checkDir(part.Dir), checkName(part.Name)); err != nil {
			return err
		}
		names := tx.folder(part.Dir)
		if names[part.Name] {
			return fmt.Errorf("%s is written twice", tx.target.Root.Join(part.Dir, part.Name))
		}
		names[part.Name] = true
	}
	return nil
}

var errEnded = errors.New("the run has already been committed or aborted")

// Explain returns ErrLost in place of err if another run has committed since
// Begin: the winner removes files that this run was reading or writing.
func (tx *Tx) Explain(err error) error {
	if err == nil || errors.Is(err, ErrLost) {
		return err
	}
	if latest, listErr := tx.target.latest(tx.ctx); listErr == nil && latest >= tx.number() {
		return tx.lost()
	}
	return err
}

func (tx *Tx) lost() error { return fmt.Errorf("%s: %w", tx.target.Root, ErrLost) }

// Abort discards what tx staged. It does nothing after Commit.
func (tx *Tx) Abort() {
	if tx.end() {
		tx.discard()
	}
}

// end reports whether this call is the one that ended tx.
func (tx *Tx) end() bool {
	tx.mutex.Lock()
	defer tx.mutex.Unlock()
	first := !tx.ended
	tx.ended = true
	return first
}

func (tx *Tx) discard() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tx.ctx), cleanupTime)
	defer cancel()
	_ = removeStaging(ctx, tx.staging()) // the next commit removes what is left
}
