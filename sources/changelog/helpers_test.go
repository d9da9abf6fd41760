package changelog

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/table"
)

var formats = []Format{Maxwell, Canal, Debezium, Rows}

// noon is 2019-07-31 12:00:00 in Shanghai, in seconds.
const noon = 1564545600

func mysqlSchema(t testing.TB, columns string) table.Schema {
	t.Helper()
	return parseSchema(t, "CREATE TABLE loan ("+columns+") ENGINE=InnoDB")
}

func hiveSchema(t testing.TB, columns string) table.Schema {
	t.Helper()
	return parseSchema(t, "CREATE EXTERNAL TABLE loan ("+columns+") STORED AS PARQUET")
}

func parseSchema(t testing.TB, statement string) table.Schema {
	t.Helper()
	parsed, err := ddl.Parse([]byte(statement), "")
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Columns
}

var shanghai, _ = clock.LoadZone("Asia/Shanghai")

// A recorder is a decoder for the table credit.loan that keeps what it is told.
type recorder struct {
	*Decoder
	Table
	changes []Change
	lines   []int
	extras  []string
}

func newRecorder(format Format, schema table.Schema) *recorder {
	r := &recorder{}
	r.Table = Table{
		Schema: schema,
		Parser: &table.Parser{Clock: clock.Reader{Zone: shanghai}},
		Extra:  func(field string) { r.extras = append(r.extras, field) },
		Emit: func(c *Change) error {
			kept := *c
			kept.Row, kept.Old = slices.Clone(c.Row), append([]byte(nil), c.Old...)
			r.changes, r.lines = append(r.changes, kept), append(r.lines, r.Line)
			return nil
		},
	}
	r.Decoder = NewDecoder(format, func(_, name string) *Table {
		if name == "loan" || format == Rows {
			return &r.Table
		}
		return nil
	})
	return r
}

func (r *recorder) read(lines ...string) error {
	return r.DecodeLines([]byte(strings.Join(lines, "\n") + "\n"))
}

func (r *recorder) mustRead(t *testing.T, lines ...string) {
	t.Helper()
	if err := r.read(lines...); err != nil {
		t.Fatalf("line %d: %v", r.Line, err)
	}
}

func spellRow(schema table.Schema, row table.Row) string {
	var values []string
	for i, cell := range row.Split(nil) {
		if values = append(values, schema[i].Type.Text(cell)); cell == nil {
			values[i] = "NULL"
		}
	}
	return strings.Join(values, "|")
}

// beforeImage applies Old to the row.
func beforeImage(c Change) table.Row {
	cells := c.Row.Split(nil)
	for old := table.Row(c.Old); len(old) > 0; {
		column, size := binary.Uvarint(old)
		at, more := binary.Uvarint(old[size:])
		if int(at) != len(c.Row)-len(c.Row.Skip(int(column))) {
			panic("Old misplaces a column")
		}
		cells[column], old = old[size+more:].Cut()
	}
	var row table.Row
	for _, cell := range cells {
		row = row.AppendCell(cell)
	}
	return row
}

// want checks the changes, each spelled as "update 1|50.00 was 1|100.00".
func (r *recorder) want(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, c := range r.changes {
		text := [...]string{"row", "insert", "update", "delete", "snapshot", "truncate"}[c.Op] + " " + spellRow(r.Schema, c.Row)
		if len(c.Old) > 0 {
			text += " was " + spellRow(r.Schema, beforeImage(c))
		}
		if c.Op == Update && !c.HasBefore {
			text += " (unsure)"
		}
		got = append(got, strings.TrimSpace(text))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// message wraps JSON rows as the format's program would. For a delete, row is the last image.
func message(format Format, name string, op Op, second int64, row, before string) string {
	switch format {
	case Maxwell:
		if before != "" {
			before = `,"old":` + before
		}
		return fmt.Sprintf(`{"database":"credit","table":%q,"type":%q,"ts":%d,"xid":7,"commit":true,"data":%s%s}`,
			name, [...]string{Insert: "insert", "update", "delete", "bootstrap-insert"}[op], second, row, before)
	case Canal:
		if before = "[" + before + "]"; before == "[]" {
			before = "null"
		}
		return fmt.Sprintf(`{"data":[%s],"database":"credit","es":%d000,"id":3,"isDdl":false,"mysqlType":null,"old":%s,"pkNames":["id"],"sql":"","table":%q,"ts":1700000000123,"type":%q}`,
			row, second, before, name, [...]string{Insert: "INSERT", "UPDATE", "DELETE", "INIT"}[op])
	case Debezium:
		if op == Delete {
			row, before = "null", row
		} else if before == "" {
			before = "null"
		}
		return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"connector":"mysql","ts_ms":%d000,"snapshot":"false","db":"credit","table":%q,`+
			`"server_id":1,"gtid":null,"file":"mysql-bin.000012","pos":484,"row":0},"op":%q,"ts_ms":1700000000123}`,
			before, row, second, name, [...]string{Insert: "c", "u", "d", "r"}[op])
	}
	return row
}

func insert(format Format, row string) string { return message(format, "loan", Insert, noon, row, "") }

// enveloped puts a Debezium message under a schema that has the given fields.
func enveloped(fields, payload string) string {
	return `{"schema":{"type":"struct","fields":[{"type":"struct","fields":[` + fields + `],"optional":true,"field":"after"}]},"payload":` + payload + `}`
}
