package reconcile

import (
	"encoding/binary"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A Subtotal sums some of one key's rows on one side of a comparison. Subtotals add up in any order.
type Subtotal struct {
	Rows int64
	// Later is the rows' latest time that is after the day, or NoWall.
	Later clock.Wall
	// Existed says that one of the rows may have been there at midnight.
	Existed bool
	Sums    []NullSum
}

// A NullSum is a sum as SQL has it: NULL until a value has been added.
type NullSum struct {
	table.Number
	Valid bool
}

// Add adds a value.
func (s *NullSum) Add(n table.Number) {
	if s.Valid {
		n = s.Number.Add(n)
	}
	s.Number, s.Valid = n, true
}

// Reset empties the subtotal.
func (s *Subtotal) Reset() {
	s.Rows, s.Later, s.Existed = 0, clock.NoWall, false
	for i := range s.Sums {
		s.Sums[i].Valid = false
	}
}

// The first varint of an encoded subtotal holds these bits below its number of rows.
const (
	onTheRight = 1 << iota
	existed
	hasLater
	rowsShift = iota
)

// GroupOf gives what a key is shuffled by: all but its last byte. Tables tend to be stored in the
// order of their keys, so neighbours can then travel in one record, at a fraction of the cost.
func GroupOf(key []byte) []byte { return key[:len(key)-1] }

// Append appends a key's subtotal to a record of its group. The encoding is never stored.
func (s *Subtotal) Append(dst, key []byte, side int) []byte {
	dst = append(dst, key[len(key)-1])
	head := uint64(s.Rows)<<rowsShift | uint64(side)
	if s.Existed {
		head |= existed
	}
	if s.Later == clock.NoWall {
		dst = binary.AppendUvarint(dst, head)
	} else {
		dst = binary.LittleEndian.AppendUint64(binary.AppendUvarint(dst, head|hasLater), uint64(s.Later))
	}
	for i := range s.Sums {
		if sum := &s.Sums[i]; sum.Valid {
			dst = sum.Pack(dst)
		} else {
			dst = append(dst, 0)
		}
	}
	return dst
}

// addEncoded adds what Append wrote after the key's byte to the subtotal of its side, and returns the rest of the record.
func addEncoded(sides *[2]Subtotal, data []byte) []byte {
	head, size := binary.Uvarint(data)
	s, data := &sides[head&onTheRight], data[size:]
	s.Rows += int64(head >> rowsShift)
	s.Existed = s.Existed || head&existed != 0
	if head&hasLater != 0 {
		s.Later, data = max(s.Later, clock.Wall(binary.LittleEndian.Uint64(data))), data[8:]
	}
	for i := range s.Sums {
		if data[0] == 0 {
			data = data[1:]
			continue
		}
		var n table.Number
		n, data = table.UnpackNumber(data)
		s.Sums[i].Add(n)
	}
	return data
}
