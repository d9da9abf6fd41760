package avrofile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"dayclose/internal/clock"
	"dayclose/internal/codec"
	"dayclose/internal/ddl"
	"dayclose/internal/table"
)

type record = map[string]any

// write makes a file with a block for each two records.
func write(tb testing.TB, fields string, compression ocf.CodecName, records ...record) []byte {
	tb.Helper()
	var file bytes.Buffer
	w, err := ocf.NewEncoder(`{"type":"record","name":"loan","fields":[`+fields+`]}`, &file,
		ocf.WithCodec(compression), ocf.WithBlockLength(2), ocf.WithSchemaMarshaler(ocf.FullSchemaMarshaler))
	if err != nil {
		tb.Fatal(err)
	}
	for _, r := range records {
		err = errors.Join(err, w.Encode(r))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// read gives the rows as text, in the given MySQL columns or else the file's own.
func read(file []byte, columns, zoneName string) (string, error) {
	r, err := Open(bytes.NewReader(file))
	if err != nil {
		return "", err
	}
	want := r.Schema
	if declared, err := ddl.Parse([]byte("create table t ("+columns+")"), ""); err == nil {
		want = declared.Columns
	}
	zone, _ := clock.LoadZone(zoneName)
	d, err := r.Bind(want, &table.Parser{Clock: clock.Reader{Zone: zone}}, nil)
	var rows []string
	for err == nil {
		var b Block
		if b, err = r.Next(); err == io.EOF {
			return strings.Join(rows, " "), nil
		} else if err != nil {
			break
		}
		err = d.Decode(b, func(row table.Row, number int64) error {
			text := fmt.Sprint(number)
			for i, cell := range row.Split(nil) {
				if text += "|" + want[i].Type.Text(cell); cell == nil {
					text += "∅"
				}
			}
			rows = append(rows, text)
			return nil
		})
	}
	return "", err
}

const (
	shanghai    = "Asia/Shanghai"
	sqoopFields = `{"name":"ID","type":["null","long"],"default":null,"columnName":"ID","sqlType":"-5"},
		{"name":"_1st_amount","type":["null","string"],"default":null,"columnName":"1st amount","sqlType":"3"},
		{"name":"时间","type":["long","null"],"columnName":"时间","sqlType":"93"}`
)

func sqoopFile(tb testing.TB, compression ocf.CodecName) []byte {
	return write(tb, sqoopFields, compression,
		record{"ID": int64(1), "_1st_amount": "100.5", "时间": int64(1564574400120)},
		record{"ID": int64(2), "_1st_amount": nil, "时间": nil},
		record{"ID": int64(3), "_1st_amount": "0E-8", "时间": int64(-2209017600000)})
}

func TestSqoopFile(t *testing.T) {
	for _, compression := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		for columns, want := range map[string]string{
			"":                                "1|1|100.5|2019-07-31 20:00:00.12 2|2|∅|∅ 3|3|0E-8|1900-01-01 00:00:00",
			"1st_amount decimal(9,2), id int": "1|100.50|1 2|∅|2 3|0.00|3",
			"时间 bigint":                       "1|1564574400120 2|∅ 3|-2209017600000",
		} {
			if got, err := read(sqoopFile(t, compression), columns, shanghai); err != nil || got != want {
				t.Errorf("%s as (%s): %s, %v", compression, columns, got, err)
			}
		}
	}
}

func TestValues(t *testing.T) {
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":38,"scale":3}`
	wide, _ := new(big.Rat).SetString("-12345678901234567890123456789.5")
	evening := time.Date(2019, 7, 31, 12, 0, 0, 1000, time.UTC)
	for _, c := range []struct {
		stored       string
		value        any
		column, want string
	}{
		{`"long","sqlType":"91"`, int64(1564502400000), "date", "1|2019-07-31"},
		{`"long","sqlType":"91"`, int64(1546272000000), "year", "1|2019"},
		{`"long","sqlType":"92"`, int64(-25199500), "time(1)", "1|01:00:00.5"},
		{`"long","sqlType":"93"`, int64(1564574400000), "string", "1|2019-07-31 20:00:00"},
		{`"long"`, int64(1564574400000), "datetime", "1|2019-07-31 20:00:00"},
		{`"boolean"`, true, "tinyint(1)", "1|1"},
		{`"float"`, float32(0.1), "double", "1|0.1"},
		{`"double"`, 12345678.9, "decimal(18,2)", "1|12345678.90"},
		{`"bytes"`, []byte{0, 255}, "blob", "1|AP8="},
		{`"string"`, "", "text", "1|"},
		{`"string"`, "", "datetime", "1|∅"},
		{`{"type":"enum","name":"e","symbols":["a","b"]}`, "b", "text", "1|b"},
		{decimal, wide, "decimal(38,1)", "1|-12345678901234567890123456789.5"},
		{decimal, big.NewRat(-1, 100), "decimal(9,2)", "1|-0.01"},
		{`{"type":"int","logicalType":"date"}`, evening.Truncate(24 * time.Hour), "date", "1|2019-07-31"},
		{`{"type":"long","logicalType":"timestamp-micros"}`, evening, "datetime(6)", "1|2019-07-31 20:00:00.000001"},
		{`{"type":"long","logicalType":"time-micros"}`, -100 * time.Hour, "time", "1|-100:00:00"},

		{decimal, big.NewRat(1, 1000), "decimal(9,2)", `row 1, column v: cannot read "0.001" as DECIMAL(9,2): it has more decimals`},
		{`"long"`, int64(1) << 40, "int", "too large"},
		{`"long","sqlType":"91"`, int64(1564531200000), "date", "check --tz"},
		{`"long","sqlType":"93"`, int64(1) << 62, "datetime", "year is not between"},
		{`"string"`, "\xbc", "text", "not UTF-8"},
		{`{"type":"array","items":"int"}`, []int{1}, "text", "column v: its type is array"},
		{`["int","string"]`, "a", "text", "union of several types"},
	} {
		got, err := read(write(t, `{"name":"v","type":`+c.stored+`}`, ocf.Null, record{"v": c.value}), "v "+c.column, shanghai)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v as %s: %s, %v", c.stored, c.value, c.column, got, err)
		}
	}
}

func TestInstantsNeedAZone(t *testing.T) {
	if _, err := read(sqoopFile(t, ocf.Null), "", ""); !errors.Is(err, clock.ErrNoZone) {
		t.Error(err)
	}
}

func TestCutOff(t *testing.T) {
	file := sqoopFile(t, ocf.Deflate)
	marker := file[len(file)-syncSize:]
	for size := range len(file) {
		// Nothing shows a cut between two blocks.
		if _, err := read(file[:size], "", shanghai); !errors.Is(err, codec.ErrCutOff) && !bytes.HasSuffix(file[:size], marker) {
			t.Errorf("%d bytes of %d: %v", size, len(file), err)
		}
	}
}

func TestDamage(t *testing.T) {
	for fromEnd, want := range map[int]string{1: "marker", syncSize + 1: "checksum"} {
		file := sqoopFile(t, ocf.Snappy)
		file[len(file)-fromEnd]++
		if _, err := read(file, "", shanghai); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sqoopFile(f, ocf.Null))
	f.Add(sqoopFile(f, ocf.Deflate))
	f.Fuzz(func(t *testing.T, file []byte) {
		if rows, err := read(file, "", shanghai); err == nil && rows != "" && !strings.HasPrefix(rows, "1|") {
			t.Errorf("rows start with %.20s", rows)
		}
	})
}
