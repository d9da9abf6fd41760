package changelog

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"dayclose/internal/prefetch"
)

// ManyTables is the number of wanted tables from which DecodeLines takes a chunk table by table, and
// not in its order. What is kept for each of so many no longer fits the processor's cache.
const ManyTables = 32

// piles sort a chunk's lines by their likely table. A wrong guess only costs time.
type piles [1 << 12][]pileLine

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
			if i+1 < len(pile) {
				prefetch.Bytes(chunk[pile[i+1].start:pile[i+1].end])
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

// likelyName looks for the table's name where the format puts it: Maxwell first, and the others late.
func (d *Decoder) likelyName(message []byte) []byte {
	if d.format == Maxwell {
		return d.streams.tableNameIn(message[:min(len(message), nameReach)])
	}
	return d.streams.tableNameIn(message[max(len(message)-nameReach, 0):])
}
