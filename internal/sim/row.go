package sim

import (
	"fmt"
	"strconv"
	"strings"
)

// Null stands for SQL's NULL in a Row.
const Null = "\x00null"

// The positions of the columns in a Row.
const (
	ID = iota
	Branch
	LoanNo
	Status
	Principal
	Balance
	Term
	Remark
	CreateTime
	UpdateTime
	columnCount
)

// A Row holds each value as MySQL prints it, or Null.
type Row [columnCount]string

func (r Row) String() string {
	return strings.ReplaceAll(fmt.Sprintf("%q", r[:]), strconv.Quote(Null), "NULL")
}

// changeTime can be compared as text with a moment's wall reading.
func (r *Row) changeTime() string {
	if r[UpdateTime] == Null {
		return r[CreateTime]
	}
	return r[UpdateTime]
}

type kind int

const (
	integer kind = iota
	money        // two decimals
	text
	datetime
)

var columns = [columnCount]struct {
	name, mysql string
	kind        kind
}{
	ID:         {"id", "bigint", integer},
	Branch:     {"branch", "varchar(16)", text},
	LoanNo:     {"loan_no", "varchar(32)", text},
	Status:     {"status", "varchar(16)", text},
	Principal:  {"principal", "decimal(18,2)", money},
	Balance:    {"balance", "decimal(18,2)", money},
	Term:       {"term", "int", integer},
	Remark:     {"remark", "varchar(255)", text},
	CreateTime: {"create_time", "datetime", datetime},
	UpdateTime: {"update_time", "datetime", datetime},
}

// Columns lists the names of a Row's columns.
func Columns() []string {
	names := make([]string, columnCount)
	for i, column := range columns {
		names[i] = column.name
	}
	return names
}

// A KeyKind chooses the primary key.
type KeyKind int

// The kinds of key.
const (
	IntKey       KeyKind = iota // id
	TextKey                     // loan_no, where 8, 08 and 008 are different keys
	CompositeKey                // branch and id, where (1, 11) and (11, 1) both occur
)

func (k KeyKind) String() string { return [...]string{"int", "text", "composite"}[k] }

// KeyColumns names the columns of the primary key.
func (w *World) KeyColumns() []string {
	return [...][]string{IntKey: {"id"}, TextKey: {"loan_no"}, CompositeKey: {"branch", "id"}}[w.config.Key]
}

// Key spells a row's key as the reports do: its value, or a JSON array for a composite key.
func (w *World) Key(row Row) string {
	switch w.config.Key {
	case TextKey:
		return row[LoanNo]
	case CompositeKey:
		return `["` + row[Branch] + `",` + row[ID] + `]`
	}
	return row[ID]
}

var branches = []string{"1", "11", "北京"}

// setIdentity gives a row the nth key.
func (k KeyKind) setIdentity(row *Row, n int) {
	row[ID], row[Branch] = strconv.Itoa(n+1), branches[n%len(branches)]
	row[LoanNo] = [...]string{"", "0", "00", "借-"}[n%4] + strconv.Itoa(n/4)
	switch {
	case k == CompositeKey:
		row[ID] = strconv.Itoa(n/len(branches) + 1)
	case n%16 == 15:
		row[ID] = strconv.Itoa(1<<53 + n) // odd, so a float64 cannot hold it
	}
}

// DDL is the table's CREATE TABLE statement.
func (w *World) DDL() string {
	var ddl strings.Builder
	fmt.Fprintf(&ddl, "CREATE TABLE `%s` (\n", w.config.Table)
	for i, column := range columns {
		null := "NOT NULL"
		if i == Term || i == Remark || i == UpdateTime {
			null = "DEFAULT NULL"
		}
		fmt.Fprintf(&ddl, "  `%s` %s %s,\n", column.name, column.mysql, null)
	}
	fmt.Fprintf(&ddl, "  PRIMARY KEY (`%s`)\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;\n", strings.Join(w.KeyColumns(), "`,`"))
	return ddl.String()
}

func spellCents(cents int64) string {
	sign := ""
	if cents < 0 {
		sign, cents = "-", -cents
	}
	return fmt.Sprintf("%s%d.%02d", sign, cents/100, cents%100)
}

// number reads an integer column's value, or an amount as cents.
func number(value string) int64 {
	n, err := strconv.ParseInt(strings.Replace(value, ".", "", 1), 10, 64)
	if err != nil {
		panic(err) // the simulator spelled it
	}
	return n
}
