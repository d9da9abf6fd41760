package changelog

import (
	"strings"

	"github.com/go-faster/jx"
)

// Detect tells a log's format from one of its messages. It gives false for one
// that does not tell: a tombstone, a heartbeat, or anything but a whole JSON object.
func Detect(line []byte) (Format, bool) {
	fields := map[string]jx.Type{}
	err := jx.DecodeBytes(trim(line)).Obj(func(d *jx.Decoder, name string) error {
		fields[strings.ToLower(name)] = d.Next()
		return d.Skip()
	})
	has := func(name string) bool { return fields[name] != jx.Invalid }
	isObject := func(name string) bool { return fields[name] == jx.Object }
	wrapped := len(fields) == 2 && has("schema") && has("payload")
	switch {
	case err != nil, len(fields) == 0,
		wrapped && fields["payload"] == jx.Null,
		len(fields) == 1 && has("ts_ms"),
		has("status") && has("event_count") && has("data_collections"):
		return 0, false
	case wrapped && isObject("payload"),
		len(fields) == 1 && isObject("payload"),
		has("op") && (isObject("source") || isObject("before") || isObject("after")),
		has("ddl") && isObject("source"):
		return Debezium, true
	case has("type") && has("database") && (has("isddl") || has("es") || fields["data"] == jx.Array):
		return Canal, true
	case has("type") && (has("database") && has("ts") && (has("table") || has("sql")) || has("table") && isObject("data")):
		return Maxwell, true
	}
	return Rows, true
}
