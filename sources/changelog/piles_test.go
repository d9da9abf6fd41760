package changelog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"dayclose/internal/table"
)

func TestDecodeLines_ByTableEqualsOneByOne(t *testing.T) {
	schema := mysqlSchema(t, benchColumns)
	for _, format := range []Format{Maxwell, Canal, Debezium} {
		random, lines := rand.New(rand.NewPCG(1, 1)), []string{""}
		for range 1000 {
			lines = append(lines, benchUpdate(random, format, fmt.Sprint("t", random.IntN(2*ManyTables)), schema, true))
		}
		var d *Decoder
		var got map[int]string
		route := func(_, name string) *Table {
			return &Table{Schema: schema, Parser: &table.Parser{}, Emit: func(c *Change) error {
				got[d.Line] += fmt.Sprint(name, *c)
				return nil
			}}
		}
		d, got = NewDecoder(format, route), map[int]string{}
		for i, line := range lines {
			d.Line = i
			if err := d.Decode([]byte(line)); err != nil {
				t.Fatal(err)
			}
		}
		want := got
		got = map[int]string{}
		err := d.DecodeLines([]byte(strings.Join(lines, "\n") + "\n" + lines[1][:50]))
		if !errors.Is(err, ErrCutOff) || d.Line != len(lines) || d.piles == nil || len(got) != 1000 || !maps.Equal(got, want) {
			t.Errorf("%v: %d changes, and %v at line %d", format, len(got), err, d.Line)
		}
	}
}

func TestDecodeLines_ByTableFindsALineThatIsNotUTF8(t *testing.T) {
	schema, random := mysqlSchema(t, benchColumns), rand.New(rand.NewPCG(1, 1))
	var lines []string
	for i := range 4 * ManyTables {
		lines = append(lines, benchUpdate(random, Maxwell, fmt.Sprint("t", i), schema, true)+"\n")
	}
	d := NewDecoder(Maxwell, func(_, _ string) *Table {
		return &Table{Schema: schema, Parser: &table.Parser{}, Emit: func(*Change) error { return nil }}
	})
	for i, line := range lines {
		if err := d.DecodeLines([]byte(strings.Join(lines, ""))); err != nil {
			t.Fatal(err)
		}
		lines[i] = strings.Replace(line, "LN", "\xbb\xb9", 1)
		if err := d.Decode([]byte(lines[i])); !errors.Is(err, errEncoding) {
			t.Fatalf("line %d, alone: %v", i, err)
		}
		if err := d.DecodeLines([]byte(strings.Join(lines, ""))); !errors.Is(err, errEncoding) || d.Line != i {
			t.Fatalf("line %d: %v at line %d", i, err, d.Line)
		}
		lines[i] = line
	}
}
