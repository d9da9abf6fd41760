package parquetfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"dayclose/internal/table"
)

func randomOptions(rng *rand.Rand) Options {
	return Options{Int96: rng.IntN(2) == 0, Zone: shanghai.Clock.Zone, Buffer: [...]int{0, 64 << 10, 2 << 20}[rng.IntN(3)]}
}

func TestRowsAndSchemaReadBack(t *testing.T) {
	schema := schemaOf(everyType...)
	for seed, count := range []int{0, 1, 7, 100, 1024, 3000, 9000, 9001, 9002, 9003} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			rows := randomRows(rng, schema, count)
			data := writeRows(t, schema, randomOptions(rng), rows)
			if got := must(open(data)).Schema(); !reflect.DeepEqual(got, schema) {
				t.Fatalf("schema: %v", got)
			}
			// Our own INT96 needs no --tz.
			sameRows(t, schema, must(readRows(data, nil, &table.Parser{})), rows)
		})
	}
}

func TestReadOfAnyRangeAndColumns(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	schema := schemaOf(everyType...)
	rows := randomRows(rng, schema, 12000)
	data := writeRows(t, schema, Options{Buffer: 8 << 20}, rows)
	f, d := must(open(data)), Decoder{}
	for range 100 {
		from := rng.Int64N(12000)
		to, picked := from+rng.Int64N(min(3000, 12001-from)), rng.Perm(len(schema))[:rng.IntN(4)]
		var got, want []table.Row
		check(t, d.Read(f, bytes.NewReader(data), 0, from, to, schema.Pick(picked), shanghai, func(row table.Row, index int64) error {
			var expected table.Row
			for _, column := range picked {
				expected = expected.AppendCell(rows[index].Cell(column))
			}
			got, want = append(got, bytes.Clone(row)), append(want, expected)
			return nil
		}))
		if int64(len(got)) != to-from {
			t.Fatalf("%d rows from %d to %d", len(got), from, to)
		}
		sameRows(t, schema.Pick(picked), got, want)
	}
}
