package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/delimited"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/sources"
)

// Engine are the flags that say where a job runs. They never change its result, and
// SparkArgs may hold secrets, so no run records them.
type Engine struct {
	Name        string
	Print       bool
	SparkSQL    string
	SparkArgs   []string
	SparkTasks  int
	SparkMemory string
	SparkBinary string
}

// Bind defines the flags.
func (e *Engine) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&e.Name, "engine", "", "where to run: local (default), or spark for your cluster")
	flags.BoolVar(&e.Print, "print", false, "with --engine spark, show the script and do not run it")
	flags.StringVar(&e.SparkSQL, "spark-sql", "", "the `command` that runs the script (default spark-sql, in SPARK_HOME or on the PATH)")
	flags.StringArrayVar(&e.SparkArgs, "spark-arg", nil, "an `argument` for spark-sql, as in --spark-arg=--master=yarn; repeatable")
	flags.IntVar(&e.SparkTasks, "spark-tasks", 0, "tasks in each of Spark's two stages (default by the inputs' size)")
	flags.StringVar(&e.SparkMemory, "spark-memory", "", "memory budget of each task, outside the executor's heap (default 256MiB)")
	flags.StringVar(&e.SparkBinary, "spark-binary", "", "this release's `file` for the executors' platform (default the running one)")
}

// OnSpark checks the flags, and reports whether the job is for Spark.
func (e *Engine) OnSpark() (bool, error) {
	if e.Print && e.Name != "spark" {
		return false, usage.Errorf("--print shows Spark's script, so it needs --engine spark")
	}
	return e.Name == "spark", OneOf("--engine", e.Name, "local", "spark")
}

// HivePrefix starts the name of a table in Spark's metastore.
const HivePrefix = "hive://"

// IsHive reports whether a path names such a table.
func IsHive(path string) bool { return strings.HasPrefix(strings.ToLower(path), HivePrefix) }

// ErrNeedsSpark refuses such a table on one machine.
var ErrNeedsSpark = usage.Errorf("only Spark can read a hive:// table: give the table's folder, or run fuse, zip, asof or compare with --engine spark")

// Known is what planning a job on Spark has learned that its tasks cannot find out for themselves.
type Known struct {
	Tables map[TableDay]HiveTable
	Facts  map[string][]byte
}

// A TableDay is a hive:// path, and the day for which it is read.
type TableDay struct {
	Path string
	Day  clock.Day
}

// Once has the driver learn a fact, and gives the tasks the same. On one machine, where k is nil, it just learns it.
func (k *Known) Once(name string, learn func() ([]byte, error)) ([]byte, error) {
	if k == nil {
		return learn()
	}
	if fact, known := k.Facts[name]; known {
		return fact, nil
	}
	fact, err := learn()
	if err == nil {
		k.Facts[name] = fact
	}
	return fact, err
}

// IsPartitioned reports whether a path names a table that has a partition for each day.
func (k *Known) IsPartitioned(path string) bool {
	if k != nil {
		for key, found := range k.Tables {
			if key.Path == path {
				return found.Partitioned
			}
		}
	}
	return false
}

// A HiveTable says where a table's rows are to be read.
type HiveTable struct {
	Folders     []string
	Partitioned bool
	// Exported says that the folder holds Spark's copy of the rows. Otherwise the table is text, as follows.
	Exported bool
	Columns  table.Schema
	Text     delimited.Options
}

// Open finds an input, which on Spark may be a table of the metastore.
func (e *Env) Open(ctx context.Context, options sources.Options) (*sources.Input, error) {
	if !slices.ContainsFunc(options.Paths, IsHive) {
		return e.Logs.Open(ctx, e.Resolver, options)
	}
	name := options.Paths[0]
	if e.Known == nil {
		return nil, fmt.Errorf("%s: %w", options.Flag, ErrNeedsSpark)
	}
	found, ok := e.Known.Tables[TableDay{name, options.Day}]
	if !ok {
		return nil, usage.Errorf("%s cannot be a %s table here; give the table's folder", options.Flag, HivePrefix)
	}
	if options.Paths = found.Folders; !found.Exported {
		options.Text, options.Declared, options.Typed = options.Text.Or(found.Text), found.Columns, true
		return sources.Open(ctx, e.Resolver, options)
	}
	options.Lookahead, options.Copied = 0, true
	in, err := sources.Open(ctx, e.Resolver, options)
	if err != nil {
		return nil, err
	}
	for i, part := range in.Parts { // the copy is gone by the time that anyone reads its name
		part.Name = fmt.Sprintf("%s, part %d", name, i+1)
	}
	return in, nil
}
