package fuse

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"dayclose/internal/clock"
	"dayclose/internal/hugepage"
	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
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

	// entries has room for each realtime row: its columns, then its state.
	entries []int64
	width   int
	slots   []uint64 // half a key's hash, above its entry's number plus one
	// contested has a bit for the hash of each key that has a row in the buckets.
	// A key that shares its bit with one of those merely takes the slow way too.
	contested []uint64

	workers []pairing
}

// The states of an entry, besides the number of the offline row that equals it, plus one.
const (
	vacant   = 0
	unpaired = -1
)

// A pairing is one worker's memory.
type pairing struct {
	sinks  [2]sources.Sink
	hashes []uint64
	found  []int
	row    changelog.Change
	warmed int64 // keeps the loads that warm the cache from being optimised away

	_ [64]byte // the next worker's is in another cache line
}

// newPairer returns nil where the join does not apply, or does not fit.
func (p *Pass) newPairer() *pairer {
	g, shape := p.gatherer, p.checks.Shape
	if g == nil || !p.checks.BothSides || shape.UpdatedAt < 0 || !shape.Schema[shape.UpdatedAt].Type.IsTime() ||
		p.controls != [2]sources.Controls{} || slices.ContainsFunc(shape.Schema, func(c table.Column) bool {
		return c.Type.Kind != table.Int && c.Type.Kind != table.Decimal && !c.Type.IsTime()
	}) {
		return nil
	}
	rows, width := g.rows[sources.Realtime], len(shape.Schema)+1
	slots := int64(1) << bits.Len64(uint64(rows+rows/2)|63)
	if 8*(rows*int64(width)+slots) > p.Env.Budget.Bytes()*2/5 || rows >= 1<<31 {
		return nil
	}
	r := &pairer{gatherer: g, shape: shape, from: int64(p.Day), to: int64(p.Day + 1), width: width, workers: make([]pairing, p.Env.Budget.Workers())}
	if shape.Schema[shape.UpdatedAt].Type.Kind == table.DateTime {
		r.from, r.to = r.from*clock.DayLength, r.to*clock.DayLength
	}
	r.entries, r.slots, r.contested = hugepage.Make[int64](int(rows)*width), hugepage.Make[uint64](int(slots)), make([]uint64, slots/32)
	return r
}

// load reads both sides, and returns the tally of the keys that it has settled.
func (r *pairer) load(ctx context.Context, p *Pass) (*reconcile.Tally, error) {
	var loaders [2]*sources.Loader
	var requests [2]*sources.Request
	for _, side := range []sources.Side{sources.Realtime, sources.Offline} {
		loaders[side] = p.Loader(side)
		requests[side] = r.request(ctx, loaders[side])
		if _, err := p.Inputs[side].Scan(ctx, p.scan(side, requests[side])); err != nil {
			return nil, err
		}
	}
	tallies := make([]*reconcile.Tally, len(r.groups[sources.Realtime]))
	err := parallel.Each(ctx, len(r.workers), len(tallies), func(_ context.Context, worker, i int) error {
		for _, request := range requests {
			request.NewSink(worker)
		}
		tallies[i] = reconcile.NewTally(len(p.checks.Amounts))
		return r.settle(&r.workers[worker], r.groups[sources.Realtime][i], tallies[i], p.checks.Amounts)
	})
	if err != nil {
		return nil, err
	}
	tally := reconcile.NewTally(len(p.checks.Amounts))
	for _, part := range tallies {
		tally.Merge(part)
	}
	for side, loader := range loaders {
		p.scanned.Sides[side].Versions += tally.Keys
		if err := p.scanned.Add(loader, &sources.Contents{}); err != nil {
			return nil, err
		}
	}
	return tally, nil
}

// request puts the join in front of a loader.
func (r *pairer) request(ctx context.Context, loader *sources.Loader) *sources.Request {
	request, side := loader.Request(len(r.workers)), loader.Side
	newSink := request.NewSink
	request.NewSink = func(worker int) sources.Sink {
		w := &r.workers[worker]
		if w.sinks[side] == nil {
			w.sinks[side] = newSink(worker)
		}
		return func(change *changelog.Change, _ []byte, at sources.Origin) error { // a batch that is not all integers
			var hash table.Hash
			for _, column := range r.shape.Key {
				hash = hash.With(change.Row.Cell(column))
			}
			r.contest(uint64(hash))
			return w.sinks[side](change, nil, at)
		}
	}
	request.Shortcuts = func(worker int, group sources.Origin) parquetfile.Shortcuts {
		w, rows, join := &r.workers[worker], r.find(side, group), r.enter
		if side == sources.Offline {
			join = r.match
		}
		return parquetfile.Shortcuts{Integers: func(columns [][]int64, first int64) (int, error) {
			r.hash(w, columns)
			join(w, columns, rows, first)
			for i, entry := range w.found {
				if entry >= 0 {
					continue
				}
				r.contest(w.hashes[i])
				at := rows.Origin(first + int64(i))
				if err := w.pass(side, at, len(columns), func(column int) int64 { return columns[column][i] }); err != nil {
					return 0, &sources.Fault{Where: loader.Input.Locate(ctx, at), Err: err}
				}
			}
			return len(w.found), nil
		}}
	}
	return request
}

// pass hands a row to the buckets.
func (w *pairing) pass(side sources.Side, at sources.Origin, columns int, value func(column int) int64) error {
	row := w.row.Row[:0]
	for column := range columns {
		if n := value(column); n == parquetfile.Null {
			row = row.AppendNull()
		} else {
			row = row.AppendInt(n)
		}
	}
	w.row.Row = row
	return w.sinks[side](&w.row, nil, at)
}

func (r *pairer) contestedBit(hash uint64) (word *uint64, bit uint64) {
	return &r.contested[hash>>6&uint64(len(r.contested)-1)], 1 << (hash & 63)
}

func (r *pairer) contest(hash uint64) { atomic.OrUint64(r.contestedBit(hash)) }

// hash hashes a batch's keys. It loads their slots in a loop of its own, where the cache misses overlap.
func (r *pairer) hash(w *pairing, columns [][]int64) {
	rows := len(columns[0])
	w.hashes, w.found = slices.Grow(w.hashes[:0], rows)[:rows], slices.Grow(w.found[:0], rows)[:rows]
	clear(w.hashes)
	clear(w.found)
	for _, column := range r.shape.Key {
		for i, value := range columns[column] {
			if w.hashes[i] = uint64(table.Hash(w.hashes[i]).WithInt(value)); value == parquetfile.Null {
				w.found[i] = -1
			}
		}
	}
	for i, changed := range columns[r.shape.UpdatedAt] {
		if changed < r.from || changed >= r.to {
			w.found[i] = -1
		}
	}
	var warmed uint64
	for _, hash := range w.hashes {
		warmed += atomic.LoadUint64(&r.slots[hash&uint64(len(r.slots)-1)])
	}
	w.warmed += int64(warmed)
}

const tagBits = 0xffffffff << 32

// enter stores a batch of realtime rows. It declines a row whose key may be there already.
func (r *pairer) enter(w *pairing, columns [][]int64, group *keptRows, first int64) {
	first += group.first
	entries, mask := r.entries[int(first)*r.width:], uint64(len(r.slots)-1)
	for c, values := range columns {
		for i, value := range values {
			entries[i*r.width+c] = value
		}
	}
	for i, hash := range w.hashes {
		for at := hash & mask; w.found[i] >= 0; {
			switch slot := atomic.LoadUint64(&r.slots[at]); {
			case slot == 0 && atomic.CompareAndSwapUint64(&r.slots[at], 0, hash&tagBits|uint64(first)+uint64(i)+1):
				entries[(i+1)*r.width-1] = unpaired
			case slot == 0:
				continue
			case (slot^hash)&tagBits == 0:
				w.found[i] = -1
			default:
				at = (at + 1) & mask
				continue
			}
			break
		}
	}
}

// match pairs a batch of offline rows with the entries that equal them, and marks them as kept. It declines the others.
func (r *pairer) match(w *pairing, columns [][]int64, group *keptRows, first int64) {
	mask := uint64(len(r.slots) - 1)
	for i, hash := range w.hashes {
		at := hash & mask
		for r.slots[at] != 0 && (r.slots[at]^hash)&tagBits != 0 {
			at = (at + 1) & mask
		}
		w.found[i] |= (int(uint32(r.slots[at])) - 1) * r.width // negative if either is
	}
	var warmed int64
	for _, entry := range w.found {
		if entry >= 0 {
			warmed += r.entries[entry] + atomic.LoadInt64(&r.entries[entry+r.width-1])
		}
	}
	w.warmed += warmed
	var word uint64
	for i, entry := range w.found {
		row := first + int64(i)
		if entry >= 0 {
			var differs int64
			for c, value := range r.entries[entry : entry+len(columns)] {
				differs |= value ^ columns[c][i]
			}
			if differs == 0 && atomic.CompareAndSwapInt64(&r.entries[entry+len(columns)], unpaired, group.first+row+1) {
				word |= 1 << (row % 64)
			} else {
				w.found[i] = -1
			}
		}
		if row%64 == 63 || i == len(w.found)-1 {
			atomic.OrUint64(&group.marks[0][row/64], word)
			word = 0
		}
	}
}

// settle tallies the pairs of a realtime row group that nothing contests, and passes on its other rows.
func (r *pairer) settle(w *pairing, group *keptRows, tally *reconcile.Tally, amounts []reconcile.Amount) error {
	for row := range group.Rows {
		entry := r.entries[int(group.first+row)*r.width:][:r.width]
		state, value := entry[r.width-1], func(column int) int64 { return entry[column] }
		if state == vacant {
			continue
		}
		var hash table.Hash
		for _, column := range r.shape.Key {
			hash = hash.WithInt(entry[column])
		}
		if word, bit := r.contestedBit(uint64(hash)); state != unpaired && *word&bit == 0 {
			tally.AddAgreed(amounts, entry)
			continue
		}
		if state != unpaired {
			offline, row := r.numbered(sources.Offline, state-1)
			atomic.AndUint64(&offline.marks[0][row/64], ^(1 << (row % 64)))
			if err := w.pass(sources.Offline, offline.Origin(row), r.width-1, value); err != nil {
				return err
			}
		}
		if err := w.pass(sources.Realtime, group.Origin(row), r.width-1, value); err != nil {
			return err
		}
	}
	return nil
}
