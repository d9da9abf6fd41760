package compare

import (
	"bytes"
	"errors"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A meet is how the values of two join columns are brought to one spelling.
type meet uint8

const (
	asStored meet = iota // both sides' cells have one encoding
	asNumber             // 7, 7.00 and "007" are one key; text that is no number meets nothing
	asTime               // 2019-07-31, "2019-07-31 00:00:00.0" and 20190731 are one key
)

// A keyColumn is a join column's position in a side's rows.
type keyColumn struct {
	at   int
	meet meet
}

// asValue sees through what Sqoop makes of TINYINT(1), and old Hive of strings.
func asValue(t table.Type) table.Type {
	switch t.Kind {
	case table.Bool:
		return table.Type{Kind: table.Int, Bits: 32}
	case table.Binary:
		return table.Type{}
	}
	return t
}

// meeting gives the types in which to read two join columns, how they meet, and the type of the key that results.
func meeting(types [2]table.Type) ([2]table.Type, meet, table.Type) {
	if types[0].Kind != types[1].Kind {
		types = [2]table.Type{asValue(types[0]), asValue(types[1])}
	}
	a, b := &types[0], &types[1]
	exact := func(t *table.Type) bool { return t.Kind == table.Int || t.Kind == table.Decimal }
	switch {
	case a.Holds(b), exact(a) && exact(b) && a.Scale == b.Scale:
		return types, asStored, *a
	case a.IsTime(), b.IsTime():
		return types, asTime, table.Type{}
	}
	return types, asNumber, table.Type{}
}

var errNullKey = errors.New("a join column cannot be NULL; correct the row, or --on")

// append appends a join column's cell to a key.
func (m meet) append(key table.Row, t *table.Type, cell table.Cell, parser *table.Parser) (table.Row, error) {
	if cell == nil {
		return key, errNullKey
	}
	var buffer [48]byte
	switch m {
	case asStored:
		return key.AppendBytes(t.KeyCell(cell)), nil
	case asNumber:
		n, ok := t.Number(cell)
		if !ok {
			return key.AppendBytes(cell), nil
		}
		text := n.Append(buffer[:0])
		if bytes.IndexByte(text, '.') >= 0 {
			text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
		}
		return key.AppendBytes(text), nil
	}
	at, err := parser.Time(t, cell)
	switch {
	case err != nil:
		return key, err
	case at == clock.NoWall:
		return key, errNullKey
	case at == at.Day().Start():
		return key.AppendBytes(at.Day().Append(buffer[:0])), nil
	}
	return key.AppendBytes(at.Append(buffer[:0])), nil
}
