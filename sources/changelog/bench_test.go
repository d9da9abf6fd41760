package changelog

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

const benchColumns = "id bigint, loan_no varchar(32), user_id bigint, product_code varchar(8), status varchar(16), principal decimal(18,2), " +
	"outstanding decimal(18,2), interest decimal(18,2), term int, remark varchar(255), create_time datetime, update_time datetime"

// benchField makes up a field, and its declaration.
func benchField(random *rand.Rand, format Format, c table.Column) (field, declaration string) {
	n := 1e5 + random.Int64N(1e7)
	text, connect := fmt.Sprint(n), `"type":"int64"`
	switch c.Type.Kind {
	case table.Text:
		text, connect = fmt.Sprintf(`"LN%d"`, n), `"type":"string"`
	case table.Decimal:
		text, connect = table.NewNumber(n, 2).String(), connectDecimal("18", "2")
		if format == Debezium {
			text = `"` + base64.StdEncoding.EncodeToString(table.Row(nil).AppendBig(big.NewInt(n)).Cell(0)) + `"`
		}
	case table.DateTime:
		text, connect = `"`+clock.Wall((noon+n)*clock.Second).String()+`"`, named("int64", "time.Timestamp")
		if format == Debezium {
			text = fmt.Sprint((noon + n) * 1000)
		}
	default:
	}
	if format == Canal {
		return fmt.Sprintf(`%q:"%s"`, c.Name, strings.Trim(text, `"`)), fmt.Sprintf(`%q:%q`, c.Name, c.Type.MySQL)
	}
	return fmt.Sprintf(`%q:%s`, c.Name, text), fmt.Sprintf(`{"field":%q,%s}`, c.Name, connect)
}

func benchUpdate(random *rand.Rand, format Format, name string, schema table.Schema, declare bool) string {
	var after, before, declarations []string
	for i, c := range schema {
		field, declaration := benchField(random, format, c)
		after, declarations = append(after, field), append(declarations, declaration)
		if i == 6 || i == 7 || i == 11 {
			field, _ = benchField(random, format, c)
		} else if format != Debezium {
			continue
		}
		before = append(before, field)
	}
	line := message(format, name, Update, noon, "{"+strings.Join(after, ",")+"}", "{"+strings.Join(before, ",")+"}")
	if declare && format == Debezium {
		return enveloped(strings.Join(declarations, ","), line)
	}
	return strings.Replace(line, `"mysqlType":null`, `"mysqlType":{`+strings.Join(declarations, ",")+`}`, 1)
}

func BenchmarkDecodeLines(b *testing.B) {
	for _, test := range []struct {
		format  Format
		declare bool
	}{{Maxwell, false}, {Canal, true}, {Debezium, false}, {Debezium, true}, {Rows, false}} {
		for _, count := range []int{1, 300} {
			if test.format == Rows && count > 1 {
				continue
			}
			b.Run(fmt.Sprintf("%v/declared=%v/tables=%d", test.format, test.declare, count), func(b *testing.B) {
				random, tables := rand.New(rand.NewPCG(1, 1)), map[string]*Table{}
				for i := range count {
					schema := mysqlSchema(b, strings.Replace(benchColumns, "loan_no", fmt.Sprint("no_", i), 1))
					tables[fmt.Sprint("t", i)] = &Table{Schema: schema, Parser: &table.Parser{}, Emit: func(*Change) error { return nil }}
				}
				tables[""] = tables["t0"]
				var chunk []byte
				for range 10_000 {
					name := fmt.Sprint("t", random.IntN(count))
					chunk = append(chunk, benchUpdate(random, test.format, name, tables[name].Schema, test.declare)+"\n"...)
				}
				d := NewDecoder(test.format, func(_, name string) *Table { return tables[name] })
				b.SetBytes(int64(len(chunk)))
				for b.Loop() {
					if err := d.DecodeLines(chunk); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
