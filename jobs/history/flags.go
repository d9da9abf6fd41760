package history

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/sources"
	"dayclose/zipper"
)

// Reading are the flags that say how increments are read. Those that fuse wrote need none.
type Reading struct {
	Schema string
	Full   bool
	// AllowEmpty lets a full snapshot without rows close keys.
	AllowEmpty bool
	Controls   sources.Controls
	jobs.Spelling
	jobs.Values
}

// Bind defines the flags.
func (r *Reading) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&r.Schema, "schema", "", "`file` with a MySQL or Hive CREATE TABLE statement; optional where the files name their columns")
	flags.BoolVar(&r.Full, "full", false, "each increment is a full snapshot, so keys that it lacks are closed")
	flags.BoolVar(&r.AllowEmpty, "allow-empty", false, "let an empty full snapshot, or one fused from an empty extract, close keys")
	flags.StringVar(&r.Controls.Deleted, "deleted", "", "`column` that marks deletes, or COLUMN=VALUE; a zipper table remembers it and the next two, until given none")
	flags.StringVar(&r.Controls.Sequence, "sequence", "", "`column` that orders a key's rows in one increment (default the change time)")
	flags.StringVar(&r.Controls.CommittedAt, "committed-at", "", "`column` with the commit time")
	r.Spelling.Bind(flags)
	r.Values.Bind(flags)
}

// Source is how a table records that it read path with these flags.
func (r Reading) Source(path string) Source {
	r.Schema = jobs.Absolute(r.Schema)
	return Source{jobs.Absolute(path), jobs.SettingsOf(r)}
}

// Reading gives back the flags.
func (s Source) Reading() (reading Reading, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	reading.Bind(flags)
	err = s.Flags.Apply(flags)
	return reading, err
}

// Settings are the flags that a table is made with, and keeps. Empty ones take the table's, or the defaults.
type Settings struct {
	Roles       sources.Roles
	Intervals   string
	StartColumn string
	EndColumn   string
	jobs.Output
}

// Bind defines the flags.
func (s *Settings) Bind(flags *pflag.FlagSet) {
	flags.StringSliceVar(&s.Roles.Key, "key", nil, "key `columns` (default the primary key, else id)")
	flags.StringVar(&s.Roles.UpdatedAt, "updated-at", "", "`column` with the update time, or none (default update_time, if there is one)")
	flags.StringVar(&s.Roles.CreatedAt, "created-at", "", "`column` with the creation time, or none (default create_time, if there is one)")
	flags.StringVar(&s.Intervals, "intervals", "", "a version replaced on 2 January ends on that day (half-open, the default) or the day before (closed)")
	flags.StringVar(&s.StartColumn, "start-column", "", "`name` of the column with a version's first day (default start_dt)")
	flags.StringVar(&s.EndColumn, "end-column", "", "`name` of the partition column with its end (default end_dt)")
	s.Output.Bind(flags)
}

// partitionName admits what Hive puts in a folder's name as it is, and does not take for hidden.
var partitionName = regexp.MustCompile(`^[\pL\pN][\pL\pN_]*$`)

// NewLayout checks the flags, and returns the layout of a table that has no columns yet.
func (s Settings) NewLayout(zone string) (Layout, error) {
	l := Layout{
		UpdatedAt: table.FoldName(s.Roles.UpdatedAt), CreatedAt: table.FoldName(s.Roles.CreatedAt), Zone: zone,
		Intervals:   zipper.Intervals(cmp.Or(s.Intervals, string(zipper.HalfOpen))),
		StartColumn: cmp.Or(table.FoldName(s.StartColumn), "start_dt"), EndColumn: cmp.Or(table.FoldName(s.EndColumn), "end_dt"),
		Output: jobs.Output{
			Format: cmp.Or(s.Format, parts.Parquet), TimeEncoding: cmp.Or(s.TimeEncoding, parts.Text), DateFormat: cmp.Or(s.DateFormat, jobs.CompactDates),
		},
	}
	for _, name := range s.Roles.Key {
		l.Key = append(l.Key, table.FoldName(name))
	}
	switch {
	case l.StartColumn == l.EndColumn:
		return l, usage.Errorf("--start-column and --end-column are both %s", l.EndColumn)
	case !partitionName.MatchString(l.EndColumn):
		return l, usage.Errorf("--end-column %q names folders, so it must start with a letter and hold only letters, digits and _", l.EndColumn)
	}
	_, err := (&jobs.Values{Zone: zone}).Parser()
	return l, errors.Join(err, jobs.OneOf("--intervals", s.Intervals, string(zipper.HalfOpen), string(zipper.Closed)))
}

// Agree refuses flags that differ from what a table has recorded.
func (s Settings) Agree(t *Table, zone string) error {
	var key []string
	for _, name := range s.Roles.Key {
		key = append(key, table.FoldName(name))
	}
	if sameSet(key, t.Key) {
		key = t.Key
	}
	for _, setting := range [][3]string{
		{"--key", strings.Join(key, ","), strings.Join(t.Key, ",")},
		{"--updated-at", table.FoldName(s.Roles.UpdatedAt), t.UpdatedAt},
		{"--created-at", table.FoldName(s.Roles.CreatedAt), t.CreatedAt},
		{"--intervals", s.Intervals, string(t.Intervals)},
		{"--start-column", table.FoldName(s.StartColumn), t.StartColumn},
		{"--end-column", table.FoldName(s.EndColumn), t.EndColumn},
		{"--format", s.Format, t.Output.Format},
		{"--time-encoding", s.TimeEncoding, t.Output.TimeEncoding},
		{"--date-format", s.DateFormat, t.Output.DateFormat},
		{"--tz", zone, cmp.Or(t.Zone, zone)},
	} {
		if flag, given, recorded := setting[0], setting[1], setting[2]; given != "" && given != recorded {
			return usage.Errorf("%s was made with %s %s, not %s; leave the flag out, or make a new table", t.Root, flag, recorded, given)
		}
	}
	return nil
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
