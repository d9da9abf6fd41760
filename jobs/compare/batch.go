package compare

import (
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
	"dayclose/reconcile"
)

// shortcuts lets Parquet skip the times of row groups that end within the day, and pass integers on
// in columns. reader.add is the rule, and gets every row that addBatch declines.
func (r *reader) shortcuts() parquetfile.Shortcuts {
	shortcuts := parquetfile.Shortcuts{Horizon: r.midnight, Integers: r.addBatch}
	for _, at := range []int{r.updatedAt, r.createdAt} {
		if at >= r.values {
			shortcuts.Late = append(shortcuts.Late, r.wanted[at].Name)
		} else if at >= 0 { // it is a key or an amount too
			shortcuts.Integers = nil
		}
	}
	if slices.ContainsFunc(r.key, func(c keyColumn) bool { return c.meet != asStored }) ||
		r.deleted >= 0 && (r.wanted[r.deleted].Type.Kind != table.Bool || r.deletedSetting != r.wanted[r.deleted].Name) {
		shortcuts.Integers = nil
	}
	return shortcuts
}

// addBatch adds rows a run of equal keys at a time.
func (r *reader) addBatch(columns [][]int64, _ int64) (int, error) {
	if slices.ContainsFunc(columns[:r.values], func(values []int64) bool { return values == nil }) {
		return 0, nil
	}
	rows, first := len(columns[0]), columns[r.key[0].at]
	for _, column := range r.key {
		if slices.Contains(columns[column.at], parquetfile.Null) {
			return 0, nil
		}
	}
	late := r.anyLate(columns, r.updatedAt) || r.anyLate(columns, r.createdAt)
	for from, to := 0, 0; from < rows; from = to {
		if r.isDeleted(columns, from) {
			r.Deleted++
			to++
			continue
		}
		for to++; to < rows && first[to] == first[from] && r.sameKey(columns, from, to) && !r.isDeleted(columns, to); {
			to++
		}
		r.encoded = r.encoded[:0]
		for _, column := range r.key {
			r.encoded = r.encoded.AppendInt(columns[column.at][from])
		}
		// A key above all that came before is new, so in sorted files the combiner has nothing to do.
		subtotal, isNew := &r.single, first[from] > r.highest
		var err error
		if isNew {
			r.highest = first[from]
			subtotal.Reset()
		} else if subtotal, err = r.sums.of(r.encoded); err != nil {
			return 0, err
		}
		subtotal.Rows += int64(to - from)
		for i, at := range r.amounts {
			addRun(&subtotal.Sums[i], columns[at][from:to], r.wanted[at].Type.Scale)
		}
		for row := from; late && row < to; row++ {
			r.addTimes(subtotal, r.lateAt(columns, r.updatedAt, row), r.lateAt(columns, r.createdAt, row))
		}
		subtotal.Existed = subtotal.Existed || !late
		if isNew {
			if err := r.sums.pass(r.encoded, subtotal); err != nil {
				return 0, err
			}
		}
	}
	r.Rows += int64(rows)
	return rows, nil
}

func (r *reader) sameKey(columns [][]int64, a, b int) bool {
	for _, column := range r.key[1:] {
		if values := columns[column.at]; values[a] != values[b] {
			return false
		}
	}
	return true
}

func (r *reader) isDeleted(columns [][]int64, row int) bool {
	return r.deleted >= 0 && columns[r.deleted] != nil && columns[r.deleted][row] > 0
}

func (r *reader) anyLate(columns [][]int64, column int) bool {
	return column >= 0 && columns[column] != nil && clock.Wall(slices.Max(columns[column])) >= r.midnight
}

func (r *reader) lateAt(columns [][]int64, column, row int) clock.Wall {
	if column < 0 || columns[column] == nil || clock.Wall(columns[column][row]) < r.midnight {
		return clock.NoWall
	}
	return clock.Wall(columns[column][row])
}

func addRun(sum *reconcile.NullSum, unscaled []int64, scale int) {
	var total int64
	valid := false
	for _, n := range unscaled {
		if n == parquetfile.Null {
			continue
		}
		if next := total + n; (total^next)&(n^next) < 0 { // it would overflow
			sum.Add(table.NewNumber(total, scale))
			total = 0
		}
		total, valid = total+n, true
	}
	if valid {
		sum.Add(table.NewNumber(total, scale))
	}
}
