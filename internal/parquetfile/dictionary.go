package parquetfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

const maxEntries = 1 << 15

// A dictionary numbers the distinct values of a chunk that is being written.
type dictionary struct {
	values
	slots []slot // open addressing; the length is a power of two
	spare []slot // what slots grows into
}

type slot struct {
	key   uint64 // the value itself if it is short, else its hash
	entry uint32 // plus one, so that zero is free
}

func (d *dictionary) reset(width int) {
	d.values = values{data: d.data[:0], width: width, offsets: append(d.offsets[:0], 0)}
	d.slots = resize(d.slots, max(64, len(d.slots)))
	clear(d.slots)
}

// truncate forgets the entries from count on. After it, index may not be called until reset.
func (d *dictionary) truncate(count int) { d.data, d.count = d.encoded(0, count), count }

// appendIndices appends the number of each value.
func (d *dictionary) appendIndices(indices []uint32, in *values) []uint32 {
	indices = slices.Grow(indices, in.count)
	for i := range in.count {
		indices = append(indices, d.index(in.at(i)))
	}
	return indices
}

// index returns the number of a value, which it adds if it is new.
func (d *dictionary) index(value []byte) uint32 {
	var key uint64
	short := len(value) < 8 || d.width == 8
	switch {
	case !short:
		key = xxh3.Hash(value) | 1<<63
	case d.width == 8:
		key = binary.LittleEndian.Uint64(value)
	case cap(value) >= 8:
		key = binary.LittleEndian.Uint64(value[:8])&(1<<(8*len(value)&63)-1) | uint64(len(value))<<56
	default:
		key = littleEndian(value) | uint64(len(value))<<56
	}
	for at := d.home(key); ; at = (at + 1) & (len(d.slots) - 1) {
		s := &d.slots[at]
		if s.entry == 0 {
			*s = slot{key, uint32(d.count) + 1}
			return d.add(value)
		}
		if s.key == key && (short || bytes.Equal(d.at(int(s.entry-1)), value)) {
			return s.entry - 1
		}
	}
}

func (d *dictionary) home(key uint64) int {
	const golden = 0x9e3779b97f4a7c15
	return int((key^key>>32)*golden>>40) & (len(d.slots) - 1)
}

func (d *dictionary) add(value []byte) uint32 {
	if d.width == 0 {
		d.data = binary.LittleEndian.AppendUint32(d.data, uint32(len(value)))
		d.offsets = append(d.offsets, uint32(len(d.data)+len(value)))
	}
	d.data = append(d.data, value...)
	d.count++
	if 3*d.count > len(d.slots) {
		d.grow()
	}
	return uint32(d.count - 1)
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots, d.spare = resize(d.spare, 4*len(old)), old
	clear(d.slots)
	for _, s := range old {
		if s.entry != 0 {
			at := d.home(s.key)
			for d.slots[at].entry != 0 {
				at = (at + 1) & (len(d.slots) - 1)
			}
			d.slots[at] = s
		}
	}
}
