package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"dayclose/internal/bucket"
	"dayclose/internal/table"
	"dayclose/sources"
)

func TestColumnsGetTheFatesOfTheirRows(t *testing.T) {
	integer := table.Column{Type: table.Type{Kind: table.Int, Bits: 64}}
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 1))
		keys := &sources.Shape{}
		for column := range 1 + rng.IntN(3) {
			keys.Schema, keys.Key = append(keys.Schema, integer), append(keys.Key, column)
		}
		by := sorting{keys: keys, filter: newKeyFilter(1<<16, bucket.NewBudget(1<<30, 1, "")), usual: copied, other: dropped, mark: &integer, threshold: 1}
		byRow, byColumn := sorter{sorting: by}, sorter{sorting: by}
		columns, want := make([][]int64, len(keys.Key)+1), make([]fate, 200)
		for i := range want {
			var row, key table.Row
			var value int64
			for column := range columns {
				value = (rng.Int64N(math.MaxInt64) - math.MaxInt64/2) >> (rng.IntN(7) * 8)
				key, row, columns[column] = row, row.AppendInt(value), append(columns[column], value)
			}
			switch {
			case rng.IntN(3) == 0:
				by.filter.add(key)
				want[i] = picked
			case value < 1:
				want[i] = copied
			}
			if err := byRow.add(row); err != nil {
				t.Fatal(err)
			}
		}
		byColumn.addIntegers(columns)
		got := byRow.finish()
		if !slices.Equal(got, byColumn.finish()) {
			t.Fatalf("seed %d: rows and columns have different fates", seed)
		}
		for i := range want {
			if got[i] != want[i] && got[i] != picked { // a key may come twice
				t.Fatalf("seed %d: row %d has fate %d, want %d", seed, i, got[i], want[i])
			}
		}
	}
}
