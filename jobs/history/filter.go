package history

import (
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"dayclose/internal/bucket"
)

// A keyFilter is a Bloom filter that tells the rows which no increment touches from the others.
// A false hit only sends a row the slow way, through the buckets, so the filter can be of any size.
// A key's bits all lie in one word: one load finds it, and one atomic step adds it.
type keyFilter struct{ words []uint64 }

// newKeyFilter takes about 24 bits for each key, within a sixteenth of the budget.
func newKeyFilter(keys int64, budget *bucket.Budget) *keyFilter {
	return &keyFilter{make([]uint64, min(max(keys*3/8, 512), budget.Bytes()/16/8, 1<<31))}
}

func (f *keyFilter) locate(hash uint64) (word *uint64, bits uint64) {
	return &f.words[hash>>32*uint64(len(f.words))>>32], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

// add adds a key, from any goroutine.
func (f *keyFilter) add(key []byte) { atomic.OrUint64(f.locate(xxh3.Hash(key))) }

// has reports whether the key may have been added. A nil filter has every key.
func (f *keyFilter) has(key []byte) bool {
	if f == nil {
		return true
	}
	word, bits := f.locate(xxh3.Hash(key))
	return *word&bits == bits
}

// A repeatFinder adds one worker's keys to seen, and those that may be there already to repeated.
type repeatFinder struct {
	seen, repeated *keyFilter
	hashes         []uint64
}

func (r *repeatFinder) add(key []byte) {
	if r.hashes = append(r.hashes, xxh3.Hash(key)); len(r.hashes) == 256 {
		r.flush()
	}
}

func (r *repeatFinder) flush() {
	// Atomic steps wait for memory one by one, and loads all together, so those go first.
	for _, hash := range r.hashes {
		word, _ := r.seen.locate(hash)
		atomic.LoadUint64(word)
	}
	for _, hash := range r.hashes {
		if word, bits := r.seen.locate(hash); atomic.OrUint64(word, bits)&bits == bits {
			atomic.OrUint64(r.repeated.locate(hash))
		}
	}
	r.hashes = r.hashes[:0]
}
