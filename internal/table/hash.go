package table

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// A Hash stands for a run of cells, in memory only. It begins at zero. Columns of
// integers can be hashed as they are, with the result that their cells would give.
type Hash uint64

// WithInt adds the cell of an integer.
func (h Hash) WithInt(n int64) Hash {
	high, low := bits.Mul64(uint64(h)^uint64(n)^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	high, low = bits.Mul64(high^low, 0x8bb84b93962eacc9)
	return Hash(high ^ low)
}

// With adds a cell.
func (h Hash) With(cell Cell) Hash {
	if len(cell) > 8 {
		return h.WithInt(int64(xxh3.Hash(cell)))
	}
	return h.WithInt(cell.Int())
}

// Hash hashes all the cells of a row.
func (r Row) Hash() (h Hash) {
	for len(r) > 0 {
		var cell Cell
		cell, r = r.Cut()
		h = h.With(cell)
	}
	return h
}
