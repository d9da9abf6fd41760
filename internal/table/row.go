package table

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// A Row is a run of cells, each preceded by a varint: 0 for NULL, else its length plus one.
// A key is a Row of the key's columns.
type Row []byte

// A Cell is one value; nil is NULL. Integers are big-endian two's complement in as
// few bytes as possible (none for zero), so one encoding serves INT and DECIMAL(65).
type Cell []byte

// Cut returns the first cell and the rest of the row.
func (r Row) Cut() (Cell, Row) {
	n := int(r[0])
	if n == 0 {
		return nil, r[1:]
	}
	if n < 0x80 {
		return Cell(r[1:n]), r[n:]
	}
	// This loop, unlike a call, leaves Cut small enough to be inlined.
	n &= 0x7f
	for shift := 7; r[0] >= 0x80; shift += 7 {
		r = r[1:]
		n |= int(r[0]&0x7f) << shift
	}
	return Cell(r[1:n]), r[n:]
}

// End gives the place after the cell that begins at a place. Walking by places is quicker than by Cut.
func (r Row) End(at int) int {
	n := int(r[at])
	if n < 0x80 {
		return at + max(n, 1)
	}
	n &= 0x7f
	for shift := 7; r[at] >= 0x80; shift += 7 {
		at++
		n |= int(r[at]&0x7f) << shift
	}
	return at + n
}

// Cell returns the cell of one column.
func (r Row) Cell(column int) Cell {
	cell, _ := r.Skip(column).Cut()
	return cell
}

// Skip returns the row without its first n cells.
func (r Row) Skip(n int) Row {
	at := 0
	for range n {
		at = r.End(at)
	}
	return r[at:]
}

// Split appends the row's cells to dst.
func (r Row) Split(dst []Cell) []Cell {
	for len(r) > 0 {
		var cell Cell
		cell, r = r.Cut()
		dst = append(dst, cell)
	}
	return dst
}

// AppendNull appends a NULL.
func (r Row) AppendNull() Row { return append(r, 0) }

// AppendCell appends a cell of another row.
func (r Row) AppendCell(cell Cell) Row {
	if cell == nil {
		return r.AppendNull()
	}
	return r.AppendBytes(cell)
}

// AppendBytes appends text or a binary value, which is never NULL.
func (r Row) AppendBytes(value []byte) Row {
	return append(binary.AppendUvarint(r, uint64(len(value))+1), value...)
}

// AppendShort is append for bytes that are most often few. It moves a fixed number, since no branch predictor
// knows their length, and so may overwrite up to 16 bytes of spare capacity.
func (r Row) AppendShort(short []byte) Row {
	if at := len(r); len(short) <= 16 && cap(short) >= 16 && cap(r)-at >= 16 {
		*(*[16]byte)(r[at : at+16]) = [16]byte(short[:16])
		return r[:at+len(short)]
	}
	return append(r, short...)
}

// AppendString is AppendBytes for a string.
func (r Row) AppendString(value string) Row {
	return append(binary.AppendUvarint(r, uint64(len(value))+1), value...)
}

// AppendInt appends an integer, an unscaled decimal, a day or a wall clock reading.
// It may overwrite up to eight bytes of spare capacity.
func (r Row) AppendInt(n int64) Row {
	at := len(r)
	if cap(r)-at < 9 {
		r = slices.Grow(r, 9)
	}
	return r[:at+PutInt((*[9]byte)(r[at:at+9]), n)]
}

// AppendBool appends a boolean.
func (r Row) AppendBool(b bool) Row {
	if b {
		return append(r, 2, 1)
	}
	return append(r, 1)
}

// AppendTwos appends an integer given as big-endian two's complement of any length,
// as Parquet, Avro and Debezium store decimals.
func (r Row) AppendTwos(twos []byte) Row {
	for len(twos) > 1 && twos[0] == byte(int8(twos[1])>>7) {
		twos = twos[1:]
	}
	if len(twos) == 1 && twos[0] == 0 {
		twos = nil
	}
	return r.AppendBytes(twos)
}

// AppendBig appends an integer of any size.
func (r Row) AppendBig(n *big.Int) Row {
	twos := make([]byte, n.BitLen()/8+1)
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(twos))))
	}
	return r.AppendTwos(n.FillBytes(twos))
}

// AppendFloat appends a finite float of 32 or 64 bits.
func (r Row) AppendFloat(f float64, bits int) Row {
	if f == 0 {
		f = 0 // one encoding for both zeros
	}
	if bits == 32 {
		return binary.BigEndian.AppendUint32(append(r, 5), math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(append(r, 9), math.Float64bits(f))
}

// Int reads an integer cell of at most eight bytes.
func (c Cell) Int() int64 {
	if len(c) == 0 {
		return 0
	}
	if cap(c) >= 8 {
		return int64(binary.BigEndian.Uint64(c[:8])) >> (uint(64-8*len(c)) & 63)
	}
	n := int64(int8(c[0]))
	for _, b := range c[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// Big reads an integer cell of any size.
func (c Cell) Big() *big.Int {
	n := new(big.Int).SetBytes(c)
	if len(c) > 0 && c[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(c))))
	}
	return n
}

// Float reads a float cell.
func (c Cell) Float() float64 {
	if len(c) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(c)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(c))
}

// Equal reports whether two cells hold the same bytes, or are both NULL.
func (c Cell) Equal(other Cell) bool {
	return string(c) == string(other) && (c == nil) == (other == nil)
}
