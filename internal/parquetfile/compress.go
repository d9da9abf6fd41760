package parquetfile

import "github.com/klauspost/compress/s2"

const (
	// minRecords is the least that repays looking for a plan.
	minRecords = 2048
	// pagesBetweenSearches bounds the time spent looking where no plan fits for long.
	pagesBetweenSearches = 16
	// A column is searched only after so many bytes or full pages, which spares a small table a search that few pages would follow.
	bytesBeforeSearch, pagesBeforeSearch = 512 << 10, 4
	maxPlannedBytes                      = 1 << 20
)

// A compressor compresses one column's pages: by a recordPlan while one
// does as well as the library, and otherwise by the library.
type compressor struct {
	plan  recordPlan // none if its stride is zero
	ratio float64    // that the plan reached on the page that it was chosen for
	wait  int        // pages until another search
	early int        // bytes until the first
}

// compressScratch is the memory that all columns' compressors share.
type compressScratch struct {
	block, trial []byte
	tables       *recordTables
}

// compress returns the Snappy block of a page that ends with count PLAIN values, from start on.
func (c *compressor) compress(s *compressScratch, page []byte, start, count int, littleEndian bool) []byte {
	stride := (len(page) - start) / max(1, count)
	regular := count >= minRecords && stride*count == len(page)-start && stride > minCopyBytes && stride <= maxCopyBytes && len(page) <= maxPlannedBytes
	c.wait--
	if regular && c.plan.stride == stride {
		s.block = c.plan.compress(s.block, page, start, s.tables)
		// A change either way means that the data has changed, and another plan may be better.
		if change := float64(len(s.block)) / float64(len(page)) / c.ratio; change < 1.04 && (change > 0.9 || c.wait > 0) {
			return s.block
		}
	}
	s.block = s2.EncodeSnappy(resize(s.block, s2.MaxEncodedLen(len(page))), page)
	if c.early -= len(page); regular && c.wait <= 0 && c.early <= 0 {
		c.search(s, page, start, stride, littleEndian)
	}
	return s.block
}

// search tries plans on a page for which s holds the library's block.
func (c *compressor) search(s *compressScratch, page []byte, start, stride int, littleEndian bool) {
	if s.tables == nil {
		s.tables = new(recordTables)
	}
	best, bestSize := recordPlan{}, 2*len(page)
	try := func(plan recordPlan) int {
		s.trial = plan.compress(s.trial, page, start, s.tables)
		if len(s.trial) < bestSize {
			best, bestSize = plan, len(s.trial)
		}
		return len(s.trial)
	}
	for head := minCopyBytes; head < stride; head++ {
		plan := recordPlan{stride: stride, head: head}
		if littleEndian {
			plan.phase = stride - head
		} else if constantByte(page[start+head:], stride) {
			continue // a longer head costs nothing more
		}
		if try(plan) > bestSize+bestSize/8 {
			break
		}
	}
	goal := len(s.block) + len(s.block)/16
	if plan := best; bestSize > goal && plan.stride > 0 {
		for plan.middle = minCopyBytes; plan.middle <= min(8, stride-plan.head); plan.middle++ {
			try(plan)
		}
	}
	if bestSize > goal {
		best = recordPlan{}
	}
	c.plan, c.ratio, c.wait = best, float64(bestSize)/float64(len(page)), pagesBetweenSearches
}

// constantByte reports whether each record starts with the same byte.
func constantByte(records []byte, stride int) bool {
	for at := stride; at < len(records); at += stride {
		if records[at] != records[0] {
			return false
		}
	}
	return true
}
