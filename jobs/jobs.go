// Package jobs holds what the commands share: the resources of a process, and the
// groups of flags that mean the same everywhere. Each command is a package below it.
//
// A command's flags are defined once, by its Options.Bind. The command line, the YAML
// of a night and the settings in a manifest all go through that flag set.
package jobs

import (
	"os"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"dayclose/internal/bucket"
	"dayclose/internal/store"
	"dayclose/internal/usage"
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
	// Release, if set, lets a job give its workers and memory up once it has only to publish.
	Release func()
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

// Resources are the flags that change how a result is reached, and never the result.
type Resources struct {
	Memory       string
	Workers      int
	TempDir      string
	InstanceRole bool
}

// MinMemory is the least budget that the buffers of two workers fit in.
const MinMemory = 16 << 20

// Bind defines the flags.
func (r *Resources) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&r.Memory, "memory", "1GiB", "memory budget; past it, work spills to disk")
	flags.IntVar(&r.Workers, "workers", 0, "cores to use (default all)")
	flags.StringVar(&r.TempDir, "temp-dir", "", "`folder` for spilled work (default the system's)")
	flags.BoolVar(&r.InstanceRole, "instance-role", false, "let S3 take credentials from the machine's instance role")
}

// NewEnv checks the flags. Those left empty take their defaults.
func (r *Resources) NewEnv(log zerolog.Logger) (*Env, error) {
	memory, workers := int64(1<<30), r.Workers
	if r.Memory != "" {
		var err error
		if memory, err = ParseMemory("--memory", r.Memory); err != nil {
			return nil, err
		}
	}
	if workers < 0 {
		return nil, usage.Errorf("--workers %d is negative", workers)
	}
	if workers == 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	if r.TempDir != "" {
		if info, err := os.Stat(r.TempDir); err != nil || !info.IsDir() {
			return nil, usage.Errorf("--temp-dir %s is not a folder", r.TempDir)
		}
	}
	return &Env{
		Resolver: &store.Resolver{InstanceRole: r.InstanceRole},
		Budget:   bucket.NewBudget(memory, workers, r.TempDir),
		Log:      log,
	}, nil
}

// ParseMemory reads a flag that holds a budget.
func ParseMemory(flag, text string) (int64, error) {
	memory, err := humanize.ParseBytes(text)
	if err != nil || memory < MinMemory || memory > 1<<50 {
		return 0, usage.Errorf("%s %s is not a size of 16MiB or more, such as 512MiB or 4GiB", flag, text)
	}
	return int64(memory), nil
}

// Defaults returns options as they are before any flag is given.
func Defaults[T any, P interface {
	*T
	Bind(*pflag.FlagSet)
}]() T {
	var options T
	P(&options).Bind(pflag.NewFlagSet("", pflag.ContinueOnError))
	return options
}

// Required is the error for a flag that must be given.
func Required(flag, example string) error {
	return usage.Errorf("%s is required, as in %s %s", flag, flag, example)
}
