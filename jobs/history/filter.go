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

func (f *keyFilter) locate(key []byte) (word *uint64, bits uint64) {
	h := xxh3.Hash(key)
	return &f.words[h>>32*uint64(len(f.words))>>32], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63) | 1<<(h>>24&63)
}

// add adds a key, from any goroutine, and reports whether it may have been added before.
func (f *keyFilter) add(key []byte) bool {
	word, bits := f.locate(key)
	return atomic.OrUint64(word, bits)&bits == bits
}

// has reports whether the key may have been added. A nil filter has every key.
func (f *keyFilter) has(key []byte) bool {
	if f == nil {
		return true
	}
	word, bits := f.locate(key)
	return *word&bits == bits
}
