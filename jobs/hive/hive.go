// Package hive prints the statements that declare dayclose's output to Hive and Spark.
// All that it needs is in the manifests.
package hive

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/usage"
	"dayclose/jobs"
)

// Options are the flags of ddl.
type Options struct {
	Database string
	Name     string
	Date     string
	Replace  bool
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Database, "database", "", "the Hive `database` of the tables (default the session's)")
	flags.StringVar(&o.Name, "name", "", "how the tables' names start, as in `NAME`_fused (default by their folders)")
	flags.StringVar(&o.Date, "date", "", "add only this `day`'s partitions, and a zipper table's (default all)")
	flags.BoolVar(&o.Replace, "replace", false, "drop each table first, as is needed after its columns change; an external table's files stay")
}

// validName is what a metastore takes for the name of a database or a table.
var validName = regexp.MustCompile(`^\w{1,100}$`)

// Run writes the statements for every table that dayclose has published in or below the folders.
func Run(ctx context.Context, env *jobs.Env, options Options, folders []string, out io.Writer) error {
	for flag, name := range map[string]string{"--database": options.Database, "--name": options.Name} {
		if name != "" && !validName.MatchString(name) {
			return usage.Errorf("%s %s is no name for Hive, which allows up to 100 ASCII letters, digits and _", flag, name)
		}
	}
	s := &search{env: env, name: options.Name, seen: map[string]bool{}}
	if options.Date != "" {
		day, err := jobs.ParseDate("--date", options.Date)
		if err != nil {
			return err
		}
		s.day = &day
	}
	for _, folder := range folders {
		if err := s.start(ctx, folder); err != nil {
			return err
		}
	}
	var statements []string
	byName := map[string]*externalTable{}
	for _, t := range s.tables {
		if other := byName[t.name]; other != nil {
			return usage.Errorf("%s and %s would both be the table %s; run ddl for each alone, with its own --name", other.folder, t.folder, t.name)
		}
		if !validName.MatchString(t.name) {
			return usage.Errorf("%s would be the table %s, which is no name for Hive; give it one with --name", t.folder, t.name)
		}
		byName[t.name] = t
		statements = append(statements, t.statements(options, env.Log)...)
	}
	_, err := fmt.Fprint(out, strings.Join(statements, ";\n\n"), ";\n")
	return err
}
