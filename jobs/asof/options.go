// Package asof gives a table as it stood at the end of a day, from its zipper table or from its increments.
package asof

import (
	"github.com/spf13/pflag"

	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/history"
)

// Options are the flags of asof. Start from jobs.Defaults.
type Options struct {
	Date       string
	Zipper     string
	Increments string
	From       string
	Out        string
	// Keys, which are the command's arguments, limit the result to their rows.
	Keys []string

	history.Settings
	history.Reading
	Engine jobs.Engine
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Date, "date", "", "the `day` at whose end the table is wanted: 2019-07-31 or 20190731")
	flags.StringVar(&o.Zipper, "zipper", "", "`folder` or URL of the zipper table")
	flags.StringVar(&o.Increments, "increments", "", "in its place, fuse's output, a folder of date partitions or a `path` with {yyyymmdd}")
	flags.StringVar(&o.From, "from", "", "the first `day` of --increments to read (default the earliest partition)")
	flags.StringVar(&o.Out, "out", "", "`folder` or URL that gets the day's partition (default CSV on standard output)")
	o.Settings.Bind(flags)
	o.Reading.Bind(flags)
	o.Engine.Bind(flags)
}

func (o *Options) check() error {
	switch {
	case (o.Zipper == "") == (o.Increments == ""):
		return usage.Errorf("give one of --zipper and --increments, as in --zipper warehouse/loan/zipper")
	case o.Zipper != "" && o.From != "":
		return usage.Errorf("--from goes with --increments, not with --zipper")
	case o.Out != "" && len(o.Keys) > 0:
		return usage.Errorf("--out publishes the whole table; leave it out to look up keys")
	}
	return jobs.OneOf("--format", o.Format, "parquet", "text")
}
