package fuse

import (
	"cmp"
	"context"
	"errors"

	"dayclose/internal/parallel"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/reports"
	"dayclose/sources"
)

func (j *Job) fingerprint() string { return jobs.Fingerprint(j.Settings(), j.declared, j.given()...) }

// UpToDate reports whether the day has been published from these settings and inputs, and
// still stands below its Root. With finish, a commit that was interrupted is completed.
func (j *Job) UpToDate(ctx context.Context, root store.Path, finish bool) (bool, error) {
	return jobs.UpToDate(ctx, Target(root, j.Day), j.fingerprint(), finish)
}

// Size guesses the bytes of the job's inputs, unpacked.
func (j *Job) Size() (bytes int64) {
	for _, in := range j.given() {
		bytes += in.Unpacked()
	}
	return bytes
}

// A Rest is what is left of a job once its change log has been read.
type Rest struct {
	pass *Pass
	err  error
}

// ReadTogether reads a change log once, for jobs that all have it as their realtime Input.
// Each Rest must be finished or closed.
func ReadTogether(ctx context.Context, env *jobs.Env, together []*Job) []Rest {
	log, workers := together[0].Inputs[sources.Realtime], env.Budget.Workers()
	rests := make([]Rest, len(together))
	sets := env.Budget.NewSets(expectedSizes(log, together))
	// Beginning is mostly waiting. It must reach every job, so it ignores a cancellation that Begin will see.
	_ = parallel.Each(context.WithoutCancel(ctx), 8, len(together), func(_ context.Context, _, i int) error {
		out, err := together[i].Begin(ctx)
		if rests[i].err = err; err != nil {
			sets[i].Close()
		} else {
			rests[i].pass = &Pass{Job: together[i], out: out, checks: together[i].Checks, set: sets[i]}
		}
		return nil
	})
	scan := sources.Scan{Workers: workers, Progress: env.Stage("reading the change log", log.Size())}
	loaders := make([]*sources.Loader, len(together))
	for i, rest := range rests {
		if rest.pass != nil {
			loaders[i] = rest.pass.Loader(sources.Realtime)
			scan.Requests = append(scan.Requests, loaders[i].Request(workers))
		}
	}
	if len(scan.Requests) == 0 {
		return rests
	}
	contents, scanErr := log.Scan(ctx, scan)
	for i := range rests {
		if p := rests[i].pass; p != nil {
			p.loaded[sources.Realtime] = true
			rests[i].err = jobs.HideValues(p.Mask, cmp.Or(p.scanned.Add(loaders[i], cmp.Or(contents, &sources.Contents{})), scanErr))
			if rests[i].err != nil {
				rests[i].Close()
			}
		}
	}
	return rests
}

// expectedSizes takes a table's share of the log to be like its share of the extracts.
func expectedSizes(log *sources.Input, together []*Job) []int64 {
	sizes, total := make([]int64, len(together)), int64(0)
	for i, j := range together {
		sizes[i] = j.Size() - log.Unpacked() + 1
		total += sizes[i]
	}
	for i := range sizes {
		sizes[i] += int64(float64(sizes[i]) / float64(total) * float64(log.Unpacked()))
	}
	return sizes
}

// Taken reports whether another of the jobs wanted the same table, so that this one must read the log again.
func (r *Rest) Taken() bool { return errors.Is(r.err, sources.ErrTaken) }

// Size guesses the bytes of work that are left.
func (r *Rest) Size() int64 {
	if r.pass == nil {
		return 0
	}
	return r.pass.Size() - r.pass.Inputs[sources.Realtime].Unpacked() + r.pass.set.Bytes()
}

// Finish does the rest of the job in env, which is the one that read the log or a lane of it.
func (r *Rest) Finish(ctx context.Context, env *jobs.Env) (*reports.Summary, error) {
	if r.err != nil {
		return nil, r.err
	}
	defer r.Close()
	r.pass.Env = env
	r.pass.set.MoveTo(env.Budget)
	summary, err := r.pass.Finish(ctx)
	return summary, jobs.HideValues(r.pass.Mask, err)
}

// Close gives the job up, unless it has been finished.
func (r *Rest) Close() {
	if r.pass != nil {
		r.pass.Close()
		r.pass = nil
	}
}
