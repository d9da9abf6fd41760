package parquetfile

import "github.com/klauspost/compress/s2"

// A pageStore holds the compressed pages of a row group, in blocks that the next group uses again.
type pageStore struct {
	blockBytes int
	blocks     [][]byte
	current    int
	size       int    // of the pages
	body       []byte // scratch for a page that is not yet compressed
	compressed []byte // scratch
}

func (s *pageStore) compress(body []byte) []byte {
	s.compressed = s2.EncodeSnappy(resize(s.compressed, s2.MaxEncodedLen(len(body))), body)
	return s.keep(s.compressed)
}

// keep returns a copy of a page that lasts until reset.
func (s *pageStore) keep(compressed []byte) []byte {
	s.size += len(compressed)
	if len(compressed) > s.blockBytes/2 {
		return append([]byte(nil), compressed...)
	}
	if s.current < len(s.blocks) && len(s.blocks[s.current])+len(compressed) > s.blockBytes {
		s.current++
	}
	if s.current == len(s.blocks) {
		// The first block grows as needed, so that a small file takes little memory.
		s.blocks = append(s.blocks, make([]byte, 0, min(s.current, 1)*s.blockBytes))
	}
	block := append(s.blocks[s.current], compressed...)
	s.blocks[s.current] = block
	return block[len(block)-len(compressed):]
}

func (s *pageStore) reset() {
	for i := range s.blocks {
		s.blocks[i] = s.blocks[i][:0]
	}
	s.current, s.size = 0, 0
}
