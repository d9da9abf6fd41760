package parquetfile

import (
	"encoding/binary"
	"math/bits"
)

// Snappy's limits, and the tags of its format.
const (
	maxCopyBytes     = 64
	minCopyBytes     = 4
	maxNearCopyBytes = 11
	nearDistance     = 1 << 11
	maxShortLiteral  = 60

	tagNearCopy    = 1
	tagFarCopy     = 2
	tagLongLiteral = 62 << 2 // three bytes of length follow
)

// A recordPlan writes a Snappy block for values that all have one length. A general compressor
// spends most of its time finding out, value after value, that the first bytes repeat an earlier
// value's and the last ones do not. The plan says so once. Any plan is right for any bytes; a
// wrong one only compresses badly.
type recordPlan struct {
	stride int // the length of a record
	phase  int // bytes before the first record, so that little-endian integers start with their high bytes
	head   int // bytes at the start of a record that are looked for among earlier records
	middle int // bytes after those that are looked for separately: none, or 4 to 8
}

const recordTableBits = 15

// A recordTable holds, by hash, the low bits of the place where bytes were last seen.
type recordTable [1 << recordTableBits]uint16

type recordTables struct{ head, shorter, middle recordTable }

// swap notes that key is at a place, and returns one within a copy's reach where it may
// have been before. That is the same place if there is none.
func (t *recordTable) swap(key uint64, at int) (earlier int) {
	seen := &t[key*0x9e3779b97f4a7c15>>(64-recordTableBits)]
	earlier, *seen = at-int(uint16(at)-*seen), uint16(at)
	return earlier
}

func word(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8 : at+8]) }

// compress appends the Snappy block of src, whose records begin at start. src is shorter than 16 MiB.
func (p recordPlan) compress(dst, src []byte, start int, tables *recordTables) []byte {
	*tables = recordTables{}
	dst = binary.AppendUvarint(resize(dst, 2*len(src)+4*maxCopyBytes)[:0], uint64(len(src)))
	// The first record has none before it, and the last ones leave no room to read whole words.
	at, last := min(start+p.phase+p.stride, len(src)), len(src)-p.stride-16
	dst = appendLiteral(dst, src[:at])
	for at < last {
		if p.head <= 8 && p.stride-p.head <= 7 && p.middle == 0 {
			dst, at = p.appendNarrow(dst, src, at, last, tables)
		} else {
			dst, at = p.appendWide(dst, src, at, last, tables)
		}
		if at < last {
			dst, at = p.appendUnseen(dst, src, at, tables), at+p.stride
		}
	}
	return appendLiteral(dst, src[at:])
}

// appendNarrow appends records of which both head and rest fit a word, up to the first whose head is not found.
func (p recordPlan) appendNarrow(dst, src []byte, at, last int, tables *recordTables) ([]byte, int) {
	out, rest := len(dst), p.stride-p.head
	dst = dst[:cap(dst)]
	drop := uint(64-8*p.head) & 63
	for ; at < last; at += p.stride {
		key := word(src, at) << drop
		earlier := tables.head.swap(key, at)
		if earlier == at || word(src, earlier)<<drop != key {
			break
		}
		tag, size := copyTag(at-earlier, p.head)
		room := (*[16]byte)(dst[out:])
		binary.LittleEndian.PutUint32(room[:], tag)
		binary.LittleEndian.PutUint64(room[size&3:], word(src, at+p.head)<<8|uint64(rest-1)<<2)
		out += size + 1 + rest
	}
	return dst[:out], at
}

// appendWide is appendNarrow for any plan.
func (p recordPlan) appendWide(dst, src []byte, at, last int, tables *recordTables) ([]byte, int) {
	// The head is told by its last eight bytes, since those before them vary less.
	keyAt, drop, middleDrop := max(0, p.head-8), uint(64-8*min(8, p.head))&63, uint(64-8*p.middle)&63
	for ; at < last; at += p.stride {
		key := word(src, at+keyAt) << drop
		earlier := tables.head.swap(key, at)
		differ := word(src, earlier+keyAt)<<drop ^ key
		for i := 0; i < keyAt; i += 8 {
			differ |= word(src, earlier+i) ^ word(src, at+i)
		}
		if earlier == at || differ != 0 {
			break
		}
		dst = appendCopy(dst, at-earlier, p.head)
		from := at + p.head
		if p.middle > 0 {
			key = word(src, from) << middleDrop
			earlier = tables.middle.swap(key, from)
			if earlier != from && word(src, earlier)<<middleDrop == key {
				dst, from = appendCopy(dst, from-earlier, p.middle), from+p.middle
			}
		}
		if rest := at + p.stride - from; rest > 0 && rest <= 16 {
			room := (*[17]byte)(dst[len(dst):cap(dst)])
			room[0], *(*[16]byte)(room[1:]) = byte(rest-1)<<2, [16]byte(src[from:])
			dst = dst[:len(dst)+1+rest]
		} else {
			dst = appendLiteral(dst, src[from:from+rest])
		}
	}
	return dst, at
}

// appendUnseen appends a record whose head is new, with what it shares with the
// record before it or with one whose head was the same but for the last bytes.
func (p recordPlan) appendUnseen(dst, src []byte, at int, tables *recordTables) []byte {
	shorter := p.head - 2
	earlier := tables.shorter.swap(word(src, at+max(0, shorter-8))<<(uint(64-8*min(8, shorter))&63), at)
	distance, shared := p.stride, sharedBytes(src, at-p.stride, at, p.stride)
	if other := sharedBytes(src, earlier, at, p.stride); other > shared && earlier != at {
		distance, shared = at-earlier, other
	}
	if shared < minCopyBytes {
		return appendLiteral(dst, src[at:at+p.stride])
	}
	return appendLiteral(appendCopy(dst, distance, shared), src[at+shared:at+p.stride])
}

func sharedBytes(src []byte, a, b, limit int) int {
	for n := 0; n < limit; n += 8 {
		if differ := word(src, a+n) ^ word(src, b+n); differ != 0 {
			return min(n+bits.TrailingZeros64(differ)/8, limit)
		}
	}
	return limit
}

// copyTag spells a copy in two bytes if it is near and short, else in three. Which
// it is cannot be predicted, so the choice is made by a mask rather than a branch.
func copyTag(distance, length int) (tag uint32, size int) {
	near := (distance - nearDistance) & (length - maxNearCopyBytes - 1) >> 63
	far := distance<<8 | (length-1)<<2 | tagFarCopy
	return uint32(far ^ near&(far^(distance&0xff<<8|distance>>8<<5|(length-minCopyBytes)<<2|tagNearCopy))), 3 + near
}

func appendCopy(dst []byte, distance, length int) []byte {
	tag, size := copyTag(distance, length)
	return binary.LittleEndian.AppendUint32(dst, tag)[:len(dst)+size]
}

func appendLiteral(dst, literal []byte) []byte {
	switch n := len(literal); {
	case n > maxShortLiteral:
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n-1)<<8|tagLongLiteral)
	case n > 0:
		dst = append(dst, byte(n-1)<<2)
	}
	return append(dst, literal...)
}
