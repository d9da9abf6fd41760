package sources

import (
	"context"
	"errors"
)

// A Fault is an error in an input, with its place.
type Fault struct {
	Where string
	Err   error
}

func (f *Fault) Error() string { return f.Where + ": " + f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

func (in *Input) fault(ctx context.Context, at Origin, err error) error {
	if errors.As(err, new(*Fault)) {
		return err
	}
	return &Fault{in.Locate(ctx, at), err}
}

// named puts the file's name on an error that has no place yet.
func (f *file) named(err error) error {
	if err == nil || errors.As(err, new(*Fault)) {
		return err
	}
	return &Fault{f.Name, err}
}
