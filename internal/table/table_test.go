package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	untyped  = &Type{}
	text     = &Type{Kind: Text}
	integer  = &Type{Kind: Int, Bits: 32}
	bigint   = &Type{Kind: Int, Bits: 64}
	money    = &Type{Kind: Decimal, Precision: 18, Scale: 2}
	float    = &Type{Kind: Float, Bits: 32}
	double   = &Type{Kind: Float, Bits: 64}
	date     = &Type{Kind: Date}
	dateTime = &Type{Kind: DateTime}
)

func cell(t *testing.T, column *Type, spelling string) Cell {
	t.Helper()
	row, err := new(Parser).Append(nil, column, []byte(spelling))
	if err != nil {
		t.Fatal(err)
	}
	return row.Cell(0)
}

// expect checks a row of one cell, or an error if want starts with !.
func expect(t *testing.T, column *Type, from string, row Row, err error, want string) {
	t.Helper()
	cause, refused := strings.CutPrefix(want, "!")
	if refused != (err != nil) || refused && (len(row) > 0 || !strings.Contains(err.Error(), cause)) || !refused && column.Text(row.Cell(0)) != want {
		t.Errorf("%q as %s gives %x, %v; want %s", from, column, row, err, want)
	}
}

func TestCellsOfAnyLength(t *testing.T) {
	cells := []Cell{nil}
	for _, size := range []int{0, 1, 126, 127, 128, 16382, 16383, 1 << 21} {
		cells = append(cells, bytes.Repeat([]byte{0x80}, size))
	}
	var row Row
	for _, c := range cells {
		row = row.AppendCell(c)
	}
	if !slices.EqualFunc(row.Split(nil), cells, Cell.Equal) || cells[0].Equal(cells[1]) {
		t.Error("the cells changed")
	}
}

func TestSpellings(t *testing.T) {
	for column, cases := range map[*Type]map[string]string{
		money: {
			" +100 ": "100.00", "1.5E2": "150.00", "1,234.50": "1234.50", "1.234,5": "1234.50", "1\u00a0234,5": "1234.50", "1,234,567": "1234567.00",
			"1,234": "!thousands", "0.001": "!does not round", "1e16": "!too large", "1.23457E+14": "!spreadsheet", "¥5": "!not a number", "": "!not a number",
		},
		integer:                              {"true": "1", "7.00": "7", "2147483648": "!too large", "2019-01-01": "!it is a time", "x": "!not a number"},
		{Kind: Int, Bits: 32, MySQL: "year"}: {"2019-01-01": "2019"},
		double:                               {"1.23456789E7": "12345678.9", "-0.0": "0", "NaN": "!not a number", "0x10p0": "!not a number", "1e999": "!not a number"},
		float:                                {"0.1": "0.1"},
		{Kind: Bool}:                         {"TRUE": "true", "0": "false", "2": "!neither"},
		date:                                 {"20190731": "2019-07-31", "2019-07-31 00:00:00.0": "2019-07-31", "2019-07-31 08:00:00": "!time of day"},
		dateTime:                             {"2019-07-31 10:00:00.120": "2019-07-31 10:00:00.12", "0000-00-00 00:00:00": ""},
		{Kind: Time}:                         {"-838:59:59.500": "-838:59:59.5", "9:05": "09:05:00", "-00:00:00.0": "00:00:00", "10:60:00": "!not a time"},
		{Kind: JSON}:                         {`{"a": [1.50, " "]}`: `{"a":[1.50," "]}`, "{": "!as JSON"},
	} {
		for spelling, want := range cases {
			row, err := new(Parser).Append(nil, column, []byte(spelling))
			expect(t, column, spelling, row, err, want)
		}
	}
}

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		from, to    *Type
		value, want string
	}{
		{integer, money, "7", "7.00"},
		{money, bigint, "7.5", "!does not round"},
		{bigint, integer, "4294967295", "!too large"},
		{double, money, "0.1", "0.10"},
		{float, double, "0.1", "0.1"},
		{bigint, date, "20190731", "2019-07-31"},
		{date, dateTime, "2019-07-31", "2019-07-31 00:00:00"},
		{money, untyped, "7", "7.00"},
		{&Type{Kind: Binary}, text, "\xbc", "!not UTF-8"},
	} {
		row, err := new(Parser).Convert(nil, c.to, c.from, cell(t, c.from, c.value))
		expect(t, c.to, c.value, row, err, c.want)
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		column *Type
		a, b   string
		same   bool
	}{
		{untyped, "100.0", "1E2", true},
		{untyped, "007", "7", false},
		{untyped, "", "0", false},
		{untyped, "2019-07-31 10:00:00.0", "2019-07-31 10:00:00", true},
		{text, "100.0", "100", false},
		{text, "a\r\nb", "ab", true},
		{dateTime, "2019-07-31 10:00:00.123456", "2019-07-31 10:00:00.123", true},
		{dateTime, "2019-07-31 10:00:00.123", "2019-07-31 10:00:00.124", false},
		{float, "1234.5677", "1234.57", true},
		{float, "1234.5677", "1234.5688", false},
		{double, "1234.5677", "1234.57", false},
	} {
		a, b := cell(t, c.column, c.a), cell(t, c.column, c.b)
		if c.column.Same(a, b) != c.same || c.column.Same(b, a) != c.same || c.column.Same(a, nil) {
			t.Errorf("%q and %q as %s", c.a, c.b, c.column)
		}
	}
}

func TestChangeTimes(t *testing.T) {
	for _, column := range []*Type{untyped, bigint, date, dateTime, {Kind: Decimal, Precision: 8}} {
		if got, err := new(Parser).Time(column, cell(t, column, "20190731")); err != nil || got.String() != "2019-07-31 00:00:00" {
			t.Errorf("%s gives %s, %v", column, got, err)
		}
	}
}

func TestKeys(t *testing.T) {
	columns := Schema{{Name: "id", Type: *bigint}, {Name: "code", Type: *text}}
	for spelling, want := range map[string]string{"7,008": `[7,"008"]`, `[9223372036854775807, "a,<b"]`: `[9223372036854775807,"a,<b"]`} {
		if key, err := new(Parser).ParseKey(columns, spelling); err != nil || columns.KeyText(key) != want {
			t.Errorf("%s gives %x, %v", spelling, key, err)
		}
	}
	if _, err := new(Parser).ParseKey(columns, "7"); !strings.Contains(fmt.Sprint(err), "needs 2 values") {
		t.Error(err)
	}
}

func TestSchemaSurvivesJSON(t *testing.T) {
	var schema, back Schema
	for kind := range DateTime + 1 {
		schema = append(schema, Column{Name: fmt.Sprint(kind), Type: Type{Kind: kind, Scale: 1, Labels: []string{"a"}}})
	}
	stored, _ := json.Marshal(schema)
	if err := json.Unmarshal(stored, &back); err != nil || !reflect.DeepEqual(back, schema) {
		t.Errorf("%s: %v", stored, err)
	}
}

func TestProjection(t *testing.T) {
	names, want := []string{"a", "b", "c"}, Schema{{Name: "c"}, {Name: "new"}, {Name: "a"}}
	if _, err := Project(names, want, nil); !strings.Contains(fmt.Sprint(err), "--absent-is-null new") {
		t.Error(err)
	}
	p, err := Project(names, want, func(string) bool { return true })
	if err != nil || p.Types[1] != nil {
		t.Fatal(p, err)
	}
	if got := p.Arrange(Row(nil).AppendString("a").AppendString("c")); !bytes.Equal(got, Row(nil).AppendString("c").AppendNull().AppendString("a")) {
		t.Errorf("%q", got)
	}
}
