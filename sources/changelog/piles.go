package changelog

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// ManyTables is the number of wanted tables from which DecodeLines takes a chunk table by table, and
// not in its order. What is kept for each of so many no longer fits the processor's cache.
const ManyTables = 32

// piles sort a chunk's lines by their likely table. A wrong guess only costs time.
type piles [1 << 10][]pileLine

type pileLine struct{ start, end, number int32 }

// decodeByTable decodes the lines that end in a line break, and returns what follows them.
func (d *Decoder) decodeByTable(chunk []byte) (rest []byte, err error) {
	if d.piles == nil {
		d.piles = &piles{}
	}
	for i := range d.piles {
		d.piles[i] = d.piles[i][:0]
	}
	start, lines := 0, 0
	for ; ; lines++ {
		length := bytes.IndexByte(chunk[start:], '\n')
		if length < 0 {
			break
		}
		pile := &d.piles[xxh3.Hash(d.likelyName(chunk[start:start+length]))%uint64(len(d.piles))]
		*pile = append(*pile, pileLine{int32(start), int32(start + length), int32(lines)})
		start += length + 1
	}
	for _, pile := range d.piles {
		for i, line := range pile {
			if i%linesAtOnce == 0 {
				d.warm(chunk, pile[i:min(i+linesAtOnce, len(pile))])
			}
			d.Line = int(line.number)
			if err := d.decode(chunk[line.start:line.end], true); err != nil {
				return nil, err
			}
		}
	}
	d.Line = lines
	return chunk[start:], nil
}

// linesAtOnce is how many scattered lines are fetched before any is decoded, so that their cache misses overlap.
const linesAtOnce = 16

func (d *Decoder) warm(chunk []byte, lines []pileLine) {
	var warmed byte
	for _, line := range lines {
		for at := line.start; at < line.end; at += 64 {
			warmed += chunk[at]
		}
		warmed += chunk[line.end]
	}
	d.warmed = warmed
}

// likelyName looks for the table's name where the format puts it: Maxwell first, and the others late.
func (d *Decoder) likelyName(message []byte) []byte {
	if d.format == Maxwell {
		return tableNameIn(message[:min(len(message), nameReach)])
	}
	return tableNameIn(message[max(len(message)-nameReach, 0):])
}
