// Package fuse closes one table's day: it reads both sides, decides each key, and
// publishes the increment, the discrepancies and the reports.
package fuse

import (
	"time"

	"github.com/spf13/pflag"

	"dayclose/jobs"
	"dayclose/sources"
)

// Options are the flags of fuse. Start from jobs.Defaults.
type Options struct {
	Date      string
	Paths     [2][]string // indexed by sources.Side
	Out       string
	Schema    string
	Table     string
	Roles     sources.Roles
	Controls  sources.Controls
	Lookahead time.Duration
	Full      bool
	Prefer    string

	Amounts   []string
	Tolerance []string
	Mask      []string
	SrcColumn string

	Spelling     jobs.Spelling
	SideSpelling [2]jobs.Spelling
	jobs.Values
	jobs.Output
	jobs.Gates
	Engine jobs.Engine
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Date, "date", "", "the `day` to close: 2019-07-31 or 20190731")
	flags.StringArrayVar(&o.Paths[sources.Offline], "offline", nil, "the extract: a file, folder, glob or URL, or none; repeatable (`path`)")
	flags.StringArrayVar(&o.Paths[sources.Realtime], "realtime", nil, "the change log or its table of rows: a `path` as for --offline, kafka:// or hbase://")
	flags.StringVar(&o.Out, "out", "", "`folder` or URL for the increment, the discrepancies and the reports")
	flags.StringVar(&o.Schema, "schema", "", "`file` with a MySQL or Hive CREATE TABLE statement; optional where the inputs name their columns")
	flags.StringVar(&o.Table, "table", "", "`db.table` in a change log that holds several, or a pattern for shards (default the schema's)")
	flags.StringSliceVar(&o.Roles.Key, "key", nil, "key `columns` (default the primary key, else id)")
	flags.StringVar(&o.Roles.UpdatedAt, "updated-at", "", "`column` with the update time, or none (default update_time)")
	flags.StringVar(&o.Roles.CreatedAt, "created-at", "", "`column` with the creation time, or none (default create_time, if there is one)")
	flags.StringVar(&o.Controls.Sequence, "sequence", "", "`column` that orders a key's versions in a table of rows (default the change time)")
	flags.StringVar(&o.Controls.Deleted, "deleted", "", "`column` that marks deletes in a table of rows, or COLUMN=VALUE")
	flags.StringVar(&o.Controls.CommittedAt, "committed-at", "", "`column` with the commit time in a table of rows")
	flags.DurationVar(&o.Lookahead, "lookahead", 3*time.Hour, "how far past midnight the change log is read; it must cover the extract")
	flags.BoolVar(&o.Full, "full", false, "the offline side is a full extract, and the result a full snapshot")
	flags.StringVar(&o.Prefer, "prefer", "src", "which row to keep: the lowest src, or the latest of the day")
	flags.StringSliceVar(&o.Amounts, "amounts", nil, "`columns` to compare, or all (default the numeric ones, but for the key and *_id)")
	flags.StringSliceVar(&o.Tolerance, "tolerance", nil, "differences to ignore: an `amount` such as 0.01, or per column, interest=0.01")
	flags.StringSliceVar(&o.Mask, "mask", nil, "`columns` whose values no report shows")
	flags.StringVar(&o.SrcColumn, "src-column", "src", "`name` of the added rank column; the delete marker is NAME_deleted")
	o.Spelling.Bind(flags)
	for side := range o.SideSpelling {
		o.SideSpelling[side].BindSide(flags, sources.Side(side).String())
	}
	o.Values.Bind(flags)
	o.Output.Bind(flags)
	o.Gates.Bind(flags)
	o.Engine.Bind(flags)
}

// Settings is what a run records of its options: enough to read the same inputs from any folder.
func (o Options) Settings() jobs.Settings {
	for side, paths := range o.Paths {
		o.Paths[side] = jobs.AbsoluteAll(paths)
	}
	o.Out, o.Schema = jobs.Absolute(o.Out), jobs.Absolute(o.Schema)
	if day, err := jobs.ParseDate("--date", o.Date); err == nil {
		o.Date = day.String()
	}
	o.Engine = jobs.Engine{}
	return jobs.SettingsOf(o)
}
