package changelog

import (
	"fmt"
	"strings"
	"testing"
)

// Each damaged message lies on a whole one, so that a quick way which runs past its end finds the rest.
func TestQuickWays_EqualTheLibraryOnDamagedMessages(t *testing.T) {
	schema := mysqlSchema(t, "id bigint, a_name_of_seventeen decimal(6,2), a_name_of_twenty_six_bytes int, note varchar(40), at datetime")
	const row = `{"id":12345678,"a_name_of_seventeen":1234.50,"a_name_of_twenty_six_bytes":null,"note":"还 thirty bytes of usual text","at":"2020-02-29 23:59:59"}`
	for _, format := range formats {
		whole := message(format, "loan", Update, noon, row, strings.Replace(row, "1234.50", "0.05", 1))
		if format == Debezium {
			whole = strings.Replace(whole, `"2020-02-29 23:59:59"`, "1583020799000", 1)
		}
		fast, slow := newRecorder(format, schema), newRecorder(format, schema)
		slow.libraryOnly = true
		compare := func(text string, size int) {
			t.Helper()
			line := []byte(text + strings.Repeat(whole, 2))[:size]
			fast.changes, slow.changes = nil, nil
			if got, want := fmt.Sprint(fast.Decode(line), fast.changes), fmt.Sprint(slow.Decode(line), slow.changes); got != want {
				t.Fatalf("%q\nfast:    %s\nlibrary: %s", line, got, want)
			}
		}
		for range 3 { // it learns the usual fields
			compare(whole, len(whole))
		}
		if len(fast.changes) != 1 {
			t.Fatalf("%s: the whole message gave %v", format, fast.changes)
		}
		for at := range whole {
			compare(whole, at)
			compare(whole[:at]+whole[at+1:], len(whole)-1)
			for _, b := range []byte("09.,}\"\\ x\x01\xff") {
				compare(whole[:at]+string([]byte{b})+whole[at+1:], len(whole))
				compare(whole[:at]+string([]byte{b})+whole[at:], len(whole)+1)
			}
		}
	}
}

func TestQuickFields_RefuseAFieldThatOccursTwice(t *testing.T) {
	schema := mysqlSchema(t, "a int, b int, c int")
	for _, rows := range [][]string{
		{`{"a":1,"b":2,"c":3}`, `{"a":1,"b":2,"c":3,"b":4}`},
		{`{"a":1,"b":2,"c":3}`, `{"c":3,"a":1,"b":2,"c":4}`},
		{`{"a":1,"b":2,"c":3}`, `{"a":1,"c":3,"b":2}`, `{"a":1,"b":2,"c":3,"b":4}`},
	} {
		r := newRecorder(Rows, schema)
		for i, row := range rows {
			err := r.Decode([]byte(row + strings.Repeat(" ", 2*window))[:len(row)])
			if twice := err != nil && strings.Contains(err.Error(), "occurs twice"); twice != (i == len(rows)-1) {
				t.Errorf("%s after %v: %v", row, rows[:i], err)
			}
		}
	}
}
