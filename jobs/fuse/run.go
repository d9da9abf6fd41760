package fuse

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"dayclose/fusion"
	"dayclose/internal/bucket"
	"dayclose/internal/parallel"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// Run closes a day. With jobs.ErrGate it still returns the summary.
func Run(ctx context.Context, env *jobs.Env, options Options) (*reports.Summary, error) {
	if options.Out == "" {
		return nil, jobs.Required("--out", "warehouse/loan")
	}
	if onSpark, err := options.Engine.OnSpark(); err != nil {
		return nil, err
	} else if onSpark {
		return runOnSpark(ctx, env, options)
	}
	job, err := Plan(ctx, env, options)
	if err != nil {
		return nil, err
	}
	return job.Run(ctx)
}

// Run closes the planned day.
func (j *Job) Run(ctx context.Context) (_ *reports.Summary, err error) {
	defer func() { err = jobs.HideValues(j.Mask, err) }()
	gatherer, err := j.newGatherer(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := j.attempt(ctx, gatherer)
	if errors.Is(err, errNeedsWholeRows) {
		j.Env.Log.Debug().Msg("a key has rows with one change time, so whole rows are compared")
		return j.attempt(ctx, nil)
	}
	return summary, err
}

func (j *Job) attempt(ctx context.Context, gatherer *gatherer) (*reports.Summary, error) {
	p, err := j.start(ctx, gatherer)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Finish(ctx)
}

// A Pass is a run on this machine, from its first read to its commit.
type Pass struct {
	*Job
	out      *Output
	checks   reconcile.Checks // of the rows as the buckets hold them
	gatherer *gatherer        // nil if those are whole
	set      *bucket.Set
	scanned  Scanned
	loaded   [2]bool
}

func (j *Job) start(ctx context.Context, gatherer *gatherer) (*Pass, error) {
	out, err := j.Begin(ctx)
	if err != nil {
		return nil, err
	}
	p := &Pass{Job: j, out: out, checks: j.Checks, gatherer: gatherer}
	expected := j.Size()
	if gatherer != nil {
		p.checks, expected = gatherer.checks, gatherer.size()
	}
	p.set = j.Env.Budget.NewSet(expected)
	return p, nil
}

// Close frees the pass, and discards what it has staged unless it has committed.
func (p *Pass) Close() {
	p.set.Close()
	p.out.Close()
}

// Loader returns the loader that fills the pass with a side.
func (p *Pass) Loader(side sources.Side) *sources.Loader {
	return p.NewLoader(side, p.checks.Shape, func(worker int) func(key, version []byte) error { return p.set.Writer(worker).Add })
}

// scan says how to read a side on this machine.
func (p *Pass) scan(side sources.Side, requests ...*sources.Request) sources.Scan {
	return sources.Scan{Workers: p.Env.Budget.Workers(), Requests: requests, Progress: p.Env.Stage("reading "+side.String(), p.Inputs[side].Size())}
}

// load reads the sides that have not been read, and returns the tally of any keys that this has settled.
func (p *Pass) load(ctx context.Context) (*reconcile.Tally, error) {
	if pairer := p.newPairer(); pairer != nil {
		defer runtime.GC() // so that the writers get the join's memory, which is cheaper than new pages
		return pairer.load(ctx, p)
	}
	for i, in := range p.Inputs {
		if side := sources.Side(i); in != nil && !p.loaded[side] {
			if err := p.scanned.Load(ctx, p.Loader(side), p.scan(side)); err != nil {
				return nil, err
			}
		}
	}
	return reconcile.NewTally(len(p.checks.Amounts)), nil
}

// Finish reads what is left to read, decides every key and commits.
func (p *Pass) Finish(ctx context.Context) (*reports.Summary, error) {
	tally, err := p.load(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.decide(ctx, tally); err != nil {
		return nil, p.out.Tx.Explain(err)
	}
	if p.Env.Turn != nil {
		p.Env.Turn.Leave()
		p.set.Close() // only now, since freeing a spill that has reached the disk waits for it
	}
	return p.out.Commit(ctx, &p.scanned, tally)
}

// A Worker decides keys on one goroutine, and writes their rows and findings.
type Worker struct {
	*reconcile.Auditor
	job      *Job
	decider  *fusion.Decider
	rows     *parts.Writer
	gatherer *gatherer
	row      table.Row
}

// NewWorker returns a worker that writes its rows to the parts that create makes.
func (j *Job) NewWorker(checks *reconcile.Checks, create func() (io.WriteCloser, error), emit func(*reconcile.Finding) error) *Worker {
	return &Worker{Auditor: reconcile.NewAuditor(checks, emit), job: j, decider: fusion.NewDecider(checks.Rules), rows: j.newPartWriter(create)}
}

func (j *Job) newPartWriter(create func() (io.WriteCloser, error)) *parts.Writer {
	encoding := j.encoding
	encoding.Buffer = j.Env.Budget.WriterBuffer()
	return parts.NewWriter(create, slices.Concat(j.Checks.Shape.Schema, addedColumns(j.SrcColumn)), encoding)
}

// Decide takes all the versions of a key.
func (w *Worker) Decide(ctx context.Context, key []byte, versions [][]byte) error {
	decision, err := w.decider.Decide(versions)
	if err != nil {
		return w.job.NameKey(ctx, key, err)
	}
	if w.gatherer != nil && (decision.Offline.Tied || decision.Realtime.Tied) {
		return errNeedsWholeRows
	}
	if err := w.Audit(key, decision); err != nil || decision.Kept == nil {
		return err
	}
	if w.gatherer != nil {
		w.gatherer.keep(decision.Kept, decision.Src)
		return nil
	}
	w.row = appendAdded(append(w.row[:0], decision.Kept.Row...), decision.Src, !decision.Kept.Live())
	return w.rows.Write(w.row)
}

func appendAdded(row table.Row, src int, deleted bool) table.Row {
	return row.AppendInt(int64(src)).AppendBool(deleted)
}

// Close finishes the worker's parts.
func (w *Worker) Close() error { return w.rows.Close() }

func (p *Pass) decide(ctx context.Context, tally *reconcile.Tally) error {
	checks, err := p.Conclude(&p.scanned, p.checks)
	if err != nil {
		return err
	}
	workers := make([]*Worker, p.Env.Budget.Workers())
	// Each is made by the goroutine that uses it, so that their busiest memory shares no cache line.
	worker := func(i int) *Worker {
		if workers[i] == nil {
			workers[i] = p.NewWorker(checks, func() (io.WriteCloser, error) { return p.out.createPart(ctx) }, p.out.Reports.Worker(i).Add)
			workers[i].gatherer = p.gatherer
		}
		return workers[i]
	}
	p.set.Progress = p.Env.Stage("fusing", p.scanned.Sides[0].Versions+p.scanned.Sides[1].Versions)
	err = p.set.Group(ctx, func(i int, key []byte, versions [][]byte) error { return worker(i).Decide(ctx, key, versions) })
	p.Env.Log.Debug().Int64("spilled_bytes", p.set.Spilled()).Msg("keys decided")
	if p.Env.Turn == nil {
		p.set.Close() // or the system would go on writing the spill to disk, ahead of the result
	}
	if err != nil {
		return p.NameKey(ctx, nil, err)
	}
	for i := range workers {
		tally.Merge(worker(i).Tally)
	}
	if p.gatherer != nil {
		if err := p.gatherer.gather(ctx, p.Env, workers); err != nil {
			return err
		}
	}
	return parallel.Each(ctx, len(workers), len(workers), func(_ context.Context, _, i int) error { return workers[i].Close() })
}
