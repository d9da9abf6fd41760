package parallel_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"dayclose/internal/parallel"
)

func TestEach_IsTheSameOnOneWorkerAndOnSeveral(t *testing.T) {
	errTask := errors.New("the task failed")
	for workers := 1; workers <= 3; workers++ {
		var sum atomic.Int64
		err := parallel.Each(t.Context(), workers, 100, func(_ context.Context, _, i int) error {
			sum.Add(int64(i))
			return nil
		})
		if err != nil || sum.Load() != 4950 {
			t.Errorf("%d workers: the indices add up to %d, with error %v", workers, sum.Load(), err)
		}
		err = parallel.Each(t.Context(), workers, 100, func(ctx context.Context, _, i int) error {
			if i == 0 {
				return errTask
			}
			<-ctx.Done()
			return nil
		})
		if !errors.Is(err, errTask) {
			t.Errorf("%d workers: a failure became %v", workers, err)
		}
		err = parallel.Each(t.Context(), workers, 100, func(context.Context, int, int) error { panic("damaged") })
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%d workers: a panic became %v", workers, err)
		}
	}
}
