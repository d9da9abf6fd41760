//go:build real

package pipeline

import (
	"database/sql"
	_ "embed"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"dayclose/realtest/servers"
)

//go:embed schema.sql
var schemaSQL string

var (
	china    = time.FixedZone("+08:00", 8*3600)
	dayStart = time.Date(2019, 7, 31, 0, 0, 0, 0, china)
	midnight = dayStart.AddDate(0, 0, 1)
	tables   = []string{"loan", "all_types"}
)

// lastWords ends the log, so that a test knows when a capture is complete.
const lastWords = "the night is over"

// A step is one transaction, at a time since the start of the day.
type step struct {
	at  string
	sql string
}

func open(id int, amount, memo string) string {
	return fmt.Sprintf("INSERT INTO loan (id, user_id, principal, balance, memo) VALUES (%d, %d, %s, %[3]s, %s);", id, 9000+id, amount, memo)
}

func repay(id int, amount string) string {
	return fmt.Sprintf("UPDATE loan SET balance = balance - %s WHERE id = %d;", amount, id)
}

// loanSteps has one loan for each thing that can happen around a day. testdata/captures/README.md lists them.
var loanSteps = []step{
	{"-14h", open(1, "500", "NULL") + open(2, "500", "NULL") + open(3, "500", "NULL") + open(4, "500", "NULL") + open(5, "500", "NULL") + open(6, "500", "NULL")},
	{"0s", open(10, "100", "'first second'")},
	{"9h", open(11, "100", "'借款 😀'")},
	{"9h5m", open(12, "100", "''")},
	{"9h10m", open(13, "100", "NULL")},
	{"9h15m", open(14, "100", "NULL")},
	{"9h20m", open(15, "1234567890123456.78", "NULL") + "UPDATE loan SET interest = 0 WHERE id = 15;"},
	{"10h", repay(2, "20")},
	{"10h30m", repay(3, "30")},
	{"11h", "DELETE FROM loan WHERE id = 4;"},
	{"12h", "UPDATE loan SET id = 7 WHERE id = 6;"},
	{"13h", repay(12, "20") + repay(12, "30") + "INSERT INTO pulse VALUES (1, 'same transaction');"},
	{"14h", "DELETE FROM loan WHERE id = 13;"},
	{"15h", "UPDATE loan SET interest = 0.0000001 WHERE id IN (2, 10, 11);"},
	{"23h59m59s", open(16, "100", "'last second'")},
	{"24h", open(17, "100", "'next day'")},
	{"25h", repay(11, "50")},
	{"25h10m", repay(3, "70")},
	{"25h20m", "DELETE FROM loan WHERE id = 14;"},
	{"25h30m", repay(5, "50")},
}

const allColumns = `INSERT INTO all_types (id, c_tinyint, c_flag, c_uint, c_bigint, c_ubigint, c_dec38, c_dec65, c_float, c_double,
	c_bit, c_bits, c_date, c_time, c_datetime, c_micros, c_timestamp, c_year, c_enum, c_set, c_json, c_blob, c_binary, c_char, c_text) VALUES `

// typeSteps writes usual values, the largest, the smallest, zeros, NULLs and awkward ones. None changes after the day.
var typeSteps = []step{
	{"1h", allColumns + `(1, 7, 1, 7, 7, 7, 100, 0.1, 0.1, 0.1, 1, 5, '2019-07-31', '10:20:30', '2019-07-31 10:00:00',
		'2019-07-31 10:00:00.12', '2019-07-31 02:00:00.5', 2019, 'paid', 'a,c', '{"b": [1, 2.5, null], "aa": "é\\n"}', 'abc', 'xyz', 'ab', 'plain');`},
	{"2h", allColumns + `(2, 127, 1, 4294967295, 9223372036854775807, 18446744073709551615, 9999999999999999999999999999.9999999999,
		99999999999999999999999999999999999.999999999999999999999999999999, 3.40282e38, 1.7976931348623157e308, 1, 4095, '9999-12-31', '23:59:59',
		'9999-12-31 23:59:59', '9999-12-31 23:59:59.999999', '2038-01-19 11:14:07.999', 2155, '逾期', 'a,b,c', '[18446744073709551615, true]',
		X'00FF80FE0A2C', X'FF00', '12345678', '😀 "double" ''single'' back\\slash, comma');`},
	{"3h", allColumns + `(3, -128, 0, 0, -9223372036854775808, 9223372036854775808, -9999999999999999999999999999.9999999999,
		-0.000000000000000000000000000001, -1.5e-10, -5e-324, 0, 256, '1900-01-01', '00:00:01', '1988-07-01 12:00:00',
		'1969-12-31 23:59:59.000001', '1970-01-01 08:00:01', 1901, 'new', 'b', '"text"', X'0001', X'00', '中文', 'line one\nline two\r\n\ttabbed');`},
	{"4h", allColumns + `(4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '0000-00-00', '00:00:00', '0000-00-00 00:00:00',
		'0000-00-00 00:00:00', '0000-00-00 00:00:00', 2000, 'new', '', '{}', '', '', '', '');`},
	{"5h", "INSERT INTO all_types (id) VALUES (5), (6);"},
	{"6h", allColumns + `(7, 1, 0, 1, 1, 1, 0.0000001, 1234567890.5, 1234.5677, 12345678.9, 0, 1, '2020-02-29', '01:02:03', '2019-07-31 00:00:00',
		'2019-07-31 23:59:59.999999', '2019-07-31 07:59:59', 1999, 'new', 'c', '12.50', 'ab cd', 'JxA=', '007', ' padded ');`},
	{"16h", `UPDATE all_types SET c_dec38 = 1.5, c_enum = 'paid', c_set = 'a,b', c_json = '{"k": 1}', c_blob = X'C3A9', c_bits = 2048,
		c_timestamp = '2019-07-31 16:00:00', c_ubigint = 18446744073709551614, c_text = 'was NULL' WHERE id = 6;`},
	{"17h", "UPDATE all_types SET c_tinyint = c_tinyint DIV 2 WHERE id IN (2, 3, 7);"},
}

// crowd is ordinary traffic: loans opened, repaid and now and then deleted, from the day before until the extract.
func crowd(loans int) []step {
	random := rand.New(rand.NewPCG(2019, 731))
	var steps []step
	for id := 100; id < 100+loans; id++ {
		at := time.Duration(random.IntN(36*3600)-12*3600) * time.Second
		steps = append(steps, step{at.String(), open(id, fmt.Sprintf("%d.%02d", 1000+random.IntN(9000), random.IntN(100)), "NULL")})
		for range random.IntN(4) {
			at += time.Duration(random.IntN(8*3600)) * time.Second
			if at >= 26*time.Hour {
				break
			}
			change := repay(id, fmt.Sprintf("%d.%02d", 1+random.IntN(200), random.IntN(100)))
			if random.IntN(12) == 0 {
				change = fmt.Sprintf("DELETE FROM loan WHERE id = %d;", id)
			}
			steps = append(steps, step{at.String(), change})
		}
	}
	return steps
}

// A bank is the database, with a clock that the test moves.
type bank struct {
	*servers.MySQL
	t       *testing.T
	session *sql.Conn
	pending []step
	// rowsChanged is how many changes the binlog holds.
	rowsChanged int
}

func startBank(t *testing.T, loans int) *bank {
	b := &bank{MySQL: servers.StartMySQL(t), t: t}
	b.session = must(b.DB.Conn(t.Context()))
	t.Cleanup(func() { _ = b.session.Close() })
	must(b.session.ExecContext(t.Context(), schemaSQL))
	b.pending = slices.Concat(loanSteps, typeSteps, crowd(loans), []step{
		{"26h30m", repay(10, "1")},
		{"26h40m", "INSERT INTO pulse SELECT id, 'after the extract' FROM loan WHERE id BETWEEN 2 AND 17;"},
		{"28h", "UPDATE pulse SET note = '" + lastWords + "' ORDER BY id LIMIT 1;"},
	})
	slices.SortStableFunc(b.pending, func(x, y step) int { return x.time().Compare(y.time()) })
	return b
}

func (s step) time() time.Time { return dayStart.Add(must(time.ParseDuration(s.at))) }

// playUntil runs the steps that come before end.
func (b *bank) playUntil(end time.Time) {
	for ; len(b.pending) > 0 && b.pending[0].time().Before(end); b.pending = b.pending[1:] {
		next := b.pending[0]
		for statement := range strings.SplitSeq(fmt.Sprintf("SET timestamp = %d; BEGIN; %s COMMIT", next.time().Unix(), next.sql), ";") {
			b.rowsChanged += int(must(must(b.session.ExecContext(b.t.Context(), statement)).RowsAffected()))
		}
	}
}

// snapshot returns a table's rows as MySQL prints them, with bytes and bits in hexadecimal and nil for NULL.
func (b *bank) snapshot(table string) []map[string]any {
	rows := must(b.session.QueryContext(b.t.Context(), "SELECT * FROM "+table+" ORDER BY id"))
	defer func() { _ = rows.Close() }()
	columns := must(rows.ColumnTypes())
	var all []map[string]any
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		check(rows.Scan(values...))
		row := map[string]any{}
		for i, column := range columns {
			switch value := values[i].(*sql.NullString); {
			case !value.Valid:
				row[column.Name()] = nil
			case strings.Contains("BLOB VARBINARY BIT", column.DatabaseTypeName()):
				row[column.Name()] = hex.EncodeToString([]byte(value.String))
			default:
				row[column.Name()] = value.String
			}
		}
		all = append(all, row)
	}
	check(rows.Err())
	return all
}

// ddl is what SHOW CREATE TABLE prints.
func (b *bank) ddl(table string) []byte {
	var name, ddl string
	check(b.session.QueryRowContext(b.t.Context(), "SHOW CREATE TABLE "+table).Scan(&name, &ddl))
	return []byte(ddl + "\n")
}

// must and check are for a test's own plumbing, where an error is no finding about dayclose.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
