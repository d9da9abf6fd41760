package hive

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rs/zerolog"

	"dayclose/internal/parts"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
)

// An externalTable is a folder of partitions.
type externalTable struct {
	name, kind      string
	folder          store.Path
	layout          layout
	partitionColumn string
	partitions      []partition
	emptied         []string // the values of partitions that a restatement may have removed
}

type partition struct {
	folder store.Path
	layout layout
}

// A layout is the columns of some files, and how those are stored.
type layout struct {
	columns table.Schema
	output  jobs.Output
}

func (l layout) isText() bool { return l.output.Format == parts.Text }

func (l layout) hiveType(column int) string {
	return parts.Encoding{TimeEncoding: l.output.TimeEncoding}.HiveType(&l.columns[column].Type)
}

// reads reports whether a table of this layout gets the right values from files of another.
// Hive reads text by position and Parquet by name, and converts neither.
func (l layout) reads(files layout) bool {
	if l.isText() != files.isText() || l.isText() && !slices.Equal(l.columns.Names(), files.columns.Names()) {
		return false
	}
	for i, column := range l.columns {
		if at := files.columns.Index(column.Name); at >= 0 && l.hiveType(i) != files.hiveType(at) {
			return false
		}
	}
	return true
}

const storedAsText = `ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES ('escape.delim'='\\', 'serialization.escape.crlf'='true')
STORED AS TEXTFILE`

// partitionsAtOnce keeps a statement within what a metastore does in one call.
const partitionsAtOnce = 100

func (t *externalTable) statements(options Options, log zerolog.Logger) (statements []string) {
	log = log.With().Str("table", t.name).Logger()
	name := identifier(t.name)
	if options.Database != "" {
		name = identifier(options.Database) + "." + name
	}
	column := t.partitionColumn
	for t.layout.columns.Index(column) >= 0 { // Hive refuses a partition column that the table has too
		column += "_"
	}
	column = identifier(column)
	stored := "STORED AS PARQUET"
	if t.layout.isText() {
		stored = storedAsText
	}
	if options.Replace {
		statements = append(statements, "DROP TABLE IF EXISTS "+name)
	}
	statements = append(statements, fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n  %s\n)\nPARTITIONED BY (%s STRING)\n%s\nLOCATION %s",
		name, strings.Join(t.columns(log), ",\n  "), column, stored, location(t.folder)))

	var added, dropped []string
	for _, p := range t.partitions {
		if !t.layout.reads(p.layout) {
			log.Warn().Stringer("partition", p.folder).Msg("left out, since Hive would misread it with the latest day's columns and format; write that day again")
			continue
		}
		_, value, _ := strings.Cut(p.folder.Base(), "=")
		added = append(added, fmt.Sprintf("PARTITION (%s=%s) LOCATION %s", column, literal(value), location(p.folder)))
	}
	for _, value := range t.emptied {
		dropped = append(dropped, fmt.Sprintf("PARTITION (%s=%s)", column, literal(value)))
	}
	for some := range slices.Chunk(added, partitionsAtOnce) {
		statements = append(statements, "ALTER TABLE "+name+" ADD IF NOT EXISTS\n  "+strings.Join(some, "\n  "))
	}
	for some := range slices.Chunk(dropped, partitionsAtOnce) {
		statements = append(statements, "ALTER TABLE "+name+" DROP IF EXISTS\n  "+strings.Join(some, ",\n  "))
	}
	return statements
}

func (t *externalTable) columns(log zerolog.Logger) (lines []string) {
	for i, column := range t.layout.columns {
		name := column.Name
		if !canName(name) && !t.layout.isText() {
			log.Warn().Str("column", name).Msg("left out, since Hive cannot have a column of that name")
			continue
		} else if !canName(name) {
			name = fmt.Sprintf("_c%d", i) // as Hive calls a column without a name
			log.Warn().Str("column", column.Name).Msg("declared as " + name + ", since Hive cannot have a column of that name")
		}
		line := identifier(name) + " " + t.layout.hiveType(i)
		if column.Comment != "" {
			line += " COMMENT " + literal(shorten(column.Comment))
		}
		lines = append(lines, line)
	}
	return lines
}

// canName refuses what no quoting protects in a name. A metastore joins names with commas, the
// command-line clients end a statement at a semicolon, and ${...} is replaced before anything is parsed.
func canName(name string) bool {
	return !strings.ContainsAny(name, ",;") && !strings.Contains(name, "${") && !strings.ContainsFunc(name, unicode.IsControl)
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// literal quotes text. Octal escapes keep it from the clients, which act on a script before parsing it.
func literal(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r < ' ' || r == 0x7f || strings.ContainsRune("'\"`\\;$", r) {
			fmt.Fprintf(&quoted, `\%03o`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return "'" + quoted.String() + "'"
}

// shorten fits a comment in the metastore's VARCHAR(256). MySQL allows 1,024 characters.
func shorten(comment string) string {
	units := 0
	for at, r := range comment {
		if units += utf16.RuneLen(r); units > 255 {
			return comment[:at] + "…"
		}
	}
	return comment
}

// location spells a folder as Hadoop's file systems know it.
func location(folder store.Path) string {
	if folder.IsLocal() {
		return literal("file://" + folder.String())
	}
	if rest, ok := strings.CutPrefix(folder.String(), "s3://"); ok {
		return literal("s3a://" + rest)
	}
	return literal(folder.String())
}
