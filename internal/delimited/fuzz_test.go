package delimited

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"dayclose/internal/table"
)

var fuzzedOptions = []Options{
	{}, {Escape: `\`}, {Enclose: `"`}, {Enclose: "'", Escape: `\`}, {Enclose: `"`, Escape: "none"},
	{Delimiter: "||"}, {Header: "yes"}, {Header: "2", Null: []string{"", "0"}},
}

func addSpellings(f *testing.F) {
	for _, c := range spellings {
		for option := range fuzzedOptions {
			f.Add(at10(c.file), uint8(option))
		}
	}
}

// Where a file is cut into chunks changes neither its rows nor whether it is refused.
func FuzzChunks(f *testing.F) {
	addSpellings(f)
	f.Fuzz(func(t *testing.T, file string, choice uint8) {
		r := reading{opts: fuzzedOptions[choice%8], declared: []table.Schema{loan, nil, untyped("a", "b")}[choice/8%3]}
		whole, wholeErr := r.rows(file)
		r.step = 1 + len(file)/50
		chunked, err := r.rows(file)
		if (err == nil) != (wholeErr == nil) || err == nil && !slices.Equal(whole, chunked) {
			t.Errorf("whole: %q, %v\nchunked: %q, %v", whole, wholeErr, chunked, err)
		}
	})
}

func FuzzQuickEqualsGeneral(f *testing.F) {
	addSpellings(f)
	f.Fuzz(func(t *testing.T, file string, choice uint8) {
		schema := []table.Schema{loan, untyped("a", "b"), {loan[3], loan[2]}}[choice/8%3]
		l, err := Detect([]byte(file), true, fuzzedOptions[choice%8], schema, nil)
		if err != nil {
			return
		}
		d, err := l.Bind(schema, &table.Parser{}, nil)
		if err != nil {
			return
		}
		quick := trace(d, file[l.Skip:], strings.Repeat(file, 64/max(len(file), 1)+2))
		d.quick = false
		if general := trace(d, file[l.Skip:], ""); quick != general {
			t.Errorf("quick: %s\ngeneral: %s", quick, general)
		}
	})
}

// What encoding/csv accepts reads the same here, but for what this package does on purpose.
func FuzzEqualsEncodingCSV(f *testing.F) {
	for _, body := range []string{"1,2\n", "\"a\"\"\",\"b\r\nc\"\r\n\n,x", "\"\",\",\"\n", "a\rb,\"\"\"\"\r", " 1, 2 \n"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		file := "id,v\n" + body
		records, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		special := []string{`\N`, "externalLob", "id,v", "Total,", "TOTAL,", "计,"}
		if err != nil || !utf8.ValidString(body) || slices.ContainsFunc(special, func(s string) bool { return strings.Contains(body, s) }) {
			return
		}
		var want []string
		for _, record := range records[1:] {
			if strings.TrimSpace(record[0]+record[1]) != "" {
				want = append(want, strings.Join(record, "|"))
			}
		}
		r := reading{opts: Options{Null: []string{}}, head: len("id,v\n"), step: 1 + len(body)/50}
		rows, err := r.rows(file)
		got := withoutLines(rows)
		for i := range got {
			got[i] = strings.ReplaceAll(got[i], "\r\n", "\n") // encoding/csv changes a value's line ends
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	})
}
