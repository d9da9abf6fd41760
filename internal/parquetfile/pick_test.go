package parquetfile

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"dayclose/internal/table"
)

func TestPickedRowsEqualThoseRead(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 4))
		stored := schemaOf(everyType...).Pick(rng.Perm(len(everyType))[:6])
		rows := randomRows(rng, stored, 1+rng.IntN(20000))
		data := writeRows(t, stored, randomOptions(rng), rows)
		f, schema := must(open(data)), append(slices.Clone(stored), table.Column{Name: "absent", Type: text})
		rows = must(readRows(data, stored, shanghai))

		var out bytes.Buffer
		w := must(NewWriter(&out, schema, randomOptions(rng)))
		w.AbsentIsNull = func(string) bool { return true }
		decoder := Decoder{AbsentIsNull: w.AbsentIsNull}
		var picked Picked
		var wantKept, wantPicked, onTheWay, apart []table.Row
		for i, group := range f.Groups() {
			some, others := randomKeep(rng, group.Rows), randomKeep(rng, group.Rows)
			keep, pick := make(Keep, (group.Rows+63)/64), make(Keep, (group.Rows+63)/64)
			for index, row := range rows[:group.Rows] {
				if row = slices.Clone(row).AppendNull(); some.Has(int64(index)) {
					keep[index/64] |= 1 << (index % 64)
					wantKept = append(wantKept, row)
				} else if others.Has(int64(index)) {
					pick[index/64] |= 1 << (index % 64)
					wantPicked = append(wantPicked, row)
				}
			}
			rows = rows[group.Rows:]
			check(t, w.CopyAndPick(f, bytes.NewReader(data), i, keep, pick, &picked, shanghai))
			check(t, decoder.Pick(f, bytes.NewReader(data), i, pick, schema, shanghai, func(row table.Row, _ int64) error {
				apart, onTheWay = append(apart, slices.Clone(row)), append(onTheWay, picked.AppendNext(nil, len(schema)))
				return nil
			}))
		}
		check(t, w.Close())
		sameRows(t, schema, apart, wantPicked)
		sameRows(t, schema, onTheWay, wantPicked)
		sameRows(t, schema, must(readRows(out.Bytes(), nil, shanghai)), wantKept)
	}
}
