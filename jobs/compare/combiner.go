package compare

import (
	"github.com/zeebo/xxh3"

	"dayclose/reconcile"
)

// A combiner holds about this much before it passes its subtotals on, and so stays in the processor's cache.
const (
	combinerKeys     = 4096
	combinerSums     = 1 << 16
	combinerKeyBytes = 1 << 20
)

// A combiner sums the rows of recent keys, so that a key with millions of rows, adjacent
// or not, reaches the buckets as a few subtotals. It serves one goroutine.
type combiner struct {
	side    int
	add     func(key, subtotal []byte) error
	flushed int64

	entries []entry // the first used are in use
	used    int
	last    *entry
	keys    []byte
	slots   [4 * combinerKeys]uint16 // one more than an entry's index; 0 if free
	encoded []byte
}

type entry struct {
	reconcile.Subtotal
	from, to int // in keys
}

func newCombiner(side, amounts int, add func(key, subtotal []byte) error) *combiner {
	c := &combiner{side: side, add: add, entries: make([]entry, max(1, min(combinerKeys, combinerSums/amounts)))}
	sums := make([]reconcile.NullSum, len(c.entries)*amounts)
	for i := range c.entries {
		c.entries[i].Sums = sums[i*amounts : (i+1)*amounts]
	}
	return c
}

// of returns the subtotal to which a key's next row is added.
func (c *combiner) of(key []byte) (*reconcile.Subtotal, error) {
	if c.last != nil && string(c.keys[c.last.from:c.last.to]) == string(key) {
		return &c.last.Subtotal, nil
	}
	if c.used == len(c.entries) || len(c.keys) > combinerKeyBytes {
		if err := c.flush(); err != nil {
			return nil, err
		}
	}
	const slots = uint64(len(c.slots))
	slot := xxh3.Hash(key) % slots
	for ; c.slots[slot] != 0; slot = (slot + 1) % slots {
		if e := &c.entries[c.slots[slot]-1]; string(c.keys[e.from:e.to]) == string(key) {
			c.last = e
			return &e.Subtotal, nil
		}
	}
	e := &c.entries[c.used]
	e.Reset()
	e.from, c.keys = len(c.keys), append(c.keys, key...)
	e.to, c.last = len(c.keys), e
	c.used++
	c.slots[slot] = uint16(c.used)
	return &e.Subtotal, nil
}

// flush passes on all that the combiner holds.
func (c *combiner) flush() error {
	for i := range c.entries[:c.used] {
		e := &c.entries[i]
		c.encoded = e.Append(c.encoded[:0], c.side)
		if err := c.add(c.keys[e.from:e.to], c.encoded); err != nil {
			return err
		}
	}
	c.flushed += int64(c.used)
	c.used, c.last, c.keys = 0, nil, c.keys[:0]
	clear(c.slots[:])
	return nil
}
