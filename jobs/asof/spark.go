package asof

import (
	"context"
	"fmt"
	"io"

	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/jobs/history"
	"dayclose/sources"
)

// SparkWorker runs asof's tasks on Spark.
var SparkWorker = cluster.NewWorker(func(ctx context.Context, env *jobs.Env, options Options) (cluster.Work[struct{}, int64], error) {
	job, err := Plan(ctx, env, options)
	if err != nil {
		return nil, err
	}
	return job.newSparkWork(ctx)
})

func runOnSpark(ctx context.Context, env *jobs.Env, options Options) (*Result, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Out == "" {
		return nil, usage.Errorf("on Spark, asof needs --out; to look up keys or print CSV, leave out --engine")
	}
	day, err := jobs.ParseDate("--date", options.Date)
	if err != nil {
		return nil, err
	}
	root, err := env.Resolver.Resolve(sources.ExpandDate(options.Out, day))
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	var inputs []cluster.Input
	if jobs.IsHive(options.Increments) {
		from, err := jobs.ParseDate("--from", options.From)
		if err != nil {
			return nil, err
		}
		for ; from <= day; from++ {
			inputs = append(inputs, cluster.Input{Flag: "--increments", Paths: []string{options.Increments}, Day: from})
		}
	}
	session, err := cluster.Start(ctx, env, options.Engine, Target(root, day), inputs...)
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
	job.session = session
	return job.Publish(ctx)
}

// shuffle has Spark stage the day's rows for tx, and counts them.
func (j *Job) shuffle(ctx context.Context, tx *publish.Tx) (rows int64, err error) {
	work, err := j.newSparkWork(ctx)
	if err != nil {
		return 0, err
	}
	staged, err := cluster.Step[struct{}, int64]{
		Work: work, Command: "asof", Spec: j.Options, Staging: tx.Staging(),
		Scanned: func(struct{}) {}, Decided: func(more int64) { rows += more },
	}.Run(ctx, j.session)
	if err != nil {
		return 0, err
	}
	return rows, tx.Adopt(staged...)
}

// sparkWork is a job as Spark's tasks see it.
type sparkWork struct {
	*Job
	snapshot *history.Snapshot // nil where increments are replayed
}

func (j *Job) newSparkWork(ctx context.Context) (w *sparkWork, err error) {
	if w = (&sparkWork{Job: j}); j.Table != nil {
		w.snapshot, err = j.Table.AsOf(ctx, j.Day)
	}
	return w, err
}

func (w *sparkWork) Reads() ([]*sources.Input, table.Schema) {
	if w.snapshot == nil {
		return w.Replay.Inputs(), w.Shape.Schema
	}
	return []*sources.Input{w.snapshot.Input}, w.Shape.Schema
}

func (w *sparkWork) Scan(ctx context.Context, slice sources.Scan, add func(key, value []byte) error) (none struct{}, _ error) {
	if w.snapshot == nil {
		return none, w.Replay.LoadSlice(ctx, slice, add)
	}
	var key table.Row
	return none, w.snapshot.ScanRows(ctx, slice, &sources.Request{Schema: w.Shape.Schema}, func(int) func(table.Row, sources.Origin) error {
		return func(row table.Row, _ sources.Origin) (err error) {
			if key, err = w.Shape.AppendKey(key[:0], row); err != nil {
				return err
			}
			return add(key, row)
		}
	})
}

func (*sparkWork) Share(none struct{}) struct{} { return none }

func (w *sparkWork) Decide(ctx context.Context, task *cluster.Task, _ []struct{}) (int64, error) {
	encoding, err := w.encoding()
	if err != nil {
		return 0, err
	}
	rows := parts.NewWriter(func() (io.WriteCloser, error) { return task.CreatePart(w.Record.Dir, encoding.Suffix()) }, w.Record.Schema, encoding)
	visit := func(_ int, _ []byte, found [][]byte) (err error) {
		for i := 0; i < len(found) && err == nil; i++ {
			err = rows.Write(found[i])
		}
		return err
	}
	if w.snapshot == nil {
		worker := w.Replay.NewWorker(openRows(rows.Write))
		visit = func(_ int, key []byte, records [][]byte) error {
			_, err := worker.Decide(ctx, key, records, nil)
			return err
		}
	}
	if err := task.Set.Group(ctx, visit); err != nil {
		return 0, history.NameLargeKey(w.Shape, err)
	}
	return rows.Rows(), rows.Close()
}
