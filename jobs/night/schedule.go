package night

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dayclose/internal/parallel"
	"dayclose/jobs"
	"dayclose/reports"
)

// A task is the part of a step that needs workers and memory.
type task struct {
	step
	size int64 // about the bytes that it reads
	do   func(ctx context.Context, env *jobs.Env) (status string, _ *reports.Summary, _ error)
}

// summarized is the task of a step that ends with a summary.
func summarized(s step, size int64, do func(context.Context, *jobs.Env) (*reports.Summary, error)) task {
	return task{s, size, func(ctx context.Context, env *jobs.Env) (string, *reports.Summary, error) {
		summary, err := do(ctx, env)
		return reports.Done, summary, err
	}}
}

// smallTask is the size up to which a task spends much of its time outside its parallel stages.
const smallTask = 64 << 20

// sparkSize makes a task for Spark run alone, so that a night starts one application at a time.
const sparkSize = math.MaxInt64

// forSpark returns the task of a step whose engine is Spark, and nil for any other.
func forSpark[O any](s step, engine jobs.Engine, options O, run func(context.Context, *jobs.Env, O) (*reports.Summary, error)) (*task, error) {
	if onSpark, err := engine.OnSpark(); err != nil || !onSpark {
		return nil, err
	}
	t := summarized(s, sparkSize, func(ctx context.Context, env *jobs.Env) (*reports.Summary, error) { return run(ctx, env, options) })
	return &t, nil
}

// onlySparkSees reports whether an input is a Hive table. Such a step cannot be checked ahead, nor skipped.
func onlySparkSees(paths ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(paths...), jobs.IsHive)
}

// lookups is how many tables are planned at once. On a remote store that is mostly waiting.
const lookups = 8

// publishers is how many small tables may wait for their store to commit, while others have the workers. Thirty
// outlast a disk that is busy for a second. Each holds less memory than it has read, so fewer wait where they are larger.
func publishers(budget, largest int64) int { return int(min(30, max(6, budget/4/max(largest, 1)))) }

// perform runs small tasks side by side, one on each worker, and then the others one by one, on all.
// It fails only if ctx ends.
func (r *run) perform(ctx context.Context, stage string, tasks []task) error {
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.size, a.size) })
	split, workers := slices.IndexFunc(tasks, func(t task) bool { return t.size <= smallTask }), r.env.Budget.Workers()
	if split < 0 || split == len(tasks)-1 {
		split = len(tasks)
	}
	large, small := tasks[:split], tasks[split:]
	if len(small) > 0 {
		advance, newTurn := r.env.Stage(stage, int64(len(small))), jobs.Turns(workers)
		forEach(ctx, workers+publishers(r.env.Budget.Bytes(), small[0].size), small, func(t task) {
			lane := r.env.Lane()
			lane.Turn = newTurn()
			lane.Turn.Take()
			defer lane.Turn.Leave()
			t.run(ctx, lane)
			advance(1)
		})
	}
	forEach(ctx, 1, large, func(t task) { t.run(ctx, r.env) })
	return ctx.Err()
}

func (t task) run(ctx context.Context, env *jobs.Env) {
	var status string
	var summary *reports.Summary
	err := guard(ctx, func() (err error) {
		status, summary, err = t.do(ctx, env)
		return err
	})
	t.end(status, summary, err)
}

// forEach calls do for each item until ctx ends.
func forEach[T any](ctx context.Context, workers int, items []T, do func(T)) {
	_ = parallel.Each(ctx, workers, len(items), func(_ context.Context, _, i int) error { // the caller looks at ctx
		do(items[i])
		return nil
	})
}

// guard turns a panic into one table's error.
func guard(ctx context.Context, do func() error) error {
	return parallel.Each(ctx, 1, 1, func(context.Context, int, int) error { return do() })
}
