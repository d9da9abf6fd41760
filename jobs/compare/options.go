// Package compare checks amounts that two tables should agree on: it sums each side's
// rows for each key, and publishes the discrepancies and the reports.
//
// The steps are apart, so that another engine can put its own shuffle between them:
// Job.Scan gives records, a reconcile.Comparer takes those of one group of keys,
// and Output.Commit publishes.
package compare

import (
	"github.com/spf13/pflag"

	"dayclose/jobs"
	"dayclose/reconcile"
)

// Options are the flags of compare. Start from jobs.Defaults.
type Options struct {
	Date      string
	Sides     [2]SideOptions // left and right
	Out       string
	Name      string
	On        []string
	Amounts   []string
	Tolerance []string
	Mask      []string

	Roles    Roles
	Spelling jobs.Spelling
	jobs.Values
	jobs.Output
	jobs.Gates
	Engine jobs.Engine
}

// SideOptions are the flags of one table. What they leave open is taken from the general ones.
type SideOptions struct {
	Paths    []string
	Schema   string
	Roles    Roles
	Spelling jobs.Spelling
}

// Roles names the columns that say when a row changed, and whether it counts.
type Roles struct{ UpdatedAt, CreatedAt, Deleted string }

func (r *Roles) bind(flags *pflag.FlagSet, prefix string) {
	define := func(value *string, name, help string) {
		flags.StringVar(value, prefix+name, "", help)
		flags.Lookup(prefix + name).Hidden = prefix != ""
	}
	define(&r.UpdatedAt, "updated-at", "`column` with the update time, or none (default update_time, if there is one)")
	define(&r.CreatedAt, "created-at", "`column` with the creation time, or none (default create_time, if there is one)")
	define(&r.Deleted, "deleted", "`column` that marks rows to leave out, COLUMN=VALUE, or none (default a fused increment's src_deleted)")
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Date, "date", "", "the `day` at whose end the tables should agree: 2019-07-31 or 20190731")
	for i, side := range reconcile.ComparedSides {
		flags.StringArrayVar(&o.Sides[i].Paths, side, nil, "the "+side+" table: a file, folder, glob or URL, or a zipper table; repeatable (`path`)")
	}
	flags.StringSliceVar(&o.On, "on", nil, "join `columns`: LEFT=RIGHT, or one name for both")
	flags.StringSliceVar(&o.Amounts, "amounts", nil, "`columns` to sum for each key and compare: LEFT=RIGHT, or one name for both")
	flags.StringVar(&o.Out, "out", "", "`folder` or URL for the discrepancies and the reports; one for each comparison")
	flags.StringVar(&o.Name, "name", "", "what the reports call this comparison (default the last part of --out)")
	for i, side := range reconcile.ComparedSides {
		flags.StringVar(&o.Sides[i].Schema, side+"-schema", "", "`file` with the "+side+" table's CREATE TABLE statement; optional where its files name their columns")
	}
	flags.StringSliceVar(&o.Tolerance, "tolerance", nil, "differences of a key's sums to ignore: an `amount` such as 0.01, or per column, interest=0.01")
	flags.StringSliceVar(&o.Mask, "mask", nil, "`columns` of either side whose values no report shows")
	o.Roles.bind(flags, "")
	o.Spelling.Bind(flags)
	for i, side := range reconcile.ComparedSides {
		o.Sides[i].Roles.bind(flags, side+"-")
		o.Sides[i].Spelling.BindSide(flags, side)
	}
	o.Values.Bind(flags)
	o.Output.Bind(flags)
	o.Gates.Bind(flags)
	o.Engine.Bind(flags)
}

// Settings is what a run records of its options: enough to read the same inputs from any folder.
func (o Options) Settings() jobs.Settings {
	for i, side := range o.Sides {
		o.Sides[i].Paths, o.Sides[i].Schema = jobs.AbsoluteAll(side.Paths), jobs.Absolute(side.Schema)
	}
	o.Out = jobs.Absolute(o.Out)
	if day, err := jobs.ParseDate("--date", o.Date); err == nil {
		o.Date = day.String()
	}
	o.Engine = jobs.Engine{}
	return jobs.SettingsOf(o)
}
