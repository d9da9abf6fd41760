package delimited

import (
	"fmt"
	"strings"
	"testing"

	"dayclose/internal/table"
)

// trace decodes text that has other bytes behind it, as a chunk in its buffer has.
func trace(d *Decoder, text, behind string) (rows string) {
	err := d.Decode([]byte(text + behind)[:len(text)], func(row table.Row, line int) error {
		rows += fmt.Sprintln(line, row)
		return nil
	})
	return fmt.Sprint(rows, err)
}

func TestQuickRow_EqualsGeneralOnDamagedRows(t *testing.T) {
	columns := table.Schema{
		{Name: "id", Type: table.Type{Kind: table.Int, Bits: 64}}, {Name: "amount", Type: table.Type{Kind: table.Decimal, Precision: 6, Scale: 2}},
		{Name: "note", Type: table.Type{Kind: table.Text}}, {Name: "at", Type: table.Type{Kind: table.DateTime}},
	}
	values := []string{"12345678", "1234.50", "还 a text of thirty-two bytes..", "2020-02-29 23:59:59.0"}
	for range columns { // each kind comes last once
		columns, values = append(columns[1:], columns[0]), append(values[1:], values[0])
		whole := strings.Join(values, ",") + "\n"
		l, err := Detect([]byte(whole+whole), true, Options{Header: "no"}, columns, nil)
		if err != nil {
			t.Fatal(err)
		}
		d, err := l.Bind(columns, &table.Parser{}, nil)
		if err != nil || !strings.HasSuffix(trace(d, whole, ""), "<nil>") {
			t.Fatalf("%q is refused: %v", whole, err)
		}
		for at := range len(whole) {
			texts := []string{whole[:at], whole[:at] + whole[at+1:]}
			for _, b := range []string{"0", "9", ".", ",", "-", " ", "e", "\r", "\n", `"`} {
				texts = append(texts, whole[:at]+b+whole[at+1:], whole[:at]+b+whole[at:])
			}
			for _, text := range texts {
				d.quick = true
				quick := trace(d, text, whole[at:]+whole+whole)
				if d.quick = false; quick != trace(d, text, "") {
					t.Fatalf("%q\nquick: %s\ngeneral: %s", text, quick, trace(d, text, ""))
				}
			}
		}
	}
}
