package parquetfile

import (
	"slices"
)

// A pageStore holds the compressed pages of a row group, in blocks that the next group uses again.
type pageStore struct {
	blockBytes int
	blocks     [][]byte
	current    int
	size       int    // of the pages
	body       []byte // scratch for a page that is not yet compressed
	scratch    compressScratch
}

// keep joins the two parts of a page in a copy that lasts until reset.
func (s *pageStore) keep(front, rest []byte) []byte {
	size := len(front) + len(rest)
	s.size += size
	if size > s.blockBytes/2 {
		return slices.Concat(front, rest)
	}
	for s.current < len(s.blocks) && len(s.blocks[s.current])+size > cap(s.blocks[s.current]) {
		s.current++
	}
	if s.current == len(s.blocks) {
		// Blocks start small, so that a small file takes little memory.
		s.blocks = append(s.blocks, make([]byte, 0, min(4*s.size, s.blockBytes)))
	}
	block := append(append(s.blocks[s.current], front...), rest...)
	s.blocks[s.current] = block
	return block[len(block)-size:]
}

func (s *pageStore) reset() {
	for i := range s.blocks {
		s.blocks[i] = s.blocks[i][:0]
	}
	s.current, s.size = 0, 0
}
