package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"dayclose/jobs"
)

// A process holds what every command has: its resources, its log and its progress bar.
type process struct {
	stderr    io.Writer
	resources jobs.Resources
	logLevel  string
	started   bool

	profilePath string
	profile     *os.File

	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

func (p *process) bind(flags *pflag.FlagSet) {
	p.resources.Bind(flags)
	flags.StringVar(&p.logLevel, "log-level", "info", "what to log on standard error: debug, info, warn or error")
	flags.StringVar(&p.profilePath, "cpu-profile", "", "write a profile for go tool pprof to this new local `file`")
}

// waitingThreads are added to the cores' own. A goroutine that waits for the disk holds its thread's
// turn until the runtime notices, and without spare turns a core would idle. --workers still bounds the work.
const waitingThreads = 6

// start is the first step of every command.
func (p *process) start() (*jobs.Env, error) {
	p.started = true
	if err := jobs.OneOf("--log-level", p.logLevel, "debug", "info", "warn", "error"); err != nil {
		return nil, err
	}
	level, _ := zerolog.ParseLevel(p.logLevel)
	out := p.stderr
	file, isFile := p.stderr.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd()))
	if terminal {
		out = zerolog.ConsoleWriter{Out: p, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != ""}
	}
	env, err := p.resources.NewEnv(zerolog.New(zerolog.SyncWriter(out)).Level(level).With().Timestamp().Logger())
	if err != nil {
		return nil, err
	}
	if terminal {
		env.Progress = p.showProgress
	}
	limitMemory(env.Budget.Bytes())
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + waitingThreads)
	return env, p.startProfile()
}

func (p *process) startProfile() (err error) {
	if p.profilePath == "" {
		return nil
	}
	if p.profile, err = os.OpenFile(p.profilePath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return fmt.Errorf("--cpu-profile needs a new file: %w", err)
	}
	return pprof.StartCPUProfile(p.profile)
}

// end is the last step of every command.
func (p *process) end() error {
	p.endProgress()
	if p.profile == nil {
		return nil
	}
	pprof.StopCPUProfile()
	return p.profile.Close()
}

// Write puts a log line in the place of the progress bar, which draws itself again.
func (p *process) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear() // only decoration
	}
	return p.stderr.Write(line)
}

func (p *process) showProgress(stage string, total int64) func(done int64) {
	p.endProgress()
	total = max(total, 1)
	bar := progressbar.NewOptions64(total+1, // the last step is endProgress's
		progressbar.OptionSetWriter(p.stderr), progressbar.OptionSetDescription(stage), progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bar = bar
	return func(done int64) { _ = bar.Add64(done) }
}

// endProgress takes the bar away. Call it before printing a result.
func (p *process) endProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
