package fuse

import (
	"context"
	"slices"
	"sync/atomic"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
	"dayclose/internal/spool"
	"dayclose/internal/table"
	"dayclose/reconcile"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// A pairer spares the buckets the keys about which there is nothing to decide. Nearly every
// key has one row of the day on each side, and the two are equal: the offline one is kept, with
// no finding. Where the narrow columns are all integers, a hash join finds those keys in batches.
// Every other row goes to the buckets as usual, and takes the rest of its key's rows with it.
type pairer struct {
	*gatherer
	shape *sources.Shape
	// The values of the update time that are on the day, in its column's unit.
	from, to int64

	join    *join
	rounds  int
	waiting *spool.Spool[int] // the rows of later rounds
	// contested has a bit for the hash of each key that has a row in the buckets.
	// A key that shares its bit with one of those merely takes the slow way too.
	contested []uint64

	loaders [2]*sources.Loader
	newSink [2]func(worker int) sources.Sink
	workers []pairing
}

var joinOrder = [...]sources.Side{sources.Realtime, sources.Offline}

// A pairing is one worker's memory.
type pairing struct {
	batch
	sinks   [2]sources.Sink
	row     changelog.Change
	counted []int64 // the numbers of a batch as it was read

	// For rounds.
	hands  [][]int
	record []byte
	values []int64
	parts  [][]int64

	_ [64]byte // the next worker's is in another cache line
}

// newPairer returns nil where the join does not apply, or does not fit.
func (p *Pass) newPairer() *pairer {
	g, shape, budget := p.gatherer, p.checks.Shape, p.Env.Budget
	if g == nil || !p.checks.BothSides || shape.UpdatedAt < 0 || !shape.Schema[shape.UpdatedAt].Type.IsTime() ||
		p.controls != [2]sources.Controls{} || slices.ContainsFunc(shape.Schema, func(c table.Column) bool {
		return c.Type.Kind != table.Int && c.Type.Kind != table.Decimal && !c.Type.IsTime()
	}) {
		return nil
	}
	rows := g.rows[sources.Realtime]
	contestedWords := rows/16 + 1
	rounds, room := planRounds(rows, len(shape.Schema), budget.Bytes()*2/5-8*contestedWords)
	if rounds == 0 || slices.Max(g.rows[:]) > maxJoinedRows {
		return nil
	}
	r := &pairer{
		gatherer: g, shape: shape, from: int64(p.Day), to: int64(p.Day + 1), workers: make([]pairing, budget.Workers()),
		join: newJoin(room, len(shape.Schema)), rounds: rounds, waiting: spool.New[int](budget), contested: make([]uint64, contestedWords),
	}
	if shape.Schema[shape.UpdatedAt].Type.Kind == table.DateTime {
		r.from, r.to = r.from*clock.DayLength, r.to*clock.DayLength
	}
	return r
}

// load reads both sides, and returns the tally of the keys that it has settled.
func (r *pairer) load(ctx context.Context, p *Pass) (*reconcile.Tally, error) {
	defer r.waiting.Close()
	p.Env.Log.Debug().Int("rounds", r.rounds).Msg("pairing equal rows")
	var requests [2]*sources.Request
	for _, side := range joinOrder {
		requests[side] = r.request(ctx, p.Loader(side))
	}
	for _, side := range joinOrder {
		if _, err := p.Inputs[side].Scan(ctx, p.scan(side, requests[side])); err != nil {
			return nil, err
		}
	}
	tally := reconcile.NewTally(len(r.checks.Amounts))
	err := r.settle(ctx, tally)
	for round := 1; round < r.rounds && err == nil; round++ {
		if err = r.replay(ctx, round); err == nil {
			err = r.settle(ctx, tally)
		}
	}
	if err != nil {
		return nil, err
	}
	for side, loader := range r.loaders {
		p.scanned.Sides[side].Versions += tally.Keys
		if err := p.scanned.Add(loader, &sources.Contents{}); err != nil {
			return nil, err
		}
	}
	return tally, nil
}

// worker returns a worker's memory, which its own goroutine makes.
func (r *pairer) worker(worker int) *pairing {
	w := &r.workers[worker]
	if w.hands == nil {
		w.hands, w.sinks = make([][]int, r.rounds), [2]sources.Sink{r.newSink[0](worker), r.newSink[1](worker)}
	}
	return w
}

// request puts the join in front of a loader.
func (r *pairer) request(ctx context.Context, loader *sources.Loader) *sources.Request {
	request, side := loader.Request(len(r.workers)), loader.Side
	r.loaders[side], r.newSink[side] = loader, request.NewSink
	request.NewSink = func(worker int) sources.Sink {
		w := r.worker(worker)
		return func(change *changelog.Change, _ []byte, at sources.Origin) error { // a batch that is not all integers
			var hash table.Hash
			for _, column := range r.shape.Key {
				hash = hash.With(change.Row.Cell(column))
			}
			r.contest(uint64(hash))
			return w.sinks[side](change, nil, at)
		}
	}
	request.Shortcuts = func(worker int, at sources.Origin) parquetfile.Shortcuts {
		w, group := r.worker(worker), r.find(side, at)
		return parquetfile.Shortcuts{Integers: func(columns [][]int64, first int64) (int, error) {
			rows := len(columns[0])
			w.counted = slices.Grow(w.counted[:0], rows)[:rows]
			for i := range w.counted {
				w.counted[i] = group.first + first + int64(i)
			}
			if r.begin(w, w.counted, columns); r.rounds > 1 {
				return rows, r.deal(ctx, worker, side)
			}
			return rows, r.pair(ctx, w, side)
		}}
	}
	return request
}

// begin makes rows the worker's batch, hashes their keys, and declines those without a key or not of the day.
func (r *pairer) begin(w *pairing, numbers []int64, columns [][]int64) {
	rows := len(numbers)
	hashes, found := slices.Grow(w.hashes[:0], rows)[:rows], slices.Grow(w.found[:0], rows)[:rows]
	clear(hashes)
	clear(found)
	for _, column := range r.shape.Key {
		for i, value := range columns[column] {
			if hashes[i] = uint64(table.Hash(hashes[i]).WithInt(value)); value == parquetfile.Null {
				found[i] = -1
			}
		}
	}
	for i, changed := range columns[r.shape.UpdatedAt] {
		if changed < r.from || changed >= r.to {
			found[i] = -1
		}
	}
	w.numbers, w.columns, w.hashes, w.found = numbers, columns, hashes, found
}

// pair gives the worker's batch to the join, and passes on the rows that it declines.
func (r *pairer) pair(ctx context.Context, w *pairing, side sources.Side) error {
	if side == sources.Realtime {
		r.join.enter(&w.batch)
	} else {
		r.join.match(&w.batch)
		r.keepPaired(&w.batch)
	}
	for i, entry := range w.found {
		if entry >= 0 {
			continue
		}
		r.contest(w.hashes[i])
		if err := r.pass(ctx, w, side, w.numbers[i], func(column int) int64 { return w.columns[column][i] }); err != nil {
			return err
		}
	}
	return nil
}

// keepPaired marks the offline rows that have found their equal, a word of marks at a time.
func (r *pairer) keepPaired(b *batch) {
	group, _ := r.numbered(sources.Offline, b.numbers[0])
	var word uint64
	for i, number := range b.numbers {
		row := uint64(number - group.first)
		if b.found[i] >= 0 {
			word |= 1 << (row % 64)
		}
		if i+1 == len(b.numbers) || uint64(b.numbers[i+1]-group.first)/64 != row/64 {
			atomic.OrUint64(&group.marks[0][row/64], word)
			word = 0
		}
	}
}

// pass hands a row to the buckets.
func (r *pairer) pass(ctx context.Context, w *pairing, side sources.Side, number int64, value func(column int) int64) error {
	row := w.row.Row[:0]
	for column := range r.shape.Schema {
		if n := value(column); n == parquetfile.Null {
			row = row.AppendNull()
		} else {
			row = row.AppendInt(n)
		}
	}
	w.row.Row = row
	group, index := r.numbered(side, number)
	at := group.Origin(index)
	if err := w.sinks[side](&w.row, nil, at); err != nil {
		return &sources.Fault{Where: r.loaders[side].Input.Locate(ctx, at), Err: err}
	}
	return nil
}

// contestedBit keeps the bits of a round together, and so in the processor's cache.
func (r *pairer) contestedBit(hash uint64) (word *uint64, bit uint64) {
	return &r.contested[bucket.ShareOf(hash, len(r.contested))], 1 << (hash & 63)
}

func (r *pairer) contest(hash uint64) { atomic.OrUint64(r.contestedBit(hash)) }

// settle empties the join into the tally and the buckets.
func (r *pairer) settle(ctx context.Context, tally *reconcile.Tally) error {
	const stretch = 1 << 16
	entries := r.join.size()
	tallies := make([]*reconcile.Tally, (entries+stretch-1)/stretch)
	if err := parallel.Each(ctx, len(r.workers), len(tallies), func(ctx context.Context, worker, i int) error {
		tallies[i] = reconcile.NewTally(len(r.checks.Amounts))
		return r.settleEntries(ctx, r.worker(worker), i*stretch, min((i+1)*stretch, entries), tallies[i])
	}); err != nil {
		return err
	}
	for _, part := range tallies {
		tally.Merge(part)
	}
	return nil
}

// settleEntries tallies the pairs that nothing contests, and passes on the other rows.
func (r *pairer) settleEntries(ctx context.Context, w *pairing, from, to int, tally *reconcile.Tally) error {
	for number := from; number < to; number++ {
		entry, state := r.join.entry(number)
		if state == 0 {
			continue
		}
		var hash table.Hash
		for _, column := range r.shape.Key {
			hash = hash.WithInt(entry[column])
		}
		if word, bit := r.contestedBit(uint64(hash)); state.paired() && *word&bit == 0 {
			tally.AddAgreed(r.checks.Amounts, entry)
			continue
		}
		value := func(column int) int64 { return entry[column] }
		if state.paired() {
			group, row := r.numbered(sources.Offline, state.offline())
			atomic.AndUint64(&group.marks[0][row/64], ^(1 << (row % 64)))
			if err := r.pass(ctx, w, sources.Offline, state.offline(), value); err != nil {
				return err
			}
		}
		if err := r.pass(ctx, w, sources.Realtime, state.realtime(), value); err != nil {
			return err
		}
	}
	return nil
}
