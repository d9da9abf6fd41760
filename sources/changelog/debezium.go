package changelog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"dayclose/internal/table"
)

var debezium = dialect{
	roles: []map[string]int{
		{
			"schema": roleTypes, "payload": rolePayload,
			"before": roleBefore, "after": roleAfter, "source": roleSource, "op": roleOp, "ts_ms": roleSentTime,
			"ddl": roleControl, "event_count": roleControl,
		},
		payloadDepth: {
			"before": roleBefore, "after": roleAfter, "source": roleSource, "op": roleOp, "ts_ms": roleSentTime,
			"ddl": roleControl, "event_count": roleControl,
		},
		sourceDepth: {
			"db": roleDatabase, "table": roleTable, "ts_ms": roleTime, "ts_sec": roleTime, "snapshot": roleSnapshot,
			"server_id": roleServer, "file": roleFile, "pos": rolePosition, "row": rolePlace,
		},
	},
	describe: (*Decoder).describeDebezium,
	declare:  declareDebezium,
	choose:   (*Decoder).chooseDebezium,
}

func (d *Decoder) describeDebezium(c *Change) (err error) {
	switch string(d.word(roleOp)) {
	case "c":
		c.Op = Insert
		// Old versions send snapshot rows as creations.
		if flag := d.word(roleSnapshot); string(flag) == "true" || string(flag) == "last" {
			c.Op = Snapshot
		}
	case "u":
		c.Op = Update
	case "d":
		c.Op = Delete
	case "r":
		c.Op = Snapshot
	case "t":
		c.Op = Truncate
	case "m":
		c.Op = control
		return nil
	case "":
		// Schema changes, transaction marks and heartbeats have no op.
		isHeartbeat := d.fields[roleSentTime] != nil && d.fields[roleTable] == nil && !d.strange
		if d.after.count+d.before.count == 0 && (d.fields[roleControl] != nil || isHeartbeat) {
			c.Op = control
			return nil
		}
		return errors.New("the message has no op; Debezium's changes must be written whole, with before, after, source and op")
	default:
		return d.unknownOp()
	}
	if file := d.word(roleFile); len(file) > 0 && !d.fields[roleFile].isNull() {
		err = d.setPosition(c, file, d.word(rolePosition))
	}
	// A snapshot row without a time is dated as Maxwell dates one: by when it was sent.
	if c.Commit = d.instant(roleTime, "source.ts_ms", &err); c.Commit == 0 && c.Op == Snapshot {
		c.Commit = d.instant(roleSentTime, "ts_ms", &err)
	} else if c.Commit == 0 && err == nil {
		err = errors.New("the message has no commit time (source.ts_ms is 0)")
	}
	place, hasPlace := d.number(rolePlace, "source.row", math.MaxUint32, &err)
	c.Place, c.HasPlace = uint32(place), hasPlace
	return err
}

// connectSchema is how Kafka Connect describes a value.
type connectSchema struct {
	Field, Type, Name string
	Fields            []connectSchema
	Parameters        struct {
		Scale     int `json:"scale,string"`
		Precision int `json:"connect.decimal.precision,string"`
	}
}

// The names of the types whose values need more than their JSON type to be read.
const (
	decimalEncoding = "org.apache.kafka.connect.data.Decimal"
	bitsEncoding    = "io.debezium.data.Bits"
	zonedEncoding   = "io.debezium.time.ZonedTimestamp"
)

// maxDecimalDigits is MySQL's limit.
const maxDecimalDigits = 65

var connectTypes = map[string]table.Type{
	"int8":    {Kind: table.Int, Bits: 32},
	"int16":   {Kind: table.Int, Bits: 32},
	"int32":   {Kind: table.Int, Bits: 32},
	"int64":   {Kind: table.Int, Bits: 64},
	"float":   {Kind: table.Float, Bits: 32},
	"double":  {Kind: table.Float, Bits: 64},
	"boolean": {Kind: table.Bool},
	"bytes":   {Kind: table.Binary},
	// A plain string stays untyped, because a decimal may be written as one.
	"io.debezium.data.Json":    {Kind: table.JSON},
	"io.debezium.data.Enum":    {Kind: table.Enum},
	"io.debezium.data.EnumSet": {Kind: table.Set},
	bitsEncoding:               *unsignedType,
	zonedEncoding:              {Kind: table.DateTime, MySQL: "timestamp", Scale: 6},
}

func declareDebezium(types value) ([]declared, error) {
	var envelope connectSchema
	if err := json.Unmarshal(types, &envelope); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(envelope.Fields, func(s connectSchema) bool { return s.Field == "after" })
	if at < 0 {
		return nil, errors.New("its schema has no field named after")
	}
	var columns []declared
	for _, field := range envelope.Fields[at].Fields {
		t, named := connectTypes[field.Name]
		if !named {
			t = connectTypes[field.Type]
		}
		if count, ok := timeCounts[field.Name]; ok {
			t = table.Type{Kind: count.kind}
		}
		if field.Name == decimalEncoding {
			t = table.Type{Kind: table.Decimal, Scale: field.Parameters.Scale, Precision: cmp.Or(field.Parameters.Precision, maxDecimalDigits)}
			if t.Scale < 0 || t.Scale > t.Precision || t.Precision > maxDecimalDigits {
				return nil, fmt.Errorf("column %s is %s, which MySQL cannot hold", field.Field, &t)
			}
		}
		columns = append(columns, declared{table.Column{Name: table.FoldName(field.Field), Type: t}, field.Name})
	}
	return columns, nil
}
