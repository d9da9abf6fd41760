package parquetfile

import "math/bits"

// Keep is a bitmap of a group's rows: row i is bit i%64 of word i/64.
// Nil has every row; otherwise rows past its end are not in it.
type Keep []uint64

// Has reports whether a row is kept.
func (k Keep) Has(row int64) bool {
	return k == nil || row/64 < int64(len(k)) && k[row/64]>>(row%64)&1 == 1
}

// Count counts the kept rows from one index up to another.
func (k Keep) Count(from, to int64) (n int64) {
	if k == nil {
		return to - from
	}
	for to = min(to, 64*int64(len(k))); from < to; from = from | 63 + 1 {
		n += int64(bits.OnesCount64(k[from>>6] >> (from & 63) << (64 - min(to-from, 64))))
	}
	return n
}

func (k Keep) all(from, to int64) bool { return k.Count(from, to) == to-from }

// first returns the first kept row from one index up to another, or to if there is none.
func (k Keep) first(from, to int64) int64 {
	if k == nil {
		return from
	}
	limit := min(to, 64*int64(len(k)))
	if row := k.find(from, limit, 0); row < limit {
		return row
	}
	return to
}

// run is first, with the end of the kept rows that follow it.
func (k Keep) run(from, to int64) (start, end int64) {
	if start = k.first(from, to); k == nil || start == to {
		return start, to
	}
	return start, k.find(start, min(to, 64*int64(len(k))), ^uint64(0))
}

// find returns the first row whose bit differs from those of skipped, or limit.
func (k Keep) find(row, limit int64, skipped uint64) int64 {
	for ; row < limit; row = row | 63 + 1 {
		if word := (k[row>>6] ^ skipped) >> (row & 63); word != 0 {
			return min(row+int64(bits.TrailingZeros64(word)), limit)
		}
	}
	return limit
}
