// Package bucket brings the records of each key together in bounded memory.
//
// Records are hashed by key into the buckets of a Set. A bucket is a list of blocks,
// which stay in memory while the Budget lasts and go to a spill file after that. A
// block has the same bytes wherever it is, and hashes have fixed seeds, so blocks
// can also travel between processes.
package bucket

import (
	"sync"

	"dayclose/internal/hugepage"
)

// How the budget is divided, in percent. The rest is left to readers and writers.
const (
	residentShare = 45 // blocks that wait in memory
	workingShare  = 20 // the buckets that the workers are grouping
	hotKeyShare   = 60 // one bucket that a single key fills; rare, and one at a time
)

const (
	slabSize = 4 << 20
	// Each worker needs about this much for its read and write buffers.
	workerMemory = 24 << 20
)

// A Budget is the memory and the workers that all the sets of a run share.
type Budget struct {
	*pool
	width int // the workers that a holder may keep busy: all of the pool's, or one
}

type pool struct {
	bytes     int64
	workers   int
	tempDir   string
	blockSize int

	swept  sync.Once  // of tempDir
	hotKey sync.Mutex // held while a bucket uses hotKeyShare

	mu     sync.Mutex
	slab   []byte
	carved int64
	free   [][]byte
	inUse  int64
}

// NewBudget takes fewer workers than asked for where the memory would not feed them.
// An empty tempDir means the system's.
func NewBudget(bytes int64, workers int, tempDir string) *Budget {
	workers = max(1, min(workers, max(2, int(bytes/workerMemory))))
	b := &Budget{&pool{bytes: bytes, workers: workers, tempDir: tempDir, blockSize: 32 << 10}, workers}
	for b.blockSize > 4<<10 && b.maxBuckets() < 256 {
		b.blockSize /= 2
	}
	return b
}

// Lane is one worker's part of the budget. As many jobs as there are workers can each run on one.
func (b *Budget) Lane() *Budget { return &Budget{b.pool, 1} }

// Workers is how many goroutines a job may keep busy.
func (b *Budget) Workers() int { return b.width }

// Bytes is the whole budget, or a lane's part of it.
func (b *Budget) Bytes() int64 { return b.bytes * int64(b.width) / int64(b.workers) }

// TempDir is the folder for scratch files; empty for the system's.
func (b *Budget) TempDir() string { return b.tempDir }

// WriterBuffer is what each worker may hold back for one output file.
func (b *Budget) WriterBuffer() int {
	return int(min(32<<20, max(1<<20, b.share(12)/int64(b.workers))))
}

func (b *Budget) share(percent int64) int64 { return b.bytes / 100 * percent }

// maxBuckets keeps the blocks being filled, one for each worker and bucket, to a tenth of the budget.
func (b *Budget) maxBuckets() int { return int(b.share(10)) / b.workers / b.blockSize }

// take returns an empty block. Past the resident share it returns nil, unless the caller cannot do without.
func (b *Budget) take(needed bool) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !needed && b.inUse >= b.share(residentShare) {
		return nil
	}
	b.inUse += int64(b.blockSize)
	if last := len(b.free) - 1; last >= 0 {
		block := b.free[last]
		b.free = b.free[:last]
		return block
	}
	if len(b.slab) < b.blockSize {
		// Small jobs should not pay for clearing a huge page.
		if b.carved < slabSize {
			b.slab = make([]byte, b.blockSize)
		} else {
			b.slab = hugepage.Make[byte](slabSize)
		}
		b.carved += int64(len(b.slab))
	}
	block := b.slab[:0:b.blockSize]
	b.slab = b.slab[b.blockSize:]
	return block
}

func (b *Budget) give(blocks ...[]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, block := range blocks {
		b.free = append(b.free, block[:0])
	}
	b.inUse -= int64(len(blocks) * b.blockSize)
}
