package hbase

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tsuna/gohbase/pb"
)

// A Version is a row as one write left it.
type Version struct {
	Time    int64 // the cell time, in milliseconds
	Deleted bool  // the row was deleted; Cells are its last, if HBase still has them
	Cells   []Cell
}

// A Cell is a column's value.
type Cell struct {
	Family, Name, Value []byte // a nil Value is a deleted cell
	// Stale says that an earlier write left the cell. This one skipped it, either as unchanged or as NULL.
	Stale bool
}

// oneWrite is how far apart, in milliseconds, the cells of a version may lie when each is put by itself.
const oneWrite = 60_000

// deleteFamilyVersion is a marker that is newer than gohbase's list.
const deleteFamilyVersion pb.CellType = 10

// replay turns a row's raw cells into its versions, oldest first.
func replay(cells []*pb.Cell) ([]Version, error) {
	// HBase sends a column's cells of one time in order of precedence, which a stable sort keeps.
	slices.SortStableFunc(cells, func(a, b *pb.Cell) int { return cmp.Compare(a.GetTimestamp(), b.GetTimestamp()) })
	var versions []Version
	for len(cells) > 0 {
		n := 1
		for n < len(cells) && cells[n].GetTimestamp() == cells[0].GetTimestamp() {
			n++
		}
		write, err := readWrite(cells[:n])
		if err != nil {
			return nil, err
		}
		if cells = cells[n:]; write.Deleted || len(write.Cells) > 0 {
			versions = apply(versions, write)
		}
	}
	return versions, nil
}

// readWrite reads the cells of one time.
func readWrite(cells []*pb.Cell) (Version, error) {
	write := Version{Time: int64(cells[0].GetTimestamp())}
	var withdrawn []*pb.Cell // markers that take back a put of this very time
	for _, c := range cells {
		switch c.GetCellType() {
		case pb.CellType_DELETE_FAMILY:
			write.Deleted = true
			continue
		case pb.CellType_DELETE, deleteFamilyVersion:
			withdrawn = append(withdrawn, c)
			continue
		}
		if slices.ContainsFunc(withdrawn, func(marker *pb.Cell) bool {
			return bytes.Equal(marker.Family, c.Family) && (marker.GetCellType() == deleteFamilyVersion || bytes.Equal(marker.Qualifier, c.Qualifier))
		}) {
			continue
		}
		cell := Cell{Family: c.Family, Name: c.Qualifier}
		if c.GetCellType() == pb.CellType_PUT {
			if cell.Value = c.Value; cell.Value == nil {
				cell.Value = []byte{}
			}
		}
		if at := index(write.Cells, cell.Name); at < 0 {
			write.Cells = append(write.Cells, cell)
		} else if other := write.Cells[at].Family; !bytes.Equal(other, cell.Family) {
			return write, fmt.Errorf("the families %s and %s both have a column %s: pick one with ?family=", other, cell.Family, cell.Name)
		}
	}
	return write, nil
}

// apply adds a write to the versions before it.
func apply(versions []Version, write Version) []Version {
	if len(versions) == 0 || versions[len(versions)-1].Deleted && !write.Deleted {
		return append(versions, write)
	}
	last := &versions[len(versions)-1]
	if write.Deleted && len(write.Cells) == 0 {
		write.Cells = last.Cells
		return append(versions, write)
	}
	continues := !write.Deleted && write.Time-last.Time <= oneWrite && !slices.ContainsFunc(write.Cells, func(c Cell) bool {
		at := index(last.Cells, c.Name)
		return at >= 0 && !last.Cells[at].Stale
	})
	for _, old := range last.Cells {
		if index(write.Cells, old.Name) < 0 {
			old.Stale = old.Stale || !continues
			write.Cells = append(write.Cells, old)
		}
	}
	if continues {
		*last = write
		return versions
	}
	return append(versions, write)
}

func index(cells []Cell, name []byte) int {
	return slices.IndexFunc(cells, func(c Cell) bool { return bytes.Equal(c.Name, name) })
}
