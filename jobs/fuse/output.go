package fuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// An Output is a run's staged result.
type Output struct {
	Tx      *publish.Tx
	Reports *reports.Writer
	// Dir is the increment's folder. Its parts are staged apart from Tx, so that a gate can keep them back.
	Dir string

	job  *Job
	root store.Path

	mu    sync.Mutex
	parts []publish.Part
	files []store.Writer
}

// Root resolves --out, and refuses one that overlaps an input.
func (j *Job) Root() (store.Path, error) {
	root, err := j.Env.Resolver.Resolve(sources.ExpandDate(j.Out, j.Day))
	if err != nil {
		return root, fmt.Errorf("--out: %w", err)
	}
	written := []store.Path{root.Join(FusedFolder), root.Join(reports.DiscrepanciesFolder), root.Join(reports.ReportsFolder)}
	return root, j.Env.RefuseOverlap(written, j.given()...)
}

// Begin starts the day's transaction. Defer Close.
func (j *Job) Begin(ctx context.Context) (*Output, error) {
	root, err := j.Root()
	if err == nil {
		err = jobs.RefuseReportsOf(ctx, "compare", root)
	}
	if err != nil {
		return nil, err
	}
	tx, err := publish.Begin(ctx, Target(root, j.Day))
	if err != nil {
		return nil, err
	}
	j.Name = cmp.Or(j.Name, root.Base())
	o := &Output{Tx: tx, Dir: j.increment().Dir, job: j, root: root}
	o.Reports = reports.NewWriter(tx, j.Partition(j.Day), j.encoding, j.Env.Budget)
	return o, nil
}

// Close discards whatever has not been committed.
func (o *Output) Close() {
	for _, file := range o.files {
		file.Abort()
	}
	o.Reports.Close()
	o.Tx.Abort()
}

func (o *Output) createPart(ctx context.Context) (io.WriteCloser, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	file, part, err := o.Tx.Staging().CreatePart(ctx, o.job.Env.Resolver, o.Dir, len(o.parts), o.job.encoding.Suffix())
	if err != nil {
		return nil, err
	}
	o.parts, o.files = append(o.parts, part), append(o.files, file)
	if o.job.Env.Turn != nil {
		return openUntilCommit{file}, nil
	}
	return file, nil
}

// An openUntilCommit is a part of a small table. Closing waits for the store, so it is left until the table has given its worker up.
type openUntilCommit struct{ io.Writer }

func (openUntilCommit) Close() error { return nil }

// AddParts includes parts of the increment that other processes have staged.
func (o *Output) AddParts(parts ...publish.Part) { o.parts = append(o.parts, parts...) }

// Commit writes the reports, and publishes them with the increment unless a gate trips.
func (o *Output) Commit(ctx context.Context, scanned *Scanned, tally *reconcile.Tally) (*reports.Summary, error) {
	j := o.job
	summary, err := j.summarize(scanned, tally, o.root)
	if err != nil {
		return nil, err
	}
	tripped := j.limits.Apply(summary, tally)
	record := Record{Settings: summary.Settings, Inputs: summary.Inputs, Table: j.increment(), Partition: j.Partition(j.Day), Held: tripped != nil}
	record.Table.EmptyExtract = j.Full && scanned.Sides[sources.Offline].Versions == 0
	if record.Held {
		record.Published, err = o.previousIncrement()
		if record.Published != nil {
			summary.Warn("the increment of an earlier run is still in place")
		}
	} else {
		record.Fingerprint = j.fingerprint()
		record.Published, err = &record.Table, o.adoptParts(ctx)
	}
	if err == nil {
		err = o.Reports.Finish(summary)
	}
	if err != nil {
		return nil, o.Tx.Explain(err)
	}
	for _, dir := range o.Tx.Previous().Dirs() { // those in another --date-format
		if record.Published == nil || dir != record.Published.Dir {
			o.Tx.Drop(dir)
		}
	}
	if err := o.Tx.Commit(ctx, record); err != nil {
		return nil, err
	}
	return summary, tripped
}

func (o *Output) previousIncrement() (*Increment, error) {
	var previous Record
	if o.Tx.Previous() == nil {
		return nil, nil
	}
	err := o.Tx.Previous().Decode(&previous)
	return previous.Published, err
}

func (o *Output) adoptParts(ctx context.Context) error {
	if len(o.parts) == 0 { // a day without rows still has its schema
		empty := o.job.newPartWriter(func() (io.WriteCloser, error) { return o.createPart(ctx) })
		if err := errors.Join(empty.Touch(), empty.Close()); err != nil {
			return err
		}
	}
	for _, file := range o.files {
		if err := file.Close(); err != nil {
			return err
		}
	}
	return o.Tx.Adopt(o.parts...)
}
