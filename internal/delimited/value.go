package delimited

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

var errExternalLob = errors.New("the value is in a side file (externalLob), which dayclose does not read: extract again with a higher --inline-lob-limit for Sqoop")

// appendField appends the value of one field, if its column is wanted.
func (d *Decoder) appendField(row table.Row, c *column, f field) (table.Row, error) {
	l := d.layout
	if l.doubtQuotes && looksEnclosed(f.raw) && (c.typ == nil || c.typ.Kind != table.JSON) {
		return row, usage.Errorf(`%s is in quotes: give --enclosed-by '"' if they enclose the value, or --enclosed-by none if they are part of it`, table.Quote(f.raw))
	}
	if c.typ == nil {
		return row, nil
	}
	if len(f.raw) <= l.nulls.longest {
		if null, err := l.isNull(f, c.null); null || err != nil {
			return row.AppendNull(), err
		}
	}
	text := f.raw
	if f.encoded {
		d.value = l.appendValue(d.value[:0], f)
		text = d.value
	}
	switch {
	case bytes.HasPrefix(text, []byte("externalLob(lf,")), string(text) == "externalLob(lf":
		return row, errExternalLob
	case c.typ.Kind == table.Binary:
		return d.appendBinary(row, text)
	}
	longer, err := d.parser.Append(row, c.typ, text)
	if err != nil && !c.typ.IsText() && (string(text) == hiveNull || len(bytes.TrimSpace(text)) == 0 || isNullWord(bytes.TrimSpace(text))) {
		return row.AppendNull(), nil
	}
	return longer, err
}

// looksEnclosed reports whether a CSV writer could have begun a quoted field this way.
func looksEnclosed(text []byte) bool {
	if len(text) == 0 || text[0] != '"' {
		return false
	}
	for i := 1; i < len(text)-1; i++ {
		if text[i] == '"' {
			if i++; text[i] != '"' {
				return false
			}
		}
	}
	return true
}

// appendBinary reads Sqoop's hex pairs or Hive's base64. No text is both: base64 has no spaces, and is padded to four characters.
func (d *Decoder) appendBinary(row table.Row, text []byte) (table.Row, error) {
	var err error
	d.binary = d.binary[:0]
	if len(text) == 2 || len(text)%3 == 2 && text[2] == ' ' {
		for rest := text; len(rest) > 0 && err == nil; rest = rest[min(3, len(rest)):] {
			if d.binary, err = hex.AppendDecode(d.binary, rest[:2]); len(rest) > 2 && rest[2] != ' ' {
				err = hex.ErrLength
			}
		}
	} else {
		d.binary, err = base64.StdEncoding.AppendDecode(d.binary, text)
	}
	if err != nil {
		return row, fmt.Errorf("cannot read %s as BINARY: it is neither hex pairs, as Sqoop writes, nor base64, as Hive does", table.Quote(text))
	}
	return row.AppendBytes(d.binary), nil
}
