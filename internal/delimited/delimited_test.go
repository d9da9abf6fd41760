package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

var (
	bigint = table.Type{Kind: table.Int, Bits: 64}
	money  = table.Type{Kind: table.Decimal, Precision: 18, Scale: 2}
	text   = table.Type{Kind: table.Text}
	loan   = table.Schema{
		{Name: "id", Type: bigint}, {Name: "note", Type: text}, {Name: "amount", Type: money},
		{Name: "update_time", Type: table.Type{Kind: table.DateTime}},
	}
	hints = []string{"id", "update_time", "create_time"}
)

func untyped(names ...string) (s table.Schema) {
	for _, name := range names {
		s = append(s, table.Column{Name: name})
	}
	return s
}

// A reading is one way to go through a file, as a source would.
type reading struct {
	opts           Options
	declared, want table.Schema
	head, step     int // bytes; 0 for all
}

// rows returns each row as its line number, from 1, and its values.
func (r reading) rows(file string) (rows []string, err error) {
	head := file
	if r.head > 0 {
		head = file[:min(r.head, len(file))]
	}
	l, err := Detect([]byte(head), len(head) == len(file), r.opts, r.declared, hints)
	if err != nil {
		return nil, err
	}
	want := r.want
	if want == nil {
		if want = r.declared; want == nil {
			want = untyped(l.Names...)
		}
	}
	d, err := l.Bind(want, &table.Parser{}, func(name string) bool { return name == "added" })
	if err != nil {
		return nil, err
	}
	rest, first := []byte(file[l.Skip:]), l.SkipLines+1
	for len(rest) > 0 {
		size := 0
		for seen := r.step; size == 0; seen += r.step {
			if size = len(rest); r.step > 0 && seen < len(rest) {
				size = l.Cut(rest[:seen])
			}
		}
		err := d.Decode(rest[:size], func(row table.Row, line int) error {
			rows = append(rows, fmt.Sprintf("%d:%s", first+line, show(want, row)))
			return nil
		})
		if fault := (*Error)(nil); errors.As(err, &fault) {
			return rows, fmt.Errorf("line %d: %w", first+fault.Line, err)
		}
		rest, first = rest[size:], first+countLines(rest[:size])
	}
	return rows, nil
}

func show(s table.Schema, row table.Row) string {
	var values []string
	for i, cell := range row.Split(nil) {
		if values = append(values, s[i].Type.Text(cell)); cell == nil {
			values[i] = "∅"
		}
	}
	return strings.Join(values, "|")
}

func withoutLines(rows []string) (values []string) {
	for _, row := range rows {
		_, row, _ = strings.Cut(row, ":")
		values = append(values, row)
	}
	return values
}

// at10 stands for a time, to keep the cases short.
var at10 = strings.NewReplacer("@", "2019-07-31 10:00:00", "^", "\x01").Replace

var spellings = map[string]struct {
	file string
	opts Options
}{
	"Sqoop":               {file: "1,甲,100.00,@.0\n2,b,null,@.0\n"},
	"Hive":                {file: "1^甲^100^@\n2^b^\\N^@\n"},
	"Hive with CRLF":      {file: "1^甲^100^@\r\n2^b^\\N^@\r\n"},
	"DataX":               {file: "1\t甲\t1.0E2\t@\n2\tb\t\t@\n"},
	"mysqldump":           {file: "1|甲|100.00|@\n2|b|NULL|@"},
	"Sqoop, enclosed":     {file: `"1","甲","100.00","@.0"` + "\n" + `"2","b","null","@.0"` + "\n"},
	"Sqoop, escaped":      {file: "1,甲,100,@\n2,b,\\\\N,@\n", opts: Options{Escape: `\`}},
	"own NULL":            {file: "1,甲,100,@\n2,b,-1,@\n", opts: Options{Null: []string{"-1"}}},
	"two-byte delimiter":  {file: "1||甲||100||@\n2||b||||@\n", opts: Options{Delimiter: "||"}},
	"Chinese delimiter":   {file: "1，甲，100，@\n2，b，，@\n", opts: Options{Delimiter: "，"}},
	"trailing delimiter":  {file: "1,甲,100,@,\n2,b,,@,\n"},
	"header":              {file: "id,note,amount,update_time\n1,甲,100,@\n2,b,,@\n"},
	"CRLF and blank rows": {file: "\r\nid,note,amount,update_time\r\n\r\n1,甲,100,@\r\n,,,\r\n  \r\n2,b, ,@\r\n,,\r\n\r\n"},
	"untidy header":       {file: " ID ; Note;\"AMOUNT\" ;Update Time\n1;甲;100,00;31.07.2019 10:00\n2;b;;2019/7/31 10:00\n"},
	"reordered and more":  {file: "update_time,x,amount,note,id\n@,x,100,甲,1\n@,x,,b,2\n"},
	"sep line":            {file: "sep=~\r\nid~note~amount~update_time\r\n1~甲~100~@\r\n2~b~~@\r\n"},
	"title":               {file: "Loans of 5\" disks, July\n\"unclosed\nprinted,2019-08-01,,\n\nid,note,amount,update_time\n1,甲,100,@\n2,b,,@\n"},
	"empty columns":       {file: ",id,note,amount,update_time,,\n,1,甲,100,@,,\n,2,b,,@\n"},
	"pandas":              {file: ",id,note,amount,update_time\n0,1,甲,100.0,@\n1,2,b,,@\n"},
	"hive -e":             {file: "t.id\tt.note\tt.amount\tt.update_time\n1\t甲\t100\t@\n2\tb\tNULL\t@\n"},
	"joined files":        {file: "id,note,amount,update_time\n1,甲,100,@\n\ufeffid,note,amount,update_time\n2,b,,@\n"},
	"sorted by name":      {file: "100.00,1,甲,@.0\nnull,2,b,@.0\n"},
	"captions":            {file: "编号,备注,金额,时间\n1,甲,100,@\n2,b,,@\n", opts: Options{Header: "yes"}},
	"two header lines":    {file: "id,note,amount,update_time\n编号,备注,金额,时间\n1,甲,100,@\n2,b,,@\n", opts: Options{Header: "2"}},
}

func TestSpellingsGiveTheSameRows(t *testing.T) {
	want := []string{at10("1|甲|100.00|@"), at10("2|b|∅|@")}
	for name, c := range spellings {
		for _, step := range []int{0, 1, 40} {
			rows, err := reading{opts: c.opts, declared: loan, step: step}.rows(at10(c.file))
			if got := withoutLines(rows); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, in steps of %d: %q, %v", name, step, got, err)
			}
		}
	}
}

func TestValues(t *testing.T) {
	pair := func(t table.Type) table.Schema { return table.Schema{{Name: "id", Type: bigint}, {Name: "v", Type: t}} }
	notes, hive := pair(text), Options{Null: []string{`\N`}}
	for name, c := range map[string]struct {
		reading
		file, want string
	}{
		"empty text":          {reading{declared: notes}, "1,\n2,\\N\n", "1:1| 2:2|∅"},
		"null declared":       {reading{declared: notes, opts: Options{Null: []string{"null"}}}, "1,null\n2,NULL\n3,\\N\n", "1:1|∅ 2:2|NULL 3:3|∅"},
		"null as text":        {reading{declared: notes, opts: hive}, "1,null\n", "1:1|null"},
		"empty declared":      {reading{declared: notes, opts: Options{Null: []string{""}}}, "id,v\n1,\n2,\"\"\n", "2:1|∅ 3:2|"},
		"all quoted":          {reading{}, "\"id\",\"v\"\n\"1\",\"\"\n", "2:1|∅"},
		"no schema":           {reading{}, "id,v,w\n008,null,\n2,1.50,\"\"\n", "2:008|∅|∅ 3:2|1.50|"},
		"no schema, with \\N": {reading{}, "id,v\n1,\n2,\\N\n", "2:1| 3:2|∅"},
		"no expected name":    {reading{}, "Users\n\nuid;who\n1;a,b\n", "4:1|a,b"},
		"Hive strings":        {reading{declared: untyped("a", "b"), opts: hive}, "008,\n9,b\n", "1:008| 2:9|b"},
		"one column":          {reading{}, "id\n1\n2", "2:1 3:2"},
		"a name as a value":   {reading{declared: notes}, "1,v\n2,id\n", "1:1|v 2:2|id"},
		"names within text":   {reading{declared: notes}, "1^a\n2^,id,v,\n", "1:1|a 2:2|,id,v,"},
		"null among numbers":  {reading{declared: untyped("a", "b"), opts: hive}, "1,2\n3,null\n", "1:1|2 2:3|null"},
		"subset":              {reading{declared: loan, want: append(loan.Pick([]int{2, 0}), untyped("added")...)}, "1,a,5,@\n", "1:5.00|1|∅"},
		"enum":                {reading{declared: pair(table.Type{Kind: table.Enum, Labels: []string{"a"}})}, "1,null\n2,a\n", "1:1|∅ 2:2|a"},
		"binary":              {reading{declared: pair(table.Type{Kind: table.Binary})}, "1,00 ff 10\n2,AP8Q\n3,ab\n4,null\n5,\n", "1:1|AP8Q 2:2|AP8Q 3:3|qw== 4:4|∅ 5:5|"},
		"JSON string":         {reading{declared: pair(table.Type{Kind: table.JSON})}, "1,\"a\"\n", `1:1|"a"`},
		"Sqoop's escapes":     {reading{declared: notes, opts: Options{Escape: `\\`}}, "1,a\\,b\\\nc\\\\\n2,\\\\N\n", "1:1|a,b\nc\\ 3:2|∅"},
		"Hive's escapes":      {reading{declared: notes, opts: Options{Escape: `\`}}, "1^a\\nb\\^\n2^\\\\N\n3^\\N\n", "1:1|a\nb^ 2:2|\\N 3:3|∅"},
		"--mysql-delimiters":  {reading{declared: notes, opts: Options{Escape: `\`, Enclose: "'"}}, "1,'a,\\'b\n'\n2,it\\'s\n", "1:1|a,'b\n 3:2|it's"},
		"Sqoop's bare quotes": {reading{declared: notes, opts: Options{Enclose: `"`}}, "\"1\",\"say \"a\"\"\n\"2\",\"b\"\n", `1:1|say "a" 2:2|b`},
		"never doubled":       {reading{declared: notes, opts: Options{Enclose: `"`, Escape: "none"}}, "1,\"a\"\"b\"\n", `1:1|a""b`},
		"quotes as data":      {reading{declared: notes}, "1,\"no\" he said\n2,5\"\n", `1:1|"no" he said 2:2|5"`},
		"quotes in Hive":      {reading{declared: notes}, "1^\"a\"\n2^b\r\n", "1:1|\"a\" 2:2|b\r"},
		"headerless CSV":      {reading{declared: notes}, "1,\"a,\"\"b\"\n2,c\n", `1:1|a,"b 2:2|c`},
		"quote after head":    {reading{declared: notes, head: 9}, "id,v\n1,a\n2,\"b\n3,c\"\n4,d\n", "2:1|a 3:2|b\n3,c 5:4|d"},
		"empty":               {reading{want: notes}, "", ""},
		"only blank lines":    {reading{declared: notes, opts: Options{Header: "yes"}}, "\r\n,\n", ""},
		"only a header":       {reading{declared: notes}, "id,v", ""},
	} {
		for _, c.step = range []int{0, 1} {
			if rows, err := c.rows(at10(c.file)); err != nil || strings.Join(rows, " ") != at10(c.want) {
				t.Errorf("%s, in steps of %d: %q, %v", name, c.step, rows, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	notes := loan[:2]
	for name, c := range map[string]struct {
		reading
		file  string
		words []string
		usage bool
	}{
		"line break in text":  {reading{declared: loan}, "1,a,1,@\n2,a\nb,100,@\n", []string{"line 2", "2 fields", "4 columns", "line break", "--escaped-by"}, false},
		"delimiter in text":   {reading{declared: loan}, "1,a,b,1,@\n", []string{"line 1", "5 fields", "--enclosed-by"}, false},
		"shift into padding":  {reading{declared: notes}, "id,note,\n1,a,b\n", []string{"line 2", "field 3"}, false},
		"shift of an empty":   {reading{declared: notes}, "id,note\n1,a\n2,b,\n", []string{"line 3", "3 fields"}, false},
		"null in text":        {reading{declared: notes}, "1,a\n2,null\n", []string{"line 2", "column note", "--null null"}, true},
		"null among words":    {reading{}, "id,v\n1,a\n2,NULL\n", []string{"line 3", "--null NULL"}, true},
		"escaped NULL":        {reading{declared: notes}, "1,\\\\N\n", []string{"--escaped-by"}, true},
		"quoted text":         {reading{declared: notes}, "1,\"a\"\"b\"\n", []string{"--enclosed-by"}, true},
		"quote after head":    {reading{declared: notes, head: 4}, "1,a\n2,\"b\n3,c\"\n", []string{"line 2", "--enclosed-by"}, true},
		"open quote":          {reading{declared: notes}, "id,note\n1,a\n2,\"b\n3,c\n", []string{"line 3", "never closed"}, false},
		"text after quote":    {reading{declared: notes}, "id,note\n1,\"a\"b\n", []string{"line 2", "--enclosed-by none"}, false},
		"two delimiters":      {reading{declared: untyped("a", "b")}, "1,x;y\n2,x;y\n", []string{"','", "';'", "--delimiter"}, true},
		"no delimiter":        {reading{declared: loan}, "1~a~1~@\n", []string{"--delimiter"}, true},
		"no names":            {reading{}, "1,a,1,@\n2,b,1,@\n", []string{"--schema"}, true},
		"no header":           {reading{declared: notes, opts: Options{Header: "yes"}}, "1,a\n2,b\n", []string{"--header no"}, true},
		"unknown header":      {reading{declared: notes}, "编号,备注\n1,a\n", []string{"line 1", "--header yes"}, true},
		"captions of strings": {reading{declared: untyped("a", "b")}, "编号,时间\n1,@\n2,@\n", []string{"line 1", "--header yes"}, true},
		"renamed column":      {reading{declared: untyped("id", "a", "b")}, "id,x,y\n1,2,3\n", []string{"no column a", "--absent-is-null a"}, true},
		"name twice":          {reading{}, "id,a,A\n1,2,3\n", []string{"line 1", `"a"`}, false},
		"data above header":   {reading{declared: notes}, "1,a\nid,note\n2,b\n", []string{"line 1", "above the header"}, false},
		"totals":              {reading{}, "id,v,w\n1,a,5\n合计,,5\n", []string{"line 3", "totals"}, false},
		"rounding":            {reading{declared: loan}, "1,a,1.005,@\n", []string{"column amount", "1.005", "does not round"}, false},
		"GBK":                 {reading{declared: notes}, "1,a\n2,\xbc\xd7\n", []string{"line 2", "--encoding"}, true},
		"GBK header":          {reading{}, "id,\xbc\xd7\n1,a\n", []string{"line 1", "--encoding"}, true},
		"UTF-16":              {reading{}, "i\x00d\x00,\x00a\x00\n\x00", []string{"--encoding utf-16le"}, true},
		"lone CR":             {reading{}, "id,a\r1,b\r", []string{"lone CR"}, false},
		"cut off":             {reading{declared: notes}, "1^a\n2^b", []string{"line 2", "cut off"}, false},
		"cut after an escape": {reading{declared: notes, opts: Options{Escape: `\`}}, "1,a\n2,b\\\n", []string{"line 2", "cut off"}, false},
		"external LOB":        {reading{declared: notes}, "1^externalLob(lf,_lob/large_obj_0.lob,68,20000000)\n", []string{"column note", "--inline-lob-limit"}, false},
		"not binary":          {reading{declared: table.Schema{loan[0], {Name: "b", Type: table.Type{Kind: table.Binary}}}}, "1,0a 1\n", []string{"hex", "base64"}, false},
		"bad flag":            {reading{opts: Options{Enclose: "ab"}}, "", []string{"--enclosed-by"}, true},
	} {
		for _, c.step = range []int{0, 1} {
			_, err := c.rows(at10(c.file))
			if err == nil || usage.Is(err) != c.usage || slices.ContainsFunc(c.words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
				t.Errorf("%s, in steps of %d: %v (usage: %t), want %q", name, c.step, err, usage.Is(err), c.words)
			}
		}
	}
}

func TestTypedCharacters(t *testing.T) {
	for want, spellings := range map[string][]string{
		"\t": {"\t", `\t`, "tab", "TAB", `\011`, `\x09`}, "\x01": {"\x01", `\001`, `\1`, `\u0001`, `\0x01`, "0x01", "^A"}, "1": {"1"}, "||": {"||"},
	} {
		for _, typed := range spellings {
			if got := characters(typed); got != want {
				t.Errorf("%q gives %q, want %q", typed, got, want)
			}
		}
	}
}

func TestFlagsWinOverTheSchema(t *testing.T) {
	got := Options{Delimiter: ";", Null: []string{}}.Or(Options{Delimiter: ",", Escape: `\`, Null: []string{"x"}})
	if got.Delimiter != ";" || got.Escape != `\` || got.Null == nil || len(got.Null) != 0 {
		t.Errorf("got %#v", got)
	}
}

func TestSplittable(t *testing.T) {
	for name, want := range map[string]bool{"Sqoop": true, "Hive": true, "header": false, "Sqoop, escaped": false, "Sqoop, enclosed": false} {
		c := spellings[name]
		if l, err := Detect([]byte(at10(c.file)), true, c.opts, loan, nil); err != nil || l.Splittable != want {
			t.Errorf("%s: %+v, %v", name, l, err)
		}
	}
}

func sqoopRows(tb testing.TB, rows int) (*Decoder, []byte) {
	var file []byte
	for i := range rows {
		file = fmt.Appendf(file, at10("%d^LN%018d 还款^%d.%02d^@.0\n"), 10000000+i, i*7919, i*31, i%100)
	}
	l, err := Detect(file, true, Options{}, loan, nil)
	if err != nil {
		tb.Fatal(err)
	}
	d, err := l.Bind(loan, &table.Parser{}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return d, file
}

func discard(table.Row, int) error { return nil }

func TestNoAllocationPerRow(t *testing.T) {
	d, file := sqoopRows(t, 100)
	for _, d.quick = range []bool{true, false} {
		if n := testing.AllocsPerRun(5, func() { _ = d.Decode(file, discard) }); n > 0 {
			t.Errorf("quick %t: %v allocations", d.quick, n)
		}
	}
}

func TestCallersErrorEndsDecoding(t *testing.T) {
	d, file := sqoopRows(t, 3)
	stop, calls := errors.New("stop"), 0
	if err := d.Decode(file, func(table.Row, int) error { calls++; return stop }); err != stop || calls != 1 {
		t.Errorf("%d calls, %v", calls, err)
	}
}

func BenchmarkDecode(b *testing.B) {
	d, file := sqoopRows(b, 10000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if err := d.Decode(file, discard); err != nil {
			b.Fatal(err)
		}
	}
}
