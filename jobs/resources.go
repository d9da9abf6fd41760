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
)

// Resources are the flags that change how a result is reached, and never the result.
type Resources struct {
	Memory       string
	Workers      int
	TempDir      string
	InstanceRole bool
}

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

// MinMemory is the least budget that the buffers of two workers fit in.
const MinMemory = 16 << 20
