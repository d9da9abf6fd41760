package zip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/jobs/history"
	"dayclose/reports"
	"dayclose/sources"
)

// A Job is a run whose settings have been checked and whose inputs have been found.
type Job struct {
	Options
	Env  *jobs.Env
	Root store.Path
	// Table is what the run builds on, or nil, and Record is what it will commit.
	Table  *history.Table
	Record history.Record
	// Replay has the days to apply, and Foreign is the table to adopt. With neither there is nothing to do.
	Replay  *history.Replay
	Foreign *history.Increment

	result  Result
	session *cluster.Session // nil on one machine
}

// Plan checks the options, and finds every input that the run needs. It writes nothing.
func Plan(ctx context.Context, env *jobs.Env, options Options) (*Job, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	j := &Job{Options: options, Env: env, Record: history.Record{Version: history.FormatVersion}}
	var err error
	if j.Record.Layout, err = j.NewLayout(j.Zone); err != nil {
		return nil, err
	}
	if j.Check {
		return j, j.planCheck(ctx)
	}
	from, to, err := j.days()
	if err != nil {
		return nil, err
	}
	if err := j.openTable(ctx); err != nil {
		return nil, err
	}
	j.result = Result{Zipper: j.Root.String(), Action: Unchanged, From: from, To: to}
	if j.Adopt != "" {
		err = j.planAdoption(ctx, from)
	} else {
		err = j.planDays(ctx, from, to)
	}
	if err != nil {
		return nil, err
	}
	_, err = j.Record.Encoding()
	return j, err
}

func (j *Job) openTable(ctx context.Context) (err error) {
	if j.Root, err = j.Env.Resolver.Resolve(j.Zipper); err != nil {
		return fmt.Errorf("--zipper: %w", err)
	}
	if j.Table, err = history.Open(ctx, j.Env, j.Zipper); errors.Is(err, history.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	j.Record = j.Table.Record
	j.Record.Version, j.Record.Zone = history.FormatVersion, cmp.Or(j.Record.Zone, j.Zone)
	return j.Agree(j.Table, j.Zone)
}

// An entry is an increment with what the record will say about it.
type entry struct {
	*history.Increment
	fingerprint string
}

func (j *Job) planDays(ctx context.Context, from, to clock.Day) error {
	byDay, err := history.ByDay(ctx, j.Env, j.Increment)
	if err != nil {
		return err
	}
	if err := j.checkOrder(from, to, byDay); err != nil {
		return err
	}
	var entries []entry
	for day := from; day <= to; day++ {
		asked, err := j.openAsked(ctx, day)
		if err != nil {
			return err
		}
		if !byDay && from < to {
			return usage.Errorf("--increment %s is one day's rows; for a range, give a folder of date partitions, or a path with {yyyymmdd}", j.Increment)
		}
		if len(entries) > 0 || !j.isApplied(asked) {
			entries = append(entries, asked)
			if err := j.admit(asked.Increment); err != nil {
				return err
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	for day := to + 1; j.Table != nil && day <= j.Table.Last(); day++ {
		later, err := j.openLater(ctx, day, byDay)
		if err == nil {
			err = j.admit(later.Increment)
		}
		if err != nil {
			return fmt.Errorf("restating %s replays every day through %s, and nothing has been changed: %w", entries[0].Day, j.Table.Last(), err)
		}
		entries = append(entries, later)
	}
	return j.record(entries)
}

// checkOrder refuses days that would leave a gap, or that lie within an adopted history.
func (j *Job) checkOrder(from, to clock.Day, byDay bool) error {
	t, increment := j.Table, j.Increment
	if !byDay {
		increment = template(increment, from)
	}
	switch {
	case t == nil:
		return nil
	case t.Adopted != nil && from <= t.Adopted.Date:
		return fmt.Errorf("%s was adopted complete through %s, so it has no increments to restate %s from; its first day to apply is %s",
			j.Root, t.Adopted.Date, from, t.Adopted.Date+1)
	case from > t.Last()+1 && (byDay || increment != j.Increment):
		return fmt.Errorf("%s is complete through %s, so %s would skip a day; fill the gap with: %s", j.Root, t.Last(), from, j.command(t.Last()+1, to, increment))
	case from > t.Last()+1:
		return fmt.Errorf("%s is complete through %s, so %s would skip a day; first apply each missing day's rows (an empty file for a day without changes), starting with: %s",
			j.Root, t.Last(), from, j.command(t.Last()+1, t.Last()+1, "ROWS_OF_"+(t.Last()+1).Compact()))
	case t.Adopted == nil && to < t.Days[0].Date-1:
		return fmt.Errorf("%s begins on %s, so %s would leave a gap; to begin it earlier, run: %s", j.Root, t.Days[0].Date, to, j.command(from, t.Days[0].Date-1, increment))
	}
	return nil
}

// template puts the placeholders for the date where a path spells the day.
func template(path string, day clock.Day) string {
	return strings.NewReplacer(day.Compact(), "{yyyymmdd}", day.String(), "{yyyy-mm-dd}").Replace(path)
}

// command spells this run for other days.
func (j *Job) command(from, to clock.Day, increment string) string {
	options := j.Options
	options.Date, options.From, options.To, options.Increment = "", "", "", increment
	options.Engine = jobs.Engine{Name: j.Engine.Name} // Spark's arguments may hold secrets
	words := []string{"dayclose", "zip", "--from", from.String(), "--to", to.String()}
	if from == to {
		words = append(words[:2], "--date", from.String())
	}
	settings := jobs.SettingsOf(options)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch value := settings[name].(type) {
		case []string:
			for _, item := range value {
				words = append(words, "--"+name, item)
			}
		case string:
			if words = append(words, "--"+name); value != "true" { // a switch takes none
				words = append(words, value)
			}
		}
	}
	return reports.ShellCommand(words...)
}

func (j *Job) open(ctx context.Context, where history.Where) (entry, error) {
	inc, err := history.OpenIncrement(ctx, j.Env, where, &j.Record.Layout)
	if err != nil {
		return entry{}, err
	}
	if j.Check { // which writes and records nothing
		return entry{Increment: inc}, nil
	}
	if err := j.Env.RefuseOverlap([]store.Path{j.Root}, inc.Input); err != nil {
		return entry{}, err
	}
	fingerprint, err := inc.Fingerprint(ctx, j.Env)
	return entry{inc, fingerprint}, err
}

func (j *Job) openAsked(ctx context.Context, day clock.Day) (entry, error) {
	asked, err := j.open(ctx, history.Where{Flag: "--increment", Path: j.Increment, Day: day, Reading: j.Reading})
	switch {
	case err != nil:
		return asked, err
	case asked.Held:
		return asked, asked.HeldBack()
	case j.Table == nil:
		return asked, nil
	}
	// A day that lacks the columns passes nothing on, so the last one that had any is sought.
	tried := -1
	for _, applied := range slices.Backward(j.Table.Days) {
		if applied.Date > day || applied.Source == tried {
			continue
		}
		tried = applied.Source
		earlier, err := j.Table.Sources[tried].Reading()
		if err != nil || earlier.Controls != (sources.Controls{}) {
			return asked, cmp.Or(err, asked.Inherit(earlier, &j.Record.Layout))
		}
	}
	return asked, nil
}

// isApplied reports whether the table already has these very rows for the day.
func (j *Job) isApplied(e entry) bool {
	if j.Table == nil {
		return false
	}
	applied := j.Table.Applied(e.Day)
	return applied != nil && e.fingerprint != "" && applied.Fingerprint == e.fingerprint && sameSource(j.Table.Sources[applied.Source], e.Source())
}

func sameSource(a, b history.Source) bool {
	x, errX := a.Reading()
	y, errY := b.Reading()
	return errX == nil && errY == nil && a.Path == b.Path && reflect.DeepEqual(x, y)
}

// openLater finds the increment of a day that is only replayed: where it was, or else where the asked ones are.
func (j *Job) openLater(ctx context.Context, day clock.Day, byDay bool) (entry, error) {
	applied := j.Table.Applied(day)
	source := j.Table.Sources[applied.Source]
	reading, err := source.Reading()
	if err != nil {
		return entry{}, err
	}
	where := history.Where{Flag: "the increment of " + day.String(), Path: source.Path, Day: day, Reading: reading}
	later, err := j.open(ctx, where)
	if errors.Is(err, sources.ErrMissing) && byDay {
		where.Path = j.Increment
		if moved, movedErr := j.open(ctx, where); movedErr == nil {
			later, err = moved, nil
		}
	}
	if err != nil || history.SameContent(later.fingerprint, applied.Fingerprint) {
		return later, err
	}
	if later.Held {
		return later, later.HeldBack()
	}
	// A place that is overwritten every night now holds another day's rows.
	dated, err := history.ByDay(ctx, j.Env, later.Path)
	if err == nil && !dated && template(later.Path, day) == later.Path {
		err = fmt.Errorf("%s has changed since it was applied as %s, and its name does not say which day it holds now; "+
			"put that day's rows back, or give all the days with --from and --to", later.Path, day)
	}
	if later.fingerprint != "" { // of a Hive table, nothing tells
		j.result.Revised = append(j.result.Revised, day)
	}
	return later, err
}

func (j *Job) admit(inc *history.Increment) error {
	changes, err := j.Record.Admit(inc, j.Table != nil && inc.Day < j.Table.Last())
	j.result.SchemaChanges = append(j.result.SchemaChanges, changes...)
	j.result.LeftOut = slices.Compact(slices.Sorted(slices.Values(append(j.result.LeftOut, j.Record.LeftOut(inc)...))))
	return err
}

// record puts the days to replay in the place of those that the table had.
func (j *Job) record(entries []entry) (err error) {
	before := j.Record
	j.Record.Days, j.Record.Sources = nil, nil
	if before.Adopted != nil {
		adopted := j.applied(before.Adopted.Date, before.Sources[before.Adopted.Source], before.Adopted.Fingerprint)
		j.Record.Adopted = &adopted
	}
	for _, day := range before.Days {
		if day.Date < entries[0].Day {
			j.Record.Days = append(j.Record.Days, j.applied(day.Date, before.Sources[day.Source], day.Fingerprint))
		}
	}
	var increments []*history.Increment
	for _, e := range entries {
		increments = append(increments, e.Increment)
		j.Record.Days = append(j.Record.Days, j.applied(e.Day, e.Source(), e.fingerprint))
	}
	if j.Replay, err = history.NewReplay(&j.Record.Layout, increments, j.Table); err != nil {
		return err
	}
	if j.result.Action, j.result.From, j.result.To = Applied, entries[0].Day, j.Record.Last(); j.Replay.Restates() {
		j.result.Action = Restated
	}
	return nil
}

// applied makes a day's entry, and sees to it that the record has its source.
func (j *Job) applied(day clock.Day, source history.Source, fingerprint string) history.Applied {
	at := slices.IndexFunc(j.Record.Sources, func(known history.Source) bool { return known.Path == source.Path && sameSource(known, source) })
	if at < 0 {
		at, j.Record.Sources = len(j.Record.Sources), append(j.Record.Sources, source)
	}
	return history.Applied{Date: day, Source: at, Fingerprint: fingerprint}
}
