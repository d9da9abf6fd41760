package bucket

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"dayclose/internal/prefetch"
)

// A bucket of this size is grouped within the processor's cache.
const targetBucketSize = 2 << 20

// A Set is filled through its Writers and then read once, with Group.
type Set struct {
	// Progress, if set, is told of the records that Group has finished, from any worker.
	Progress func(records int64)

	budget  *Budget
	seed    uint64 // a split bucket's records need a hash that they do not share
	writers []*Writer
}

// NewSet sizes a set for about this many bytes of records. A wrong guess costs time only.
func (b *Budget) NewSet(expected int64) *Set {
	return b.newSet(int(expected/targetBucketSize)+1, b.width, 0)
}

// NewSets returns sets that are filled at the same time. Together they have about as many
// open blocks as one set may. Each must be closed. As far as files allow, each has its own spill
// file, which goes with it: the system then need not write that to disk, ahead of the results.
func (b *Budget) NewSets(expected []int64) []*Set {
	var total int64
	for _, bytes := range expected {
		total += bytes
	}
	bucketSize := max(targetBucketSize, total/int64(max(1, b.maxBuckets())))
	sets, files := make([]*Set, len(expected)), maxSpillFiles()
	for i, bytes := range expected {
		sets[i] = b.newSet(int(bytes/bucketSize)+1, b.width, 0)
		spill := &spillFile{}
		if i >= files {
			spill = sets[i-files].writers[0].spill
		}
		for _, w := range sets[i].writers {
			w.spill = spill.share()
		}
	}
	return sets
}

// MoveTo leaves the grouping of the set to a lane of its budget.
func (s *Set) MoveTo(lane *Budget) { s.budget = lane }

func (b *Budget) newSet(buckets, writers int, seed uint64) *Set {
	buckets = max(1, min(buckets, 512, max(16, b.maxBuckets())))
	s := &Set{budget: b, seed: seed}
	for range writers {
		s.writers = append(s.writers, &Writer{set: s, seed: seed, open: make([]openBlock, buckets), full: make([]blocks, buckets), spill: &spillFile{users: 1}})
	}
	return s
}

// Writer returns the writer of one of the budget's workers.
func (s *Set) Writer(worker int) *Writer { return s.writers[worker] }

// Spilled is the number of bytes that went to disk.
func (s *Set) Spilled() (bytes int64) {
	for _, w := range s.writers {
		bytes += w.spilled
	}
	return bytes
}

// Bytes is about the size of the records that have been added.
func (s *Set) Bytes() (total int64) {
	for bucket := range s.writers[0].open {
		_, _, bytes := s.measure(bucket)
		total += bytes
	}
	return total
}

// Close frees whatever Group has not.
func (s *Set) Close() {
	for bucket := range s.writers[0].open {
		s.release(bucket)
	}
	for _, w := range s.writers {
		if w.spill != nil {
			w.spill.leave()
			w.spill = nil
		}
	}
}

func (s *Set) release(bucket int) {
	for _, w := range s.writers {
		s.budget.give(w.full[bucket].resident...)
		if open := w.open[bucket].data; open != nil {
			s.budget.give(open)
		}
		w.open[bucket], w.full[bucket] = openBlock{}, blocks{}
	}
}

// A Writer adds records to a set, for one goroutine.
type Writer struct {
	set     *Set
	seed    uint64 // the set's, at hand
	open    []openBlock
	full    []blocks
	spill   *spillFile
	spilled int64
}

type openBlock struct {
	data    []byte
	records int64 // in this block and in those before it
}

type blocks struct {
	resident [][]byte
	spilled  []extent
}

type extent struct {
	at   int64
	size int
}

// Add copies a record into the bucket of its key.
func (w *Writer) Add(key, value []byte) error {
	bucket := ShareOf(xxh3.HashSeed(key, w.seed), len(w.open))
	open := &w.open[bucket]
	open.records++
	size := len(key) + len(value) + longHeader
	if size > cap(open.data)-len(open.data) {
		if size > w.set.budget.blockSize {
			return w.writeOut(bucket, appendRecord(nil, key, value))
		}
		if err := w.renew(bucket); err != nil {
			return err
		}
	}
	block := appendRecord(open.data, key, value)
	open.data = block
	// A write that misses the cache holds up all later ones, so the room for the bucket's next record is fetched now.
	prefetch.Bytes(block[len(block):min(len(block)+size+size/4, cap(block))])
	return nil
}

// ShareOf finds a hash among so many equal stretches of all hashes.
func ShareOf(hash uint64, shares int) int { return int(hash >> 32 * uint64(shares) >> 32) }

// renew gives a bucket an empty block to fill.
func (w *Writer) renew(bucket int) error {
	full := w.open[bucket].data
	fresh := w.set.budget.take(full == nil)
	if fresh == nil {
		w.open[bucket].data = full[:0]
		return w.writeOut(bucket, full)
	}
	if full != nil {
		w.full[bucket].resident = append(w.full[bucket].resident, full)
	}
	w.open[bucket].data = fresh
	return nil
}

func (w *Writer) writeOut(bucket int, block []byte) error {
	at, err := w.spill.append(w.set.budget, block)
	w.full[bucket].spilled = append(w.full[bucket].spilled, extent{at, len(block)})
	w.spilled += int64(len(block))
	return err
}

// A block is a run of records: the key's length in one byte, the value's in two, the key and the value.
// Where those are too few, longRecord is followed by the two lengths in four bytes each.
const (
	longRecord = 0xff
	longHeader = 9
)

func appendRecord(block, key, value []byte) []byte {
	if len(key) < longRecord && len(value) <= math.MaxUint16 {
		block = append(block, byte(len(key)), byte(len(value)), byte(len(value)>>8))
	} else {
		block = binary.LittleEndian.AppendUint64(append(block, longRecord), uint64(len(key))|uint64(len(value))<<32)
	}
	return append(append(block, key...), value...)
}

func cutRecord(block []byte) (key, value, rest []byte) {
	keySize, valueSize, rest := uint32(block[0]), uint32(block[1])|uint32(block[2])<<8, block[3:]
	if keySize == longRecord {
		sizes := binary.LittleEndian.Uint64(block[1:])
		keySize, valueSize, rest = uint32(sizes), uint32(sizes>>32), block[longHeader:]
	}
	return rest[:keySize], rest[keySize:][:valueSize], rest[keySize+valueSize:]
}
