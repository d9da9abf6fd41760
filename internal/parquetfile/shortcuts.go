package parquetfile

import (
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// Null stands for NULL in the columns that Shortcuts.Integers gets.
const Null = nullInteger

// Shortcuts spare work for a caller that sums rows instead of keeping them. The zero value takes none.
type Shortcuts struct {
	// Late names DateTime columns in which only values from Horizon on matter. Where a row group's
	// statistics show that it has none, the column is not read, and is NULL.
	Late    []string
	Horizon clock.Wall
	// Integers, if set, is offered each batch whose cells are all integers, column by column; nil for one that was not read.
	// first is the index of its first row. It returns how many of the first rows it has taken; the others follow as rows.
	Integers func(columns [][]int64, first int64) (rows int, err error)
}

// tooEarly reports whether a column can be passed over in a row group.
func (s *Shortcuts) tooEarly(c *columnReader, at *chunk) bool {
	if !slices.Contains(s.Late, c.name) || c.to.Kind != table.DateTime || c.from.form == formInt96 {
		return false
	}
	// Only in SQL's spelling does text sort as its times do. A bound that a writer has cut short is no time.
	for _, bound := range [...][]byte{at.min, at.max} {
		if _, isTime := clock.ParseSQL(bound); c.from.width == 0 && !isTime || c.from.width > 0 && len(bound) != c.from.width {
			return false
		}
	}
	latest, err := c.append(nil, at.max)
	return err == nil && latest.Cell(0) != nil && clock.Wall(latest.Cell(0).Int()) < s.Horizon
}

// offerIntegers returns how many rows of the batch Integers has taken.
func (d *Decoder) offerIntegers(first int64) (int, error) {
	if d.Integers == nil {
		return 0, nil
	}
	d.integers = d.integers[:0]
	for i := range d.vectors {
		if !d.vectors[i].integral {
			return 0, nil
		}
		if d.integers = append(d.integers, d.vectors[i].integers); d.columns[i].absent {
			d.integers[i] = nil
		}
	}
	return d.Integers(d.integers, first)
}
