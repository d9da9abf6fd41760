package spark

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"dayclose/internal/ddl"
	"dayclose/internal/delimited"
	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// A Table is what the metastore says of one.
type Table struct {
	Name       string // db.table, quoted
	Location   string
	Partitions []string // the columns' names

	columns    []column // partition columns too
	details    map[string]string
	properties map[string]string // names in lower case
}

type column struct{ name, kind string }

var tableName = regexp.MustCompile(`^\w+(\.\w+){1,2}$`)

// NewTable checks the name of a table. Describe fills in the rest.
func NewTable(name string) (*Table, error) {
	if !tableName.MatchString(name) {
		return nil, usage.Errorf("a table is named as hive://db.table, in letters, digits and underscores")
	}
	return &Table{Name: "`" + strings.ReplaceAll(name, ".", "`.`") + "`"}, nil
}

// Statements' results are told apart by the line that this setting prints.
const section = "dayclose.section"

// Script joins statements, so that Results can part their results.
func Script(statements []string) string {
	script := preamble + "SET hive.cli.print.header=false;\nSET spark.sql.cli.print.header=false;\n"
	for _, statement := range statements {
		script += "SET " + section + "=next;\n" + statement + ";\n"
	}
	return script + "SET " + section + "=next;\n"
}

// Results parts what a Script of so many statements printed.
func Results(printed string, statements int) ([]string, error) {
	results := strings.Split(printed, section+"\tnext\n")
	if len(results) != statements+2 {
		return nil, errors.New("spark-sql reported success, but did not print the result of each statement")
	}
	return results[1 : statements+1], nil
}

// Questions are the statements whose results Describe needs.
func (t *Table) Questions() []string {
	return []string{"SHOW COLUMNS IN " + t.Name, "DESCRIBE FORMATTED " + t.Name}
}

var (
	detailLine    = regexp.MustCompile(`(?m)^([A-Z][A-Za-z ]*?) *\t([^\t\n]*?) *\t`)
	propertyLines = regexp.MustCompile(`(?s)\n(?:Table|Storage) Properties *\t\[(.*?)\] *\t`)
	propertyName  = regexp.MustCompile(`(?:^|, )([A-Za-z][\w.]*)=`)
)

// Describe reads the results of the Questions. Comments and separators are printed raw,
// line ends and all, so it looks for what it needs and does not go line by line.
func (t *Table) Describe(names, described string) error {
	at := strings.LastIndex(described, "\n# Detailed Table Information")
	if at < 0 || !utf8.ValidString(names) {
		return errors.New("Spark's description of the table is not in a form that dayclose knows")
	}
	columns, details := described[:at], described[at:]
	_, partitions, _ := strings.Cut(columns, "\n# Partition Information")
	partitionAt := map[string]int{}
	for name := range strings.Lines(names) {
		name = strings.TrimSuffix(name, "\n")
		line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` *\t([^\t\n]*?) *\t`)
		found := line.FindStringSubmatch(columns)
		if found == nil {
			return fmt.Errorf("Spark lists a column %q and does not describe it; set LANG to a UTF-8 locale, and send Spark's log to standard error", name)
		}
		t.columns = append(t.columns, column{name, found[1]})
		if place := line.FindStringIndex(partitions); place != nil {
			t.Partitions, partitionAt[name] = append(t.Partitions, name), place[0]
		}
	}
	slices.SortFunc(t.Partitions, func(a, b string) int { return cmp.Compare(partitionAt[a], partitionAt[b]) })
	t.details, t.properties = map[string]string{}, map[string]string{}
	for _, found := range detailLine.FindAllStringSubmatch(details, -1) {
		t.details[found[1]] = found[2]
	}
	for _, list := range propertyLines.FindAllStringSubmatch(details, -1) {
		values := propertyName.Split(list[1], -1)[1:]
		for i, name := range propertyName.FindAllStringSubmatch(list[1], -1) {
			t.properties[strings.ToLower(name[1])] = values[i]
		}
	}
	t.Location = t.details["Location"]
	return t.check()
}

func (t *Table) provider() string { return strings.ToLower(t.details["Provider"]) }

func (t *Table) serde() string { return strings.ToLower(t.details["Serde Library"]) }

// InPlace reports whether the table is lines of text, which dayclose must read itself:
// Spark turns a bad value into NULL, rounds decimals, and loses the order of a change log.
func (t *Table) InPlace() bool {
	if t.provider() != "hive" {
		return slices.Contains([]string{"csv", "json", "text"}, t.provider())
	}
	return strings.HasSuffix(t.details["InputFormat"], "TextInputFormat") && containsAny(t.serde(), "lazysimple", "multidelimit", "csv", "json")
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// check refuses what Spark would read wrongly without a word.
func (t *Table) check() error {
	typed := t.provider() != "hive" && t.provider() != "xml" || containsAny(t.serde(), "orc", "parquet", "avro", "binary")
	switch {
	case strings.EqualFold(t.properties["transactional"], "true"):
		return errors.New("it is a Hive ACID table, which Spark does not read right; have Hive copy it to a table that is not transactional")
	case strings.Contains(t.details["Type"], "VIEW"):
		return errors.New("it is a view, behind which a bad value could become NULL unseen; name a table")
	case !typed && !t.InPlace() && slices.ContainsFunc(t.data(), func(c column) bool { return c.kind != "string" }):
		return fmt.Errorf("Spark reads it with %s, which turns a bad value into NULL; declare its columns STRING, and give their types with --schema",
			cmp.Or(t.details["Serde Library"], t.provider()))
	}
	return nil
}

// data lists the columns that the files hold.
func (t *Table) data() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return slices.Contains(t.Partitions, c.name) })
}

// Text returns the columns and the spelling of a table that is read in place.
func (t *Table) Text() (table.Schema, delimited.Options, error) {
	var declarations []string
	for _, c := range t.data() {
		declarations = append(declarations, "`"+strings.ReplaceAll(c.name, "`", "``")+"` "+c.kind)
	}
	declared, err := ddl.Parse([]byte("CREATE TABLE t ("+strings.Join(declarations, ", ")+") STORED AS TEXTFILE"), "")
	if err != nil {
		return nil, delimited.Options{}, err
	}
	p := t.properties
	if t.provider() != "csv" {
		text, err := ddl.TextOptions(t.serde(), p)
		return declared.Columns, text, err
	}
	text := delimited.Options{
		Delimiter: cmp.Or(p["sep"], p["delimiter"], ","), Enclose: cmp.Or(p["quote"], `"`), Escape: cmp.Or(p["escape"], `\`),
		Null: []string{p["nullvalue"]}, Header: "no",
	}
	if strings.EqualFold(p["header"], "true") {
		text.Header = "yes"
	}
	return declared.Columns, text, text.Check()
}

// A Filter picks the partitions in which a column has one of some values. The zero Filter picks all.
type Filter struct {
	Column string
	Values []string
}

// No quoting hides these from the shell of every version of spark-sql.
var unquotable = regexp.MustCompile("[;'\"`\\\\\r\n]|--|/\\*|\\$\\{")

func quoteName(name string) (string, error) {
	if unquotable.MatchString(name) {
		return "", fmt.Errorf("the name of the column %q cannot be passed through spark-sql; rename it", name)
	}
	return "`" + name + "`", nil
}

func (t *Table) from(filter Filter) (string, error) {
	if filter.Column == "" {
		return "FROM " + t.Name, nil
	}
	name, err := quoteName(filter.Column)
	var values []string
	for _, value := range filter.Values {
		values = append(values, literal(value))
	}
	return fmt.Sprintf("FROM %s WHERE CAST(%s AS STRING) IN (%s)", t.Name, name, strings.Join(values, ", ")), err
}

// ListPartitions is the statement that prints a line such as dt=20190731/region=north for each partition.
func (t *Table) ListPartitions() string { return "SHOW PARTITIONS " + t.Name }

// ListFiles is the statement whose result Folders reads. A partition can be anywhere, whatever the table's location.
func (t *Table) ListFiles(filter Filter) (string, error) {
	from, err := t.from(filter)
	return "SELECT DISTINCT input_file_name() " + from, err
}

// Folders lists the folders of the files that ListFiles printed.
func (t *Table) Folders(printed string) ([]string, error) {
	var folders []string
	for name := range strings.Lines(printed) {
		at := strings.LastIndexByte(name, '/')
		if at < 0 {
			return nil, fmt.Errorf("Spark gave %q as the name of a file", name)
		}
		folder := name[:at]
		if t.provider() != "hive" { // only Spark's own readers give URIs
			var err error
			if folder, err = url.PathUnescape(folder); err != nil {
				return nil, err
			}
		}
		folders = append(folders, folder)
	}
	slices.Sort(folders)
	return slices.Compact(folders), nil
}

// ExportSettings make Export fail where Spark could pass over a file, and keep its Parquet plain.
var ExportSettings = []string{
	"SET spark.sql.files.ignoreCorruptFiles=false", "SET spark.sql.files.ignoreMissingFiles=false",
	"SET spark.sql.parquet.datetimeRebaseModeInWrite=CORRECTED",
}

// Export is the statement that copies the filtered rows to Parquet files in a folder, without
// the filter's column. Timestamps go as the text that Spark shows, so that no zone shifts them.
func (t *Table) Export(filter Filter, folder string) (string, error) {
	var selected []string
	for _, c := range t.columns {
		name, err := quoteName(c.name)
		switch {
		case err != nil:
			return "", err
		case c.name == filter.Column:
		case strings.HasPrefix(c.kind, "timestamp"):
			selected = append(selected, fmt.Sprintf("CAST(%s AS STRING) AS %[1]s", name))
		default:
			selected = append(selected, name)
		}
	}
	from, err := t.from(filter)
	return fmt.Sprintf("INSERT OVERWRITE DIRECTORY %s USING parquet OPTIONS (compression 'snappy')\nSELECT %s\n%s",
		literal(hadoopURL(folder)), strings.Join(selected, ", "), from), err
}
