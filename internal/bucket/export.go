package bucket

import (
	"math"

	"github.com/zeebo/xxh3"
)

// exportSeed is one that no Set has, or the keys of an exported bucket would fill only one of the importer's.
const exportSeed = math.MaxUint64

// An Exporter hashes records into buckets that other processes will group, for one goroutine.
type Exporter struct {
	// Records counts what was added. Digest is the same for the same records in any order.
	Records int64
	Digest  uint64

	open      [][]byte
	blockSize int
	send      func(bucket int, block []byte) error
}

// NewExporter returns an exporter that passes each full block to send, which must not keep it.
func (b *Budget) NewExporter(buckets int, send func(bucket int, block []byte) error) *Exporter {
	size := min(128<<10, max(1<<10, int(b.share(workingShare))/buckets))
	return &Exporter{open: make([][]byte, buckets), blockSize: size, send: send}
}

// Add copies a record into the bucket of its key.
func (e *Exporter) Add(key, value []byte) error {
	hash := xxh3.HashSeed(key, exportSeed)
	e.Records++
	e.Digest += hash ^ xxh3.Hash(value)
	bucket := ShareOf(hash, len(e.open))
	if e.open[bucket] = appendRecord(e.open[bucket], key, value); len(e.open[bucket]) < e.blockSize {
		return nil
	}
	return e.flush(bucket)
}

func (e *Exporter) flush(bucket int) error {
	block := e.open[bucket]
	if e.open[bucket] = block[:0]; cap(block) > 4*e.blockSize { // a huge row must not leave a huge block in each bucket
		e.open[bucket] = nil
	}
	if len(block) == 0 {
		return nil
	}
	return e.send(bucket, block)
}

// Flush sends the blocks that are not full.
func (e *Exporter) Flush() error {
	for bucket := range e.open {
		if err := e.flush(bucket); err != nil {
			return err
		}
	}
	return nil
}

// Import adds the records of an Exporter's block, and counts them.
func (w *Writer) Import(block []byte) (records int64, err error) {
	for ; len(block) > 0 && err == nil; records++ {
		var key, value []byte
		key, value, block = cutRecord(block)
		err = w.Add(key, value)
	}
	return records, err
}
