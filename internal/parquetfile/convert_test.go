package parquetfile

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

func needsZone(err error) bool { return errors.Is(err, clock.ErrNoZone) && usage.Is(err) }

func copyAll(data []byte, schema table.Schema, keep Keep) ([]byte, error) {
	f, err := open(data)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, Options{Buffer: 1 << 20})
	for group := 0; err == nil && group < len(f.Groups()); group++ {
		err = w.Copy(f, bytes.NewReader(data), group, keep, nil, shanghai)
	}
	if err == nil {
		err = w.Close()
	}
	return out.Bytes(), err
}

func TestConversions(t *testing.T) {
	cases := []struct {
		column string
		as     table.Type
		want   string // or, after an exclamation mark, part of the error
	}{
		{"loan_no", text, "LN1"},
		{"loan_no", bigint, `!row group 0, row 2, column loan_no: cannot read "LN1" as BIGINT`},
		{"nested", text, "!column nested: it is a list, map or struct"},
		{"half", double, "!column half: its Parquet type"},
		{"twin", integer, "!two columns of this name"},
		{"uint8", integer, "255"},
		{"uint32", bigint, "4294967295"},
		{"uint32", integer, "!too large"},
		{"uint64", decimal(20, 0), "18446744073709551615"},
		{"uint64", bigint, "!too large"},
		{"flag", integer, "1"},
		{"flag", text, "true"},
		{"nothing", datetime, "NULL"},
		{"uuid", text, "00112233-4455-6677-8899-aabbccddeeff"},
		{"gbk", text, "!row 2, column gbk: \"\\xb4\\xfb\\xbf\\xee\" is not UTF-8"},
		{"gbk", table.Type{Kind: table.Binary}, "tPu/7g=="},
		{"unmarked", text, "贷款"},
		{"decimal76", decimal(71, 1), "-" + strings.Repeat("9", 70) + ".5"},
		{"decimal76", decimal(75, 6), "!too large"},
		{"decimal3", decimal(18, 4), "1.0050"},
		{"decimal3", decimal(9, 2), "!does not round"},
		{"decimal3", decimal(3, 3), "!too large"},
		{"decimal3", text, "1.005"},
		{"decimal_text", decimal(18, 2), "100.00"},
		{"null_text", decimal(18, 2), "NULL"},
		{"null_text", text, "null"},
		{"cents", decimal(18, 2), "1234567890123.45"},
		{"cents", decimal(18, 1), "!does not round"},
		{"lossy", decimal(18, 2), "!may have lost digits"},
		{"nan", double, "!NaN is not a number"},
		{"minus_zero", double, "0"},
		{"day", date, "9999-12-31"},
		{"day", datetime, "9999-12-31 00:00:00"},
		{"day_number", date, "2019-07-31"},
		{"day_long", date, "2019-07-31"},
		{"clock", table.Type{Kind: table.Time}, "10:20:30.12"},
		{"wall_ms", datetime, "2019-07-31 00:00:00"},
		{"wall_ms", date, "2019-07-31"},
		{"utc_us", datetime, "2019-07-31 08:00:00"},
		{"utc_us", table.Type{}, "2019-07-31 08:00:00"},
		{"utc_us", date, "!has a time of day"},
		{"wall_ns", datetime, "2019-07-31 00:00:00.000001"},
		{"fine_ns", datetime, "!six digits"},
		{"far_ms", datetime, "!year"},
		{"epoch_ms", date, "2019-07-31"},
		{"epoch_ms", bigint, "1564502400000"},
		{"epoch_s", datetime, "2019-07-31 00:00:00"},
		{"year_ms", table.Type{Kind: table.Int, Bits: 32, MySQL: "year"}, "2019"},
		{"java_text", datetime, "2019-07-31 10:00:00"},
		{"java_text", table.Type{}, "2019-07-31 10:00:00.0"},
		{"zero_text", datetime, "NULL"},
		{"bad_text", datetime, "!row 2, column bad_text: cannot read"},
	}
	for _, data := range [][]byte{fixture("pyarrow_kinds"), fixture("pyarrow_kinds_plain")} {
		for _, c := range cases {
			schema := table.Schema{{Name: c.column, Type: c.as}}
			rows, err := readRows(data, schema, shanghai)
			copied, copyErr := copyAll(data, schema, nil)
			if part, fails := strings.CutPrefix(c.want, "!"); fails {
				if err == nil || copyErr == nil || !strings.Contains(err.Error(), part) || copyErr.Error() != err.Error() {
					t.Errorf("%s as %s: Read: %v; Copy: %v; want %s", c.column, &c.as, err, copyErr, part)
				}
				continue
			}
			check(t, errors.Join(err, copyErr))
			if got := spell(schema, rows[1]); got != c.want || rows[0].Cell(0) != nil {
				t.Errorf("%s as %s: got %s, want %s", c.column, &c.as, got, c.want)
			}
			// Other programs see the bytes, so those must be what Write would have stored.
			stored := table.Schema{{Name: c.column}}
			if c.as.Kind != table.Binary {
				sameRows(t, stored, must(readRows(copied, stored, shanghai)), must(readRows(writeRows(t, schema, Options{}, rows), stored, shanghai)))
			}
		}
	}
}

func TestBadValueInDroppedRowIsNoError(t *testing.T) {
	schema := table.Schema{{Name: "bad_text", Type: datetime}}
	copied := must(copyAll(fixture("pyarrow_kinds"), schema, Keep{1}))
	sameRows(t, schema, must(readRows(copied, nil, shanghai)), []table.Row{{0}})
}

func TestAbsentColumn(t *testing.T) {
	data, schema := fixture("pyarrow_kinds"), table.Schema{{Name: "added", Type: text}, {Name: "uint8", Type: integer}}
	var missing *MissingColumn
	if _, err := readRows(data, schema, shanghai); !errors.As(err, &missing) || missing.Name != "added" || !usage.Is(err) {
		t.Fatal(err)
	}
	var got []string
	d := Decoder{AbsentIsNull: func(name string) bool { return name == "added" }}
	f := must(open(data))
	check(t, d.Read(f, bytes.NewReader(data), 0, 0, 2, schema, shanghai, func(row table.Row, _ int64) error {
		got = append(got, spell(schema, row))
		return nil
	}))
	var out bytes.Buffer
	w := must(NewWriter(&out, schema, Options{}))
	w.AbsentIsNull = d.AbsentIsNull
	check(t, errors.Join(w.Copy(f, bytes.NewReader(data), 0, Keep{2}, nil, shanghai), w.Close()))
	if got = append(got, spell(schema, must(readRows(out.Bytes(), nil, shanghai))[0])); strings.Join(got, " ") != "NULL|NULL NULL|255 NULL|255" {
		t.Fatal(got)
	}
}

// TestShortcutsEqualTheRule converts random bytes of every form to every type, in batches and one by one.
func TestShortcutsEqualTheRule(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	spellings := []string{"", "0", "-12.50", "007", "1.", "2019-07-31", "20190731", "2019-07-31 10:00:00", "2019-07-31 00:00:00.0", "\xe8\xb4", "贷"}
	for _, name := range []string{"pyarrow_kinds", "spark", "hive"} {
		for _, from := range must(open(fixture(name))).columns {
			for i := 0; from.refusal == nil && i < 60*len(everyType); i++ {
				value := []byte(spellings[rng.IntN(len(spellings))])
				plain := setLength(append([]byte{0, 0, 0, 0}, value...), 0)
				if from.width > 0 {
					value = bytes.Repeat([]byte{byte(-rng.IntN(2))}, from.width)
					for j := range rng.IntN(from.width + 1) {
						value[[...]int{j, from.width - 1 - j}[i/len(everyType)%2]] = byte(rng.Int())
					}
					if plain = value; from.form == formBool {
						value[0] &= 1
					}
				}
				var in values
				var batch vector
				in.cut(bytes.Repeat(plain, 3), from.width, 3)
				c := converter{from: &from, to: &everyType[i%len(everyType)], parser: shanghai}
				want, wantErr := c.append(nil, value)
				_, err := c.convert(&batch, &in)
				if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(packRow(nil, []vector{batch}, 0), want) {
					t.Fatalf("%x of form %d as %s: %v in a batch, %x and %v alone", value, from.form, c.to, err, want, wantErr)
				}
			}
		}
	}
}
