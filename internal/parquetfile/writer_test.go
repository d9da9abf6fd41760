package parquetfile

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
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

func TestWriterRefusesWhatWouldReadBackWrong(t *testing.T) {
	int96 := Options{Int96: true, Zone: shanghai.Clock.Zone}
	at := func(text string) table.Row { return must(shanghai.Append(nil, &datetime, []byte(text))) }
	for want, c := range map[string]struct {
		kind table.Type
		row  table.Row
	}{
		`skipped "1988-04-17 02:30:00"`: {datetime, at("1988-04-17 02:30:00")},
		`as early as "1000-01-01`:       {datetime, at("1000-01-01")},
		"DATE as early as 1582-10-14":   {date, table.Row{}.AppendInt(int64(clock.GregorianBegin - 1))},
		"does not fit INT":              {integer, table.Row{}.AppendInt(1 << 31)},
		"more cells":                    {text, table.Row{0, 0}},
		"fewer cells than":              {text, make(table.Row, 0, 100)},
		"fewer cells":                   {text, nil},
	} {
		w := must(NewWriter(io.Discard, schemaOf(c.kind), int96))
		if err := w.Write(c.row); err == nil || !strings.Contains(err.Error(), want) || w.Close() == nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := NewWriter(io.Discard, schemaOf(datetime), Options{Int96: true}); !usage.Is(err) {
		t.Errorf("INT96 without a zone: %v", err)
	}
}

// TestTheLibraryReadsWhatWeWrite checks levels, indices and statistics with a reader that is not ours.
func TestTheLibraryReadsWhatWeWrite(t *testing.T) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 11))
		rows := randomRows(rng, schemaOf(bigint), 40000)
		data := must(copyAll(writeRows(t, schemaOf(bigint), Options{Buffer: 256 << 10}, rows), schemaOf(bigint), nil))
		reader := must(file.NewParquetReader(bytes.NewReader(data)))
		var got []table.Row
		for i := range reader.NumRowGroups() {
			group := reader.RowGroup(i)
			values, levels := make([]int64, group.NumRows()), make([]int16, group.NumRows())
			_, count, err := must(group.Column(0)).(*file.Int64ColumnChunkReader).ReadBatch(group.NumRows(), values, levels, nil)
			check(t, err)
			if values = values[:count]; count > 0 {
				stats := must(must(group.MetaData().ColumnChunk(0)).Statistics()).(*metadata.Int64Statistics)
				if stats.Min() != slices.Min(values) || stats.Max() != slices.Max(values) || stats.NullCount() != int64(len(levels)-count) {
					t.Errorf("seed %d, group %d: wrong statistics", seed, i)
				}
			}
			for _, level := range levels {
				if level == 0 {
					got = append(got, table.Row{}.AppendNull())
				} else {
					got, values = append(got, table.Row{}.AppendInt(values[0])), values[1:]
				}
			}
		}
		sameRows(t, schemaOf(bigint), got, rows)
	}
}

func TestNoAllocationForEachRow(t *testing.T) {
	schema := schemaOf(bigint, text, decimal(18, 2), datetime, boolean, double)
	rows := randomRows(rand.New(rand.NewPCG(12, 12)), schema, 50000)
	data := writeRows(t, schema, Options{}, rows)
	for name, work := range map[string]func(){
		"Write": func() { writeRows(t, schema, Options{}, rows) },
		"Copy":  func() { must(copyAll(data, schema, nil)) },
		"Read": func() {
			check(t, new(Decoder).Read(must(open(data)), bytes.NewReader(data), 0, 0, 50000, schema, shanghai, func(table.Row, int64) error { return nil }))
		},
	} {
		if n := testing.AllocsPerRun(1, work); n > 5000 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

// A row with spare room behind it goes through addShortCells, and one without through add.
func TestShortCellsAreWrittenAsAnyOther(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 5))
		schema, options := schemaOf(everyType...), randomOptions(rng)
		rows := randomRows(rng, schema, 1+rng.IntN(3000))
		var want bytes.Buffer
		w := must(NewWriter(&want, schema, options))
		for i, row := range rows {
			for column, cell := range row.Split(nil) {
				check(t, w.columns[column].add(cell))
			}
			check(t, w.endRow())
			rows[i] = append(row, bytes.Repeat([]byte{0xa5}, 2*shortCell)...)[:len(row)]
		}
		check(t, w.Close())
		if !bytes.Equal(withoutFooter(writeRows(t, schema, options, rows)), withoutFooter(want.Bytes())) {
			t.Fatalf("seed %d: the pages differ", seed)
		}
	}
}

// withoutFooter cuts off the part that lists a chunk's encodings in no fixed order.
func withoutFooter(file []byte) []byte {
	end := len(file) - len(magic) - lengthBytes
	return file[:end-int(littleEndian(file[end:end+lengthBytes]))]
}
