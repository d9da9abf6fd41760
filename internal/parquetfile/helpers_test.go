package parquetfile

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

var (
	text     = table.Type{Kind: table.Text}
	integer  = table.Type{Kind: table.Int, Bits: 32}
	bigint   = table.Type{Kind: table.Int, Bits: 64}
	double   = table.Type{Kind: table.Float, Bits: 64}
	boolean  = table.Type{Kind: table.Bool}
	date     = table.Type{Kind: table.Date}
	datetime = table.Type{Kind: table.DateTime}
)

func decimal(precision, scale int) table.Type {
	return table.Type{Kind: table.Decimal, Precision: precision, Scale: scale}
}

var everyType = []table.Type{
	{}, text, {Kind: table.Enum, Labels: []string{"a", "b"}}, {Kind: table.Binary}, {Kind: table.JSON}, {Kind: table.Time},
	boolean, integer, bigint, double, {Kind: table.Float, Bits: 32}, date, datetime,
	decimal(2, 1), decimal(9, 6), decimal(12, 2), decimal(18, 2), decimal(20, 0), decimal(38, 18), decimal(65, 30),
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var shanghai = &table.Parser{Clock: clock.Reader{Zone: must(clock.LoadZone("Asia/Shanghai"))}}

func schemaOf(types ...table.Type) (schema table.Schema) {
	for i, t := range types {
		schema = append(schema, table.Column{Name: fmt.Sprint("c", i), Type: t})
	}
	return schema
}

func randomCell(rng *rand.Rand, t *table.Type) table.Cell {
	var row table.Row
	switch t.Kind {
	case table.Binary:
		row = row.AppendBytes(big.NewInt(rng.Int64() >> rng.IntN(64)).Bytes())
	case table.JSON:
		row = row.AppendString(fmt.Sprintf(`{"a":%d}`, rng.Int()))
	case table.Time:
		row = row.AppendString(fmt.Sprintf("%02d:%02d:07", rng.IntN(800), rng.IntN(60)))
	case table.Bool:
		row = row.AppendBool(rng.IntN(2) == 0)
	case table.Int:
		n := [...]int64{int64(rng.Uint64()), int64(rng.Uint64()) >> rng.IntN(64), math.MinInt64}[rng.IntN(2001)/1000]
		row = row.AppendInt(n >> (64 - t.Bits))
	case table.Decimal:
		digits := make([]byte, 1+rng.IntN(t.Precision))
		for i := range digits {
			digits[i] = "01234567899"[rng.IntN(11)]
		}
		n, _ := new(big.Int).SetString("+-"[rng.IntN(2):][:1]+string(digits), 10)
		row = row.AppendBig(n)
	case table.Float:
		row = row.AppendFloat(rng.NormFloat64(), t.Bits)
	case table.Date:
		row = row.AppendInt(int64(clock.GregorianBegin) + rng.Int64N(int64(clock.LastDay-clock.GregorianBegin)))
	case table.DateTime: // after the last change of Shanghai's clock
		w := clock.Date(1992, 1, 1).Start() + clock.Wall(rng.Int64N(8000*365*clock.DayLength))
		row = row.AppendInt(int64(w.Truncate(table.Pow10[rng.IntN(7)])))
	default:
		row = row.AppendString(strings.Repeat("还\x00a", rng.IntN(3)*rng.IntN(3)*rng.IntN(9)) + fmt.Sprint(rng.Int())[rng.IntN(9):][:rng.IntN(7)])
	}
	return row.Cell(0)
}

// randomRows gives each column stretches with few or many distinct values, and few or many NULLs.
func randomRows(rng *rand.Rand, schema table.Schema, count int) []table.Row {
	rows := make([]table.Row, count)
	for c := range schema {
		for i := 0; i < count; {
			pool := make([]table.Cell, [...]int{0, 0, 1, 3, 300}[rng.IntN(5)])
			for j := range pool {
				pool[j] = randomCell(rng, &schema[c].Type)
			}
			nulls := [...]float64{0, 0, 0, 0.01, 0.6, 1}[rng.IntN(6)]
			for end := min(count, i+1+rng.IntN(2*count)); i < end; i++ {
				switch {
				case rng.Float64() < nulls:
					rows[i] = rows[i].AppendNull()
				case len(pool) > 0:
					rows[i] = rows[i].AppendCell(pool[rng.IntN(len(pool))])
				default:
					rows[i] = rows[i].AppendCell(randomCell(rng, &schema[c].Type))
				}
			}
		}
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeRows(t testing.TB, schema table.Schema, options Options, rows []table.Row) []byte {
	t.Helper()
	var out bytes.Buffer
	w := must(NewWriter(&out, schema, options))
	for _, row := range rows {
		check(t, w.Write(row))
	}
	check(t, w.Close())
	return out.Bytes()
}

func open(data []byte) (*File, error) { return Open(bytes.NewReader(data), int64(len(data))) }

// readRows reads a whole file; in its own schema if want is nil.
func readRows(data []byte, want table.Schema, p *table.Parser) (rows []table.Row, err error) {
	f, err := open(data)
	if err != nil {
		return nil, err
	}
	if want == nil {
		want = f.Schema()
	}
	var d Decoder
	for i, group := range f.Groups() {
		if err := d.Read(f, bytes.NewReader(data), i, 0, group.Rows, want, p, func(row table.Row, _ int64) error {
			rows = append(rows, bytes.Clone(row))
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func spell(schema table.Schema, row table.Row) string {
	var cells []string
	for i, cell := range row.Split(nil) {
		if cells = append(cells, schema[i].Type.Text(cell)); cell == nil {
			cells[i] = "NULL"
		}
	}
	return strings.Join(cells, "|")
}

func sameRows(t testing.TB, schema table.Schema, got, want []table.Row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !bytes.Equal(got[i], want[i]) {
			t.Fatalf("row %d:\n got %q\nwant %q", i, spell(schema, got[i]), spell(schema, want[i]))
		}
	}
}
