package parquetfile

import (
	"encoding/binary"
	"slices"
)

// A hybrid decodes Parquet's mix of repeated and bit-packed runs, which holds
// definition levels and dictionary indices.
type hybrid struct {
	data     []byte // after the current run
	bits     uint   // of each value
	left     int    // values in the current run
	repeated uint32
	packed   []byte // from the current run's start to the end of the data; nil in a repeated run
	bit      uint   // where the next value starts in packed
}

func (h *hybrid) startRun() bool {
	header, used := binary.Uvarint(h.data)
	if used <= 0 || header>>1 == 0 || header>>32 != 0 {
		return false
	}
	h.data, h.left = h.data[used:], int(header>>1)
	if header&1 == 1 && h.bits > 0 {
		// Some writers leave out the padding of the last group of eight.
		size := min(h.left*int(h.bits), len(h.data))
		h.packed, h.bit, h.data, h.left = h.data, 0, h.data[size:], size*8/int(h.bits)
		return h.left > 0
	}
	if header&1 == 1 {
		h.left *= 8
	}
	size := int(h.bits+7) / 8
	if size > len(h.data) {
		return false
	}
	h.repeated, h.packed, h.data = uint32(littleEndian(h.data[:size])), nil, h.data[size:]
	return true
}

// skipOnes passes over the next n values if they are one run of ones.
func (h *hybrid) skipOnes(n int) bool {
	if h.left == 0 && !h.startRun() || h.packed != nil || h.repeated != 1 || h.left < n {
		return false
	}
	h.left -= n
	return true
}

// read fills dst, and reports whether there were enough values.
func (h *hybrid) read(dst []uint32) bool {
	for len(dst) > 0 {
		if h.left == 0 && !h.startRun() {
			return false
		}
		n := min(len(dst), h.left)
		if h.packed == nil {
			fill(dst[:n], h.repeated)
		} else {
			h.unpack(dst[:n])
		}
		dst, h.left = dst[n:], h.left-n
	}
	return true
}

func (h *hybrid) unpack(dst []uint32) {
	packed, bit, bits := h.packed, h.bit, h.bits&63
	mask := uint64(1)<<bits - 1
	// One load gives four values of up to 14 bits.
	for ; bits <= 14 && len(dst) >= 4 && int(bit>>3)+8 <= len(packed); dst, bit = dst[4:], bit+4*bits {
		word := binary.LittleEndian.Uint64(packed[bit>>3:]) >> (bit & 7)
		dst[0], dst[1] = uint32(word&mask), uint32(word>>bits&mask)
		word >>= 2 * bits & 63
		dst[2], dst[3] = uint32(word&mask), uint32(word>>bits&mask)
	}
	for i := range dst {
		dst[i] = uint32(littleEndian(packed[bit>>3:]) >> (bit & 7) & mask)
		bit += bits
	}
	h.bit = bit
}

// littleEndian reads the first eight bytes, or as many as there are.
func littleEndian(data []byte) (n uint64) {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	for i, b := range data {
		n |= uint64(b) << (8 * i & 63)
	}
	return n
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// resize returns a slice of length n with any contents, in the old one's memory if it fits.
func resize[T any](old []T, n int) []T { return slices.Grow(old[:0], n)[:n] }

// appendRepeated appends n copies of value.
func appendRepeated[T any](dst []T, value T, n int) []T {
	dst = slices.Grow(dst, n)[:len(dst)+n]
	fill(dst[len(dst)-n:], value)
	return dst
}

// appendRun encodes n copies of a value.
func appendRun(dst []byte, value uint32, n int, bits uint) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+int(bits+7)/8]
}

// appendHybrid encodes values of at most 16 bits as one run. Snappy shortens what repeats within it.
func appendHybrid(dst []byte, values []uint32, bits uint) []byte {
	if len(values) == 0 {
		return dst
	}
	if first := values[0]; !slices.ContainsFunc(values, func(v uint32) bool { return v != first }) {
		return appendRun(dst, first, len(values), bits)
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	at, end := len(dst), len(dst)+groups*int(bits)
	dst = slices.Grow(dst, end-at+16)[:end+16]
	var last [8]uint32
	for one, two, four := bits&63, 2*bits&63, 4*bits; at < end; at += int(bits) {
		v := &last
		if len(values) >= 8 {
			v, values = (*[8]uint32)(values), values[8:]
		} else {
			copy(last[:], values)
		}
		low := uint64(v[0]|v[1]<<one) | uint64(v[2]|v[3]<<one)<<two
		high := uint64(v[4]|v[5]<<one) | uint64(v[6]|v[7]<<one)<<two
		room := dst[at : at+16]
		binary.LittleEndian.PutUint64(room, low|high<<four)
		binary.LittleEndian.PutUint64(room[8:], high>>(64-four))
	}
	return dst[:end]
}
