package changelog

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

const null = `\N`

// A spelling is one MySQL value as MySQL prints it in Shanghai and as each program writes it.
type spelling struct {
	mysqlType, text          string
	maxwell, canal, debezium string
	connect                  string // Debezium's declaration
}

func named(kind, name string) string {
	return `"type":"` + kind + `","name":"io.debezium.` + name + `"`
}

func connectDecimal(precision, scale string) string {
	return `"type":"bytes","name":"` + decimalEncoding + `","parameters":{"scale":"` + scale + `","connect.decimal.precision":"` + precision + `"}`
}

var spellings = []spelling{
	{"tinyint(1)", "2", `2`, `"2"`, `2`, `"type":"int16"`},
	{"bigint", "-9223372036854775808", `-9223372036854775808`, `"-9223372036854775808"`, `-9223372036854775808`, `"type":"int64"`},
	{"int unsigned", "4294967295", `4294967295`, `"4294967295"`, `4294967295`, `"type":"int64"`},
	{"bigint unsigned", "18446744073709551615", `18446744073709551615`, `"18446744073709551615"`, `-1`, `"type":"int64"`},
	{"bigint unsigned", "18446744073709551615", `18446744073709551615`, `"18446744073709551615"`, `"AP//////////"`, connectDecimal("20", "0")},
	{"decimal(18,2)", "100.00", `100.00`, `"100.0"`, `"JxA="`, connectDecimal("18", "2")},
	{"decimal(18,2)", "-0.01", `-0.01`, `"-0.01"`, `"/w=="`, connectDecimal("18", "2")},
	{"decimal(18,2)", "-26588.24", `-26588.24`, `"-26588.24"`, `"1234"`, connectDecimal("18", "2")},
	{"decimal(18,2)", "9007199254740993.01", `9007199254740993.01`, `"9007199254740993.01"`, `"9007199254740993.01"`, `"type":"string"`},
	{"decimal(18,2)", "12345678.90", `12345678.90`, `"12345678.9"`, `1.23456789E7`, `"type":"double"`},
	{"decimal(18,8)", "0", `0E-8`, `"0.00000000"`, `"AA=="`, connectDecimal("18", "8")},
	{"decimal(18,8)", "0.0000001", `1.0E-7`, `"0.00000010"`, `"Cg=="`, connectDecimal("18", "8")},
	{"decimal(65,30)", "1", `1.` + strings.Repeat("0", 30), `"1.0"`, `"DJ8snNBGdO3qQAAAAA=="`, connectDecimal("65", "30")},
	{"float", "1.1", `1.1`, `"1.1"`, `1.100000023841858`, `"type":"double"`},
	{"double", "0.0005", `5.0E-4`, `"5.0E-4"`, `5.0E-4`, `"type":"double"`},
	{"bit(1)", "true", `1`, `"1"`, `true`, `"type":"boolean"`},
	{"bit(10)", "513", `513`, `"513"`, `"AQI="`, named("bytes", "data.Bits")},
	{"bit(64)", "18446744073709551615", `18446744073709551615`, `"18446744073709551615"`, `"//////////8="`, named("bytes", "data.Bits")},
	{"year", "2019", `2019`, `"2019"`, `2019`, named("int32", "time.Year")},
	{"date", "2019-07-31", `"2019-07-31"`, `"2019-07-31"`, `18108`, named("int32", "time.Date")},
	{"date", "1969-12-31", `"1969-12-31"`, `"1969-12-31"`, `-1`, named("int32", "time.Date")},
	{"date", null, `"0000-00-00"`, `"0000-00-00"`, `null`, named("int32", "time.Date")},
	{"time", "-838:59:59", `"-838:59:59"`, `"-838:59:59"`, `-3020399000000`, named("int64", "time.MicroTime")},
	{"time(3)", "10:00:00.12", `"10:00:00.120"`, `"10:00:00.120"`, `36000120000`, named("int64", "time.MicroTime")},
	{"datetime", "2019-07-31 20:00:00.0", `"2019-07-31 20:00:00"`, `"2019-07-31 20:00:00"`, `1564603200000`, named("int64", "time.Timestamp")},
	{"datetime", "9999-12-31 23:59:59.0", `"9999-12-31 23:59:59"`, `"9999-12-31 23:59:59"`, `253402300799000`, named("int64", "time.Timestamp")},
	{"datetime(6)", "2019-07-31 20:00:00.12", `"2019-07-31 20:00:00.120000"`, `"2019-07-31 20:00:00.120000"`, `1564603200120000`, named("int64", "time.MicroTimestamp")},
	{"datetime", null, `"0000-00-00 00:00:00"`, `"0000-00-00 00:00:00"`, `null`, named("int64", "time.Timestamp")},
	{"timestamp", "2019-07-31 02:00:00.0", `"2019-07-30 18:00:00"`, `"2019-07-31 02:00:00"`, `"2019-07-30T18:00:00Z"`, named("string", "time.ZonedTimestamp")},
	{"timestamp(3)", "1988-07-01 09:00:00.5", `"1988-07-01 00:00:00.500"`, `"1988-07-01 09:00:00.500"`, `"1988-06-30T19:00:00.5-05:00"`, named("string", "time.ZonedTimestamp")},
	{"timestamp", null, `"0000-00-00 00:00:00"`, `"0000-00-00 00:00:00"`, `"1970-01-01T00:00:00Z"`, named("string", "time.ZonedTimestamp")},
	{"enum('2','1')", "1", `"1"`, `"2"`, `"1"`, named("string", "data.Enum")},
	{"set('a','b','c')", "a,c", `["a","c"]`, `"5"`, `"a,c"`, named("string", "data.EnumSet")},
	{"set('a','b','c')", "", `[]`, `"0"`, `""`, named("string", "data.EnumSet")},
	{"json", `{"a": [1, 2.50], "b": "x y"}`, `{"a":[1,2.50],"b":"x y"}`, `"{\"a\": [1, 2.50], \"b\": \"x y\"}"`, `"{\"a\":[1,2.50],\"b\":\"x y\"}"`, named("string", "data.Json")},
	{"json", `"12"`, `"12"`, `"\"12\""`, `"\"12\""`, named("string", "data.Json")},
	{"blob", "\x00\xff\xe9a", `"AP/pYQ=="`, `"\u0000ÿéa"`, `"AP/pYQ=="`, `"type":"bytes"`},
	{"text", "😀 \"q\"\n", `"\uD83D\uDE00 \"q\"\n"`, `"😀 \"q\"\n"`, `"😀 \"q\"\n"`, `"type":"string"`},
	{"varchar(9)", "JxA=", `"JxA="`, `"JxA="`, `"JxA="`, `"type":"string"`},
}

// A log is a format and a message in it.
type log struct {
	format Format
	line   string
}

func (s spelling) logs() map[string]log {
	row := func(v string) string { return `{"v":` + v + `}` }
	return map[string]log{
		"Maxwell":            {Maxwell, insert(Maxwell, row(s.maxwell))},
		"Canal":              {Canal, strings.Replace(insert(Canal, row(s.canal)), `"mysqlType":null`, `"mysqlType":{"v":"`+s.mysqlType+`"}`, 1)},
		"Debezium":           {Debezium, insert(Debezium, row(s.debezium))},
		"enveloped Debezium": {Debezium, enveloped(`{"field":"v",`+s.connect+`}`, insert(Debezium, row(s.debezium)))},
	}
}

func TestEachTypeGivesTheCellOfItsText(t *testing.T) {
	for _, s := range spellings {
		schema := mysqlSchema(t, "v "+s.mysqlType)
		want := table.Row(nil).AppendNull()
		if s.text != null {
			var err error
			if want, err = new(table.Parser).Append(nil, &schema[0].Type, []byte(s.text)); err != nil {
				t.Fatal(err)
			}
		}
		for name, l := range s.logs() {
			r := newRecorder(l.format, schema)
			if err := r.read(l.line); err != nil {
				t.Errorf("%s %s from %s: %v", s.mysqlType, s.text, name, err)
			} else if got := r.changes[0].Row; !bytes.Equal(got, want) {
				t.Errorf("%s %s from %s: got %s", s.mysqlType, s.text, name, spellRow(schema, got))
			}
		}
	}
}

func TestTimestampNeedsAZone(t *testing.T) {
	for format, v := range map[Format]string{Maxwell: `"2019-07-30 18:00:00"`, Debezium: `"2019-07-30T18:00:00Z"`} {
		r := newRecorder(format, mysqlSchema(t, "v timestamp"))
		r.Parser = &table.Parser{}
		if err := r.read(insert(format, `{"v":`+v+`}`)); !errors.Is(err, clock.ErrNoZone) {
			t.Errorf("%v: %v", format, err)
		}
	}
}

func TestDeclaredTypesServeAHiveSchema(t *testing.T) {
	for _, test := range []struct {
		hiveType string
		spelling spelling
	}{
		{"string", spelling{mysqlType: "decimal(18,2)", text: "100.00", canal: `"100.00"`, debezium: `"JxA="`, connect: connectDecimal("18", "2")}},
		{"decimal(20,4)", spelling{mysqlType: "decimal(18,2)", text: "100.0000", canal: `"100.00"`, debezium: `"JxA="`, connect: connectDecimal("18", "2")}},
		{"double", spelling{mysqlType: "decimal(18,2)", text: "100", canal: `"100.00"`, debezium: `"JxA="`, connect: connectDecimal("18", "2")}},
		{"string", spelling{mysqlType: "datetime", text: "2019-07-31 20:00:00", canal: `"2019-07-31 20:00:00"`, debezium: `1564603200000`, connect: named("int64", "time.Timestamp")}},
		{"string", spelling{mysqlType: "timestamp", text: "2019-07-31 02:00:00", canal: `"2019-07-31 02:00:00"`, debezium: `"2019-07-30T18:00:00Z"`, connect: named("string", "time.ZonedTimestamp")}},
		{"string", spelling{mysqlType: "enum('New','Paid')", text: "Paid", canal: `"2"`, debezium: `"Paid"`, connect: named("string", "data.Enum")}},
		{"string", spelling{mysqlType: "varbinary(4)", text: "é", canal: `"Ã©"`, debezium: `"w6k="`, connect: `"type":"bytes"`}},
	} {
		for _, name := range []string{"Canal", "enveloped Debezium"} {
			l := test.spelling.logs()[name]
			r := newRecorder(l.format, hiveSchema(t, "v "+test.hiveType))
			r.mustRead(t, l.line)
			r.want(t, "insert "+test.spelling.text)
		}
	}
}
