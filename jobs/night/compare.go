package night

import (
	"cmp"
	"context"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/jobs/compare"
	"dayclose/reports"
	"dayclose/sources"
)

// A comparison is one of a table's, for one day. work is nil once there is nothing left to do.
type comparison struct {
	step
	options compare.Options
	work    *task
}

// compare makes a day's comparisons. It fails only if ctx ends.
func (r *run) compare(ctx context.Context, day clock.Day) error {
	var comparisons []*comparison
	for _, t := range r.tables {
		for _, options := range t.Comparisons {
			options.Date, options.Accept = day.String(), r.Accept
			comparisons = append(comparisons, &comparison{step: r.newStep(t, day, "compare", options.Name), options: options})
		}
	}
	// Planning writes to these steps, so every look at the others comes first.
	comparisons = slices.DeleteFunc(comparisons, func(c *comparison) bool {
		c.Message = r.awaited(c)
		return c.Message != ""
	})
	forEach(ctx, lookups, comparisons, func(c *comparison) {
		if err := guard(ctx, func() error { return r.planComparison(ctx, c) }); err != nil {
			c.end(reports.Failed, nil, err)
		}
	})
	var tasks []task
	for _, c := range comparisons {
		if c.work != nil {
			tasks = append(tasks, *c.work)
		}
	}
	return r.perform(ctx, "comparing tables", tasks)
}

// awaited says which step of this run has not written what a comparison reads, if there is one.
// What an earlier run left there would be compared as if it were tonight's.
func (r *run) awaited(c *comparison) string {
	for _, t := range r.tables {
		for _, s := range t.steps[c.day] {
			if s.Status == reports.Done || s.Status == reports.Unchanged || s.Command == "compare" {
				continue
			}
			written := t.increments()
			if s.Command == "zip" {
				written = t.Zip.Zipper
			}
			if r.reads(c, written) {
				return "it reads what " + s.Command + " has not yet written for " + t.Name
			}
		}
	}
	return ""
}

func (r *run) reads(c *comparison, written string) bool {
	folder, err := r.env.Resolver.Resolve(sources.ExpandDate(written, c.day))
	return err == nil && slices.ContainsFunc(slices.Concat(c.options.Sides[0].Paths, c.options.Sides[1].Paths), func(text string) bool {
		path, err := r.env.Resolver.Resolve(sources.ExpandDate(text, c.day))
		return err == nil && folder.Contains(path)
	})
}

func (r *run) planComparison(ctx context.Context, c *comparison) error {
	onSpark, err := forSpark(c.step, c.options.Engine, c.options, compare.Run)
	if err != nil {
		return err
	}
	if onSpark != nil && onlySparkSees(c.options.Sides[0].Paths, c.options.Sides[1].Paths) {
		if !r.settle(ctx, c.step, false, store.Path{}) {
			c.work = onSpark
		}
		return nil
	}
	job, err := compare.Plan(ctx, r.env, c.options)
	if err != nil {
		return err
	}
	root, err := job.Root()
	if err != nil {
		return err
	}
	unchanged, err := job.UpToDate(ctx, !r.DryRun)
	if err == nil && !r.settle(ctx, c.step, unchanged, root.Join(reports.ReportsFolder, job.Partition(c.day))) {
		here := summarized(c.step, job.Inputs[0].Unpacked()+job.Inputs[1].Unpacked(), func(ctx context.Context, env *jobs.Env) (*reports.Summary, error) {
			job.Env = env
			return job.Run(ctx)
		})
		c.work = cmp.Or(onSpark, &here)
	}
	return err
}
