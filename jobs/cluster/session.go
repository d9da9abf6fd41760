// Package cluster runs a job's two steps, scan and decide, as tasks on the user's Spark.
//
// The driver, which is the process that the user started, plans the job as it would for one
// machine, while a store.View records what it finds. Each task plans the same job again
// behind that view, and so has the same files, schema and rules. Tasks stage the parts,
// and the driver commits those that Spark's receipts name.
package cluster

import (
	"context"
	"fmt"
	"os"

	"dayclose/internal/publish"
	"dayclose/internal/spark"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/jobs"
)

// A Session is the driver's side of one job.
type Session struct {
	// Env is the one to plan the job with. Call Planned after that.
	Env *jobs.Env

	engine  jobs.Engine
	client  *spark.Client // nil until Spark is needed
	failed  bool
	seen    store.Seen
	scratch *publish.Tx // never committed, so the next commit clears it even after a kill
	folder  store.Path  // its staging folder
}

// A Script is the outcome of a job with --print.
type Script struct{ Text string }

func (*Script) Error() string { return "--print shows the script, and does not run it" }

// maxTasks bounds the trailers, of which each scan task sends one to each decide task.
const maxTasks = 2000

// Start begins a job that will commit to target, and has Spark find those of the inputs that are tables. Defer Close.
func Start(ctx context.Context, env *jobs.Env, engine jobs.Engine, target publish.Target, inputs ...Input) (*Session, error) {
	if engine.SparkTasks < 0 || engine.SparkTasks > maxTasks {
		return nil, usage.Errorf("--spark-tasks %d is not between 1 and %d", engine.SparkTasks, maxTasks)
	}
	if _, err := taskMemory(engine); err != nil {
		return nil, err
	}
	own := *env
	own.Logs = nil // a shared log was found outside the view
	own.Resolver = &store.Resolver{InstanceRole: env.Resolver.InstanceRole, Wrap: env.Resolver.Wrap, View: store.NewView()}
	own.Known = &jobs.Known{Tables: map[jobs.TableDay]jobs.HiveTable{}, Facts: map[string][]byte{}}
	scratch, err := publish.Begin(ctx, target)
	if err != nil {
		return nil, err
	}
	s := &Session{Env: &own, engine: engine, scratch: scratch}
	if s.folder, err = env.Resolver.Resolve(scratch.Staging().Folder); err == nil {
		err = s.findTables(ctx, inputs)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Planned says that the job has found all its inputs. From here on, Env sees the stores as they are.
func (s *Session) Planned() { s.seen = s.Env.Resolver.View.Release() }

// Close removes the session's files, but for the script and the log of a failure.
func (s *Session) Close() {
	s.scratch.Abort()
	if s.client != nil && !s.failed {
		_ = os.RemoveAll(s.client.Dir) // only scratch
	}
}

func (s *Session) connect() error {
	if s.client != nil {
		return nil
	}
	dir, err := os.MkdirTemp(s.Env.Budget.TempDir(), "dayclose-spark-")
	if err != nil {
		return fmt.Errorf("a folder for Spark's script: %w", err)
	}
	if s.client, err = spark.NewClient(s.engine.SparkSQL, s.engine.SparkArgs, jobs.Absolute(dir)); err != nil {
		_ = os.Remove(dir) // empty
	}
	return err
}

func (s *Session) submit(ctx context.Context, purpose, script string) (string, error) {
	if err := s.connect(); err != nil {
		return "", err
	}
	s.Env.Log.Info().Str("for", purpose).Str("log", s.client.Log()).Msg("starting Spark")
	printed, err := s.client.Run(ctx, script)
	s.failed = err != nil && ctx.Err() == nil
	return printed, err
}

// ask runs statements in one Spark session, and returns the result of each.
func (s *Session) ask(ctx context.Context, purpose string, statements []string) ([]string, error) {
	printed, err := s.submit(ctx, purpose, spark.Script(statements))
	if err != nil {
		return nil, err
	}
	results, err := spark.Results(printed, len(statements))
	return results, s.blame(err)
}

// blame keeps Spark's log, and points to it.
func (s *Session) blame(err error) error {
	if err == nil {
		return nil
	}
	s.failed = true
	return fmt.Errorf("%w; Spark's log is %s", err, s.client.Log())
}
