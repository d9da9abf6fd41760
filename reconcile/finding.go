package reconcile

import (
	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// Masked stands for each value of a column that --mask names.
const Masked = "***"

// A Finding is one row of the discrepancies. Values are text, and nil is NULL.
// One that is passed to a callback is valid only during the call.
type Finding struct {
	Key    []byte
	Cause  Cause
	Column string // empty where no amount differs
	// Values and ChangedAt are indexed by sources.Side.
	Values     [2][]byte
	Difference []byte
	Src        int // 0 where the key has no row
	ChangedAt  [2]clock.Wall
	Detail     []byte

	Size float64 // roughly the size of the difference; only for finding the largest
}

// ComparedSides names the two tables of a comparison.
var ComparedSides = [2]string{"left", "right"}

// The schemas of the discrepancies of every table, and of every comparison. Only their names differ.
var (
	FindingSchema    = findingSchema("offline", "realtime")
	ComparisonSchema = findingSchema(ComparedSides[0], ComparedSides[1])
)

func findingSchema(first, second string) table.Schema {
	return table.Schema{
		textColumn("row_key"), textColumn("cause"), textColumn("severity"), textColumn("column_name"),
		textColumn(first + "_value"), textColumn(second + "_value"), textColumn("difference"),
		{Name: "src", Type: table.Type{Kind: table.Int, Bits: 32}},
		textColumn(first + "_changed_at"), textColumn(second + "_changed_at"), textColumn("detail"),
	}
}

func textColumn(name string) table.Column {
	return table.Column{Name: name, Type: table.Type{Kind: table.Text}}
}

// AppendRow appends the finding as a row of FindingSchema.
func (f *Finding) AppendRow(row table.Row) table.Row {
	row = row.AppendBytes(f.Key).AppendString(f.Cause.String()).AppendString(f.Cause.Severity().String())
	row = appendUnlessEmpty(row, []byte(f.Column))
	row = row.AppendCell(f.Values[0]).AppendCell(f.Values[1]).AppendCell(f.Difference)
	if f.Src == 0 {
		row = row.AppendNull()
	} else {
		row = row.AppendInt(int64(f.Src))
	}
	for _, at := range f.ChangedAt {
		var text []byte
		if at != clock.NoWall {
			text = at.Append(make([]byte, 0, 32))
		}
		row = row.AppendCell(text)
	}
	return appendUnlessEmpty(row, f.Detail)
}

func appendUnlessEmpty(row table.Row, text []byte) table.Row {
	if len(text) == 0 {
		return row.AppendNull()
	}
	return row.AppendBytes(text)
}
