package parquetfile

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"dayclose/internal/table"
)

// readAnything must not panic, and whatever it copies must read back.
func readAnything(t *testing.T, data []byte) {
	f, err := open(data)
	if err != nil {
		return
	}
	var readable table.Schema
	for i, column := range f.Schema() {
		if f.columns[i].refusal == nil && readable.Index(column.Name) < 0 {
			readable = append(readable, column)
		}
	}
	for _, group := range f.Groups() {
		if group.Rows > 1e5 { // a few bytes can hold any number of NULLs
			return
		}
	}
	for i := range readable {
		rows, err := readRows(data, readable[i:i+1], shanghai)
		if copied, copyErr := copyAll(data, readable[i:i+1], nil); err == nil && copyErr == nil {
			sameRows(t, readable[i:i+1], must(readRows(copied, nil, shanghai)), rows)
		} else if copyErr == nil {
			t.Fatalf("Copy took what Read refused: %v", err)
		}
	}
}

func smallFiles(t testing.TB) [][]byte {
	schema := schemaOf(everyType...)
	own := writeRows(t, schema, Options{Int96: true, Zone: shanghai.Clock.Zone}, randomRows(rand.New(rand.NewPCG(7, 7)), schema, 20))
	return [][]byte{own, fixture("pyarrow_kinds"), fixture("hive"), fixture("spark_legacy"), fixture("pyarrow_delta"), fixture("duckdb_v2")}
}

func FuzzFile(f *testing.F) {
	for _, data := range smallFiles(f) {
		f.Add(data)
	}
	f.Fuzz(readAnything)
}

func TestChangedBytesNeverPanic(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for _, original := range smallFiles(t) {
		for range 25 {
			data := bytes.Clone(original)
			data[rng.IntN(len(data))] = byte(rng.Int())
			readAnything(t, data)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole := fixture("pyarrow_v2")
	flipped := bytes.Clone(whole)
	flipped[1000] ^= 1
	for want, data := range map[string][]byte{
		"cut off":               whole[:len(whole)-1],
		"no Parquet footer":     nil,
		"does not fit the file": whole[5000:],
		"encrypted":             []byte("PARE\x00\x00\x00\x00PARE"),
		"row group 0, row 1, column id: the Parquet file is damaged: a page does not match its checksum": flipped,
	} {
		if _, err := readRows(data, nil, shanghai); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUnknownLogicalTypeIsRefusedOnlyIfWanted(t *testing.T) {
	// The field of the LogicalType union after the name goes from 1, STRING, to 9, which is unassigned.
	data := bytes.Replace(fixture("pyarrow_v1"), []byte("note\x25\x00\x4c\x1c"), []byte("note\x25\x00\x4c\x9c"), 1)
	if rows := must(readRows(data, table.Schema{{Name: "id", Type: bigint}}, shanghai)); len(rows) != 2500 {
		t.Errorf("%d rows", len(rows))
	}
	if _, err := readRows(data, nil, shanghai); err == nil || !strings.Contains(err.Error(), "column note: its Parquet type") {
		t.Error(err)
	}
}
