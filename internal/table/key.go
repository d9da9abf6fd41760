package table

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
)

// KeyCell gives the form that a cell takes in a key. Sqoop declares times as text, and ends them in .0 where a log does not.
func (t *Type) KeyCell(cell Cell) Cell {
	if len(cell) > 19 && cell[19] == '.' && t.Kind == Untyped {
		if w, ok := clock.ParseSQL(cell); ok {
			return w.Append(nil)
		}
	}
	return cell
}

// ParseKey reads a key whose columns are s, as KeyText spells it or as values joined by commas.
func (p *Parser) ParseKey(s Schema, text string) (Row, error) {
	values := []string{text}
	if len(s) > 1 {
		values = keyValues(text)
	}
	if len(values) != len(s) {
		return nil, usage.Errorf("key %q needs %d values (%s), as a JSON array or joined by commas", text, len(s), strings.Join(s.Names(), ", "))
	}
	var key Row
	for i, value := range values {
		raw := []byte(value)
		var err error
		if s[i].Type.Kind == Binary {
			raw, err = base64.StdEncoding.DecodeString(value)
		}
		if err == nil {
			key, err = p.Append(key, &s[i].Type, raw)
		}
		if err != nil {
			return nil, usage.Errorf("key %q, column %s: %w", text, s[i].Name, err)
		}
	}
	return key, nil
}

func keyValues(text string) []string {
	var array []any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&array) != nil {
		return strings.Split(text, ",")
	}
	values := make([]string, len(array))
	for i, value := range array {
		values[i] = fmt.Sprint(value)
	}
	return values
}
