package sources

import (
	"cmp"
	"encoding/binary"
	"slices"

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

// oldAt reads the entry of Change.Old at a place: a column, its place in the row, and where its former cell lies in Old.
func oldAt(old table.Row, at int) (column, place, start, end int) {
	if column, place, start = int(old[at]), int(old[at+1]), at+2; column|place >= 0x80 {
		column, start = uvarintAt(old, at)
		place, start = uvarintAt(old, start)
	}
	return column, place, start, old.End(start)
}

// OldCells yields each column that an update changed, with what it held before.
func (v *Version) OldCells(yield func(column int, cell table.Cell) bool) {
	for old, at := table.Row(v.Old), 0; at < len(old); {
		column, _, start, end := oldAt(old, at)
		if at = end; !yield(column, old[start:].Cell(0)) {
			return
		}
	}
}

// AppendBefore appends the row as it was before a change that has a before-image.
func (v *Version) AppendBefore(dst table.Row) table.Row {
	from := 0
	for old, at := table.Row(v.Old), 0; at < len(old); {
		_, place, start, end := oldAt(old, at)
		if place > from {
			dst = append(dst, v.Row[from:place]...)
		}
		dst, from, at = dst.AppendShort(old[start:end]), v.Row.End(place), end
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

// A header is room for an encoded version's numbers. They take under 128 bytes, so a masked place needs no bounds check.
type header [128 + 8]byte

func (h *header) put(at int, n uint64) (end int) {
	return at + table.PutInt((*[9]byte)(h[at&127:]), int64(n))
}

// Append appends the version as buckets hold it. The encoding is never stored.
// Its numbers are cells, which unlike varints take no loop.
func (v *Version) Append(dst table.Row) table.Row {
	flags := flag(isRealtime, v.Side == Realtime) | flag(isMoved, v.Moved) | flag(hasBefore, v.HasBefore) |
		flag(hasCommit, v.Commit != clock.NoInstant) | flag(hasXid, v.HasXid) | flag(hasPlace, v.HasPlace) |
		flag(hasPosition, v.HasPosition) | flag(hasLabels, len(v.Shard)+len(v.Sequence) > 0)
	dst = slices.Grow(dst, len(header{}))
	h := (*header)(dst[len(dst):cap(dst)])
	h[0], h[1] = flags, byte(v.Op)
	binary.LittleEndian.PutUint64(h[2:], uint64(v.Changed))
	at := h.put(h.put(10, uint64(v.Origin.Part)), v.Origin.Place)
	if flags&hasCommit != 0 {
		binary.LittleEndian.PutUint64(h[at&127:], uint64(v.Commit))
		at += 8
	}
	if v.HasXid {
		at = h.put(at, v.Xid)
	}
	if v.HasPlace {
		at = h.put(at, uint64(v.Place+1)) // a commit row's place wraps to one byte
	}
	if v.HasPosition {
		binary.LittleEndian.PutUint32(h[at&127:], v.Server)
		at = h.put(h.put(at+4, uint64(v.File)), v.Offset)
	}
	dst = dst[:len(dst)+at]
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
	n, at := numberAt(data, 10)
	v.Origin.Part = uint32(n)
	v.Origin.Place, at = numberAt(data, at)
	if flags&hasCommit != 0 {
		v.Commit, at = clock.Instant(binary.LittleEndian.Uint64(data[at:at+8])), at+8
	}
	if v.HasXid = flags&hasXid != 0; v.HasXid {
		v.Xid, at = numberAt(data, at)
	}
	if v.HasPlace = flags&hasPlace != 0; v.HasPlace {
		n, at = numberAt(data, at)
		v.Place = uint32(n) - 1
	}
	if v.HasPosition = flags&hasPosition != 0; v.HasPosition {
		v.Server = binary.LittleEndian.Uint32(data[at : at+4])
		n, at = numberAt(data, at+4)
		v.File = uint32(n)
		v.Offset, at = numberAt(data, at)
	}
	rest := table.Row(data[at:])
	if flags&hasLabels != 0 {
		v.Shard, rest = rest.Cut()
		v.Sequence, rest = rest.Cut()
	}
	if v.HasBefore {
		v.Old, rest = rest.Cut()
	}
	v.Row = rest
}

// numberAt reads what header.put wrote. Ten bytes precede it, so the word that ends with it is always there.
func numberAt(data []byte, at int) (n uint64, end int) {
	size := int(data[at])
	if end = at + size; size == 1 {
		return 0, end
	}
	spare := uint(8-size*8) & 63
	return uint64(int64(binary.BigEndian.Uint64(data[end-8:end])) << spare >> spare), end
}

func uvarintAt(data []byte, at int) (n, end int) {
	value, size := binary.Uvarint(data[at:])
	return int(value), at + size
}
