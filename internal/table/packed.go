package table

import "encoding/binary"

// Pack appends a number with its scale, for UnpackNumber. The first byte is never zero.
func (n Number) Pack(dst []byte) []byte {
	row := Row(binary.AppendUvarint(dst, uint64(n.scale)+1))
	if n.big != nil {
		return row.AppendBig(n.big)
	}
	return row.AppendInt(n.small)
}

// UnpackNumber reads what Pack wrote, and returns the bytes after it.
func UnpackNumber(data []byte) (Number, []byte) {
	scale, size := binary.Uvarint(data)
	cell, rest := Row(data[size:]).Cut()
	if len(cell) > 8 {
		return Number{big: cell.Big(), scale: int(scale - 1)}, rest
	}
	return NewNumber(cell.Int(), int(scale-1)), rest
}
