package compare

import (
	"context"
	"fmt"
	"slices"

	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// SparkWorker runs compare's tasks on Spark.
var SparkWorker = cluster.NewWorker(func(ctx context.Context, env *jobs.Env, options Options) (cluster.Work[[2]Scanned, *reconcile.Tally], error) {
	job, err := Plan(ctx, env, options)
	return sparkWork{job}, err
})

func runOnSpark(ctx context.Context, env *jobs.Env, options Options) (*reports.Summary, error) {
	unplanned := &Job{Options: options}
	if err := unplanned.checkFlags(); err != nil { // before Spark takes its time over a table
		return nil, err
	}
	day := unplanned.Day
	root, err := env.Resolver.Resolve(sources.ExpandDate(options.Out, day))
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	session, err := cluster.Start(ctx, env, options.Engine, Target(root, day),
		cluster.Input{Flag: "--left", Paths: options.Sides[0].Paths, Day: day},
		cluster.Input{Flag: "--right", Paths: options.Sides[1].Paths, Day: day})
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
	var scanned [2]Scanned
	tally := reconcile.NewTally(len(job.Comparison.Amounts))
	_, err = cluster.Step[[2]Scanned, *reconcile.Tally]{
		Work: sparkWork{job}, Command: command, Spec: options, Decided: tally.Merge, Receive: cluster.ReceiveFindings(out.Reports),
		Scanned: func(more [2]Scanned) {
			scanned[0].Add(more[0])
			scanned[1].Add(more[1])
		},
	}.Run(ctx, session)
	if err != nil {
		return nil, err
	}
	return out.Commit(ctx, scanned, tally)
}

// sparkWork is a job as Spark's tasks see it.
type sparkWork struct{ job *Job }

func (w sparkWork) Reads() ([]*sources.Input, table.Schema) {
	return w.job.Inputs[:], slices.Concat(w.job.sides[0].wanted, w.job.sides[1].wanted)
}

func (w sparkWork) Scan(ctx context.Context, slice sources.Scan, add func(key, value []byte) error) (scanned [2]Scanned, err error) {
	for i := 0; i < len(scanned) && err == nil; i++ {
		scanned[i], err = w.job.Scan(ctx, i, slice, func(int) func(group, record []byte) error { return add })
	}
	return scanned, err
}

func (sparkWork) Share(scanned [2]Scanned) [2]Scanned { return scanned }

func (w sparkWork) Decide(ctx context.Context, task *cluster.Task, _ [][2]Scanned) (*reconcile.Tally, error) {
	comparer := reconcile.NewComparer(&w.job.Comparison, task.SendFindings())
	err := task.Set.Group(ctx, func(_ int, group []byte, records [][]byte) error { return comparer.Compare(group, records) })
	return comparer.Tally, err
}
