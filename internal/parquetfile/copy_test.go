package parquetfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"dayclose/internal/table"
)

func randomKeep(rng *rand.Rand, rows int64) Keep {
	if rng.IntN(5) == 0 {
		return nil
	}
	keep := make(Keep, (rows+63)/64)
	for row := int64(0); row < rows; {
		share := [...]float64{0, 0.01, 0.5, 0.99, 0.99, 1, 1}[rng.IntN(7)]
		for end := min(rows, row+1+rng.Int64N(rows)); row < end; row++ {
			if rng.Float64() < share {
				keep[row/64] |= 1 << (row % 64)
			}
		}
	}
	return keep
}

// checkCopy copies parts of each file, with written rows between them, and holds the result equal to what Read gives.
func checkCopy(t *testing.T, rng *rand.Rand, schema table.Schema, options Options, files ...[]byte) {
	t.Helper()
	tailSchema := table.Schema{{Name: "src", Type: integer}, {Name: "src_deleted", Type: boolean}, {Name: "day", Type: text}}
	whole := slices.Concat(schema, tailSchema)
	var out bytes.Buffer
	var want []table.Row
	w := must(NewWriter(&out, whole, options))
	for _, data := range files {
		f, rows := must(open(data)), must(readRows(data, schema, shanghai))
		for i, group := range f.Groups() {
			keep, tail := randomKeep(rng, group.Rows), randomRows(rng, tailSchema, 1)[0]
			check(t, w.Copy(f, bytes.NewReader(data), i, keep, tail, shanghai))
			for index, row := range rows[:group.Rows] {
				if keep.Has(int64(index)) {
					want = append(want, slices.Concat(row, tail))
				}
			}
			rows = rows[group.Rows:]
			for _, row := range randomRows(rng, whole, [...]int{0, 0, 3, 200}[rng.IntN(4)]) {
				check(t, w.Write(row))
				want = append(want, row)
			}
		}
	}
	check(t, w.Close())
	sameRows(t, whole, must(readRows(out.Bytes(), nil, shanghai)), want)
}

func TestCopyEqualsReadAndWrite(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 3))
			schema := schemaOf(everyType...).Pick(rng.Perm(len(everyType))[:6])
			var files [][]byte
			for range 3 {
				files = append(files, writeRows(t, schema, randomOptions(rng), randomRows(rng, schema, rng.IntN(1+rng.IntN(24000)))))
			}
			checkCopy(t, rng, schema, randomOptions(rng), files...)
		})
	}
}
