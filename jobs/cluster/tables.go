package cluster

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/spark"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/sources"
)

// An Input is a flag whose path may be a hive:// table.
type Input struct {
	Flag  string
	Paths []string
	// Day picks the partition of a table that is partitioned by date, unless AllDays is set.
	Day     clock.Day
	AllDays bool
}

// A lookup is a table on its way from the metastore to folders that dayclose can read.
type lookup struct {
	Input
	*spark.Table
	filter spark.Filter
	export string
	// The positions of the results that it needs, among those of the second session; or -1.
	partitions, files int
}

func (l *lookup) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", l.Flag, l.Paths[0], err)
}

// findTables takes up to two Spark sessions: one that describes the tables, and one that
// finds the files of those that are text and copies the others to Parquet.
func (s *Session) findTables(ctx context.Context, inputs []Input) error {
	lookups, err := s.describe(ctx, inputs)
	if err != nil || len(lookups) == 0 {
		return err
	}
	statements := slices.Clone(spark.ExportSettings)
	add := func(statement string) int {
		statements = append(statements, statement)
		return len(statements) - 1
	}
	for i, l := range lookups {
		var statement string
		if l.partitions, l.files = -1, -1; len(l.Partitions) > 0 {
			l.partitions = add(l.ListPartitions())
		}
		switch {
		case !l.InPlace():
			l.export = s.folder.Join(fmt.Sprint("table-", i)).String()
			statement, err = l.Export(l.filter, l.export)
			add(statement)
		case len(l.Partitions) > 0:
			statement, err = l.ListFiles(l.filter)
			l.files = add(statement)
		}
		if err != nil {
			return l.named(err)
		}
	}
	var results []string
	if len(statements) > len(spark.ExportSettings) {
		if s.engine.Print {
			return &Script{spark.Script(statements) + "\n-- In a second session, with as many tasks as the tables' size calls for:\n" + s.preview(0)}
		}
		if results, err = s.ask(ctx, "reading tables", statements); err != nil {
			return err
		}
	}
	for _, l := range lookups {
		if s.Env.Known.Tables[jobs.TableDay{Path: l.Paths[0], Day: l.Day}], err = l.locate(results); err != nil {
			return l.named(err)
		}
	}
	return nil
}

func (s *Session) describe(ctx context.Context, inputs []Input) (lookups []*lookup, err error) {
	var questions []string
	for _, in := range inputs {
		if !slices.ContainsFunc(in.Paths, jobs.IsHive) {
			continue
		}
		if len(in.Paths) > 1 {
			return nil, usage.Errorf("%s: a %s table cannot stand beside another path", in.Flag, jobs.HivePrefix)
		}
		l := &lookup{Input: in}
		if l.Table, err = spark.NewTable(sources.ExpandDate(in.Paths[0][len(jobs.HivePrefix):], in.Day)); err != nil {
			return nil, fmt.Errorf("%s: %w", in.Flag, err)
		}
		lookups, questions = append(lookups, l), append(questions, l.Questions()...)
	}
	if len(lookups) == 0 {
		return nil, nil
	}
	answers, err := s.ask(ctx, "describing tables", questions)
	if err != nil {
		return nil, err
	}
	for i, l := range lookups {
		if err := l.Describe(answers[2*i], answers[2*i+1]); err != nil {
			return nil, l.named(err)
		}
		// As in a folder of partitions, the outermost level is the one that can hold dates.
		if len(l.Partitions) > 0 && !l.AllDays {
			l.filter = spark.Filter{Column: l.Partitions[0], Values: []string{l.Day.Compact(), l.Day.String()}}
		}
	}
	return lookups, nil
}

// locate says where the table's rows now are.
func (l *lookup) locate(results []string) (found jobs.HiveTable, err error) {
	var partitions []string
	if found.Partitioned = l.partitions >= 0; found.Partitioned {
		if partitions, err = l.pickPartitions(results[l.partitions]); err != nil {
			return found, err
		}
	}
	if l.export != "" {
		found.Folders, found.Exported = []string{l.export}, true
		return found, nil
	}
	if found.Folders = []string{l.Location}; l.files >= 0 {
		if found.Folders, err = l.Folders(results[l.files]); err != nil {
			return found, err
		}
	}
	if len(found.Folders) == 0 { // Spark names no file that has no rows, but the folder leads to the next day's
		for _, partition := range partitions {
			found.Folders = append(found.Folders, l.Location+"/"+partition)
		}
	}
	found.Columns, found.Text, err = l.Text()
	return found, err
}

// pickPartitions lists those that the filter picks. To Spark a missing one is merely empty.
func (l *lookup) pickPartitions(listed string) (picked []string, err error) {
	spellings := map[string]bool{}
	for line := range strings.Lines(listed) {
		partition := strings.TrimSuffix(line, "\n")
		outer, _, _ := strings.Cut(partition, "/")
		value, _ := url.PathUnescape(outer[strings.IndexByte(outer, '=')+1:])
		if l.AllDays || slices.Contains(l.filter.Values, value) {
			picked, spellings[outer] = append(picked, partition), true
		}
	}
	switch {
	case l.AllDays:
	case len(picked) == 0:
		err = fmt.Errorf("the metastore has no partition %s=%s, in either spelling; a missing partition is not a day without changes: wait for it, or add it",
			l.filter.Column, l.Day.Compact())
	case len(spellings) > 1:
		err = fmt.Errorf("it has both %s=%s and %[1]s=%[3]s; drop one", l.filter.Column, l.Day.Compact(), l.Day)
	}
	return picked, err
}
