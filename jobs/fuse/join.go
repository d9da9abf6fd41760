package fuse

import (
	"math/bits"
	"sync/atomic"

	"dayclose/internal/hugepage"
)

// A join is a hash table of realtime rows, in which offline rows look for their equals. All
// workers enter rows, and then all match rows. It never has to take a row, and declines at any doubt.
type join struct {
	entries []int64 // for each row, its columns and then its state
	width   int
	used    atomic.Int64 // entries asked for, which may be more than there are
	slots   []uint64     // half a key's hash, above its entry's number plus one
}

// A state has the numbers, plus one, of an entry's realtime row and of the offline row that equals it. Zero is vacant.
type state int64

// maxJoinedRows is the most that a side may have for a state to hold their numbers.
const maxJoinedRows = 1<<31 - 2

func (s state) realtime() int64 { return int64(uint32(s)) - 1 }
func (s state) offline() int64  { return int64(s>>32) - 1 }
func (s state) paired() bool    { return s>>32 != 0 }

// A batch is rows of one row group, column by column, in their order.
type batch struct {
	numbers []int64 // of the rows, among all of their side's
	columns [][]int64
	hashes  []uint64
	found   []int // negative for a row that is declined
	warmed  int64 // keeps the loads that warm the cache from being optimised away
}

func slotsFor(rows int64) int64 { return 1 << bits.Len64(uint64(rows+rows/2)|63) }

// joinBytes is the memory of a join of so many rows.
func joinBytes(rows int64, columns int) int64 { return 8 * (rows*int64(columns+1) + slotsFor(rows)) }

func newJoin(rows int64, columns int) *join {
	return &join{entries: hugepage.Make[int64](int(rows) * (columns + 1)), width: columns + 1, slots: hugepage.Make[uint64](int(slotsFor(rows)))}
}

func (j *join) reset() {
	clear(j.slots)
	j.used.Store(0)
}

// size counts the entries, vacant ones included.
func (j *join) size() int { return min(int(j.used.Load()), len(j.entries)/j.width) }

func (j *join) entry(number int) (columns []int64, _ state) {
	entry := j.entries[number*j.width:][:j.width]
	return entry[:j.width-1], state(entry[j.width-1])
}

// warm loads a batch's slots in a loop of its own, where the cache misses overlap.
func (j *join) warm(b *batch) {
	var warmed uint64
	for _, hash := range b.hashes {
		warmed += atomic.LoadUint64(&j.slots[hash&uint64(len(j.slots)-1)])
	}
	b.warmed += int64(warmed)
}

const tagBits = 0xffffffff << 32

// enter stores realtime rows. It declines a row whose key may be there already, or for which there is no room.
func (j *join) enter(b *batch) {
	j.warm(b)
	room := len(j.entries) / j.width
	first := min(int(j.used.Add(int64(len(b.numbers))))-len(b.numbers), room)
	taken := min(len(b.numbers), room-first)
	for i := taken; i < len(b.found); i++ {
		b.found[i] = -1
	}
	entries, mask := j.entries[first*j.width:], uint64(len(j.slots)-1)
	for c, values := range b.columns {
		for i, value := range values[:taken] {
			entries[i*j.width+c] = value
		}
	}
	for i, hash := range b.hashes[:taken] {
		state := &entries[(i+1)*j.width-1]
		*state = 0
		for at := hash & mask; b.found[i] >= 0; {
			switch slot := atomic.LoadUint64(&j.slots[at]); {
			case slot == 0 && atomic.CompareAndSwapUint64(&j.slots[at], 0, hash&tagBits|uint64(first+i+1)):
				*state = b.numbers[i] + 1
			case slot == 0:
				continue
			case (slot^hash)&tagBits == 0:
				b.found[i] = -1
			default:
				at = (at + 1) & mask
				continue
			}
			break
		}
	}
}

// match pairs offline rows with the entries that equal them, and declines the others.
func (j *join) match(b *batch) {
	j.warm(b)
	mask := uint64(len(j.slots) - 1)
	for i, hash := range b.hashes {
		at := hash & mask
		for j.slots[at] != 0 && (j.slots[at]^hash)&tagBits != 0 {
			at = (at + 1) & mask
		}
		b.found[i] |= (int(uint32(j.slots[at])) - 1) * j.width // negative if either is
	}
	var warmed int64
	for _, entry := range b.found {
		if entry >= 0 {
			warmed += j.entries[entry] + atomic.LoadInt64(&j.entries[entry+j.width-1])
		}
	}
	b.warmed += warmed
	for i, entry := range b.found {
		if entry < 0 {
			continue
		}
		var differs int64
		for c, value := range j.entries[entry : entry+len(b.columns)] {
			differs |= value ^ b.columns[c][i]
		}
		state := &j.entries[entry+len(b.columns)]
		unpaired := int64(uint32(atomic.LoadInt64(state)))
		if differs != 0 || !atomic.CompareAndSwapInt64(state, unpaired, unpaired|(b.numbers[i]+1)<<32) {
			b.found[i] = -1
		}
	}
}
