package fuse

import (
	"context"
	"fmt"
	"io"

	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// SparkWorker runs fuse's tasks on Spark.
var SparkWorker = cluster.NewWorker(func(ctx context.Context, env *jobs.Env, options Options) (cluster.Work[*Scanned, *reconcile.Tally], error) {
	job, err := Plan(ctx, env, options)
	return sparkWork{job}, err
})

func runOnSpark(ctx context.Context, env *jobs.Env, options Options) (*reports.Summary, error) {
	unplanned := &Job{Options: options}
	if _, err := unplanned.checkFlags(); err != nil { // before Spark takes its time over a table
		return nil, err
	}
	day := unplanned.Day
	root, err := env.Resolver.Resolve(sources.ExpandDate(options.Out, day))
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	session, err := cluster.Start(ctx, env, options.Engine, Target(root, day),
		cluster.Input{Flag: "--offline", Paths: options.Paths[sources.Offline], Day: day},
		cluster.Input{Flag: "--realtime", Paths: options.Paths[sources.Realtime], Day: day})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	options.Engine = jobs.Engine{}
	job, err := Plan(ctx, session.Env, options)
	if err != nil {
		return nil, err
	}
	session.Planned()
	out, err := job.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	scanned, tally := &Scanned{}, reconcile.NewTally(len(job.Checks.Amounts))
	parts, err := cluster.Step[*Scanned, *reconcile.Tally]{
		Work: sparkWork{job}, Command: "fuse", Spec: options, Staging: out.Tx.Staging(),
		Scanned: scanned.merge, Decided: tally.Merge, Receive: cluster.ReceiveFindings(out.Reports),
	}.Run(ctx, session)
	if err == nil {
		err = scanned.Log.CheckOne(job.InLog)
	}
	if err != nil {
		return nil, err
	}
	out.AddParts(parts...)
	return out.Commit(ctx, scanned, tally)
}

func (s *Scanned) merge(other *Scanned) {
	for side := range s.Sides {
		s.Sides[side].Add(&other.Sides[side])
	}
	s.Log.Tables = append(s.Log.Tables, other.Log.Tables...)
}

// sparkWork is a job as Spark's tasks see it.
type sparkWork struct{ *Job }

func (w sparkWork) Reads() ([]*sources.Input, table.Schema) {
	return w.Inputs[:], w.Checks.Shape.Schema
}

func (w sparkWork) Scan(ctx context.Context, slice sources.Scan, add func(key, value []byte) error) (*Scanned, error) {
	scanned := &Scanned{}
	for side, in := range w.Inputs {
		if in == nil {
			continue
		}
		loader := w.NewLoader(sources.Side(side), w.Checks.Shape, func(int) func(key, version []byte) error { return add })
		if err := scanned.Load(ctx, loader, slice); err != nil {
			return nil, jobs.HideValues(w.Mask, err)
		}
	}
	return scanned, nil
}

// Share keeps how far the log reached, and drops the names of its tables, which may be hundreds.
func (w sparkWork) Share(scanned *Scanned) *Scanned {
	return &Scanned{Sides: scanned.Sides, Log: sources.Contents{Tables: []changelog.Activity{{Latest: scanned.Log.Reach()}}}}
}

func (w sparkWork) Decide(ctx context.Context, task *cluster.Task, shared []*Scanned) (*reconcile.Tally, error) {
	scanned := &Scanned{}
	for _, one := range shared {
		scanned.merge(one)
	}
	checks, err := w.Conclude(scanned, w.Checks)
	if err != nil {
		return nil, err
	}
	create := func() (io.WriteCloser, error) { return task.CreatePart(w.increment().Dir, w.encoding.Suffix()) }
	worker := w.NewWorker(checks, create, task.SendFindings())
	err = task.Set.Group(ctx, func(_ int, key []byte, versions [][]byte) error { return worker.Decide(ctx, key, versions) })
	if err != nil {
		return nil, jobs.HideValues(w.Mask, w.NameKey(ctx, nil, err))
	}
	return worker.Tally, worker.Close()
}
