package changelog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
)

const loanColumns = "id bigint, amount decimal(18,2), note varchar(20)"

// A subject is one format under the conformance suite.
type subject struct {
	*recorder
	format Format
	op     string // of an inserted row
}

func (s subject) insert(row string) string { return insert(s.format, row) }

// loan spells a row in a way that every format can have.
func loan(id int, amount, note string) string {
	return fmt.Sprintf(`{"id":%d,"amount":%q,"note":%s}`, id, amount, note)
}

func TestConformance(t *testing.T) {
	for _, format := range formats {
		for name, test := range conformance {
			t.Run(format.String()+"/"+name, func(t *testing.T) { test(t, newSubject(t, format)) })
		}
		for name, test := range logConformance {
			if format != Rows {
				t.Run(format.String()+"/"+name, func(t *testing.T) { test(t, newSubject(t, format)) })
			}
		}
	}
}

func newSubject(t *testing.T, format Format) subject {
	s := subject{newRecorder(format, mysqlSchema(t, loanColumns)), format, "insert "}
	if format == Rows {
		s.op = "row "
	}
	return s
}

var conformance = map[string]func(*testing.T, subject){
	"detected": func(t *testing.T, s subject) {
		if got, ok := Detect([]byte("\ufeff" + s.insert(loan(1, "1.00", "null")) + "\r")); !ok || got != s.format {
			t.Errorf("detected %v, %v", got, ok)
		}
	},
	"blank lines, tombstones, CRLF and a byte-order mark": func(t *testing.T, s subject) {
		line := s.insert(loan(1, "1.00", `""`))
		if err := s.DecodeLines([]byte("\ufeff" + line + "\r\n\r\nnull\n  \n" + line)); err != nil {
			t.Fatal(err)
		}
		s.want(t, s.op+"1|1.00|", s.op+"1|1.00|")
		if !slices.Equal(s.lines, []int{0, 4}) {
			t.Errorf("lines %v", s.lines)
		}
	},
	"names in any case, order and spacing": func(t *testing.T, s subject) {
		s.mustRead(t, s.insert(loan(1, "1.00", `"null"`)), s.insert(`{ "NOTE" : "b" , "\u0049d": 2,"Amount":"2.5" }`), s.insert(loan(3, "3.00", "null")))
		s.want(t, s.op+"1|1.00|null", s.op+"2|2.50|b", s.op+"3|3.00|NULL")
	},
	"escapes": func(t *testing.T, s subject) {
		s.mustRead(t, s.insert(loan(1, "1.00", `"a\n\"\\\/\u8fd8款\uD83D\uDE00\ufffd"`)))
		s.want(t, s.op+"1|1.00|a\n\"\\/还款😀\ufffd")
	},
	"a field that the schema lacks": func(t *testing.T, s subject) {
		line := s.insert(`{"id":1,"New":{"a":[1]},"amount":"1.00","note":null}`)
		s.mustRead(t, line, line, strings.Replace(line, "New", "new", 1))
		if len(s.changes) != 3 || !slices.Equal(s.extras, []string{"new"}) {
			t.Errorf("%d changes, extras %q", len(s.changes), s.extras)
		}
	},
	"a missing column stops": func(t *testing.T, s subject) {
		s.AbsentIsNull = func(column string) bool { return column == "note" }
		err := s.read(s.insert(`{"id":1,"amount":"1.00"}`), s.insert(`{"amount":"2.00"}`))
		wantError(t, err, "lacks column id", "--absent-is-null id")
		s.want(t, s.op+"1|1.00|NULL")
		if !usage.Is(err) || s.Line != 1 {
			t.Errorf("line %d, usage %v", s.Line, usage.Is(err))
		}
	},
	"bad rows": func(t *testing.T, s subject) {
		deep := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
		for row, want := range map[string]string{
			loan(1, "1.005", "null"):                      "column amount: cannot read \"1.005\"",
			loan(1, "12345678901234567.00", "null"):       "too large",
			loan(1, "1.00", "\"\xd6\xd0\""):               "not UTF-8",
			loan(1, "1.00", `"\ud83d!"`):                  "half of a character",
			loan(1, "1.00", "\"a\tb\""):                   "not valid JSON",
			loan(1, "1.00", deep):                         "depth",
			`{"id":01,"amount":"1.00","note":null}`:       "not valid JSON",
			`{"id":1.5,"amount":"1.00","note":null}`:      "column id",
			`{"id":1,"amount":"1.00","note":null,}`:       "not valid JSON",
			`{"id":1,"amount":"1.00","note":null,"ID":2}`: `"id" occurs twice`,
			`{"id":1,"x":1,"x":2}`:                        `"x" occurs twice`,
			`[1]`:                                         "JSON object",
		} {
			// The second time, the decoder expects the names.
			for range 2 {
				wantError(t, s.read(s.insert(loan(1, "1.00", "null")), s.insert(row)), want)
			}
		}
	},
	"ever new names": func(t *testing.T, s subject) {
		var err error
		for i := 0; err == nil && i <= maxNames; i++ {
			err = s.read(s.insert(fmt.Sprintf(`{"id":1,"amount":"1.00","note":null,"f%d":0}`, i)))
		}
		wantError(t, err, "different field names")
	},
	"trailing garbage": func(t *testing.T, s subject) {
		line := s.insert(loan(1, "1.00", "null"))
		wantError(t, s.read(line+line), "follows the message")
		wantError(t, s.read(line+"\x00"), "follows the message")
		s.want(t)
	},
	"cut off anywhere": func(t *testing.T, s subject) {
		for _, name := range []string{"loan", "other"} {
			line := message(s.format, name, Insert, noon, loan(1, "1.00", `"还\u6b3e"`), "")
			for size := 1; size < len(line); size++ {
				if err := s.DecodeLines([]byte(line + "\n" + line[:size])); !errors.Is(err, ErrCutOff) || s.Line != 1 {
					t.Fatalf("%s: line %d: %v", line[:size], s.Line, err)
				}
				// A writer that starts again glues its next message to the stump.
				if err := s.read(line[:size] + s.insert(loan(2, "2.00", "null"))); err == nil || errors.Is(err, ErrCutOff) {
					t.Fatalf("%s and a whole message: %v", line[:size], err)
				}
			}
		}
	},
	"Emit's error ends the decoding": func(t *testing.T, s subject) {
		full := errors.New("full")
		s.Emit, s.Fail = func(*Change) error { return full }, func(error) error { return nil }
		if err := s.read(s.insert(loan(1, "1.00", "null"))); !errors.Is(err, full) {
			t.Error(err)
		}
	},
	"Fail lets the rest go on": func(t *testing.T, s subject) {
		var failed []int
		s.Fail = func(error) error { failed = append(failed, s.Line); return nil }
		s.mustRead(t, s.insert(loan(1, "1.001", "null")), s.insert(`{"id":1,"id":1}`), s.insert(loan(2, "2.00", "null")))
		s.want(t, s.op+"2|2.00|NULL")
		if !slices.Equal(failed, []int{0, 1}) {
			t.Errorf("failed at %v", failed)
		}
	},
	"needles": func(t *testing.T, s subject) {
		s.Needles = [][]byte{[]byte("98765"), []byte("还款")}
		s.mustRead(t, s.insert(loan(1, "1.00", "null")), s.insert(loan(98765, "1.00", "null")), s.insert(loan(3, "1.00", `"\u8fd8\u6b3e"`)))
		s.want(t, s.op+"98765|1.00|NULL", s.op+"3|1.00|还款")
		if seen, _ := s.Seen(); seen[0].Changes != 3 {
			t.Errorf("seen %+v", seen)
		}
	},
	"no allocation": func(t *testing.T, s subject) {
		s.Emit = func(*Change) error { return nil }
		before := loan(1, "2.00", "null")
		chunk := []byte(message(s.format, "loan", Update, noon, loan(1, "1.00", `"a\nb"`), before) + "\n" + message(s.format, "other", Insert, noon, before, "") + "\n")
		decode := func() {
			if err := s.DecodeLines(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if decode(); testing.AllocsPerRun(20, decode) > 0 {
			t.Error("decoding allocates")
		}
	},
}

// logConformance holds what plain rows have no part in.
var logConformance = map[string]func(*testing.T, subject){
	"each operation": func(t *testing.T, s subject) {
		s.mustRead(t,
			message(s.format, "loan", Snapshot, noon-9, loan(5, "9.00", "null"), ""),
			s.insert(loan(6, "100.00", "null")),
			message(s.format, "loan", Update, noon+1, loan(6, "50.00", `"half"`), loan(6, "100.0", "null")),
			message(s.format, "loan", Update, noon+2, loan(7, "50.00", `"half"`), loan(6, "50.0", `"half"`)),
			message(s.format, "loan", Update, noon+3, loan(7, "40.00", `"half"`), ""),
			message(s.format, "loan", Delete, noon+4, loan(7, "40.00", `"half"`), ""))
		s.want(t, "snapshot 5|9.00|NULL", "insert 6|100.00|NULL", "update 6|50.00|half was 6|100.00|NULL",
			"update 7|50.00|half was 6|50.00|half", "update 7|40.00|half (unsure)", "delete 7|40.00|half")
		if rekeyed := s.changes[3]; string(rekeyed.Old) != "\x00\x00\x02\x06" || rekeyed.Commit != (noon+2)*clock.Second {
			t.Errorf("a change of key gave %+v", rekeyed)
		}
		want := Activity{"credit", "loan", 6, 1, noon * clock.Second, (noon + 4) * clock.Second}
		if seen, controls := s.Seen(); !slices.Equal(seen, []Activity{want}) || controls != 0 {
			t.Errorf("seen %+v and %d controls", seen, controls)
		}
	},
	"a replay differs in no field": func(t *testing.T, s subject) {
		line := s.insert(loan(1, "1.00", "null"))
		s.mustRead(t, line, strings.NewReplacer("1700000000123", "1700000009999", `"id":3`, `"id":4`, `"xid"`, `"push_ts":17.5,"xid"`).Replace(line))
		if a, b := fmt.Sprint(s.changes[0]), fmt.Sprint(s.changes[1]); a != b {
			t.Errorf("%s\n%s", a, b)
		}
	},
	"other tables leave no trace": func(t *testing.T, s subject) {
		ours := s.insert(loan(1, "1.00", "null"))
		other := func(row string) string { return message(s.format, "user", Insert, noon+5, row, "") }
		s.mustRead(t, ours, ours, other(`{"id":"x","name":1}`), ours, ours, other(loan(2, "1.234", `"\"table\":\"loan\""`)), ours)
		seen, _ := s.Seen()
		if len(s.changes) != 5 || len(s.extras) > 0 || seen[1] != (Activity{"credit", "user", 2, 0, (noon + 5) * clock.Second, (noon + 5) * clock.Second}) {
			t.Errorf("%d changes, extras %q, seen %+v", len(s.changes), s.extras, seen)
		}
	},
	"tables with like names and unlike types": func(t *testing.T, s subject) {
		cents, asked := newRecorder(s.format, mysqlSchema(t, "note text, amount decimal(9,4), id int")), 0
		d := NewDecoder(s.format, func(database, _ string) *Table {
			asked++
			return map[string]*Table{"credit": &s.Table, "debit": &cents.Table}[database]
		})
		for database := range strings.FieldsSeq("credit credit credit debit debit debit credit debit credit") {
			if err := d.Decode([]byte(strings.Replace(s.insert(loan(1, "1.50", `"x"`)), "credit", database, 1))); err != nil {
				t.Fatal(err)
			}
		}
		s.want(t, slices.Repeat([]string{"insert 1|1.50|x"}, 5)...)
		cents.want(t, slices.Repeat([]string{"insert x|1.5000|1"}, 4)...)
		if asked != 2 {
			t.Errorf("route was asked %d times", asked)
		}
	},
	"bad envelopes": func(t *testing.T, s subject) {
		line := s.insert(loan(1, "1.00", "null"))
		wantError(t, s.read(strings.NewReplacer(`"insert"`, `"x"`, `"INSERT"`, `"x"`, `"c"`, `"x"`).Replace(line)), `"x" is not a kind`)
		wantError(t, s.read(strings.NewReplacer(`1564545600000`, `null`, `1564545600`, `null`).Replace(line)), "no commit time")
		wantError(t, s.read(strings.Replace(line, `"table":"loan"`, `"table":"loan","TABLE":"loan"`, 1)), "occurs twice")
		wantError(t, s.read(strings.NewReplacer(`"data"`, `"encrypted"`, `"after"`, `"encrypted"`).Replace(line)), "holds no row")
		wantError(t, s.read(`{"id":1,"status":"END","ts_ms":1}`), "format of the others")
		s.want(t)
	},
}
