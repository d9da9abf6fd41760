package parquetfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"dayclose/internal/clock"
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
			// Copy makes use of what Read has checked.
			checked := schema.Pick(rng.Perm(len(schema))[:rng.IntN(len(schema)+1)])
			check(t, new(Decoder).Read(f, bytes.NewReader(data), i, 0, group.Rows, checked, shanghai, func(table.Row, int64) error { return nil }))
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
	for seed := range uint64(20) {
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

// TestCopyRespellsWhatReadAccepted guards the reuse of pages that Read has checked.
func TestCopyRespellsWhatReadAccepted(t *testing.T) {
	for _, odd := range []string{"2019-07-31 10:00:00.0", "2019-07-31", "2019-07-31T10:00:00", "0000-00-00 00:00:00"} {
		var rows []table.Row
		for i := range 30000 {
			rows = append(rows, table.Row{}.AppendString(clock.Wall(i*clock.Second).String()))
		}
		rows[25000] = table.Row{}.AppendString(odd)
		data := writeRows(t, schemaOf(text), Options{}, rows)
		f, schema := must(open(data)), schemaOf(datetime)
		var out bytes.Buffer
		w := must(NewWriter(&out, schema, Options{}))
		check(t, new(Decoder).Read(f, bytes.NewReader(data), 0, 0, 30000, schema, shanghai, func(table.Row, int64) error { return nil }))
		check(t, w.Copy(f, bytes.NewReader(data), 0, nil, nil, shanghai))
		check(t, w.Close())
		rows[25000] = must(shanghai.Convert(nil, &text, &datetime, must(shanghai.Append(nil, &datetime, []byte(odd))).Cell(0)))
		sameRows(t, schemaOf(text), must(readRows(out.Bytes(), schemaOf(text), shanghai)), rows)
	}
}

func TestCopyReusesPagesOfWhichEveryRowIsKept(t *testing.T) {
	data, schema := fixture("pyarrow_v2"), table.Schema{{Name: "id", Type: bigint}}
	var out bytes.Buffer
	w := must(NewWriter(&out, schema, Options{}))
	w.columns[0].indexing = false // as it is once a column has proved too varied for a dictionary
	f := must(open(data))
	check(t, w.Copy(f, bytes.NewReader(data), 0, nil, nil, shanghai))
	check(t, w.Close())
	if end := f.chunks[0][0].end; !bytes.Contains(out.Bytes(), data[end/2:end/2+200]) {
		t.Error("the stored bytes are not in the copy")
	}
	sameRows(t, schema, must(readRows(out.Bytes(), nil, shanghai)), must(readRows(data, schema, shanghai)))
}
