package changelog

import (
	"bytes"
	"slices"

	"github.com/segmentio/asm/utf8"
	"github.com/zeebo/xxh3"

	"dayclose/internal/prefetch"
)

// ManyTables is the number of wanted tables from which DecodeLines takes a chunk table by table, and
// not in its order. What is kept for each of so many no longer fits the processor's cache.
const ManyTables = 32

// checkedAtOnce is how many bytes of lines have their encoding checked together, while they are in the cache.
const checkedAtOnce = 16 << 10

// piles sort a chunk's lines by their likely table. A wrong guess only costs time.
type piles struct {
	inOrder, sorted []pileLine
	next            [1 << 12]int32 // for each pile, its next place in sorted; at first, its size
}

type pileLine struct{ start, end, number, pile int32 }

// sort is a counting sort, so each table's lines stay in their order.
func (p *piles) sort() []pileLine {
	start := int32(0)
	for pile, size := range p.next {
		p.next[pile], start = start, start+size
	}
	p.sorted = slices.Grow(p.sorted[:0], len(p.inOrder))[:len(p.inOrder)]
	for _, line := range p.inOrder {
		p.sorted[p.next[line.pile]] = line
		p.next[line.pile]++
	}
	return p.sorted
}

// decodeByTable decodes the lines that end in a line break, and returns what follows them.
func (d *Decoder) decodeByTable(chunk []byte) (rest []byte, err error) {
	if d.piles == nil {
		d.piles = &piles{}
	}
	p, start, checked, isText := d.piles, 0, 0, true
	p.inOrder = p.inOrder[:0]
	clear(p.next[:])
	for {
		length := bytes.IndexByte(chunk[start:], '\n')
		if length < 0 {
			break
		}
		pile := xxh3.Hash(d.likelyName(chunk[start:start+length])) % uint64(len(p.next))
		p.inOrder = append(p.inOrder, pileLine{int32(start), int32(start + length), int32(len(p.inOrder)), int32(pile)})
		p.next[pile]++
		if start += length + 1; start-checked >= checkedAtOnce {
			isText, checked = isText && utf8.Valid(chunk[checked:start]), start
		}
	}
	d.knownText = isText && utf8.Valid(chunk[checked:start])
	defer func() { d.knownText = false }()
	lines := p.sort()
	for i, line := range lines {
		if i+1 < len(lines) {
			prefetch.Bytes(chunk[lines[i+1].start:lines[i+1].end])
		}
		d.Line = int(line.number)
		if err := d.decode(chunk[line.start:line.end], true); err != nil {
			return nil, err
		}
	}
	d.Line = len(lines)
	return chunk[start:], nil
}

// likelyName looks for the table's name where the format puts it: Maxwell first, and the others late.
func (d *Decoder) likelyName(message []byte) []byte {
	if d.format == Maxwell {
		return d.streams.tableNameIn(message[:min(len(message), nameReach)])
	}
	return d.streams.tableNameIn(message[max(len(message)-nameReach, 0):])
}
