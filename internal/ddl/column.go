package ddl

import (
	"cmp"
	"strconv"
	"strings"

	"dayclose/internal/table"
)

// baseTypes holds the types of MySQL, MariaDB and Hive, before their parameters apply.
var baseTypes = func() map[string]table.Type {
	types := map[string]table.Type{}
	add := func(t table.Type, names string) {
		for name := range strings.FieldsSeq(names) {
			types[name] = t
		}
	}
	add(table.Type{Kind: table.Int, Bits: 32}, "tinyint smallint mediumint int year bit")
	add(table.Type{Kind: table.Int, Bits: 64}, "bigint")
	add(table.Type{Kind: table.Decimal}, "decimal")
	add(table.Type{Kind: table.Float, Bits: 32}, "float")
	add(table.Type{Kind: table.Float, Bits: 64}, "double")
	add(table.Type{Kind: table.Bool}, "boolean")
	add(table.Type{Kind: table.Date}, "date")
	add(table.Type{Kind: table.DateTime}, "datetime timestamp")
	add(table.Type{Kind: table.Time}, "time")
	add(table.Type{Kind: table.Untyped}, "string")
	add(table.Type{Kind: table.Text}, "char varchar tinytext text mediumtext longtext uuid inet4 inet6")
	add(table.Type{Kind: table.Enum}, "enum")
	add(table.Type{Kind: table.Set}, "set")
	add(table.Type{Kind: table.JSON}, "json")
	add(table.Type{Kind: table.Binary}, "binary varbinary tinyblob blob mediumblob longblob geometry point linestring polygon "+
		"multipoint multilinestring multipolygon geometrycollection geomcollection")
	return types
}()

var synonyms = map[string]string{
	"integer": "int", "serial": "bigint", "numeric": "decimal", "dec": "decimal", "fixed": "decimal", "real": "double",
	"bool": "boolean", "character": "char", "nchar": "char", "nvarchar": "varchar", "timestamp_ntz": "timestamp",
}

// typeName returns the usual name of the type that a token names, or "".
func typeName(t token) string {
	name := strings.ToLower(t.text)
	name = cmp.Or(synonyms[name], name)
	if _, known := baseTypes[name]; !known || t.kind != word {
		return ""
	}
	return name
}

// startsConstraint tells KEY date (date) from a column that is named key.
func (c cursor) startsConstraint() bool {
	if !c.at(0).is("primary", "key", "index", "unique", "constraint", "foreign", "fulltext", "spatial", "check", "period") {
		return false
	}
	_, notNumber := strconv.Atoi(c.at(3).text)
	return typeName(c.at(1)) == "" || c.at(2).is("(") && notNumber != nil && c.at(3).kind != quoted || c.at(2).is("primary", "using")
}

// addItem reads one item of the column list.
func (t *Table) addItem(c cursor) error {
	if !c.startsConstraint() {
		column, err := t.readColumn(c)
		t.Columns = append(t.Columns, column)
		return err
	}
	for len(c) > 0 && !c.take("primary", "key") {
		c.skip()
	}
	if len(c) > 0 {
		t.readKey(&c)
	}
	return nil
}

func (t *Table) readKey(c *cursor) {
	for len(*c) > 0 && !c.at(0).is("(") {
		c.next()
	}
	parts, _ := c.list()
	t.Key = nil
	for _, part := range parts {
		t.Key = append(t.Key, table.FoldName(part[0].text))
	}
}

func (t *Table) readColumn(c cursor) (table.Column, error) {
	first := c.next()
	column := table.Column{Name: table.FoldName(first.text)}
	if !first.canName() || column.Name == "" {
		return column, first.errorf("%q stands where a column's name should", first.text)
	}
	c.take("national")
	spelled := c.next()
	base := typeName(spelled)
	switch {
	case spelled.is("array", "map", "struct", "uniontype"):
		return column, first.errorf("column %s is of the nested type %s, which no MySQL table has: declare it as STRING", column.Name, strings.ToUpper(spelled.text))
	case base == "":
		return column, first.errorf("column %s has the type %q, which is none of MySQL's or Hive's", column.Name, spelled.text)
	}
	_ = c.take("precision") || c.take("varying")
	parameters, _ := c.list()
	column.Type = baseTypes[base]
	column.Type.Unsigned = spelled.is("serial")
	if err := t.readAttributes(&column, c); err != nil {
		return column, err
	}
	if !t.Hive {
		column.Type.MySQL = base
	}
	if !applyParameters(&column.Type, base, parameters) {
		return column, first.errorf("column %s: these are not parameters that %s can have", column.Name, strings.ToUpper(base))
	}
	return column, nil
}

func (t *Table) readAttributes(column *table.Column, c cursor) error {
	for len(c) > 0 {
		switch {
		case c.take("unsigned"), c.take("zerofill"):
			column.Type.Unsigned = true
		case c.take("primary", "key"), c.take("key"):
			t.Key = append(t.Key, column.Name)
		case c.take("comment"):
			column.Comment = c.next().text
		case c.take("character", "set"), c.take("char", "set"), c.take("charset"):
			if c.next().is("binary") && column.Type.Kind == table.Text {
				column.Type.Kind = table.Binary
			}
		case c.take("unique", "key"), c.take("binary"), c.take("set", "null"), c.take("set", "default"), c.take("serial", "default"):
		case c.take("default"), c.take("collate"), c.take("column_format"), c.take("references"), c.take("constraint"):
			c.skip()
		case c.take("with", "local", "time", "zone"):
			return c.at(0).errorf("column %s holds instants, not readings of a clock: declare it as TIMESTAMP or STRING", column.Name)
		case typeName(c.at(0)) != "":
			// Passing over this would drop a column without a word.
			return c.at(0).errorf("a comma is missing after column %s", column.Name)
		default:
			c.skip()
		}
	}
	return nil
}

// applyParameters also widens the types whose values would not fit their base.
func applyParameters(t *table.Type, base string, parameters []cursor) (ok bool) {
	if t.Kind == table.Enum || t.Kind == table.Set {
		for _, label := range parameters {
			t.Labels = append(t.Labels, strings.TrimRight(label[len(label)-1].text, " "))
		}
		return len(t.Labels) > 0
	}
	var numbers [2]int
	for i, parameter := range parameters {
		n, err := strconv.Atoi(parameter[0].text)
		if err != nil || i >= len(numbers) {
			return false
		}
		numbers[i] = n
	}
	size := numbers[0]
	switch {
	case t.Kind == table.Decimal:
		t.Precision, t.Scale = cmp.Or(size, 10), numbers[1]
		return t.Precision <= 65 && t.Scale <= t.Precision
	case t.Kind == table.DateTime, t.Kind == table.Time:
		t.Scale = size
		return size <= 6
	case base == "bigint" && t.Unsigned, base == "bit" && size == 64:
		t.Kind, t.Bits, t.Precision = table.Decimal, 0, 20
	case base == "int" && t.Unsigned, base == "bit" && size > 31, base == "float" && len(parameters) == 1 && size > 24:
		t.Bits = 64
	case t.MySQL == "boolean":
		t.Kind, t.Bits, t.MySQL = table.Int, 32, "tinyint" // which may well hold a 2
	}
	return true
}
