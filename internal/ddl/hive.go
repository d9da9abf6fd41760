package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayclose/internal/delimited"
	"dayclose/internal/table"
)

// looksLikeHive searches for what MySQL would not accept.
func looksLikeHive(items []cursor, clauses cursor) bool {
	for ; len(clauses) > 0; clauses.skip() {
		if clauses[0].is("stored", "partitioned", "clustered", "location", "tblproperties", "using") || clauses[0].is("row") && clauses.at(1).is("format") {
			return true
		}
	}
	return slices.ContainsFunc(items, func(item cursor) bool { return item.at(1).is("string") && !item.startsConstraint() })
}

// rowFormatClauses maps the clauses of ROW FORMAT DELIMITED to the properties that Hive stores them as.
var rowFormatClauses = map[string][]string{
	"field.delim":               {"fields", "terminated", "by"},
	"escape.delim":              {"escaped", "by"},
	"line.delim":                {"lines", "terminated", "by"},
	"serialization.null.format": {"null", "defined", "as"},
}

func (t *Table) readHiveClauses(c cursor) error {
	properties := map[string]string{}
	var serde, storage string
	for len(c) > 0 {
		switch {
		case c.take("partitioned", "by"):
			items, _ := c.list()
			if err := t.readPartitions(items); err != nil {
				return err
			}
		case c.take("serde"):
			serde = strings.ToLower(c.next().text)
		case c.take("stored", "as", "inputformat"), c.take("stored", "as"), c.take("stored", "by"), c.take("using"):
			storage = strings.ToLower(c.next().text)
		case c.take("serdeproperties"), c.take("tblproperties"):
			items, _ := c.list()
			for _, item := range items {
				properties[strings.ToLower(item[0].text)] = item.at(2).text
			}
		case !c.takeRowFormat(properties):
			c.skip()
		}
	}
	if storage != "" && storage != "hive" && !strings.Contains(storage, "text") {
		return nil
	}
	var err error
	t.Text, err = TextOptions(serde, properties)
	return err
}

func (c *cursor) takeRowFormat(properties map[string]string) bool {
	for property, words := range rowFormatClauses {
		if c.take(words...) {
			properties[property] = c.next().text
			return true
		}
	}
	return false
}

func (t *Table) readPartitions(items []cursor) error {
	for _, item := range items {
		// Spark lists partition columns with the others, and only names them here.
		if at := t.Columns.Index(item[0].text); at >= 0 && len(item) == 1 {
			t.Partitions = append(t.Partitions, t.Columns[at])
			t.Columns = slices.Delete(t.Columns, at, at+1)
			continue
		}
		column, err := t.readColumn(item)
		if err != nil {
			return err
		}
		t.Partitions = append(t.Partitions, column)
	}
	return nil
}

// TextOptions says how a Hive table spells its text. The SerDe's name and the properties' names are in lower case.
func TextOptions(serde string, properties map[string]string) (o delimited.Options, err error) {
	if lines := cmp.Or(properties["line.delim"], "\n"); lines != "\n" && lines != "10" && lines != "\r\n" {
		return o, fmt.Errorf("its lines are terminated by %s, but dayclose reads only lines that end in LF or CRLF", table.Quote([]byte(lines)))
	}
	if cmp.Or(properties["skip.footer.line.count"], "0") != "0" {
		return o, errors.New("skip.footer.line.count is set, but dayclose skips no footer: remove the footers and the property")
	}
	switch o.Header = properties["skip.header.line.count"]; o.Header {
	case "0":
		o.Header = ""
	case "1":
		o.Header = "yes"
	}
	switch {
	case strings.Contains(serde, "csv"):
		o.Delimiter, o.Enclose, o.Escape = cmp.Or(properties["separatorchar"], ","), cmp.Or(properties["quotechar"], `"`), properties["escapechar"]
		return o, o.Check()
	case strings.Contains(serde, "multidelimit"):
		o.Delimiter = properties["field.delim"]
	case serde == "" || strings.Contains(serde, "lazysimple"):
		o.Delimiter = oneByte(cmp.Or(properties["field.delim"], properties["serialization.format"]))
	default:
		return delimited.Options{}, nil
	}
	o.Escape, o.Null = oneByte(properties["escape.delim"]), []string{`\N`}
	if null, given := properties["serialization.null.format"]; given {
		o.Null = []string{null}
	}
	return o, o.Check()
}

// oneByte reads a separator as Hive does, for which "9" is a tab. Hive would take only
// the first byte of a longer one, but the file is then parted by all of it.
func oneByte(value string) string {
	if code, err := strconv.ParseUint(value, 10, 7); err == nil {
		return string(rune(code))
	}
	return value
}
