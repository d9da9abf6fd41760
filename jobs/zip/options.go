// Package zip keeps a zipper table: it applies and restates days, adopts another
// program's table, and checks one. Each run is one commit.
package zip

import (
	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/history"
)

// Options are the flags of zip. Start from jobs.Defaults.
type Options struct {
	Date, From, To string
	Increment      string
	Zipper         string
	Adopt          string
	Repair, Check  bool

	history.Settings
	history.Reading
	Engine jobs.Engine
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Date, "date", "", "the `day` to apply or restate: 2019-07-31 or 20190731")
	flags.StringVar(&o.From, "from", "", "the first `day` of a range, in place of --date")
	flags.StringVar(&o.To, "to", "", "the last `day` of the range")
	flags.StringVar(&o.Increment, "increment", "", "fuse's output, or any table of rows: a file, folder, glob or URL (`path`)")
	flags.StringVar(&o.Zipper, "zipper", "", "`folder` or URL of the zipper table")
	flags.StringVar(&o.Adopt, "adopt", "", "`path` of an existing zipper table to copy in, complete through --date")
	flags.BoolVar(&o.Repair, "repair", false, "with --adopt: mend duplicate open rows, overlaps and inverted intervals, and list the rows")
	flags.BoolVar(&o.Check, "check", false, "only look for those faults, in --adopt or else --zipper")
	o.Settings.Bind(flags)
	o.Reading.Bind(flags)
	o.Engine.Bind(flags)
}

func (o *Options) check() error {
	switch {
	case o.Zipper == "" && !(o.Check && o.Adopt != ""):
		return jobs.Required("--zipper", "warehouse/loan/zipper")
	case o.Repair && (o.Adopt == "" || o.Check):
		return usage.Errorf("--repair mends a table as --adopt copies it in; give it with --adopt, and without --check")
	case (o.Adopt != "" || o.Check) && (o.Increment != "" || o.From != "" || o.To != ""):
		return usage.Errorf("--adopt and --check apply no day: leave out --increment, --from and --to, and apply the days in a second run")
	case o.Adopt != "" && (o.Full || o.Controls.Deleted != ""):
		return usage.Errorf("--full and --deleted describe an increment, not a table to --adopt")
	case o.Adopt == "" && !o.Check && o.Increment == "":
		return jobs.Required("--increment", "warehouse/loan/fused")
	}
	return nil
}

// days reads --date, or --from and --to.
func (o *Options) days() (from, to clock.Day, err error) {
	if o.From == "" && o.To == "" {
		from, err = jobs.ParseDate("--date", o.Date)
		return from, from, err
	}
	if o.Date != "" {
		return 0, 0, usage.Errorf("give --date, or --from and --to, not both")
	}
	if from, err = jobs.ParseDate("--from", o.From); err != nil {
		return 0, 0, err
	}
	if to, err = jobs.ParseDate("--to", o.To); err == nil && to < from {
		err = usage.Errorf("--to %s is before --from %s", to, from)
	}
	return from, to, err
}
