package sources

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"dayclose/internal/hugepage"
)

// MaxLine is the longest row of text or message that is read. Sqoop's largest inline BLOB takes 48 MiB.
const MaxLine = 64 << 20

// chunkSize keeps a chunk in the processor's cache between reading and decoding it.
const chunkSize = 256 << 10

// sharedChunkSize gives each of many tables several messages of a chunk, which are decoded in a row.
const sharedChunkSize = 8 << 20

var errLongLine = fmt.Errorf("a row is longer than the limit of %d MiB; check for a quote that is never closed, or for a file without line ends", MaxLine>>20)

// A chunker cuts text into runs of whole rows.
type chunker struct {
	text  io.Reader
	size  int              // of a chunk, at least
	cut   func([]byte) int // the length of the whole rows at the start
	rest  []byte
	lines uint64 // before the next chunk
	end   error
}

func cutLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

func countLines(text []byte) uint64 { return uint64(bytes.Count(text, []byte{'\n'})) }

// next fills buffer with a chunk, and gives the number of its first line. The rows
// before a failure are delivered ahead of it. The end is io.EOF.
func (c *chunker) next(buffer *[]byte) (chunk []byte, line uint64, err error) {
	if c.end != nil {
		return nil, c.lines, c.end
	}
	if cap(*buffer) < c.size {
		*buffer = hugepage.Make[byte](c.size)
	}
	chunk = append((*buffer)[:0], c.rest...)
	whole, lines := 0, countLines(chunk)
	for whole == 0 && c.end == nil {
		if len(chunk) >= MaxLine {
			c.end = errLongLine
			break
		}
		size := min(max(chunkSize, c.size, 2*len(chunk)), MaxLine)
		chunk = slices.Grow(chunk, size-len(chunk))
		for len(chunk) < size && c.end == nil {
			var n int
			n, c.end = c.text.Read(chunk[len(chunk):min(size, len(chunk)+chunkSize)])
			lines += countLines(chunk[len(chunk):][:n]) // while they are in the processor's cache
			chunk = chunk[:len(chunk)+n]
		}
		if whole = len(chunk); c.end != io.EOF {
			whole = c.cut(chunk)
		}
	}
	*buffer, line = chunk, c.lines
	if whole == 0 {
		return nil, line, c.end
	}
	c.rest = append(c.rest[:0], chunk[whole:]...)
	c.lines += lines - countLines(c.rest)
	return chunk[:whole], line, nil
}

// A lineRange yields the lines that begin within a range of bytes. Its text starts
// one byte early, if it is not the first, to show whether a line begins at its start.
type lineRange struct {
	text     io.Reader
	skipping bool  // the rest of the previous range's last line
	left     int64 // until the range's last byte
	done     bool
}

// lineReach is how much is read at a time in search of a line's end.
const lineReach = 4096

func (r *lineRange) Read(p []byte) (int, error) {
	if r.done {
		return 0, io.EOF
	}
	if r.skipping {
		// What follows the line's end must be moved. And AMD's Zen 3 copies five times slower to
		// a place that lies 1 to 31 bytes further into a page than its source, as the early start makes it.
		p = p[:min(len(p), lineReach)]
	}
	n, err := r.text.Read(p[:min(int64(len(p)), max(r.left, 0)+lineReach)])
	if past := max(r.left, 0); int64(n) > past {
		if end := bytes.IndexByte(p[past:n], '\n'); end >= 0 {
			n, r.done, err = int(past)+end+1, true, nil
		}
	}
	r.left -= int64(n)
	if r.skipping {
		end := bytes.IndexByte(p[:n], '\n')
		if end < 0 {
			// No line begins in this range. Reading on would make a long line cost each range that it covers.
			r.done = r.left < 0
			return 0, err
		}
		n, r.skipping = copy(p, p[end+1:n]), false
	}
	return n, err
}
