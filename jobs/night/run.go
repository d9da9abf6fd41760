package night

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/reports"
)

// Options are the flags of run.
type Options struct {
	Date, From, To string
	Only           []string
	DryRun, Force  bool
	Accept         string
	reportOption
}

// reportOption is the one flag of run that the file can set too.
type reportOption struct{ Report string }

func (o *reportOption) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Report, "report", "", "`folder` or URL for the night's page and JSON (default _night, beside the tables' folders)")
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Date, "date", "", "the `day` to close: 2019-07-31 or 20190731")
	flags.StringVar(&o.From, "from", "", "the first `day` of a backfill")
	flags.StringVar(&o.To, "to", "", "the last `day` of a backfill")
	flags.StringSliceVar(&o.Only, "only", nil, "run only these `tables` of the file")
	flags.BoolVar(&o.DryRun, "dry-run", false, "check settings, schemas and inputs, and write nothing")
	flags.BoolVar(&o.Force, "force", false, "also redo what is finished and unchanged")
	flags.StringVar(&o.Accept, "accept", "", "publish although a gate trips, and record this `reason`")
	o.reportOption.Bind(flags)
}

// longestBackfill is ten years. More is a mistyped year.
const longestBackfill = 3660

func (o *Options) days() (first, last clock.Day, err error) {
	if o.From == "" && o.To == "" {
		first, err = jobs.ParseDate("--date", o.Date)
		return first, first, err
	}
	if o.Date != "" {
		return 0, 0, usage.Errorf("give --date for one night, or --from and --to for a backfill, and not both")
	}
	first, firstErr := jobs.ParseDate("--from", o.From)
	last, err = jobs.ParseDate("--to", o.To)
	if err = cmp.Or(firstErr, err); err == nil && (last < first || last-first >= longestBackfill) {
		err = usage.Errorf("--from %s --to %s is not a range of 1 to %d days", first, last, longestBackfill)
	}
	return first, last, err
}

// A run is one call of the command.
type run struct {
	Options
	env         *jobs.Env
	config      *Config
	tables      []*tableRun // those that --only picks
	first, last clock.Day
}

// A tableRun collects one table's steps.
type tableRun struct {
	*Table
	steps map[clock.Day][]*reports.Step // each day's first is its fuse
	trend *trend
}

// Run closes the days for the chosen tables, and returns each day's report on those. The error
// is jobs.ErrGate if gates tripped and nothing failed; the reports are still returned.
func Run(ctx context.Context, env *jobs.Env, config *Config, options Options) ([]*reports.Night, error) {
	r := &run{Options: options, env: env, config: config}
	if err := r.choose(); err != nil {
		return nil, err
	}
	for day := r.first; day <= r.last; day++ {
		if err := r.fuse(ctx, day); err != nil {
			return nil, err
		}
	}
	if err := r.zip(ctx); err != nil {
		return nil, err
	}
	var nights []*reports.Night
	var problems []error
	for day := r.first; day <= r.last; day++ {
		if err := r.compare(ctx, day); err != nil { // after every zip, since a comparison may read any table's history
			return nil, err
		}
		night, err := r.report(ctx, day)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		nights, problems = append(nights, night), append(problems, err)
	}
	return nights, r.outcome(errors.Join(problems...))
}

func (r *run) choose() (err error) {
	if r.first, r.last, err = r.days(); err != nil {
		return err
	}
	for _, name := range r.Only {
		if _, err := r.config.Table("--only", name); err != nil {
			return err
		}
	}
	for _, t := range r.config.Tables {
		if r.Only == nil || slices.Contains(r.Only, t.Name) {
			r.tables = append(r.tables, &tableRun{Table: t, steps: map[clock.Day][]*reports.Step{}, trend: newTrend(r.env, t.Fuse.Out)})
		}
	}
	if len(r.tables) == 0 {
		return usage.Errorf("--only names no table")
	}
	return nil
}

// A step is a reports.Step that is being worked on.
type step struct {
	*reports.Step
	env   *jobs.Env
	table *tableRun
	day   clock.Day
}

func (r *run) newStep(t *tableRun, day clock.Day, command, name string) step {
	s := step{&reports.Step{Command: command, Name: name, Status: reports.NotRun}, r.env, t, day}
	t.steps[day] = append(t.steps[day], s.Step)
	return s
}

// end records how the step went: as status says, unless err is set. summary may be nil.
func (s step) end(status string, summary *reports.Summary, err error) {
	if s.Status = status; summary != nil {
		s.Take(summary, below(summary.Output, reports.PageFile))
	}
	event := s.env.Log.Info()
	switch {
	case errors.Is(err, context.Canceled): // the run says so once
		return
	case errors.Is(err, jobs.ErrGate):
		s.Status, event = reports.Held, s.env.Log.Warn().Err(err)
	case err != nil:
		s.Status, s.Message, event = reports.Failed, err.Error(), s.env.Log.Error().Err(err)
	}
	event.Str("table", s.table.Name).Stringer("date", s.day).Str("status", s.Status).Msg(s.Label())
}

// stands reports whether the step's result is in place, or in a dry run would be.
func stands(s *reports.Step) bool {
	return s.Status == reports.Done || s.Status == reports.Unchanged || s.Status == reports.Ready
}

// outcome is the run's error. A table's own is only quoted, since wrong usage in one table is not the command line's.
func (r *run) outcome(reportErr error) error {
	with := func(status string) (names []string) {
		for _, t := range r.tables {
			for _, steps := range t.steps {
				if slices.ContainsFunc(steps, func(s *reports.Step) bool { return s.Status == status }) {
					names = append(names, t.Name)
					break
				}
			}
		}
		return names
	}
	if failed := with(reports.Failed); len(failed) > 0 {
		return errors.Join(fmt.Errorf("%s failed: %s", reports.Count(int64(len(failed)), "table"), listSome(failed)), reportErr)
	}
	if held := with(reports.Held); len(held) > 0 && reportErr == nil {
		return fmt.Errorf("%w for %s; see the reports, and publish all the same with --only TABLE --accept REASON", jobs.ErrGate, listSome(held))
	}
	return reportErr
}

func listSome(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
