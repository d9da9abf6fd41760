// Package parallel hands numbered tasks to a fixed set of workers.
package parallel

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls task for 0 to count-1, in that order, on at most workers goroutines.
// No two calls run at once with the same worker number, so that number can index
// scratch state. The first error cancels the context of the rest and is returned.
func Each(ctx context.Context, workers, count int, task func(ctx context.Context, worker, index int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context, worker int) (err error) {
		// A library that panics on a damaged file must not take the other tables of a night with it.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		for err == nil {
			index := int(next.Add(1)) - 1
			if index >= count {
				break
			}
			if err = ctx.Err(); err == nil {
				err = task(ctx, worker, index)
			}
		}
		return err
	}
	if workers = min(workers, count); workers == 1 { // as for each stage of hundreds of small tables
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return work(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error { return work(ctx, worker) })
	}
	return group.Wait()
}
