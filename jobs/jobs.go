// Package jobs holds what the commands share: the resources of a process, and the
// groups of flags that mean the same everywhere. Each command is a package below it.
//
// A command's flags are defined once, by its Options.Bind. The command line, the YAML
// of a night and the settings in a manifest all go through that flag set.
package jobs

import (
	"github.com/rs/zerolog"

	"dayclose/internal/bucket"
	"dayclose/internal/store"
	"dayclose/sources"
)

// An Env is what all the jobs of one process share.
type Env struct {
	Resolver *store.Resolver
	Budget   *bucket.Budget
	Log      zerolog.Logger
	// Logs, if set, lets jobs that name the same change log share one Input.
	Logs *sources.Logs
	// Known is set where a job runs on Spark.
	Known *Known
	// Turn is set for a small job that shares the workers with others.
	Turn *Turn
	// Progress, if set, shows a stage of work. The function that it returns takes what
	// has been done since its last call, from any goroutine.
	Progress func(stage string, total int64) func(done int64)
}

// Stage begins a stage of work, and returns the function that advances it.
func (e *Env) Stage(name string, total int64) func(done int64) {
	e.Log.Debug().Str("stage", name).Int64("total", total).Msg("starting")
	if e.Progress == nil {
		return func(int64) {}
	}
	return e.Progress(name, total)
}

// Lane returns the Env of a job that runs on one worker, beside others.
func (e *Env) Lane() *Env {
	lane := *e
	lane.Budget, lane.Progress = e.Budget.Lane(), nil
	return &lane
}
