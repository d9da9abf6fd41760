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

// recordBytes keeps a record within the smallest block of a bucket.
const recordBytes = 2 << 10

// A combiner sums the rows of recent keys, so that a key with millions of rows, adjacent
// or not, reaches the buckets as a few subtotals. It serves one goroutine.
type combiner struct {
	side    int
	add     func(group, record []byte) error
	records int64

	entries []entry // the first used are in use
	used    int
	last    *entry
	keys    []byte
	slots   [4 * combinerKeys]uint16 // one more than an entry's index; 0 if free

	group, record []byte // what pass has begun
}

type entry struct {
	reconcile.Subtotal
	from, to int // in keys
	// While flushing, the entries of a group form a list.
	next    uint16 // as in slots
	follows bool
}

func newCombiner(side, amounts int, add func(group, record []byte) error) *combiner {
	c := &combiner{side: side, add: add, entries: make([]entry, max(1, min(combinerKeys, combinerSums/amounts)))}
	sums := make([]reconcile.NullSum, len(c.entries)*amounts)
	for i := range c.entries {
		c.entries[i].Sums = sums[i*amounts : (i+1)*amounts]
	}
	return c
}

// of returns the subtotal to which a key's next row is added.
func (c *combiner) of(key []byte) (*reconcile.Subtotal, error) {
	if c.last != nil && string(c.key(c.last)) == string(key) {
		return &c.last.Subtotal, nil
	}
	if c.used == len(c.entries) || len(c.keys) > combinerKeyBytes {
		if err := c.flush(); err != nil {
			return nil, err
		}
	}
	slot := c.find(key, false)
	if *slot != 0 {
		c.last = &c.entries[*slot-1]
		return &c.last.Subtotal, nil
	}
	e := &c.entries[c.used]
	e.Reset()
	e.from, c.keys = len(c.keys), append(c.keys, key...)
	e.to, e.follows, c.last = len(c.keys), false, e
	c.used++
	*slot = uint16(c.used)
	return &e.Subtotal, nil
}

func (c *combiner) key(e *entry) []byte { return c.keys[e.from:e.to] }

// find returns the slot of a key or of a group, or else the free slot where it belongs.
func (c *combiner) find(wanted []byte, isGroup bool) *uint16 {
	for at := xxh3.Hash(wanted); ; at++ {
		slot := &c.slots[at%uint64(len(c.slots))]
		if *slot == 0 {
			return slot
		}
		found := c.key(&c.entries[*slot-1])
		if isGroup {
			found = reconcile.GroupOf(found)
		}
		if string(found) == string(wanted) {
			return slot
		}
	}
}

// pass passes a subtotal on, in one record with those of its neighbours that come next.
func (c *combiner) pass(key []byte, subtotal *reconcile.Subtotal) error {
	if group := reconcile.GroupOf(key); string(group) != string(c.group) || len(c.record) > recordBytes {
		if err := c.endRecord(); err != nil {
			return err
		}
		c.group = append(c.group[:0], group...)
	}
	c.record = subtotal.Append(c.record, key, c.side)
	return nil
}

func (c *combiner) endRecord() error {
	record := c.record
	if len(record) == 0 {
		return nil
	}
	c.record = record[:0]
	c.records++
	return c.add(c.group, record)
}

// flush passes on all that the combiner holds, group by group.
func (c *combiner) flush() error {
	clear(c.slots[:])
	for i := range c.entries[:c.used] {
		e := &c.entries[i]
		slot := c.find(reconcile.GroupOf(c.key(e)), true)
		if e.next, *slot = *slot, uint16(i+1); e.next != 0 {
			c.entries[e.next-1].follows = true
		}
	}
	for i := range c.entries[:c.used] {
		for e := &c.entries[i]; !c.entries[i].follows; e = &c.entries[e.next-1] {
			if err := c.pass(c.key(e), &e.Subtotal); err != nil {
				return err
			}
			if e.next == 0 {
				break
			}
		}
	}
	c.used, c.last, c.keys = 0, nil, c.keys[:0]
	clear(c.slots[:])
	return c.endRecord()
}
