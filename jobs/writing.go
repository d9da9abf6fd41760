package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/sources"
)

// The values of --date-format.
const (
	CompactDates = "yyyymmdd"
	DashedDates  = "yyyy-mm-dd"
)

// Output are the flags that say how tables are written. An empty one means its default.
type Output struct {
	Format       string `json:"format,omitempty"`
	TimeEncoding string `json:"time_encoding,omitempty"`
	DateFormat   string `json:"date_format,omitempty"`
}

// Bind defines the flags.
func (o *Output) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Format, "format", "", "format of the tables written: parquet (default), or text for Hive's")
	flags.StringVar(&o.TimeEncoding, "time-encoding", "", "times in Parquet: text (default), or int96 for columns declared TIMESTAMP")
	flags.StringVar(&o.DateFormat, "date-format", "", "how days are spelled in outputs: yyyymmdd (default) or yyyy-mm-dd")
}

// Encoding checks the flags.
func (o *Output) Encoding(zone *clock.Zone) (parts.Encoding, error) {
	err := errors.Join(
		OneOf("--format", o.Format, parts.Parquet, parts.Text),
		OneOf("--time-encoding", o.TimeEncoding, parts.Text, parts.Int96),
		OneOf("--date-format", o.DateFormat, CompactDates, DashedDates))
	if err == nil && o.TimeEncoding == parts.Int96 && o.Format != parts.Text && zone == nil {
		err = usage.Errorf("--time-encoding int96 stores instants, so it needs --tz")
	}
	return parts.Encoding{Format: o.Format, TimeEncoding: o.TimeEncoding, Zone: zone}, err
}

// Spell spells a day as --date-format says.
func (o *Output) Spell(day clock.Day) string {
	if o.DateFormat == DashedDates {
		return day.String()
	}
	return day.Compact()
}

// Partition names a day's partition.
func (o *Output) Partition(day clock.Day) string { return "dt=" + o.Spell(day) }

// RefuseReportsOf fails if another command has published below out: fuse and compare name their folders alike.
func RefuseReportsOf(ctx context.Context, other string, out store.Path) error {
	targets, err := publish.Targets(ctx, out)
	if err != nil {
		return err
	}
	for _, target := range targets {
		if !strings.HasPrefix(target.Name, other+"-") {
			continue
		}
		if manifest, err := publish.Current(ctx, target); err != nil {
			return err
		} else if manifest != nil {
			return usage.Errorf("--out %s holds the reports of %s; give each comparison a folder of its own, such as %s", out, other, out.Join("compare", "NAME"))
		}
	}
	return nil
}

// RefuseOverlap fails if a folder that a job writes and an input lie one within the other:
// the job would replace its input, or its next run would read its own output.
func (e *Env) RefuseOverlap(written []store.Path, inputs ...*sources.Input) error {
	folders := make([]store.Location, len(written))
	for i, folder := range written {
		folders[i] = folder.Locate()
	}
	for _, in := range inputs {
		if in == nil || in.Copied {
			continue
		}
		for _, root := range in.Roots() {
			if at := slices.IndexFunc(folders, root.Locate().Overlaps); at >= 0 {
				return usage.Errorf("the output %s overlaps the input %s %s; write it somewhere else", written[at], in.Flag, root)
			}
		}
	}
	return nil
}
