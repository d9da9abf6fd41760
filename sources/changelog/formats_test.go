package changelog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

func TestMaxwellOrderFields(t *testing.T) {
	r := newRecorder(Maxwell, mysqlSchema(t, "id int"))
	for _, fields := range []string{
		`"xid":18446744073709551615,"commit":true,"position":"db.1-bin.000010:4294967296","server_id":1`,
		`"xid":5,"xoffset":0,"position":"db.1-bin.000009:4","server_id":1`,
		`"position":"db.1-bin.000009:4","server_id":2`,
		`"position":"other.000009:4","server_id":2`,
		`"comment":"none"`,
	} {
		r.mustRead(t, `{"data":{"id":1},"database":"credit","table":"loan","type":"insert","ts":1564545600,`+fields+`}`)
	}
	var got []string
	for _, c := range r.changes {
		got = append(got, fmt.Sprint(c.HasXid, c.Xid, c.HasPlace, c.Place, c.HasPosition, c.File, c.Offset))
	}
	want := []string{
		"true 18446744073709551615 true 4294967295 true 10 4294967296", "true 5 true 0 true 9 4",
		"false 0 false 0 true 9 4", "false 0 false 0 true 9 4", "false 0 false 0 false 0 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if c := r.changes; c[0].Server != c[1].Server || c[1].Server == c[2].Server || c[2].Server == c[3].Server {
		t.Errorf("servers: %+v", c)
	}
	wantError(t, r.read(`{"database":"credit","table":"loan","type":"insert","ts":1,"position":"12","data":{"id":1}}`), "binlog")
}

func TestMaxwellWithoutNulls(t *testing.T) {
	r := newRecorder(Maxwell, mysqlSchema(t, loanColumns+", memo text"))
	r.AbsentIsNull = func(column string) bool { return column == "note" }
	update := func(data, old string) string { return message(Maxwell, "loan", Update, noon, data, old) }
	r.mustRead(t,
		update(`{"id":1,"amount":1,"memo":""}`, `{"note":"a"}`),
		update(`{"id":2,"amount":1,"note":"b","memo":""}`, `{"id":1}`), // note may have been NULL
		update(`{"id":2,"amount":1,"note":"b","memo":null}`, `{"amount":2}`))
	r.want(t, "update 1|1.00|NULL| was 1|1.00|a|", "update 2|1.00|b| was 1|1.00|b| (unsure)", "update 2|1.00|b|NULL was 2|2.00|b|NULL")
}

func TestControlMessages(t *testing.T) {
	const source = `"source":{"ts_ms":1564545600000,"db":"credit","table":"loan","file":"b.1","pos":4,"row":0}`
	for format, lines := range map[Format][]string{
		Maxwell: {
			`{"database":"credit","table":"loan","type":"bootstrap-start","ts":1564545600,"data":{}}`,
			`{"database":"credit","table":"loan","type":"bootstrap-complete","ts":1564545600,"data":{}}`,
			`{"type":"table-alter","database":"credit","table":"loan","old":{"columns":[{"name":"id"}]},"def":{},"ts":1564545600000,"sql":"alter"}`,
			`{"type":"database-create","database":"x","charset":"utf8","ts":1564545600000,"sql":"create database x"}`,
		},
		Canal: {
			`{"data":null,"database":"credit","es":1564545600000,"isDdl":true,"old":null,"sql":"alter","table":"loan","type":"ALTER"}`,
			`{"data":null,"database":"","es":1564545600000,"isDdl":false,"sql":"insert ...","table":"loan","type":"QUERY"}`,
			`{"data":null,"database":"credit","es":1564545600000,"isDdl":false,"sql":"insert ...","table":"loan","type":"INSERT"}`,
		},
		Debezium: {
			`{` + source + `,"databaseName":"credit","ddl":"alter","tableChanges":[]}`,
			`{"status":"BEGIN","id":"1","event_count":null,"data_collections":null}`,
			`{"ts_ms":1564545600000}`, `{"schema":{},"payload":{"ts_ms":1564545600000}}`, `{"schema":null,"payload":null}`,
			`{` + source + `,"op":"m","message":{}}`,
		},
	} {
		r := newRecorder(format, mysqlSchema(t, "id int"))
		r.mustRead(t, insert(format, `{"id":1}`), insert(format, `{"id":1}`))
		r.mustRead(t, lines...)
		if seen, controls := r.Seen(); len(r.changes) != 2 || seen[0].Changes != 2 || int(controls) != len(lines) || len(r.extras) > 0 {
			t.Errorf("%v: seen %+v, %d controls, extras %q", format, seen, controls, r.extras)
		}
		for _, line := range lines {
			if got, ok := Detect([]byte(line)); ok && got != format {
				t.Errorf("%s: detected %v", line, got)
			}
		}
	}
	for format, line := range map[Format]string{
		Canal:    `{"data":null,"database":"credit","es":1564545600000,"isDdl":true,"sql":"truncate loan","table":"loan","type":"TRUNCATE"}`,
		Debezium: `{"before":null,"after":null,` + source + `,"op":"t"}`,
	} {
		r := newRecorder(format, mysqlSchema(t, "id int"))
		r.Needles = [][]byte{[]byte("a key")}
		r.mustRead(t, line)
		r.want(t, "truncate")
	}
}

func TestDetectLeavesRowsAndTombstones(t *testing.T) {
	for _, line := range []string{"", "null", "{}", "[1]", "1,a", `{"id":1`} {
		if format, ok := Detect([]byte(line)); ok {
			t.Errorf("%q: detected %v", line, format)
		}
	}
	for _, line := range []string{`{"id":1,"type":"a","data":{"b":1},"ts":1}`, `{"id":1,"op":"u","source":"app"}`, `{"id":1,"schema":"a","payload":{}}`} {
		if format, ok := Detect([]byte(line)); !ok || format != Rows {
			t.Errorf("%s: detected %v, %v", line, format, ok)
		}
	}
}

func TestRowsOfStrings(t *testing.T) {
	r := newRecorder(Rows, mysqlSchema(t, "a int, b datetime, c text"))
	r.mustRead(t, `{"a":"","b":"\\N","c":"null"}`, `{"a":"7","b":1564545600000,"c":""}`)
	r.want(t, "row NULL|NULL|null", "row 7|2019-07-31 12:00:00|")
}

func TestCanalMessageOfManyRows(t *testing.T) {
	r := newRecorder(Canal, mysqlSchema(t, loanColumns))
	rows := loan(1, "1.00", "null") + "," + loan(2, "2.00", `"b"`)
	r.mustRead(t, message(Canal, "loan", Update, noon, rows, `{"amount":"9.0"},{"amount":"2.0","note":null}`), message(Canal, "user", Insert, noon, rows, ""))
	r.want(t, "update 1|1.00|NULL was 1|9.00|NULL", "update 2|2.00|b was 2|2.00|NULL")
	if seen, _ := r.Seen(); r.changes[0].Place != 0 || r.changes[1].Place != 1 || seen[0].Changes != 2 || seen[1].Changes != 2 {
		t.Errorf("changes %+v, seen %+v", r.changes, seen)
	}
	wantError(t, r.read(message(Canal, "loan", Update, noon, rows, `{"amount":"9.0"}`)), "2 rows in data but 1 in old")
}

func TestCanalLabelsFollowEachMessage(t *testing.T) {
	r := newRecorder(Canal, mysqlSchema(t, "v enum('b','a')"))
	line := func(mysqlType, v string) string { return spelling{mysqlType: mysqlType, canal: v}.logs()["Canal"].line }
	r.mustRead(t, line("enum('a','b')", `"1"`), line("enum('a','b')", `"1"`), line("enum('b','a')", `"1"`), line("enum", `"1"`))
	r.want(t, "insert a", "insert a", "insert b", "insert b")
	wantError(t, r.read(line("enum('a','b')", `"3"`)), "past the 2")
	wantError(t, newRecorder(Canal, hiveSchema(t, "v string")).read(line("enum", `"1"`)), "--schema")
}

func TestDebeziumScaleFollowsEachEnvelope(t *testing.T) {
	r := newRecorder(Debezium, mysqlSchema(t, "v decimal(18,4)"))
	for _, scale := range []string{"2", "2", "2", "4"} {
		r.mustRead(t, enveloped(`{"field":"v",`+connectDecimal("18", scale)+`}`, insert(Debezium, `{"v":"JxA="}`)))
	}
	r.want(t, "insert 100.0000", "insert 100.0000", "insert 100.0000", "insert 1.0000")
}

func TestDebeziumValuesWithTwoReadings(t *testing.T) {
	for _, test := range []struct {
		schema     table.Schema
		row        string
		want, stop string
	}{
		{mysqlSchema(t, "a decimal(10,0), b decimal(9,2)"), `{"a":"1234","b":"1.00"}`, "1234|1.00", ""},
		{mysqlSchema(t, "a decimal(10,0), b decimal(9,2)"), `{"a":"1234","b":"ZA=="}`, "-2658824|1.00", ""},
		{mysqlSchema(t, "a decimal(10,0), b decimal(9,2)"), `{"a":"1234","b":null}`, "", "digits or base64"},
		{mysqlSchema(t, "a decimal(10,0)"), `{"a":"123"}`, "123", ""},
		{mysqlSchema(t, "a decimal(5,0)"), `{"a":"1234"}`, "1234", ""},
		{mysqlSchema(t, "a decimal(10,0) unsigned"), `{"a":"1234"}`, "1234", ""},
		{mysqlSchema(t, "a decimal(4,2)"), `{"a":"JxA="}`, "", "too large"},
		{mysqlSchema(t, "a decimal(18,2)"), `{"a":1.2345678901234568E15}`, "", "through a double"},
		{mysqlSchema(t, "a bigint"), `{"a":1.2345678901234568E18}`, "", "through a double"},
		{mysqlSchema(t, "a datetime(6)"), `{"a":1564603200000}`, "", "milliseconds or microseconds"},
		{mysqlSchema(t, "a datetime"), `{"a":1564603200000000}`, "", "year"},
		{mysqlSchema(t, "a time"), `{"a":36001000}`, "", "milliseconds or microseconds"},
		{mysqlSchema(t, "a timestamp"), `{"a":"2019-07-31 02:00:00"}`, "", "has no zone"},
		{mysqlSchema(t, "a text"), `{"a":"__debezium_unavailable_value"}`, "", "binlog_row_image=FULL"},
		{hiveSchema(t, "a decimal(18,2)"), `{"a":"JxA="}`, "", "without its scale"},
		{hiveSchema(t, "a decimal(20,0)"), `{"a":-1}`, "", "negative or a large BIGINT UNSIGNED"},
		{hiveSchema(t, "a timestamp, b timestamp"), `{"a":1564603200000,"b":1564603200000000}`, "2019-07-31 20:00:00|2019-07-31 20:00:00", ""},
		{hiveSchema(t, "a string"), `{"a":1564603200000}`, "", "a number or a DATETIME"},
		{hiveSchema(t, "a string"), `{"a":"JxA="}`, "", "text, bytes or a DECIMAL"},
		{hiveSchema(t, "a string, b string"), `{"a":"100.00","b":7}`, "100.00|7", ""},
	} {
		t.Run(test.row, func(t *testing.T) {
			r := newRecorder(Debezium, test.schema)
			for range 3 {
				if r.changes = nil; test.stop != "" {
					wantError(t, r.read(insert(Debezium, test.row)), "column a", test.stop)
					continue
				}
				r.mustRead(t, insert(Debezium, test.row))
				r.want(t, "insert "+test.want)
			}
		})
	}
}

func TestDebeziumSource(t *testing.T) {
	r := newRecorder(Debezium, mysqlSchema(t, "id int"))
	r.mustRead(t, strings.Replace(insert(Debezium, `{"id":1}`), `"row":0`, `"row":3`, 1),
		`{"after":{"id":2},"source":{"ts_ms":0,"snapshot":"last","db":"credit","table":"loan","file":"","pos":0},"op":"c","ts_ms":1564545600123}`)
	r.want(t, "insert 1", "snapshot 2")
	if c := r.changes[0]; !c.HasPosition || c.File != 12 || c.Offset != 484 || c.Place != 3 || c.HasXid || c.Commit != noon*clock.Second {
		t.Errorf("%+v", c)
	}
	if c := r.changes[1]; c.HasPosition || c.Commit != noon*clock.Second+123*clock.Millisecond {
		t.Errorf("%+v", c)
	}
	wantError(t, r.read(message(Debezium, "loan", Delete, noon, "null", "")), "holds no row")
	wantError(t, r.read(message(Debezium, "loan", Update, noon, `{"id":1}`, `{}`)), "lacks column id")
}

func TestInfer(t *testing.T) {
	decimal := spelling{mysqlType: "decimal(18,2)", maxwell: "1.0", canal: `"1.0"`, debezium: `"ZA=="`, connect: connectDecimal("18", "2")}.logs()
	for _, test := range []struct {
		format Format
		lines  []string
		want   string
	}{
		{Maxwell, []string{
			"null", message(Maxwell, "user", Insert, noon, `{"name":1}`, ""), insert(Maxwell, `{"ID":1,"b":2}`),
			`{"database":"credit","table":"loan","type":"table-alter","old":{"columns":[]},"ts":1}`,
			message(Maxwell, "loan", Update, noon, `{"id":1,"a":2}`, `{"c":1}`), `{"database":"cre`,
		}, "id STRING, b STRING, a STRING, c STRING, key []"},
		{Maxwell, []string{message(Maxwell, "user", Insert, noon, `{"name":1}`, "")}, "key []"},
		{Canal, []string{decimal["Canal"].line}, "v DECIMAL(18,2), key [id]"},
		{Debezium, []string{decimal["enveloped Debezium"].line}, "v DECIMAL(18,2), key []"},
		{Debezium, []string{message(Debezium, "loan", Delete, noon, `{"v":1}`, "")}, "v STRING, key []"},
		{Rows, []string{`{"Loan No":1}`, `{"b":null}`}, "loan_no STRING, b STRING, key []"},
	} {
		var sample [][]byte
		for _, line := range test.lines {
			sample = append(sample, []byte(line))
		}
		found, err := Infer(test.format, sample, func(_, name string) bool { return name != "user" })
		got := ""
		for _, column := range found.Schema {
			got += column.Name + " " + column.Type.String() + ", "
		}
		if got += fmt.Sprint("key ", found.Key); err != nil || got != test.want {
			t.Errorf("%v: got %q, %v; want %q", test.format, got, err, test.want)
		}
	}
}

func TestUntypedValuesStayAsSpelled(t *testing.T) {
	r := newRecorder(Maxwell, table.Schema{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}})
	r.mustRead(t, insert(Maxwell, `{"a":0E-8,"b":18446744073709551615.10,"c":{"x":[1]},"d":true}`))
	r.want(t, `insert 0E-8|18446744073709551615.10|{"x":[1]}|true`)
}
