// Package table holds schemas and values.
//
// Every input is converted once into a Row, a packed run of cells in which each
// value has exactly one encoding. Two rows of one schema are therefore equal when
// their bytes are, whichever file format they came from, and a row is moved to a
// bucket, a spill file or another machine by copying it.
package table

import (
	"fmt"
	"slices"
	"strings"
)

// MaxColumns is MySQL's own limit.
const MaxColumns = 4096

// Kind says how a column's values are read, stored in a Cell and compared.
type Kind uint8

// The kinds, with what their cells hold.
const (
	// Untyped is text that nothing declares to be more: a CSV column, or a Hive
	// STRING, which is how Sqoop declares times. It is kept as it was spelled and
	// compared by value where it reads as a number or a time.
	Untyped  Kind = iota
	Text          // UTF-8
	Enum          // the label
	Set           // the labels, joined by commas
	JSON          // the document without insignificant space
	Time          // [-]HH:mm:ss[.f], as text
	Binary        // the bytes
	Bool          // the integer 0 or 1
	Int           // an integer of Bits bits, signed
	Decimal       // the unscaled integer; BIGINT UNSIGNED is DECIMAL(20,0)
	Float         // IEEE 754; Bits is 32 or 64
	Date          // the integer of a clock.Day
	DateTime      // the integer of a clock.Wall
)

var kindNames = []string{
	"untyped", "text", "enum", "set", "json", "time", "binary", "boolean", "int", "decimal", "float", "date", "datetime",
}

// MarshalText gives the name that manifests store.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindNames[k]), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Kind) UnmarshalText(name []byte) error {
	at := slices.Index(kindNames, string(name))
	if at < 0 {
		return fmt.Errorf("unknown kind of column %q", name)
	}
	*k = Kind(at)
	return nil
}

// A Type is a Kind and its parameters. Manifests store it as JSON.
type Type struct {
	Kind      Kind `json:"kind"`
	Bits      int  `json:"bits,omitempty"`      // Int and Float: 32 or 64
	Precision int  `json:"precision,omitempty"` // Decimal
	Scale     int  `json:"scale,omitempty"`     // Decimal; for DateTime and Time, the declared digits of fraction
	// MySQL is the lower-case base type where a MySQL statement declared the column,
	// such as "timestamp", "bit" or "year". Change logs spell some of those in their own ways.
	MySQL    string   `json:"mysql,omitempty"`
	Unsigned bool     `json:"unsigned,omitempty"`
	Labels   []string `json:"labels,omitempty"` // Enum and Set, in declared order
}

// IsText reports whether the cells hold text.
func (t *Type) IsText() bool { return t.Kind <= Time }

// IsNumber reports whether the column can be an amount as it is declared.
func (t *Type) IsNumber() bool { return t.Kind == Int || t.Kind == Decimal || t.Kind == Float }

// IsTime reports whether the column is a date, with or without a time.
func (t *Type) IsTime() bool { return t.Kind == Date || t.Kind == DateTime }

// String names the type in messages.
func (t *Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Int && t.Bits == 64:
		return "BIGINT"
	case t.Kind == Float && t.Bits == 64:
		return "DOUBLE"
	case t.Kind == Untyped:
		return "STRING"
	}
	return strings.ToUpper(kindNames[t.Kind])
}

// A Column's name is in lower case, as Hive keeps it; see FoldName.
type Column struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// A Schema is a table's columns, in order.
type Schema []Column

// FoldName gives the form in which column names are kept and matched: lower case,
// with an underscore for each run of spaces inside.
func FoldName(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "_") }

// Index finds a column by a name in any letter case, or returns -1.
func (s Schema) Index(name string) int {
	name = FoldName(name)
	for i := range s {
		if s[i].Name == name {
			return i
		}
	}
	return -1
}

// Names lists the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i := range s {
		names[i] = s[i].Name
	}
	return names
}

// Pick returns the columns at the given positions.
func (s Schema) Pick(positions []int) Schema {
	picked := make(Schema, len(positions))
	for i, at := range positions {
		picked[i] = s[at]
	}
	return picked
}

// Check refuses a schema that is empty, too wide or has a name twice.
func (s Schema) Check() error {
	if len(s) == 0 || len(s) > MaxColumns {
		return fmt.Errorf("%d columns, but a table has from 1 to %d", len(s), MaxColumns)
	}
	seen := make(map[string]bool, len(s))
	for _, column := range s {
		if seen[column.Name] {
			return fmt.Errorf("two columns are named %q (letter case does not tell them apart)", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}
