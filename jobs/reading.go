package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/delimited"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/sources"
)

// Spelling are the flags that say how text files are spelled.
type Spelling struct {
	Text     delimited.Options
	Encoding string
}

// Bind defines the flags.
func (s *Spelling) Bind(flags *pflag.FlagSet) { s.BindSide(flags, "") }

// BindSide defines the flags for one side only, such as --offline-null. Help lists just the general ones.
func (s *Spelling) BindSide(flags *pflag.FlagSet, side string) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.StringVar(&s.Text.Delimiter, "delimiter", "", "field delimiter of text, such as , or \\001 or tab (default the schema's, else detected)")
	own.StringVar(&s.Text.Escape, "escaped-by", "", "escape character of text, or none")
	own.StringVar(&s.Text.Enclose, "enclosed-by", "", "quote character of text, or none")
	own.StringArrayVar(&s.Text.Null, "null", nil, "what spells NULL in text, besides \\N; repeatable")
	own.StringVar(&s.Text.Header, "header", "", "whether text has a header: yes, no, or the number of lines before the first row (default detected)")
	own.StringVar(&s.Encoding, "encoding", "", "encoding of text, such as gbk (default utf-8)")
	own.VisitAll(func(flag *pflag.Flag) {
		if side != "" {
			flag.Name, flag.Hidden = side+"-"+flag.Name, true
		}
		flags.AddFlag(flag)
	})
}

// Or fills in what a side's flags leave open.
func (s Spelling) Or(general Spelling) Spelling {
	return Spelling{s.Text.Or(general.Text), cmp.Or(s.Encoding, general.Encoding)}
}

// Source returns the options that read paths so spelled. declared may be nil.
func (s Spelling) Source(flag string, paths []string, day clock.Day, parser *table.Parser, declared *ddl.Table) sources.Options {
	options := sources.Options{Flag: flag, Paths: paths, Day: day, Zone: parser.Clock.Zone, Text: s.Text, Encoding: s.Encoding}
	if declared != nil {
		options.Text, options.Declared = s.Text.Or(declared.Text), declared.Columns
	}
	return options
}

// Values are the flags that say how values are read, in any format.
type Values struct {
	Zone         string
	DateOrder    string
	AbsentIsNull []string
}

// Bind defines the flags.
func (v *Values) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&v.Zone, "tz", "", "`zone` of the database's clock, such as Asia/Shanghai; required where an input holds instants")
	flags.StringVar(&v.DateOrder, "date-order", "", "how to read dates such as 07/08/2019: dmy or mdy")
	flags.StringSliceVar(&v.AbsentIsNull, "absent-is-null", nil, "`columns` that are NULL where an input lacks them, or all")
}

// Parser checks the flags.
func (v *Values) Parser() (*table.Parser, error) {
	zone, err := clock.LoadZone(v.Zone)
	if err == nil {
		err = OneOf("--date-order", v.DateOrder, string(clock.DayFirst), string(clock.MonthFirst))
	}
	return &table.Parser{Clock: clock.Reader{Zone: zone, Order: clock.DateOrder(v.DateOrder)}}, err
}

// IsAbsentNull applies --absent-is-null.
func (v *Values) IsAbsentNull(column string) bool {
	return slices.ContainsFunc(v.AbsentIsNull, func(name string) bool {
		return table.FoldName(name) == column || meansAll(name)
	})
}

// NamedAbsentNull is --absent-is-null without its word for every column.
func (v *Values) NamedAbsentNull() []string {
	return slices.DeleteFunc(slices.Clone(v.AbsentIsNull), meansAll)
}

func meansAll(name string) bool { return strings.EqualFold(name, "all") }

// maxSchemaSize admits the dump of a large database's definitions.
const maxSchemaSize = 64 << 20

// ReadSchema reads the CREATE TABLE statement that a flag names. No path gives nil.
func (e *Env) ReadSchema(ctx context.Context, flag, text string, day clock.Day, tableName string) (*ddl.Table, error) {
	if text == "" {
		return nil, nil
	}
	path, err := e.Resolver.Resolve(sources.ExpandDate(text, day))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if entry, err := path.Stat(ctx); err == nil && entry.Size > maxSchemaSize {
		return nil, usage.Errorf("%s %s is larger than %d MiB; give the table's statement alone", flag, path, maxSchemaSize>>20)
	}
	// Only the machine that starts a job on Spark need have the file.
	statement, err := e.Known.Once("schema "+path.String(), func() ([]byte, error) { return path.ReadAll(ctx) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	declared, err := ddl.Parse(statement, tableName)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, path, err)
	}
	return declared, nil
}
