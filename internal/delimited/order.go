package delimited

import (
	"bytes"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// columnOrder gives the names of a headerless file's fields. They are in the schema's order,
// but for one case: from MySQL 8, Sqoop without --columns sorts them by name. That order is
// taken only where each row is spelled as Sqoop would in it, and half the rows cannot be in the other.
func columnOrder(rows sample, declared table.Schema) []string {
	sorted := slices.SortedFunc(slices.Values(declared), func(a, b table.Column) int { return strings.Compare(a.Name, b.Name) })
	if !rows.has(misfit(sorted, isSqoopSpelling)) && 2*rows.countWith(misfit(declared, couldBe)) >= max(len(rows), 1) {
		return table.Schema(sorted).Names()
	}
	return declared.Names()
}

// misfit tells the fields whose number or time fails a test.
func misfit(columns table.Schema, fits func(t *table.Type, raw []byte) bool) func(position int, f field) bool {
	return func(position int, f field) bool {
		if position >= len(columns) || mayBeNull(f.raw) {
			return false
		}
		t := &columns[position].Type
		return (t.IsNumber() || t.IsTime()) && !fits(t, f.raw)
	}
}

// couldBe is stricter than parsing in one point: no database prints an integer with a fraction.
func couldBe(t *table.Type, raw []byte) bool {
	_, err := (&table.Parser{}).Append(nil, t, raw)
	return err == nil && (t.Kind != table.Int || !bytes.Contains(raw, []byte(".")))
}

func isSqoopSpelling(t *table.Type, raw []byte) bool {
	_, fraction, hasPoint := bytes.Cut(raw, []byte("."))
	switch t.Kind {
	case table.Decimal:
		return len(fraction) == t.Scale && couldBe(t, raw)
	case table.Date, table.DateTime:
		_, ok := clock.ParseSQL(raw)
		return ok && raw[4] == '-' && hasPoint == (t.Kind == table.DateTime)
	}
	return couldBe(t, raw)
}
