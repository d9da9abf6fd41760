package changelog

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-faster/jx"

	"dayclose/internal/ddl"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

var canal = dialect{
	roles: []map[string]int{{
		"database": roleDatabase, "table": roleTable, "type": roleOp, "es": roleTime, "isddl": roleControl,
		"sql": roleStatement, "pknames": roleKey, "mysqltype": roleTypes, "data": roleAfter, "old": roleBefore,
	}},
	describe: (*Decoder).describeCanal,
	declare:  declareCanal,
	choose:   (*Decoder).chooseCanal,
}

func (d *Decoder) describeCanal(c *Change) (err error) {
	switch string(d.word(roleOp)) {
	case "INSERT":
		c.Op = Insert
	case "UPDATE":
		c.Op = Update
	case "DELETE":
		c.Op = Delete
	case "INIT": // the first full copy, from services that write Canal's format
		c.Op = Snapshot
	case "TRUNCATE":
		c.Op = Truncate
	default:
		if d.after.count > 0 || d.fields[roleControl] == nil {
			return d.unknownOp()
		}
		c.Op = control
		return nil
	}
	// With binlog_rows_query_log_events, a statement's text comes before its rows, and may bear their type.
	if c.Op != Truncate && d.after.count == 0 && !d.fields[roleStatement].isNull() && len(d.word(roleStatement)) > 0 {
		c.Op = control
		return nil
	}
	c.Commit = d.instant(roleTime, "es", &err)
	return err
}

func declareCanal(types value) (columns []declared, err error) {
	err = jx.DecodeBytes(types).Obj(func(d *jx.Decoder, name string) error {
		spelled, err := d.Str()
		columns = append(columns, declared{Name: table.FoldName(name), Type: mysqlType(spelled)})
		return err
	})
	return columns, err
}

// mysqlType reads a type as information_schema spells it. One that it does not know is untyped.
func mysqlType(spelled string) table.Type {
	if t, err := ddl.Parse([]byte("CREATE TABLE t (c "+spelled+") ENGINE=InnoDB"), ""); err == nil {
		return t.Columns[0].Type
	}
	// Without its labels, an index must still not pass for the value.
	base, _, _ := strings.Cut(strings.ToLower(spelled), "(")
	return table.Type{Kind: map[string]table.Kind{"enum": table.Enum, "set": table.Set}[base]}
}

func hasLabels(t *table.Type) bool { return t.Kind == table.Enum || t.Kind == table.Set }

func (d *Decoder) chooseCanal(c *column, as *declared) {
	// A message's own labels come first: they are the ones that held when it was written.
	from := c.to
	if as != nil && (len(as.Type.Labels) > 0 || hasLabels(&as.Type) && !hasLabels(c.to) || as.Type.Kind == table.Binary) {
		from = &as.Type
	}
	switch from.Kind {
	case table.Enum, table.Set:
		c.read = c.via(from, d.labelReader(from))
	case table.Binary:
		c.read = c.via(from, d.latin1Reader)
	default:
		d.choosePlain(c, nil)
	}
}

// labelReader reads an ENUM from its index and a SET from its mask.
func (d *Decoder) labelReader(t *table.Type) reader {
	return func(row table.Row, v value) (table.Row, error) {
		text, err := d.text(v)
		n, isNumber := wholeNumber(text)
		if signed, ok := signedNumber(text); ok && t.Kind == table.Set {
			n, isNumber = uint64(signed), true // the 64th label is a Java long's sign
		}
		count := uint64(len(t.Labels))
		switch {
		case err != nil:
			return row, err
		case !isNumber: // services that imitate Canal write the labels themselves
			return row.AppendBytes(text), nil
		case n == 0:
			return row.AppendString(""), nil
		case t.Kind == table.Enum && n <= count:
			return row.AppendString(t.Labels[n-1]), nil
		case t.Kind == table.Enum || n>>count != 0:
			return row, usage.Errorf("%s stands for a label past the %d that the %s is known to have; give MySQL's current CREATE TABLE with --schema", table.Quote(text), count, t)
		}
		d.scratch = d.scratch[:0]
		for i, label := range t.Labels {
			if n>>i&1 == 1 {
				d.scratch = append(append(d.scratch, ','), label...)
			}
		}
		return row.AppendBytes(d.scratch[1:]), nil
	}
}

// latin1Reader reads bytes that are written as one character each.
func (d *Decoder) latin1Reader(row table.Row, v value) (table.Row, error) {
	text, err := d.text(v)
	d.scratch = d.scratch[:0]
	for _, r := range string(text) {
		if r > unicode.MaxLatin1 {
			return row, fmt.Errorf("%s is text, but the column holds bytes; correct --schema", table.Quote(text))
		}
		d.scratch = append(d.scratch, byte(r))
	}
	return row.AppendBytes(d.scratch), err
}
