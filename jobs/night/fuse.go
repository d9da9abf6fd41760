package night

import (
	"context"
	"errors"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/reports"
	"dayclose/sources"
)

// A fusion is a table's fuse for one day. It has a job or a task for Spark, unless there is nothing left to do.
type fusion struct {
	step
	job     *fuse.Job
	onSpark *task
	overlap error // of the night's report and an input
}

// fuse closes a day for every table. It fails only for what is no one table's fault.
func (r *run) fuse(ctx context.Context, day clock.Day) error {
	page, err := r.reportTarget(day)
	if err != nil {
		return err
	}
	env := *r.env
	env.Logs = &sources.Logs{}
	var fusions []*fusion
	for _, t := range r.tables {
		fusions = append(fusions, &fusion{step: r.newStep(t, day, "fuse", "")})
	}
	forEach(ctx, lookups, fusions, func(f *fusion) {
		if err := guard(ctx, func() error { return r.planFusion(ctx, &env, f, page.Root.Join(r.partition(day))) }); err != nil {
			f.end(reports.Failed, nil, err)
		}
	})
	var alone []task
	var logs []*sources.Input
	byLog := map[*sources.Input][]*fusion{}
	for _, f := range fusions {
		if f.overlap != nil {
			return f.overlap
		}
		if f.onSpark != nil {
			alone = append(alone, *f.onSpark)
		} else if f.job != nil {
			log := f.job.Inputs[sources.Realtime]
			if byLog[log] = append(byLog[log], f); len(byLog[log]) == 1 {
				logs = append(logs, log)
			}
		}
	}
	for _, log := range logs {
		left := byLog[log]
		for log != nil && len(left) > 1 && ctx.Err() == nil {
			left = r.fuseTogether(ctx, left)
		}
		for _, f := range left {
			alone = append(alone, summarized(f.step, f.job.Size(), func(ctx context.Context, env *jobs.Env) (*reports.Summary, error) {
				f.job.Env = env
				return f.job.Run(ctx)
			}))
		}
	}
	return r.perform(ctx, "fusing tables", alone)
}

func (r *run) planFusion(ctx context.Context, env *jobs.Env, f *fusion, page store.Path) error {
	options := f.table.Fuse
	options.Date, options.Accept = f.day.String(), r.Accept
	onSpark, err := forSpark(f.step, options.Engine, options, fuse.Run)
	if err != nil {
		return err
	}
	if onSpark != nil && onlySparkSees(options.Paths[:]...) {
		if !r.settle(ctx, f.step, false, store.Path{}) {
			f.onSpark = onSpark
		}
		return nil
	}
	job, err := fuse.Plan(ctx, env, options)
	if err != nil {
		return err
	}
	if f.overlap = env.RefuseOverlap([]store.Path{page}, job.Inputs[:]...); f.overlap != nil {
		f.overlap = errors.Join(f.overlap, errors.New("the night's report goes there; move it with --report"))
	}
	root, err := job.Root()
	if err != nil {
		return err
	}
	unchanged, err := job.UpToDate(ctx, root, !r.DryRun)
	if err == nil && !r.settle(ctx, f.step, unchanged, root.Join(reports.ReportsFolder, job.Partition(f.day))) {
		f.job, f.onSpark = job, onSpark
	}
	return err
}

// settle ends a planned step that needs no work, and reports whether it did. folder holds the step's reports.
func (r *run) settle(ctx context.Context, s step, unchanged bool, folder store.Path) bool {
	if unchanged && !r.Force {
		if summary, err := readSummary(ctx, folder); err == nil { // or else it is written anew
			s.end(reports.Unchanged, summary, nil)
			return true
		}
	}
	if r.DryRun {
		s.end(reports.Ready, nil, nil)
	}
	return r.DryRun
}

// fuseTogether reads a change log once for tables that share it. It returns those that
// have to read it again, because another of them names the same table in it.
func (r *run) fuseTogether(ctx context.Context, fusions []*fusion) (again []*fusion) {
	var together []*fuse.Job
	for _, f := range fusions {
		together = append(together, f.job)
	}
	rests := fuse.ReadTogether(ctx, r.env, together)
	var tasks []task
	for i, f := range fusions {
		rest := &rests[i]
		defer rest.Close()
		if rest.Taken() {
			again = append(again, f)
		} else {
			tasks = append(tasks, summarized(f.step, rest.Size(), rest.Finish))
		}
	}
	_ = r.perform(ctx, "fusing tables", tasks) // the caller looks at ctx
	return again
}
