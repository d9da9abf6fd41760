// Package ddl reads a table's schema from a MySQL or Hive CREATE TABLE statement,
// as it is typed, as SHOW CREATE TABLE prints it, or as it stands in a dump.
package ddl

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dayclose/internal/delimited"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// A Table is what a statement declares.
type Table struct {
	Database, Name string // as they are spelled; Database may be empty
	Hive           bool
	Columns        table.Schema
	Key            []string          // the primary key, if there is one
	Partitions     table.Schema      // Hive's partition columns, which are not among Columns
	Text           delimited.Options // what a Hive statement says about the table's text files
}

// A statement is a CREATE TABLE that has been found but not read.
type statement struct {
	database, name string
	external       bool
	body           cursor   // from the column list on
	alterations    []cursor // what each later ALTER TABLE says after the name
}

// Parse reads a statement. Where text has several, tableName picks one: it is table,
// db.table or a pattern for shards. The only statement is taken whatever its name.
func Parse(text []byte, tableName string) (*Table, error) {
	// A redirect in PowerShell saves UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	tokens, err := lex(string(text))
	if err != nil {
		return nil, err
	}
	all := findStatements(tokens)
	if len(all) == 0 {
		return nil, errors.New("no CREATE TABLE statement with a list of columns: save what SHOW CREATE TABLE prints")
	}
	chosen := all
	if len(all) > 1 && tableName != "" {
		chosen = slices.DeleteFunc(slices.Clone(all), func(s *statement) bool { return !s.matches(tableName) })
	}
	if len(chosen) == 0 {
		return nil, usage.Errorf("it declares %s, but not %s: check --table", listNames(all), tableName)
	}
	if len(chosen) > 1 && tableName == "" {
		return nil, usage.Errorf("it declares %s: say which with --table", listNames(all))
	}
	return parseAlike(chosen)
}

// parseAlike reads statements that must declare the same table, as shards do.
func parseAlike(statements []*statement) (first *Table, err error) {
	for _, s := range statements {
		t, err := s.parse()
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", s.name, err)
		}
		if first == nil {
			first = t
		}
		same := func(a, b table.Column) bool { return a.Name == b.Name && reflect.DeepEqual(a.Type, b.Type) }
		if !slices.EqualFunc(first.Columns, t.Columns, same) || !slices.Equal(first.Key, t.Key) {
			return nil, usage.Errorf("--table fits %s, whose columns differ: keep one statement in the file", listNames(statements))
		}
	}
	return first, nil
}

func (s *statement) matches(pattern string) bool {
	fits := func(pattern, name string) bool {
		ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return ok
	}
	database, name, qualified := strings.Cut(pattern, ".")
	if !qualified {
		return fits(pattern, s.name)
	}
	return fits(name, s.name) && (s.database == "" || fits(database, s.database))
}

func listNames(statements []*statement) string {
	const most = 10
	var names []string
	for _, s := range statements[:min(len(statements), most)] {
		names = append(names, strings.TrimPrefix(s.database+"."+s.name, "."))
	}
	if len(statements) > most {
		names = append(names, fmt.Sprintf("and %d more", len(statements)-most))
	}
	return strings.Join(names, ", ")
}

// findStatements passes over all else: other statements, prompts, and the headings of a client's output.
func findStatements(c cursor) (found []*statement) {
	database := ""
	for len(c) > 0 {
		switch {
		case c.at(0).is("use") && c.at(2).is(";"):
			database, c = c[1].text, c[2:]
		case c.take("create"):
			s := &statement{}
			for c.at(0).is("or", "replace", "temporary", "external", "transactional", "managed") {
				s.external = c.next().is("external") || s.external
			}
			if !c.take("table") || c.at(0).is("create") {
				continue
			}
			c.take("if", "not", "exists")
			if s.database, s.name = c.tableName(database); c.at(0).is("(") && !c.at(1).is("like", "select") {
				s.body = c.restOfStatement()
				found = append(found, s)
			}
		case c.take("alter", "table"):
			inDatabase, name := c.tableName(database)
			alteration := c.restOfStatement()
			for _, s := range found {
				if strings.EqualFold(s.name, name) && strings.EqualFold(s.database, inDatabase) {
					s.alterations = append(s.alterations, alteration)
				}
			}
		default:
			c.next()
		}
	}
	return found
}

func (c *cursor) tableName(current string) (database, name string) {
	name = c.next().text
	for c.take(".") {
		name += "." + c.next().text
	}
	// Hive 2 prints `db.table` in one pair of backticks, and Spark puts a catalog first.
	parts := append([]string{current}, strings.Split(name, ".")...)
	return parts[len(parts)-2], parts[len(parts)-1]
}

// restOfStatement does not count on a semicolon, since SHOW CREATE TABLE prints none.
func (c *cursor) restOfStatement() cursor {
	all := *c
	for len(*c) > 0 && !c.at(0).is(";", "create", "alter") {
		c.skip()
	}
	return all[:len(all)-len(*c)]
}

func (s *statement) parse() (*Table, error) {
	rest := s.body
	items, ok := rest.list()
	if !ok {
		return nil, rest.at(0).errorf("the list of columns is never closed: the statement is cut off")
	}
	t := &Table{Database: s.database, Name: s.name, Hive: s.external || looksLikeHive(items, rest)}
	for _, item := range items {
		if err := t.addItem(item); err != nil {
			return nil, err
		}
	}
	if t.Hive {
		if err := t.readHiveClauses(rest); err != nil {
			return nil, err
		}
	}
	for _, alteration := range s.alterations {
		if err := t.alter(alteration); err != nil {
			return nil, err
		}
	}
	for _, column := range t.Key {
		if t.Columns.Index(column) < 0 {
			return nil, fmt.Errorf("the primary key names %s, which is not a column", column)
		}
	}
	if err := t.Columns.Check(); err != nil {
		return nil, err
	}
	return t, nil
}

// alter follows the dumps that add the keys afterwards, as phpMyAdmin's do. It refuses a change of columns.
func (t *Table) alter(c cursor) error {
	addsCounter := slices.ContainsFunc(c, func(t token) bool { return t.is("auto_increment") })
	for len(c) > 0 {
		verb := c.at(0)
		switch {
		case c.take("primary", "key"):
			t.readKey(&c)
		case verb.is("add", "drop") && (c.at(1).is("partition", "if") || c[1:].startsConstraint() && !(verb.is("drop") && c.at(1).is("primary"))):
			c.next()
		case verb.is("add", "drop", "change", "replace", "rename"), verb.is("modify") && !addsCounter, verb.is("serdeproperties"):
			return verb.errorf("ALTER TABLE changes the table afterwards: give the statement that SHOW CREATE TABLE prints now")
		default:
			c.skip()
		}
	}
	return nil
}
