package bucket

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"dayclose/internal/prefetch"
	"dayclose/internal/spare"
)

// A grouper brings the records of one bucket together by key. It is one worker's reusable memory.
//
// It sorts their places by a short hash first, and compares keys only when it visits them. So no step
// waits for the memory that the step before it has named, and cache misses overlap.
type grouper struct {
	worker int
	visit  Visitor

	loaded []byte
	blocks [][]byte
	slots  []slot
	// A heap is the records that have one hash, which nearly always means one key.
	records []record
	ends    []int32 // of each heap in places; until those are sorted, its size
	places  []place
	values  [][]byte

	_ [64]byte // the next worker's is in another cache line
}

var usedGroupers spare.Shelf[grouper]

func (g *grouper) retire() {
	g.visit = nil
	usedGroupers.Put(g)
}

// A place is where a record lies in the grouper's blocks. It holds no pointer, to spare the garbage collector.
type place struct{ block, at, size int32 }

type record struct {
	place
	heap int32
}

type slot struct {
	hash uint32
	heap int32 // plus one; 0 if the slot is free
}

// fetchAhead is how many records past those being visited are on their way into the cache.
const fetchAhead = 8

func (g *grouper) group(s *Set, bucket int, records, onDisk int64) error {
	g.loaded = slices.Grow(g.loaded[:0], int(onDisk))
	g.records = slices.Grow(g.records[:0], int(records))
	g.blocks, g.ends = g.blocks[:0], g.ends[:0]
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
	g.sortPlaces()
	var start, fetched int32
	for _, end := range g.ends {
		for limit := min(end+fetchAhead, int32(len(g.places))); fetched < limit; fetched++ {
			prefetch.Bytes(g.bytes(g.places[fetched]))
		}
		if err := g.visitHeap(g.places[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// index puts each record of a block on the heap of its hash.
func (g *grouper) index(block []byte, seed uint64) {
	number, first := int32(len(g.blocks)), len(g.records)
	g.blocks = append(g.blocks, block)
	prefetch.Bytes(block) // each record says where the next begins, so the misses would come one by one
	records := g.records
	for rest := block; len(rest) > 0; {
		at := int32(len(block) - len(rest))
		var key []byte
		key, _, rest = cutRecord(rest)
		// The bucket was chosen by the hash's other half. This one waits where the heap will be.
		records = append(records, record{place{number, at, int32(len(block)-len(rest)) - at}, int32(xxh3.HashSeed(key, seed))})
	}
	slots, sizes, mask := g.slots, g.ends, uint32(len(g.slots)-1)
	for i := first; i < len(records); i++ {
		hash := uint32(records[i].heap)
		at := hash & mask
		for slots[at].hash != hash && slots[at].heap != 0 {
			at = (at + 1) & mask
		}
		if slots[at].heap == 0 {
			sizes = append(sizes, 0)
			slots[at] = slot{hash, int32(len(sizes))}
		}
		records[i].heap = slots[at].heap - 1
		sizes[records[i].heap]++
	}
	g.records, g.ends = records, sizes
}

// sortPlaces is a counting sort, so heaps and their records stay in the order in which they came.
func (g *grouper) sortPlaces() {
	places, next, start := slices.Grow(g.places[:0], len(g.records))[:len(g.records)], g.ends, int32(0)
	for heap, size := range next {
		next[heap], start = start, start+size
	}
	for _, r := range g.records {
		places[next[r.heap]] = r.place
		next[r.heap]++
	}
	g.places = places
}

func (g *grouper) bytes(p place) []byte { return g.blocks[p.block][p.at : p.at+p.size] }

func (g *grouper) visitHeap(heap []place) error {
	for len(heap) > 0 {
		key, value, _ := cutRecord(g.bytes(heap[0]))
		values, others := append(slices.Grow(g.values[:0], len(heap)), value), heap[:0]
		for _, p := range heap[1:] {
			if its, value, _ := cutRecord(g.bytes(p)); string(its) == string(key) {
				values = append(values, value)
			} else {
				others = append(others, p)
			}
		}
		g.values, heap = values, others
		if err := g.visit(g.worker, key, values); err != nil {
			return err
		}
	}
	return nil
}
