package spark

import (
	"fmt"
	"strings"
	"testing"
)

// described spells rows as spark-sql prints those of DESCRIBE FORMATTED, for a table with these details.
func described(details ...string) string {
	rows := [][3]string{
		{"id", "bigint", "a comment\nof two lines"}, {"paid at", "timestamp"}, {"area", "string"}, {"dt", "string"},
		{"# Partition Information"}, {"# col_name", "data_type", "comment"}, {"dt", "string"}, {"area", "string"},
		{}, {"# Detailed Table Information"}, {"Location", "file:/a b/t"},
	}
	for i := 0; i < len(details); i += 2 {
		rows = append(rows, [3]string{details[i], details[i+1]})
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%-20s\t%-20s\t%-20s\n", row[0], row[1], row[2])
	}
	return text.String()
}

const columnNames = "id\npaid at\narea\ndt\n"

func hive(serde, input string, more ...string) string {
	return described(append([]string{"Provider", "hive", "Serde Library", "org.apache." + serde, "InputFormat", "org.apache." + input}, more...)...)
}

func TestHowATableIsRead(t *testing.T) {
	for _, c := range []struct{ description, want string }{
		{hive("LazySimpleSerDe", "TextInputFormat", "Storage Properties", "[serialization.format=1]"), `in place: {"\x01" "" "" ["\\N"] ""}`},
		{hive("LazySimpleSerDe", "TextInputFormat", "Table Properties", "[skip.header.line.count=1, serialization.null.format=]",
			"Storage Properties", "[line.delim=\n, escape.delim=\\, field.delim=\t]"), `in place: {"\t" "\\" "" [""] "yes"}`},
		{hive("LazySimpleSerDe", "TextInputFormat", "Storage Properties", "[field.delim=,, serialization.format=,]"), `in place: {"," "" "" ["\\N"] ""}`},
		{described("Provider", "csv", "Storage Properties", "[header=true, sep=;]"), `in place: {";" "\\" "\"" [""] "yes"}`},
		{hive("OrcSerde", "OrcInputFormat"), "SELECT `id`, CAST(`paid at` AS STRING) AS `paid at`, `area`\nFROM `ods`.`t` WHERE CAST(`dt` AS STRING) IN ('20190731')"},
		{described("Provider", "parquet"), "INSERT OVERWRITE DIRECTORY 'file:///out'"},
		{hive("OrcSerde", "OrcInputFormat", "Table Properties", "[transactional=true]"), "ACID"},
		{hive("LazySimpleSerDe", "SequenceFileInputFormat"), "turns a bad value into NULL"},
		{hive("RegexSerDe", "TextInputFormat"), "turns a bad value into NULL"},
		{described("Type", "VIEW"), "it is a view"},
		{"something else", "not in a form"},
	} {
		table, err := NewTable("ods.t")
		check(t, err)
		var got string
		if err = table.Describe(columnNames, c.description); err == nil && table.InPlace() {
			columns, text, textErr := table.Text()
			if got, err = fmt.Sprintf("in place: %q", text), textErr; fmt.Sprint(columns.Names(), table.Partitions, table.Location) != "[id paid_at] [dt area]file:/a b/t" {
				t.Errorf("columns %v, partitions %v, location %s", columns, table.Partitions, table.Location)
			}
		} else if err == nil {
			got, err = table.Export(Filter{"dt", []string{"20190731"}}, "/out")
		}
		if got = fmt.Sprint(got, err); !strings.Contains(got, c.want) {
			t.Errorf("got %s\nwant %s\nfor\n%s", got, c.want, c.description)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add(columnNames, hive("LazySimpleSerDe", "TextInputFormat", "Storage Properties", "[field.delim=,]"))
	f.Add("a;b\n", "a;b\tint\t\n# Detailed Table Information\nProvider\torc\t\n")
	f.Fuzz(func(t *testing.T, names, description string) {
		table := &Table{}
		if table.Describe(names, description) != nil {
			return
		}
		_, _, _ = table.Text()
		if statement, err := table.Export(Filter{}, names); err == nil && (strings.Contains(statement, ";") || strings.Contains(statement, "${")) {
			t.Errorf("the statement is not one: %s", statement)
		}
	})
}
