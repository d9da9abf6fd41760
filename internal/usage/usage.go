// Package usage marks the errors that a different command line would fix.
// The command exits 2 for them, and 1 for every other failure.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf is fmt.Errorf with the mark, which survives wrapping.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Is reports whether err carries the mark.
func Is(err error) bool { return errors.As(err, new(mistake)) }
