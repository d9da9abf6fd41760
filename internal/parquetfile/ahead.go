package parquetfile

import "io"

// The columns that are read together share readAheadBytes.
const (
	readAheadBytes    = 16 << 20
	minReadAhead      = 16 << 10
	maxLocalReadAhead = 1 << 20 // which stays in the processor's cache
)

// isRemote reports whether each read waits for a server. The next window of each column
// is then fetched in the background, so that those waits overlap each other and the work.
func isRemote(r io.ReaderAt) bool {
	file, ok := r.(interface{ IsRemote() bool })
	return ok && file.IsRemote()
}

// shareReadAhead sizes the columns' windows as their chunks are, so that all run out equally often.
func shareReadAhead(columns []columnReader, r io.ReaderAt) {
	var total float64
	for i := range columns {
		if c := &columns[i]; !c.absent {
			total += float64(c.pages.left())
		}
	}
	share, limit := readAheadBytes/max(1, total), maxLocalReadAhead
	if isRemote(r) {
		if limit = readAheadBytes; share < 1 {
			share /= 2 // one window is used while the next is fetched
		}
	}
	for i := range columns {
		if c := &columns[i]; !c.absent {
			c.pages.start(min(max(minReadAhead, int(share*float64(c.pages.left()))), limit))
		}
	}
}

// start lends the buffer to the first fetch, so that a chunk which fits one window needs no second.
func (p *pageReader) start(readAhead int) {
	if p.readAhead = readAhead; isRemote(p.source) {
		p.buffer, p.ahead.data = p.ahead.data, p.buffer
		p.fetchAhead()
	}
}

// fetchAhead asks for the next window of a remote file.
func (p *pageReader) fetchAhead() {
	if isRemote(p.source) && p.next < p.end {
		p.ahead.begin(p.source, p.next, int(min(int64(p.readAhead), p.end-p.next)))
	}
}

// A fetch is a read in the background. It owns its data until done has spoken.
type fetch struct {
	start int64
	data  []byte
	done  chan error // nil if nothing is being fetched
}

// begin drops any earlier fetch, which is left to end by itself.
func (f *fetch) begin(source io.ReaderAt, start int64, size int) {
	f.drop()
	data, done := resize(f.data, size), make(chan error, 1)
	*f = fetch{start, data, done}
	go func() { done <- readAt(source, data, start) }()
}

func (f *fetch) drop() {
	if f.done != nil {
		*f = fetch{}
	}
}

// take waits for the bytes from an offset on. It gives none if the fetch does not cover that offset.
func (f *fetch) take(offset int64) ([]byte, error) {
	if f.done == nil || offset >= f.start+int64(len(f.data)) {
		return nil, nil
	}
	err := <-f.done
	f.done = nil
	return f.data[offset-f.start:], err
}
