package sources

import (
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
	"dayclose/sources/hbase"
)

func hbaseInput(t *testing.T, query string) (*Input, *table.Parser) {
	zone, _ := clock.LoadZone("+08:00")
	url := "hbase://127.0.0.1/loan?" + query // never connected to
	in := &Input{Paths: []string{url}, Day: clock.Date(2019, 7, 31), Zone: zone, Lookahead: 1, Format: hbaseFormat}
	if err := in.addServer(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	return in, &table.Parser{Clock: clock.Reader{Zone: zone}}
}

func TestCellValues(t *testing.T) {
	number, text := table.Type{Kind: table.Int, Bits: 64}, table.Type{Kind: table.Text}
	stamp := table.Type{Kind: table.DateTime, MySQL: "timestamp"}
	for _, c := range []struct {
		query string
		typ   table.Type
		value string
		stale bool
		want  string
	}{
		{"", number, "12", false, "12"},
		{"", number, "", false, "NULL"},
		{"", number, "null", false, "NULL"},
		{"", number, "\x00\x00\x00\x0c", false, "the cell is binary"},
		{"", text, "", false, ""},
		{"", text, `\N`, false, "NULL"},
		{"", text, "null", false, `"null" could be NULL`},
		{"", text, "old", true, "this version has no cell"},
		{"absent=unchanged", text, "old", true, "old"},
		{"", stamp, "2019-07-30 18:00:00", false, "2019-07-30 18:00:00"},
		{"values=maxwell", stamp, "2019-07-30 18:00:00", false, "2019-07-31 02:00:00"},
		{"values=maxwell", stamp, "0000-00-00 00:00:00", false, "NULL"},
		{"values=maxwell", table.Type{Kind: table.Binary}, "AP8=", false, "AP8="},
	} {
		in, parser := hbaseInput(t, c.query)
		reader := &cellReader{keyRange: in.Parts[0].reader.(*keyRange), request: &Request{Parser: parser}}
		row, err := reader.appendCell(nil, &table.Column{Type: c.typ}, &hbase.Cell{Value: []byte(c.value), Stale: c.stale})
		got := "NULL"
		if err != nil {
			got = err.Error()[:min(len(c.want), len(err.Error()))]
		} else if row.Cell(0) != nil {
			got = c.typ.Text(row.Cell(0))
		}
		if got != c.want || err != nil && c.want == "" {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestWhichVersionsAreOfTheDay(t *testing.T) {
	const before, noon, late, after = "2019-07-30 12:00:00", "2019-07-31 12:00:00", "2019-07-31 23:59:59", "2019-08-01 00:00:02"
	const dated, left = "prefix={yyyymmdd}", "left out"
	for _, c := range []struct {
		query            string
		part             uint32
		op               changelog.Op
		updated, written string
		want             string // the change time
	}{
		{"", 0, changelog.Row, noon, noon, noon},
		{"", 0, changelog.Row, before, noon, before},
		{"", 0, changelog.Row, late, after, late},
		{"", 0, changelog.Row, after, after, left + ", with a note"},
		{"", 0, changelog.Delete, before, noon, noon},
		{"", 0, changelog.Delete, noon, after, left},
		{"time=commit", 0, changelog.Row, noon, after, left},
		{"time=none", 0, changelog.Row, before, noon, left},
		{"time=none", 0, changelog.Row, noon, before, noon},
		{"time=none", 0, changelog.Delete, before, noon, errUndated.Error()},
		{dated, 0, changelog.Delete, noon, after, noon},
		{dated, 1, changelog.Row, late, after, late},
		{dated, 1, changelog.Delete, noon, after, left},
	} {
		in, parser := hbaseInput(t, c.query)
		moment := table.Type{Kind: table.DateTime}
		shape, _ := NewShape(table.Schema{{Name: "id"}, {Name: "create_time", Type: moment}, {Name: "update_time", Type: moment}}, Roles{}, parser)
		got := left
		loader := &Loader{Input: in, Shape: shape, NewAdd: func(int) func(_, _ []byte) error {
			return func(_, encoded []byte) error {
				var v Version
				v.Decode(encoded)
				got = v.Changed.String()
				return nil
			}
		}}
		row, _ := parser.Append(table.Row{}.AppendString("7"), &moment, []byte(before))
		row, _ = parser.Append(row, &moment, []byte(c.updated))
		written, _ := clock.ParseSQL([]byte(c.written))
		change := &changelog.Change{Op: c.op, Row: row, Commit: in.Zone.Instant(written)}
		if err := loader.Request(1).NewSink(0)(change, []byte("7"), Origin{Part: c.part}); err != nil {
			got = err.Error()
		}
		if strings.Contains(strings.Join(in.Notes(), ""), "VERSIONS") && c.op != changelog.Delete {
			got += ", with a note"
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
