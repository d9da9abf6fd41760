package zip

import (
	"context"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/history"
	"dayclose/sources"
	"dayclose/zipper"
)

// Run does what the options ask. With ErrFaulty it still returns the result, which lists the offenders.
func Run(ctx context.Context, env *jobs.Env, options Options) (*Result, error) {
	if onSpark, err := options.Engine.OnSpark(); err != nil {
		return nil, err
	} else if onSpark {
		return runOnSpark(ctx, env, options)
	}
	job, err := Plan(ctx, env, options)
	if err != nil {
		return nil, err
	}
	return job.Run(ctx)
}

// Run does the planned work.
func (j *Job) Run(ctx context.Context) (*Result, error) {
	if j.Check {
		return j.check(ctx)
	}
	out, err := j.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	var counts history.Counts
	switch {
	case j.Foreign != nil:
		if result, err := j.adopt(ctx, out); err != nil {
			return result, out.Tx.Explain(err)
		}
	case j.Replay != nil:
		if counts, err = j.replay(ctx, out); err != nil {
			return nil, out.Tx.Explain(err)
		}
	default:
		j.result.Through = j.Table.Last()
		return &j.result, nil
	}
	result, err := out.Commit(ctx, counts)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Rewrites reports whether the schema changes. Every partition is then written again,
// since Hive reads text by position, and fails on Parquet of another type than the table's.
func (j *Job) Rewrites() bool { return j.Table != nil && len(j.result.SchemaChanges) > 0 }

func (j *Job) replay(ctx context.Context, out *Output) (history.Counts, error) {
	if j.session != nil {
		total, err := j.shuffle(ctx, out, out.notes)
		return total.Counts, err
	}
	var outputs history.Outputs
	for worker := range j.Env.Budget.Workers() {
		outputs.Sinks = append(outputs.Sinks, out.Sink(worker))
	}
	if j.Table != nil {
		outputs.Untouched = out.open
	}
	counts, err := j.Replay.Run(ctx, j.Env, outputs)
	if err != nil || !j.Rewrites() {
		return counts, err
	}
	earlier, err := j.Replay.Table.Partitions(ctx, j.Table.EndsIn(clock.FirstDay, j.Replay.From()-1))
	if err != nil {
		return counts, err
	}
	scan := sources.Scan{Workers: len(outputs.Sinks), Progress: j.Env.Stage("rewriting history", earlier.Size())}
	return counts, earlier.Scan(ctx, scan, func(worker int) history.VersionSink {
		return func(_ table.Row, v zipper.Version, _ sources.Origin) error { return outputs.Sinks[worker].Version(v) }
	})
}
