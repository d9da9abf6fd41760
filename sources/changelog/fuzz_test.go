package changelog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"dayclose/internal/table"
)

// FuzzDecode holds the fast paths equal to the library's, and both to encoding/json's idea of valid JSON.
func FuzzDecode(f *testing.F) {
	var types []string
	for _, s := range spellings {
		types = append(types, "v "+s.mysqlType)
		for _, l := range s.logs() {
			f.Add(uint8(l.format), uint8(len(types)-1), []byte(l.line))
		}
	}
	types = append(types, loanColumns)
	for _, format := range formats {
		update := message(format, "loan", Update, noon, loan(1, "1.00", `"还款 a\n"`), `{"id":-0,"amount":0.5,"note":null,"x":[{}]}`)
		f.Add(uint8(format), uint8(len(types)-1), []byte(update+"\n"+message(format, "user", Delete, noon, loan(2, "2.00", "null"), "")))
	}
	var schemas []table.Schema
	for _, columns := range types {
		schemas = append(schemas, mysqlSchema(f, columns))
	}
	f.Fuzz(func(t *testing.T, formatNumber, schemaNumber uint8, chunk []byte) {
		format, schema := formats[int(formatNumber)%len(formats)], schemas[int(schemaNumber)%len(schemas)]
		fast, slow := newRecorder(format, schema), newRecorder(format, schema)
		slow.libraryOnly = true
		if schemaNumber >= 128 {
			fast.AbsentIsNull = func(string) bool { return true }
			slow.AbsentIsNull = fast.AbsentIsNull
		}
		lines := bytes.Split(chunk, []byte("\n"))
		// The first round teaches the decoder what to expect in the others.
		for _, line := range slices.Repeat(lines, 3) {
			line = slices.Concat(line, chunk, make([]byte, window))[:len(line)] // the quick ways need bytes behind it
			fast.changes, slow.changes = nil, nil
			got := fmt.Sprint(fast.Decode(line), fast.changes, fast.extras)
			if want := fmt.Sprint(slow.Decode(line), slow.changes, slow.extras); got != want {
				t.Fatalf("%q\nfast:    %s\nlibrary: %s", line, got, want)
			}
			if len(fast.changes) > 0 && (!json.Valid(trim(line)) || !utf8.Valid(line)) {
				t.Fatalf("accepted %q", line)
			}
			for _, c := range fast.changes {
				if c.Op != Truncate && len(beforeImage(c).Split(nil)) != len(schema) {
					t.Fatalf("%q gave the row %q", line, c.Row)
				}
			}
			Detect(line)
		}
		if found, err := Infer(format, lines, func(string, string) bool { return true }); err == nil && len(found.Schema) > 0 {
			_ = newRecorder(format, found.Schema).DecodeLines(chunk) // may refuse, but not panic
		}
	})
}

func FuzzSieve(f *testing.F) {
	for at := range 12 {
		f.Add(strings.Repeat("x", at)+"10654157", "10654157", "a longer needle")
		f.Add(strings.Repeat("x", at)+"a longer needle", "10654157", "a longer needle")
		f.Add(strings.Repeat("x", at)+"1065415", "10654157", "65x")
	}
	f.Fuzz(func(t *testing.T, text, a, b string) {
		want := strings.Contains(text, a) || strings.Contains(text, b) || strings.Contains(text, `\`)
		if got := new(sieve).with([][]byte{[]byte(a), []byte(b)}).passes([]byte(text)); got != want {
			t.Errorf("got %v", got)
		}
	})
}
