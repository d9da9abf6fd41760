package bucket

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"dayclose/internal/parallel"
)

// What a record costs beside its bytes: while its bucket is grouped, and while its own key is decided.
const (
	indexCost  = 64
	decideCost = 320
)

// A Visitor gets all the values of one key, in no particular order. They are valid until it returns.
type Visitor func(worker int, key []byte, values [][]byte) error

// A KeyTooLarge has more records than the budget can hold at once.
type KeyTooLarge struct {
	Key     []byte
	Records int64
	Needs   int64 // the budget that would do
}

func (e *KeyTooLarge) Error() string {
	return fmt.Sprintf("its %d versions do not fit in memory together; raise --memory to %dMiB or more", e.Records, e.Needs>>20+1)
}

// Group visits each key once, on the budget's workers, and frees the buckets as it goes.
func (s *Set) Group(ctx context.Context, visit Visitor) error {
	groupers := make([]grouper, s.budget.width)
	mean := s.meanCost()
	return parallel.Each(ctx, len(groupers), len(s.writers[0].open), func(ctx context.Context, worker, bucket int) error {
		g := &groupers[worker]
		g.worker, g.visit = worker, visit
		if records, _, _ := s.measure(bucket); s.Progress != nil {
			defer s.Progress(records)
		}
		return g.take(ctx, s, bucket, mean)
	})
}

// measure counts a bucket's records, its bytes on disk and its bytes in all.
func (s *Set) measure(bucket int) (records, onDisk, bytes int64) {
	for _, w := range s.writers {
		records += w.open[bucket].records
		bytes += int64(len(w.open[bucket].data) + len(w.full[bucket].resident)*s.budget.blockSize)
		for _, part := range w.full[bucket].spilled {
			onDisk += int64(part.size)
		}
	}
	return records, onDisk, bytes + onDisk
}

func (s *Set) meanCost() int64 {
	var total int64
	for bucket := range s.writers[0].open {
		records, _, bytes := s.measure(bucket)
		total += bytes + records*indexCost
	}
	return total / int64(len(s.writers[0].open))
}

// eachBlock reads a bucket. Spilled blocks are read into the memory that room provides.
func (s *Set) eachBlock(bucket int, room func(size int) []byte, each func(block []byte) error) error {
	for _, w := range s.writers {
		for _, block := range w.full[bucket].resident {
			if err := each(block); err != nil {
				return err
			}
		}
		for _, part := range w.full[bucket].spilled {
			block := room(part.size)
			if _, err := w.spill.file.ReadAt(block, part.at); err != nil {
				return spillError(err)
			}
			if err := each(block); err != nil {
				return err
			}
		}
		if err := each(w.open[bucket].data); err != nil {
			return err
		}
	}
	return nil
}

// eachRecord streams a bucket of any size.
func (s *Set) eachRecord(ctx context.Context, bucket int, each func(key, value []byte) error) error {
	var buffer []byte
	room := func(size int) []byte {
		buffer = slices.Grow(buffer[:0], size)
		return buffer[:size]
	}
	return s.eachBlock(bucket, room, func(block []byte) (err error) {
		for err = ctx.Err(); len(block) > 0 && err == nil; {
			var key, value []byte
			key, value, block = cutRecord(block)
			err = each(key, value)
		}
		return err
	})
}

// A grouper is one worker's reusable memory.
type grouper struct {
	worker int
	visit  Visitor

	loaded  []byte
	blocks  [][]byte
	records []record
	firsts  []int32 // each key's first record
	slots   []slot
	keys    []collected
	values  [][]byte
	warmed  byte // keeps the loads that warm the cache from being optimised away

	_ [64]byte // the next worker's is in another cache line
}

// A record is a place in the grouper's blocks. It holds no pointer, to spare the garbage collector.
type record struct {
	block           int32
	key, value, end int32
	next            int32 // the key's next record, or 0
}

// A collected key's values end at a place in the grouper's.
type collected struct {
	key []byte
	end int
}

type slot struct {
	hash uint32
	last int32 // one more than the key's latest record; 0 if the slot is free
}

// take groups a bucket, after splitting it if it is too large.
func (g *grouper) take(ctx context.Context, s *Set, bucket int, meanCost int64) error {
	defer s.release(bucket)
	budget := s.budget
	records, onDisk, bytes := s.measure(bucket)
	cost, allowed := bytes+records*indexCost, budget.share(workingShare)/int64(budget.workers)
	if cost <= allowed || records <= 1 {
		return g.group(s, bucket, records, onDisk)
	}
	if cost > 4*meanCost { // only a hot key does that, and no split divides one
		if bytes+records*decideCost <= budget.share(hotKeyShare) {
			budget.hotKey.Lock()
			defer budget.hotKey.Unlock()
			alone := grouper{worker: g.worker, visit: g.visit}
			return alone.group(s, bucket, records, onDisk)
		}
		if err := s.refuseHotKey(ctx, bucket); err != nil {
			return err
		}
	}
	parts := budget.newSet(max(16, int(2*cost/allowed)), 1, s.seed+1)
	defer parts.Close()
	if err := s.eachRecord(ctx, bucket, parts.Writer(0).Add); err != nil {
		return err
	}
	s.release(bucket)
	meanCost = parts.meanCost()
	for part := range parts.writers[0].open {
		if err := g.take(ctx, parts, part, meanCost); err != nil {
			return err
		}
	}
	return nil
}

// refuseHotKey fails if the key that fills most of a bucket cannot fit even alone.
func (s *Set) refuseHotKey(ctx context.Context, bucket int) error {
	var hot KeyTooLarge
	var lead, bytes int64
	if err := s.eachRecord(ctx, bucket, func(key, _ []byte) error { // a majority vote
		if lead == 0 {
			hot.Key = append(hot.Key[:0], key...)
		}
		if string(key) == string(hot.Key) {
			lead++
		} else {
			lead--
		}
		return nil
	}); err != nil {
		return err
	}
	if err := s.eachRecord(ctx, bucket, func(key, value []byte) error {
		if string(key) == string(hot.Key) {
			hot.Records++
			bytes += int64(len(key) + len(value))
		}
		return nil
	}); err != nil {
		return err
	}
	// A bucket of one key always ends here, however its blocks were rounded, or splitting would never end.
	records, _, all := s.measure(bucket)
	if records == hot.Records {
		bytes = all
	}
	if cost := bytes + hot.Records*decideCost; cost > s.budget.share(hotKeyShare) {
		hot.Needs = cost / hotKeyShare * 110
		return &hot
	}
	return nil
}

func (g *grouper) group(s *Set, bucket int, records, onDisk int64) error {
	g.loaded = slices.Grow(g.loaded[:0], int(onDisk))
	g.records = slices.Grow(g.records[:0], int(records))
	g.blocks, g.firsts = g.blocks[:0], g.firsts[:0]
	size := 1 << bits.Len64(uint64(records+records/4))
	g.slots = slices.Grow(g.slots[:0], size)[:size]
	clear(g.slots)
	room := func(size int) []byte {
		g.loaded = g.loaded[:len(g.loaded)+size]
		return g.loaded[len(g.loaded)-size:]
	}
	if err := s.eachBlock(bucket, room, func(block []byte) error {
		g.index(block, s.seed)
		return nil
	}); err != nil {
		return err
	}
	for firsts := range slices.Chunk(g.firsts, keysAtOnce) {
		g.collect(firsts)
		start := 0
		for _, k := range g.keys {
			if err := g.visit(g.worker, k.key, g.values[start:k.end]); err != nil {
				return err
			}
			start = k.end
		}
	}
	return nil
}

// keysAtOnce is how many keys are fetched before any is visited, so that their cache misses overlap.
const keysAtOnce = 32

func (g *grouper) collect(firsts []int32) {
	g.keys, g.values = g.keys[:0], g.values[:0]
	for _, first := range firsts {
		r := &g.records[first]
		key := g.key(r)
		for ; ; r = &g.records[r.next] {
			if g.values = append(g.values, g.blocks[r.block][r.value:r.end]); r.next == 0 {
				break
			}
		}
		g.keys = append(g.keys, collected{key, len(g.values)})
	}
	var warmed byte
	for _, value := range g.values {
		if len(value) > 0 {
			warmed += value[0] + value[len(value)/2] + value[len(value)-1]
		}
	}
	g.warmed = warmed
}

func (g *grouper) key(r *record) []byte { return g.blocks[r.block][r.key:r.value] }

// index links each record of a block to the earlier ones of its key.
func (g *grouper) index(block []byte, seed uint64) {
	g.blocks = append(g.blocks, block)
	// Each record says where the next begins, so walking a cold block would wait for one cache miss after another.
	var warmed byte
	for at := 0; at < len(block); at += 64 {
		warmed += block[at]
	}
	g.warmed = warmed
	mask := uint32(len(g.slots) - 1)
	for rest := block; len(rest) > 0; {
		this := int32(len(g.records))
		var key, value []byte
		key, value, rest = cutRecord(rest)
		end := int32(len(block) - len(rest))
		g.records = append(g.records, record{block: int32(len(g.blocks) - 1), key: end - int32(len(key)+len(value)), value: end - int32(len(value)), end: end})
		hash := uint32(xxh3.HashSeed(key, seed)) // the bucket was chosen by the other half
		for at := hash & mask; ; at = (at + 1) & mask {
			found := &g.slots[at]
			if found.last == 0 {
				*found, g.firsts = slot{hash, this + 1}, append(g.firsts, this)
				break
			}
			if found.hash != hash {
				continue
			}
			last := &g.records[found.last-1]
			if string(g.key(last)) == string(key) {
				last.next, found.last = this, this+1
				break
			}
		}
	}
}
