package zip

import (
	"context"
	"errors"
	"fmt"

	"dayclose/internal/clock"
	"dayclose/internal/publish"
	"dayclose/internal/spool"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/jobs/history"
	"dayclose/reports"
	"dayclose/sources"
	"dayclose/zipper"
)

// A sparkSpec is what a task plans its work from.
type sparkSpec struct {
	Options Options
	Since   clock.Day // the earliest end among the table's partitions that are read
}

// sparkCounts are what a decide task has counted.
type sparkCounts struct {
	Counts history.Counts
	Found  Findings
	Needs  clock.Day // the earliest end of a partition that was needed and not read, or zipper.Open
}

// SparkWorker runs zip's tasks on Spark.
var SparkWorker = cluster.NewWorker(func(ctx context.Context, env *jobs.Env, spec sparkSpec) (cluster.Work[struct{}, sparkCounts], error) {
	job, err := Plan(ctx, env, spec.Options)
	if err != nil {
		return nil, err
	}
	return job.newSparkWork(ctx, spec.Since)
})

func runOnSpark(ctx context.Context, env *jobs.Env, options Options) (*Result, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Zipper == "" || jobs.IsHive(options.Zipper) {
		return nil, usage.Errorf("on Spark, --zipper must be a folder that all machines share, where even --check keeps its scratch files; a Hive table goes in --adopt")
	}
	root, err := env.Resolver.Resolve(options.Zipper)
	if err != nil {
		return nil, fmt.Errorf("--zipper: %w", err)
	}
	inputs, err := options.sparkInputs(ctx, env)
	if err != nil {
		return nil, err
	}
	session, err := cluster.Start(ctx, env, options.Engine, history.Target(root), inputs...)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	job, err := Plan(ctx, session.Env, options)
	if err != nil {
		return nil, err
	}
	session.Planned()
	job.session = session
	return job.Run(ctx)
}

// sparkInputs lists all that the run may read and that may be Hive tables: the days that a restatement replays too.
func (o *Options) sparkInputs(ctx context.Context, env *jobs.Env) (inputs []cluster.Input, err error) {
	if o.Check && o.Date == "" {
		return []cluster.Input{{Flag: "--adopt", Paths: []string{o.Adopt}, Day: zipper.Open - 1, AllDays: true}}, nil
	}
	from, to, err := o.days()
	if err != nil || o.Increment == "" {
		return []cluster.Input{{Flag: "--adopt", Paths: []string{o.Adopt}, Day: from, AllDays: true}}, err
	}
	for day := from; day <= to; day++ {
		inputs = append(inputs, cluster.Input{Flag: "--increment", Paths: []string{o.Increment}, Day: day})
	}
	t, err := history.Open(ctx, env, o.Zipper)
	if errors.Is(err, history.ErrNoTable) {
		return inputs, nil
	} else if err != nil {
		return nil, err
	}
	for _, day := range t.Days {
		if day.Date > to {
			inputs = append(inputs, cluster.Input{Flag: "the increment of " + day.Date.String(), Paths: []string{t.Sources[day.Source].Path}, Day: day.Date})
		}
	}
	return inputs, nil
}

// shuffle does the work on Spark, and adds the lines of its notes. out is nil for a check.
//
// A late row can depend on a version that ended before the days that are applied. The day before
// them is read from the start, and if a key needs more, the job runs once more with that.
func (j *Job) shuffle(ctx context.Context, out *Output, notes *spool.Lines) (total sparkCounts, err error) {
	spec := sparkSpec{Options: j.Options, Since: clock.FirstDay}
	if spec.Options.Engine = (jobs.Engine{}); j.Replay != nil && !j.Rewrites() {
		spec.Since = j.Replay.From() - 1
	}
	for {
		work, err := j.newSparkWork(ctx, spec.Since)
		if err != nil {
			return total, err
		}
		total = sparkCounts{Needs: zipper.Open}
		step := cluster.Step[struct{}, sparkCounts]{
			Work: work, Command: "zip", Spec: spec, Scanned: func(struct{}) {},
			Decided: func(more sparkCounts) {
				total.Counts.Add(more.Counts)
				total.Found.Add(more.Found)
				total.Needs = min(total.Needs, more.Needs)
			},
			Receive: func(line []byte) error { return notes.Add(0, line) },
		}
		if out != nil {
			step.Staging = out.Tx.Staging()
		}
		var parts []publish.Part
		if parts, err = step.Run(ctx, j.session); err != nil {
			return total, err
		}
		if total.Needs == zipper.Open {
			if out != nil {
				out.parts = append(out.parts, parts...)
			}
			return total, nil
		}
		j.Env.Log.Info().Stringer("since", total.Needs).Msg("late rows depend on older partitions, so the job runs again with those")
		spec.Since = total.Needs
		notes.Reset()
	}
}

func (j *Job) inspectOnSpark(ctx context.Context, out *Output, notes *spool.Lines) (*Result, error) {
	total, err := j.shuffle(ctx, out, notes)
	if err != nil {
		return nil, err
	}
	return j.judge(total.Found, notes)
}

// sparkWork is a job as Spark's tasks see it.
type sparkWork struct {
	*Job
	versions *history.Partitions // of the table, or nil
	unread   []clock.Day
}

func (j *Job) newSparkWork(ctx context.Context, since clock.Day) (w *sparkWork, err error) {
	w = &sparkWork{Job: j}
	t := j.Table
	if j.Replay != nil {
		t = j.Replay.Table // which reads them with the new schema
	}
	if t != nil {
		w.unread = t.EndsIn(clock.FirstDay, since-1)
		w.versions, err = t.Partitions(ctx, t.EndsIn(since, zipper.Open))
	}
	return w, err
}

func (w *sparkWork) Reads() (inputs []*sources.Input, _ table.Schema) {
	if w.Replay != nil {
		inputs = w.Replay.Inputs()
	}
	if w.Foreign != nil {
		inputs = append(inputs, w.Foreign.Input)
	}
	if w.versions != nil {
		inputs = append(inputs, w.versions.Input)
	}
	return inputs, w.Record.Schema
}

func (w *sparkWork) Scan(ctx context.Context, slice sources.Scan, add func(key, value []byte) error) (none struct{}, err error) {
	newSink := func(int) history.VersionSink { return history.AddVersions(add) }
	switch {
	case w.Replay != nil:
		err = w.Replay.LoadSlice(ctx, slice, add)
	case w.Foreign != nil:
		var shape *sources.Shape
		if shape, err = w.inspectedShape(); err == nil {
			err = w.Foreign.ScanVersions(ctx, slice, &w.Record.Layout, shape, newSink)
		}
	}
	if err == nil && w.versions != nil {
		err = w.versions.Scan(ctx, slice, newSink)
	}
	return none, err
}

func (*sparkWork) Share(none struct{}) struct{} { return none }

func (w *sparkWork) Decide(ctx context.Context, task *cluster.Task, _ []struct{}) (counts sparkCounts, err error) {
	written, err := w.newPartitioner(task.CreatePart)
	if err != nil {
		return counts, err
	}
	defer written.closed.Close()
	schema := w.noteSchema()
	sink := history.Sink{Version: written.versions(0), Note: func(note table.Row) error { return task.Send(reports.AppendCSV(nil, schema, note)) }}
	if w.Check {
		sink.Version = func(zipper.Version) error { return nil }
	}
	if counts.Needs = zipper.Open; w.Replay != nil {
		err = w.replayKeys(ctx, task, sink, &counts)
	} else {
		counts.Found, err = w.inspectKeys(ctx, task.Set, []history.Sink{sink})
	}
	if err != nil {
		return counts, err
	}
	return counts, written.finish(ctx)
}

func (w *sparkWork) replayKeys(ctx context.Context, task *cluster.Task, sink history.Sink, counts *sparkCounts) error {
	worker := w.Replay.NewWorker(sink)
	var old []zipper.Version
	err := task.Set.Group(ctx, func(_ int, key []byte, records [][]byte) error {
		needs, err := worker.Decide(ctx, key, records, w.unread)
		if counts.Needs = min(counts.Needs, needs); !w.Rewrites() {
			return err
		}
		old = history.AppendVersions(old[:0], records)
		for _, v := range old {
			if v.End < w.Replay.From() && err == nil {
				err = sink.Version(v)
			}
		}
		return err
	})
	counts.Counts = worker.Counts
	return history.NameLargeKey(w.Replay.Shape, err)
}
