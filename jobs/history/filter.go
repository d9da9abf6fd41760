package history

import (
	"sync/atomic"

	"dayclose/internal/bucket"
	"dayclose/internal/hugepage"
	"dayclose/internal/table"
)

// A keyFilter is a Bloom filter that tells the rows which no increment touches from the others.
// A false hit only sends a row the slow way, through the buckets, so the filter can be of any size.
// A key's bits all lie in one word: one load finds it, and one atomic step adds it.
type keyFilter struct{ words []uint64 }

// newKeyFilter takes about 24 bits for each key, within a sixteenth of the budget.
func newKeyFilter(keys int64, budget *bucket.Budget) *keyFilter {
	return &keyFilter{hugepage.Make[uint64](int(min(max(keys*3/8, 512), budget.Bytes()/16/8, 1<<31)))}
}

func (f *keyFilter) locate(key table.Hash) (word *uint64, bits uint64) {
	return &f.words[bucket.ShareOf(uint64(key), len(f.words))], 1<<(key&63) | 1<<(key>>6&63) | 1<<(key>>12&63) | 1<<(key>>18&63) | 1<<(key>>24&63)
}

// add adds a key, from any goroutine.
func (f *keyFilter) add(key table.Row) { atomic.OrUint64(f.locate(key.Hash())) }

// has reports whether the key may have been added. A nil filter has every key.
func (f *keyFilter) has(key table.Hash) bool {
	if f == nil {
		return true
	}
	word, bits := f.locate(key)
	return *word&bits == bits
}

// addAll adds keys from any goroutine. Those that may be there already are added to repeated too.
func (f *keyFilter) addAll(keys []table.Hash, repeated *keyFilter) {
	// Atomic steps wait for memory one by one, and loads all together, so those go first.
	for _, key := range keys {
		word, _ := f.locate(key)
		atomic.LoadUint64(word)
	}
	for _, key := range keys {
		if word, bits := f.locate(key); atomic.OrUint64(word, bits)&bits == bits {
			atomic.OrUint64(repeated.locate(key))
		}
	}
}
