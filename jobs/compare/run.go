package compare

import (
	"context"
	"errors"
	"fmt"

	"dayclose/internal/bucket"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// Run compares two tables. With jobs.ErrGate it still returns the summary.
func Run(ctx context.Context, env *jobs.Env, options Options) (*reports.Summary, error) {
	if options.Out == "" {
		return nil, jobs.Required("--out", "checks/loan_principal")
	}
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

// Run makes the planned comparison on this machine.
func (j *Job) Run(ctx context.Context) (*reports.Summary, error) {
	out, err := j.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	budget := j.Env.Budget
	// Subtotals are smaller than rows, but scattered keys give many, and each takes room in its bucket's index.
	set := budget.NewSet((j.Inputs[0].Unpacked() + j.Inputs[1].Unpacked()) / 2)
	defer set.Close()
	var scanned [2]Scanned
	for i, in := range j.Inputs {
		scan := sources.Scan{Workers: budget.Workers(), Progress: j.Env.Stage("reading "+j.sides[i].name, in.Size())}
		if scanned[i], err = j.Scan(ctx, i, scan, func(worker int) func(group, record []byte) error { return set.Writer(worker).Add }); err != nil {
			return nil, err
		}
	}
	comparers := make([]*reconcile.Comparer, budget.Workers())
	for i := range comparers {
		comparers[i] = reconcile.NewComparer(&j.Comparison, out.Reports.Worker(i).Add)
	}
	set.Progress = j.Env.Stage("comparing", scanned[0].Records+scanned[1].Records)
	if err := set.Group(ctx, func(worker int, group []byte, records [][]byte) error {
		return comparers[worker].Compare(group, records)
	}); errors.As(err, new(*bucket.KeyTooLarge)) {
		return nil, fmt.Errorf("a key has too many rows, scattered among other keys': %w", err)
	} else if err != nil {
		return nil, out.Tx.Explain(err)
	}
	j.Env.Log.Debug().Int64("spilled_bytes", set.Spilled()).Msg("keys compared")
	tally := reconcile.NewTally(len(j.Comparison.Amounts))
	for _, c := range comparers {
		tally.Merge(c.Tally)
	}
	return out.Commit(ctx, scanned, tally)
}
