package sim

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A LogFormat is a capture program's way of spelling changes.
type LogFormat int

// The formats of a change log.
const (
	Maxwell         LogFormat = iota // as it comes: xid and xoffset, but no position
	MaxwellPosition                  // with position, server_id and push_ts too
	MaxwellBare                      // without xoffset
	Canal                            // flat messages
	Debezium                         // without the schema envelope; decimals in base64
)

func (f LogFormat) String() string {
	return [...]string{"maxwell", "maxwell-position", "maxwell-bare", "canal", "debezium"}[f]
}

// Messages returns what landed in a day's partition, file by file. Day World.Days is the last night.
// Each message is JSON, or empty for Debezium's tombstone.
func (l *Log) Messages(day int, format LogFormat) [][]string {
	var files [][]string
	for _, deliveries := range l.partitions[day] {
		var messages []string
		for _, d := range deliveries {
			messages = append(messages, l.world.spell(d, format)...)
		}
		files = append(files, messages)
	}
	return files
}

func (w *World) spell(d delivery, format LogFormat) []string {
	switch format {
	case Canal:
		return []string{w.canal(d)}
	case Debezium:
		return w.debezium(d)
	}
	return w.maxwell(d, format)
}

// sentMillis is the capture program's own clock, which moves on between a change and its replay.
func (d delivery) sentMillis() int64 { return d.committed.time().UnixMilli() + int64(d.serial%1000) }

func (e *event) binlog() string { return fmt.Sprintf("mysql-bin.%06d", e.file) }

func (c change) operation() string {
	switch {
	case c.before == nil:
		return "insert"
	case c.after == nil:
		return "delete"
	}
	return "update"
}

func quote(value string) string {
	quoted, _ := json.Marshal(value) // a string always marshals
	return string(quoted)
}

// object spells a row's columns; given another row, only those in which the two differ.
func object(row, unlike *Row, spell func(kind, string) string) string {
	if row == nil {
		return "null"
	}
	var fields []string
	for i, value := range row {
		switch {
		case unlike != nil && unlike[i] == value:
		case value == Null:
			fields = append(fields, `"`+columns[i].name+`":null`)
		default:
			fields = append(fields, `"`+columns[i].name+`":`+spell(columns[i].kind, value))
		}
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func maxwellValue(k kind, value string) string {
	if k == integer || k == money {
		return value
	}
	return quote(value)
}

func (w *World) maxwell(d delivery, format LogFormat) []string {
	var lines []string
	for i, c := range d.changes {
		line := fmt.Appendf(nil, `{"database":%q,"table":%q,"type":%q,"ts":%d,"xid":%d`,
			Database, w.config.Table, c.operation(), d.began.time().Unix(), d.xid)
		if d.last && i == len(d.changes)-1 {
			line = append(line, `,"commit":true`...)
		} else if format != MaxwellBare {
			line = fmt.Appendf(line, `,"xoffset":%d`, d.xoffset+i)
		}
		if format == MaxwellPosition {
			line = fmt.Appendf(line, `,"position":"%s:%d","server_id":1,"push_ts":%d.%03d`,
				d.binlog(), d.pos, d.sentMillis()/1000, d.sentMillis()%1000)
		}
		line = append(line, `,"data":`+object(c.image(), nil, maxwellValue)...)
		if c.operation() == "update" {
			line = append(line, `,"old":`+object(c.before, c.after, maxwellValue)...)
		}
		lines = append(lines, string(line)+"}")
	}
	return lines
}

func canalValue(_ kind, value string) string { return quote(value) }

func (w *World) canal(d delivery) string {
	var data, olds, mysqlTypes, sqlTypes []string
	operation := d.changes[0].operation()
	for _, c := range d.changes {
		data = append(data, object(c.image(), nil, canalValue))
		olds = append(olds, object(c.before, c.after, canalValue))
	}
	old := "null"
	if operation == "update" {
		old = "[" + strings.Join(olds, ",") + "]"
	}
	for _, column := range columns {
		jdbc := [...]int{integer: -5, money: 3, text: 12, datetime: 93}[column.kind]
		mysqlTypes = append(mysqlTypes, fmt.Sprintf("%q:%q", column.name, column.mysql))
		sqlTypes = append(sqlTypes, fmt.Sprintf("%q:%d", column.name, jdbc))
	}
	return fmt.Sprintf(`{"data":[%s],"database":%q,"es":%d,"id":%d,"isDdl":false,"mysqlType":{%s},"old":%s,`+
		`"pkNames":["%s"],"sql":"","sqlType":{%s},"table":%q,"ts":%d,"type":%q}`,
		strings.Join(data, ","), Database, d.began.time().UnixMilli(), d.serial, strings.Join(mysqlTypes, ","), old,
		strings.Join(w.KeyColumns(), `","`), strings.Join(sqlTypes, ","), w.config.Table, d.sentMillis(),
		strings.ToUpper(operation))
}

func debeziumValue(k kind, value string) string {
	switch k {
	case money: // the unscaled integer, in as few bytes of two's complement as hold it
		twos := binary.BigEndian.AppendUint64(nil, uint64(number(value)))
		for len(twos) > 1 && int8(twos[0]) == int8(twos[1])>>7 {
			twos = twos[1:]
		}
		return `"` + base64.StdEncoding.EncodeToString(twos) + `"`
	case datetime: // the wall clock read as UTC
		wall, _ := time.Parse(wallLayout, value) // the simulator spelled it
		return strconv.FormatInt(wall.UnixMilli(), 10)
	}
	return maxwellValue(k, value)
}

func (w *World) debezium(d delivery) []string {
	operations := map[string]string{"insert": "c", "update": "u", "delete": "d"}
	var lines []string
	for i, whole := range d.changes {
		for _, c := range w.splitKeyChange(whole) {
			lines = append(lines, fmt.Sprintf(`{"before":%s,"after":%s,"source":{"version":"2.7.0.Final",`+
				`"connector":"mysql","name":"lender","ts_ms":%d,"snapshot":"false","db":%q,"table":%q,"server_id":1,`+
				`"gtid":null,"file":%q,"pos":%d,"row":%d},"op":%q,"ts_ms":%d,"transaction":null}`,
				object(c.before, nil, debeziumValue), object(c.after, nil, debeziumValue), d.began.time().UnixMilli(),
				Database, w.config.Table, d.binlog(), d.pos, i, operations[c.operation()], d.sentMillis()))
			if c.after == nil {
				lines = append(lines, "")
			}
		}
	}
	return lines
}
