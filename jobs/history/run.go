package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/sources"
	"dayclose/zipper"
)

// Outputs are where a replay on this machine puts its results. Each slice has an element for each worker.
type Outputs struct {
	Sinks []Sink
	// Untouched, if set, take the open rows that no increment changes, in place of the sinks. They have
	// the table's stored columns, or only its own where there is no table and no version's start is wanted.
	Untouched []*parts.Writer
	// Keys, if set, are the only ones wanted, although others may come too.
	Keys []table.Row
}

// A pass is a replay on this machine.
type pass struct {
	*Replay
	Outputs
	env     *jobs.Env
	set     *bucket.Set
	touched *keyFilter // nil where every row has to be decided
	workers []*Worker
}

// Run decides the keys that the increments touch, and copies the others.
func (r *Replay) Run(ctx context.Context, env *jobs.Env, outputs Outputs) (total Counts, err error) {
	defer func() { err = jobs.HideValues(r.mask(), err) }()
	p := &pass{Replay: r, Outputs: outputs, env: env}
	for _, sink := range outputs.Sinks {
		p.workers = append(p.workers, r.NewWorker(sink))
	}
	base, baseRows, err := p.base(ctx)
	if err != nil {
		return total, err
	}
	loaded := r.Increments
	if base != nil {
		loaded = loaded[1:]
	}
	p.start(loaded, base != nil, baseRows)
	defer func() { p.set.Close() }()
	err = p.loadIncrements(ctx, loaded)
	switch {
	case err == nil && base != nil:
		err = p.siftBase(ctx, base, baseRows)
	case err == nil && r.Table != nil:
		err = p.loadTable(ctx)
	}
	if err == nil {
		err = p.decide(ctx)
	}
	for _, w := range p.workers {
		total.Add(w.Counts)
	}
	return total, err
}

// typicalRow is the bytes of a row in the buckets, for sizing what has to be made before any is read.
const typicalRow = 128

func (p *pass) start(loaded []*Increment, hasBase bool, baseRows int64) {
	var expected int64
	for _, inc := range loaded {
		expected += inc.Input.Unpacked()
	}
	if p.Untouched != nil && !hasSnapshot(loaded) && (p.Table != nil || hasBase) {
		p.touched = newKeyFilter(expected/typicalRow+baseRows/256, p.env.Budget) // some of those only seem repeated
	}
	if p.Table != nil {
		expected *= 2
		for _, file := range p.Table.Manifest.Files(p.Table.Dir(zipper.Open)) {
			if p.touched == nil {
				expected += 2 * file.Size
			}
		}
	}
	p.set = p.env.Budget.NewSet(expected)
}

func (p *pass) add(worker int) Add { return p.set.Writer(worker).Add }

func (p *pass) addVersions(worker int) VersionSink { return AddVersions(p.add(worker)) }

func (p *pass) loadIncrements(ctx context.Context, increments []*Increment) error {
	var size int64
	for _, inc := range increments {
		size += inc.Input.Size()
	}
	var wanted *keyFilter
	if p.Keys != nil {
		wanted = newKeyFilter(int64(len(p.Keys)), p.env.Budget)
		for _, key := range p.Keys {
			wanted.add(key)
		}
	}
	scan := sources.Scan{Workers: len(p.workers), Progress: p.env.Stage("reading increments", size)}
	for _, inc := range increments {
		err := inc.Load(ctx, scan, p.Layout, p.Shape, func(worker int) Add {
			add := p.add(worker)
			return func(key, record []byte) error {
				if wanted != nil && !wanted.has(table.Row(key).Hash()) {
					return nil
				}
				if p.touched != nil {
					p.touched.add(key)
				}
				return add(key, record)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loadTable reads what winding back reopens, and the open versions that may change.
func (p *pass) loadTable(ctx context.Context) error {
	reopened, err := p.Table.Partitions(ctx, p.Table.EndsIn(p.From(), zipper.Open-1))
	if err == nil {
		err = reopened.Scan(ctx, sources.Scan{Workers: len(p.workers)}, p.addVersions)
	}
	if err != nil {
		return err
	}
	open, err := p.Table.Partitions(ctx, []clock.Day{zipper.Open})
	if err != nil {
		return err
	}
	// An open version that follows a reopened one starts on the first day or later, and so is picked.
	return open.sift(ctx, p.touched, p.From(), p.Untouched, p.addVersions)
}

// decide has a second round for the few keys that need closed partitions, so that a normal day reads none.
func (p *pass) decide(ctx context.Context) error {
	var unread []clock.Day
	if p.Table != nil {
		unread = p.Table.EndsIn(clock.FirstDay, p.From()-1)
	}
	first, waiting := p.set, newKeyFilter(1<<16, p.env.Budget)
	defer first.Close()
	p.set = p.env.Budget.NewSet(0)
	needs := slices.Repeat([]clock.Day{zipper.Open}, len(p.workers))
	err := p.group(ctx, first, func(worker int, key []byte, records [][]byte) error {
		since, err := p.workers[worker].Decide(ctx, key, records, unread)
		if err != nil || since == zipper.Open {
			return err
		}
		needs[worker] = min(needs[worker], since)
		waiting.add(key)
		for _, record := range records {
			err = errors.Join(err, p.add(worker)(key, record))
		}
		return err
	})
	if err != nil || slices.Min(needs) == zipper.Open {
		return err
	}
	closed, err := p.Table.Partitions(ctx, p.Table.EndsIn(slices.Min(needs), p.From()-1))
	if err == nil {
		err = closed.sift(ctx, waiting, zipper.Open, nil, p.addVersions)
	}
	if err != nil {
		return err
	}
	return p.group(ctx, p.set, func(worker int, key []byte, records [][]byte) error {
		_, err := p.workers[worker].Decide(ctx, key, records, nil)
		return err
	})
}

func (p *pass) group(ctx context.Context, set *bucket.Set, visit bucket.Visitor) error {
	return NameLargeKey(p.Shape, set.Group(ctx, visit))
}

// NameLargeKey puts the key's name on the error for one that does not fit in memory.
func NameLargeKey(shape *sources.Shape, err error) error {
	if large := (*bucket.KeyTooLarge)(nil); errors.As(err, &large) {
		return fmt.Errorf("key %s: %w", shape.KeySchema().KeyText(large.Key), err)
	}
	return err
}
