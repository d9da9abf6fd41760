package sources

import (
	"cmp"
	"encoding/binary"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// A Side is one of the two roads by which a table reaches the warehouse.
type Side uint8

// The sides.
const (
	Offline Side = iota
	Realtime
)

func (s Side) String() string { return [...]string{"offline", "realtime"}[s] }

// An Origin is where in its input a row was read. Input.Locate spells it out.
type Origin struct {
	Part  uint32 // the file or partition, numbered in the order of their names
	Place uint64 // grows along the part
}

// Compare gives the input's own order.
func (o Origin) Compare(other Origin) int {
	if o.Part != other.Part {
		return cmp.Compare(o.Part, other.Part)
	}
	return cmp.Compare(o.Place, other.Place)
}

// A Version is one state of one key, as one side saw it. A change of key makes two.
type Version struct {
	changelog.Change
	Side Side
	// Changed is the change time: the row's update time, else its creation time;
	// for a delete, its commit time.
	Changed  clock.Wall
	Origin   Origin
	Moved    bool   // a half of a change of key
	Shard    []byte // db.table, where --table is a pattern
	Sequence []byte // the value of --sequence, as text
}

// Live reports whether the version leaves a row. No version leaves none.
func (v *Version) Live() bool { return v != nil && v.Op != changelog.Delete }

// cutOld splits off the first entry of Change.Old: a column, its place in the row, and its former value as a row holds it.
func cutOld(old []byte) (column, at int, was table.Row, rest []byte) {
	if size := int(old[2]); (old[0] | old[1] | old[2]) < 0x80 {
		size = max(size, 1)
		return int(old[0]), int(old[1]), old[2 : 2+size], old[2+size:]
	}
	c, old := cutUvarint(old)
	a, old := cutUvarint(old)
	_, rest = table.Row(old).Cut()
	return int(c), int(a), old[:len(old)-len(rest)], rest
}

// OldCells yields each column that an update changed, with what it held before.
func (v *Version) OldCells(yield func(column int, cell table.Cell) bool) {
	for old := v.Old; len(old) > 0; {
		column, _, was, rest := cutOld(old)
		if old = rest; !yield(column, was.Cell(0)) {
			return
		}
	}
}

// AppendBefore appends the row as it was before a change that has a before-image.
func (v *Version) AppendBefore(dst table.Row) table.Row {
	from := 0
	for old := v.Old; len(old) > 0; {
		_, at, was, rest := cutOld(old)
		if at > from {
			dst = append(dst, v.Row[from:at]...)
		}
		_, after := v.Row[at:].Cut()
		dst, from, old = dst.AppendShort(was), len(v.Row)-len(after), rest
	}
	return append(dst, v.Row[from:]...)
}

// What an encoded version holds beside its operation, change time, origin and row.
const (
	isRealtime = 1 << iota
	isMoved
	hasBefore
	hasCommit
	hasXid
	hasPlace
	hasPosition
	hasLabels // shard and sequence
)

func flag(bit byte, set bool) byte {
	if set {
		return bit
	}
	return 0
}

// Append appends the version as buckets hold it. The encoding is never stored.
// Its numbers are cells, which unlike varints take no loop.
func (v *Version) Append(dst table.Row) table.Row {
	flags := flag(isRealtime, v.Side == Realtime) | flag(isMoved, v.Moved) | flag(hasBefore, v.HasBefore) |
		flag(hasCommit, v.Commit != clock.NoInstant) | flag(hasXid, v.HasXid) | flag(hasPlace, v.HasPlace) |
		flag(hasPosition, v.HasPosition) | flag(hasLabels, len(v.Shard)+len(v.Sequence) > 0)
	dst = binary.LittleEndian.AppendUint64(append(dst, flags, byte(v.Op)), uint64(v.Changed))
	dst = dst.AppendInt(int64(v.Origin.Part)).AppendInt(int64(v.Origin.Place))
	if flags&hasCommit != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Commit))
	}
	if v.HasXid {
		dst = dst.AppendInt(int64(v.Xid))
	}
	if v.HasPlace {
		dst = dst.AppendInt(int64(v.Place + 1)) // a commit row's place wraps to one byte
	}
	if v.HasPosition {
		dst = binary.LittleEndian.AppendUint32(dst, v.Server)
		dst = dst.AppendInt(int64(v.File)).AppendInt(int64(v.Offset))
	}
	if flags&hasLabels != 0 {
		dst = dst.AppendBytes(v.Shard).AppendBytes(v.Sequence)
	}
	if v.HasBefore {
		dst = dst.AppendBytes(v.Old)
	}
	return append(dst, v.Row...)
}

// Decode reads what Append wrote. The version then points into data.
func (v *Version) Decode(data []byte) {
	flags := data[0]
	*v = Version{}
	v.Side, v.Op, v.Changed = Side(flags&isRealtime), changelog.Op(data[1]), clock.Wall(binary.LittleEndian.Uint64(data[2:]))
	v.Moved, v.HasBefore, v.Commit = flags&isMoved != 0, flags&hasBefore != 0, clock.NoInstant
	var n uint64
	n, data = cutNumber(data[10:])
	v.Origin.Part = uint32(n)
	v.Origin.Place, data = cutNumber(data)
	if flags&hasCommit != 0 {
		v.Commit, data = clock.Instant(binary.LittleEndian.Uint64(data)), data[8:]
	}
	if v.HasXid = flags&hasXid != 0; v.HasXid {
		v.Xid, data = cutNumber(data)
	}
	if v.HasPlace = flags&hasPlace != 0; v.HasPlace {
		n, data = cutNumber(data)
		v.Place = uint32(n) - 1
	}
	if v.HasPosition = flags&hasPosition != 0; v.HasPosition {
		v.Server = binary.LittleEndian.Uint32(data)
		n, data = cutNumber(data[4:])
		v.File = uint32(n)
		v.Offset, data = cutNumber(data)
	}
	rest := table.Row(data)
	if flags&hasLabels != 0 {
		v.Shard, rest = rest.Cut()
		v.Sequence, rest = rest.Cut()
	}
	if v.HasBefore {
		v.Old, rest = rest.Cut()
	}
	v.Row = rest
}

func cutNumber(data []byte) (n uint64, rest []byte) {
	return uint64(table.Cell(data[1:data[0]]).Int()), data[data[0]:]
}

func cutUvarint(data []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(data[i]&0x7f) << (7 * i & 63)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
}
