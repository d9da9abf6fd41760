package history

import (
	"context"

	"dayclose/sources"
)

// Inputs lists those of the increments.
func (r *Replay) Inputs() (inputs []*sources.Input) {
	for _, inc := range r.Increments {
		inputs = append(inputs, inc.Input)
	}
	return inputs
}

// LoadSlice turns one process's slice of every increment into records.
func (r *Replay) LoadSlice(ctx context.Context, slice sources.Scan, add Add) error {
	for _, inc := range r.Increments {
		if err := inc.Load(ctx, slice, r.Layout, r.Shape, func(int) Add { return add }); err != nil {
			return err
		}
	}
	return nil
}
