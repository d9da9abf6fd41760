package asof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/jobs/history"
	"dayclose/sources"
)

// A Job is a run whose settings have been checked and whose inputs have been found.
type Job struct {
	Options
	Env *jobs.Env
	Day clock.Day
	// The rows come from one of Table and Replay.
	Table  *history.Table
	Replay *history.Replay
	Shape  *sources.Shape
	Record Record

	root    store.Path
	keys    []table.Row
	session *cluster.Session // nil on one machine
}

// A Record is what a snapshot's manifest says about it. Every later release must read it.
type Record struct {
	Dir    string       `json:"dir"`
	Schema table.Schema `json:"schema"`
	Key    []string     `json:"key"`
	Zone   string       `json:"tz,omitempty"`
	Output jobs.Output  `json:"output"`
	Source string       `json:"source"` // the zipper table, or the increments
}

// Plan checks the options and finds the inputs. It writes nothing.
func Plan(ctx context.Context, env *jobs.Env, options Options) (*Job, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	j := &Job{Options: options, Env: env}
	layout, err := j.NewLayout(j.Zone)
	if err != nil {
		return nil, err
	}
	if j.Day, err = jobs.ParseDate("--date", j.Date); err != nil {
		return nil, err
	}
	if j.Zipper != "" {
		err = j.openTable(ctx, &layout)
	} else {
		err = j.openIncrements(ctx, &layout)
	}
	if err != nil {
		return nil, err
	}
	if _, err := layout.Encoding(); err != nil {
		return nil, err
	}
	j.Record = Record{
		Dir: layout.Output.Partition(j.Day), Schema: layout.Schema, Key: layout.Key, Zone: layout.Zone,
		Output: layout.Output, Source: jobs.Absolute(j.Zipper + j.Increments),
	}
	for _, text := range j.Keys {
		key, err := j.Shape.ParseKey(text)
		if err != nil {
			return nil, err
		}
		j.keys = append(j.keys, key)
	}
	return j, j.findRoot()
}

func (j *Job) openTable(ctx context.Context, layout *history.Layout) (err error) {
	if j.Table, err = history.Open(ctx, j.Env, j.Zipper); err != nil {
		return err
	}
	// The snapshot is written as the table is, unless flags say otherwise.
	*layout, j.Shape = j.Table.Layout, j.Table.Shape
	stored, settings := j.Table.Output, j.Settings
	layout.Output = jobs.Output{
		Format: cmp.Or(j.Format, stored.Format), TimeEncoding: cmp.Or(j.TimeEncoding, stored.TimeEncoding), DateFormat: cmp.Or(j.DateFormat, stored.DateFormat),
	}
	layout.Zone, settings.Output = cmp.Or(layout.Zone, j.Zone), jobs.Output{}
	return cmp.Or(settings.Agree(j.Table, j.Zone), j.Table.Covers(j.Day))
}

func (j *Job) openIncrements(ctx context.Context, layout *history.Layout) error {
	from, err := j.firstDay(ctx)
	if err != nil {
		return err
	}
	var increments []*history.Increment
	var gap error // a missing day that no full snapshot has followed
	for day := from; day <= j.Day; day++ {
		inc, err := history.OpenIncrement(ctx, j.Env, history.Where{Flag: "--increments", Path: j.Increments, Day: day, Reading: j.Reading}, layout)
		if err == nil && inc.Held {
			err = inc.HeldBack()
		}
		switch {
		case errors.Is(err, sources.ErrMissing), errors.Is(err, history.ErrHeld):
			increments, gap = nil, err
		case err != nil:
			return err
		case gap == nil || inc.Full:
			increments, gap = append(increments, inc), nil
		}
	}
	if gap != nil {
		return fmt.Errorf("the table as of %s needs every day since a full snapshot, or since --from: %w", j.Day, gap)
	}
	for _, inc := range increments {
		if _, err := layout.Admit(inc, false); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(increments, func(inc *history.Increment) bool { return inc.Full }) {
		j.Env.Log.Warn().Stringer("from", from).Msg("no increment is marked as a full snapshot, so the result has only the keys that they hold")
	}
	if j.Replay, err = history.NewReplay(layout, increments, nil); err == nil {
		j.Shape = j.Replay.Shape
	}
	return err
}

func (j *Job) firstDay(ctx context.Context) (from clock.Day, err error) {
	days, err := history.Days(ctx, j.Env, j.Increments)
	switch {
	case err != nil:
		return 0, err
	case jobs.IsHive(j.Increments) && j.Env.Known == nil:
		return 0, fmt.Errorf("--increments: %w", jobs.ErrNeedsSpark)
	case len(days) == 0 && sources.ExpandDate(j.Increments, j.Day) == j.Increments && !j.Env.Known.IsPartitioned(j.Increments):
		return 0, fmt.Errorf("--increments %s has no date partitions; give fuse's output, a folder of dt= folders, or a path with {yyyymmdd}", j.Increments)
	case j.From != "":
		from, err = jobs.ParseDate("--from", j.From)
	case len(days) == 0:
		return 0, usage.Errorf("--increments %s does not tell which days it has; give the first with --from", j.Increments)
	default:
		from = days[0]
	}
	if err == nil && from > j.Day {
		err = fmt.Errorf("the increments begin on %s, so they do not know %s", from, j.Day)
	}
	return from, err
}

// findRoot resolves --out, and refuses one that overlaps an input.
func (j *Job) findRoot() (err error) {
	if j.Out == "" {
		return nil
	}
	if j.root, err = j.Env.Resolver.Resolve(sources.ExpandDate(j.Out, j.Day)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	written := j.root.Join(j.Record.Dir)
	if j.Table != nil {
		if j.Table.Root.Locate().Overlaps(written.Locate()) {
			return usage.Errorf("the output %s overlaps the input --zipper %s; write it somewhere else", written, j.Table.Root)
		}
		return nil
	}
	for _, inc := range j.Replay.Increments {
		if err := j.Env.RefuseOverlap([]store.Path{written}, inc.Input); err != nil {
			return err
		}
	}
	return nil
}
