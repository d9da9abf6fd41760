package zip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"dayclose/internal/publish"
	"dayclose/internal/spool"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs/history"
	"dayclose/reports"
	"dayclose/sources"
	"dayclose/zipper"
)

// notesFolder holds the lists of keys. Hive and Spark take its name for hidden.
const notesFolder = "_notes"

// An Output is a run's staged result.
type Output struct {
	Tx *publish.Tx

	job *Job
	*partitioner
	notes *spool.Lines

	mu    sync.Mutex
	parts []publish.Part // staged apart from Tx, since a restatement that changes no key publishes none
	files []store.Writer
}

// Begin starts the transaction, which first finishes any commit that was interrupted. Defer Close.
func (j *Job) Begin(ctx context.Context) (*Output, error) {
	tx, err := publish.Begin(ctx, history.Target(j.Root))
	if err != nil {
		return nil, err
	}
	if previous := tx.Previous(); previous != nil && (j.Table == nil || previous.Number != j.Table.Manifest.Number) {
		err = fmt.Errorf("%s: %w", j.Root, publish.ErrLost)
	} else if j.Table == nil {
		err = tx.Explain(j.checkUnused(ctx))
	}
	if err != nil {
		tx.Abort()
		return nil, err
	}
	o := &Output{Tx: tx, job: j, notes: spool.NewLines(j.Env.Budget)}
	o.partitioner, err = j.newPartitioner(func(dir, suffix string) (io.WriteCloser, error) { return o.createPart(ctx, dir, suffix) })
	if err != nil {
		tx.Abort()
		return nil, err
	}
	return o, nil
}

// checkUnused keeps a new table from being mixed into files that are already there.
func (j *Job) checkUnused(ctx context.Context) error {
	entries, err := j.Root.List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Path.Base(); !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
			return fmt.Errorf("%s holds %s, but no zipper table that dayclose wrote; give --zipper a new folder, and copy an existing table into it with --adopt", j.Root, name)
		}
	}
	return err
}

// Close discards whatever has not been committed.
func (o *Output) Close() {
	for _, file := range o.files {
		file.Abort()
	}
	o.closed.Close()
	o.notes.Close()
	o.Tx.Abort()
}

func (o *Output) createPart(ctx context.Context, dir, suffix string) (io.WriteCloser, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	file, part, err := o.Tx.Staging().CreatePart(ctx, o.job.Env.Resolver, dir, len(o.parts), suffix)
	if err != nil {
		return nil, err
	}
	o.parts, o.files = append(o.parts, part), append(o.files, file)
	return file, nil
}

// Sink takes one worker's versions and notes.
func (o *Output) Sink(worker int) history.Sink {
	noteSchema := o.job.noteSchema()
	return history.Sink{
		Version: o.versions(worker),
		Note:    func(note table.Row) error { return o.notes.Add(worker, reports.AppendCSV(nil, noteSchema, note)) },
	}
}

// finishParts writes the closed partitions. The open one gets a file even if it has no rows.
func (o *Output) finishParts(ctx context.Context) error {
	err := o.finish(ctx)
	for _, part := range o.parts {
		if part.Dir == o.job.Record.Dir(zipper.Open) {
			return err
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(o.open[0].Touch(), o.open[0].Close())
}

// Commit publishes the run's versions in place of the partitions that it has read.
func (o *Output) Commit(ctx context.Context, counts history.Counts) (*Result, error) {
	j := o.job
	result := j.result
	result.Counts, result.Through = counts, j.Record.Last()
	result.NoChangeTime = j.Record.UpdatedAt == sources.None
	if j.Replay != nil && j.Table != nil && counts.Restated == 0 && result.Through == j.Table.Last() && !j.Rewrites() {
		// Only the record changes: the same rows came in other files.
		result.Action, result.Counts = Unchanged, history.Counts{}
		return &result, o.Tx.Commit(ctx, j.Record)
	}
	err := o.finishParts(ctx)
	if err == nil {
		err = o.Tx.Adopt(o.parts...)
	}
	if err == nil {
		err = o.writeNotes(&result)
	}
	if err != nil {
		return nil, o.Tx.Explain(err)
	}
	if j.Table != nil {
		for _, end := range j.Table.EndsIn(j.Replay.From(), zipper.Open) {
			o.Tx.Drop(j.Table.Dir(end))
		}
		for day := j.Replay.From(); day <= j.Table.Last(); day++ {
			o.Tx.Drop(notesFolder + "/" + day.Compact())
		}
	}
	return &result, o.Tx.Commit(ctx, j.Record)
}

func (o *Output) writeNotes(result *Result) error {
	if o.notes.Count() == 0 {
		return nil
	}
	dir, name := notesFolder+"/"+result.From.Compact(), "keys.csv"
	if result.Action == Adopted {
		name = "repairs.csv"
	}
	file, err := o.Tx.CreateFile(dir, name)
	if err != nil {
		return err
	}
	defer file.Abort()
	header := reports.AppendCSVHeader(nil, o.job.noteSchema())
	if err := o.notes.Write(file, header); err != nil {
		return err
	}
	result.NotesFile = o.job.Root.Join(dir, name).String()
	return errors.Join(file.Close(), result.sample(header, o.notes, shownNotes))
}
