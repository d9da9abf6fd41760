package changelog

import (
	"bytes"
	"math"

	"dayclose/internal/table"
)

var maxwell = dialect{
	roles: []map[string]int{{
		"database": roleDatabase, "table": roleTable, "type": roleOp, "ts": roleTime,
		"xid": roleXid, "xoffset": rolePlace, "commit": roleCommit,
		"position": rolePosition, "server_id": roleServer, "serverid": roleServer,
		"primary_key_columns": roleKey, "data": roleAfter, "old": roleBefore,
	}},
	describe: (*Decoder).describeMaxwell,
	choose:   (*Decoder).chooseMaxwell,
}

func maxwellOp(word []byte) (Op, bool) {
	switch string(word) {
	case "insert":
		return Insert, true
	case "update":
		return Update, true
	case "delete":
		return Delete, true
	case "bootstrap-insert":
		return Snapshot, true
	case "bootstrap-start", "bootstrap-complete", "heartbeat",
		"database-create", "database-alter", "database-drop", "table-create", "table-alter", "table-drop":
		return control, true
	}
	return 0, false
}

func (d *Decoder) describeMaxwell(c *Change) (err error) {
	var known bool
	if c.Op, known = maxwellOp(d.word(roleOp)); !known {
		return d.unknownOp()
	}
	if c.Op == control {
		return nil
	}
	if !d.fields[rolePosition].isNull() {
		position := d.word(rolePosition)
		colon := bytes.LastIndexByte(position, ':')
		err = d.setPosition(c, position[:max(colon, 0)], position[colon+1:])
	}
	c.Commit = d.instant(roleTime, "ts", &err)
	c.Xid, c.HasXid = d.number(roleXid, "xid", math.MaxUint64, &err)
	place, hasPlace := d.number(rolePlace, "xoffset", LastPlace-1, &err)
	if c.Place, c.HasPlace = uint32(place), hasPlace; string(d.fields[roleCommit]) == "true" {
		c.Place, c.HasPlace = LastPlace, true
	}
	return err
}

func (d *Decoder) chooseMaxwell(c *column, _ *declared) {
	switch {
	case c.to.MySQL == "timestamp":
		c.read = d.utcReader(c)
	case c.to.Kind == table.JSON:
		// The document is nested in the message, so a string is a document too.
		c.read = func(row table.Row, v value) (table.Row, error) { return c.parser.Append(row, c.to, v) }
	default:
		d.choosePlain(c, nil)
	}
}
