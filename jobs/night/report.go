package night

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/publish"
	"dayclose/reports"
	"dayclose/sources"
)

func (r *run) partition(day clock.Day) string { return r.config.Tables[0].Fuse.Partition(day) }

func (r *run) reportTarget(day clock.Day) (publish.Target, error) {
	root, err := r.env.Resolver.Resolve(sources.ExpandDate(r.Report, day))
	if err != nil {
		err = fmt.Errorf("--report: %w", err)
	}
	return publish.Target{Root: root, Name: "night-" + day.Compact()}, err
}

// reportAttempts lets a scheduler run many tables at once, each with --only. One of them wins each round.
const reportAttempts = 100

// report publishes a day's page and JSON, and returns the part of them that this run did.
func (r *run) report(ctx context.Context, day clock.Day) (*reports.Night, error) {
	tables := make([]*reports.TableNight, len(r.tables))
	for i, t := range r.tables {
		tables[i] = &reports.TableNight{Name: t.Name, File: filepath.Base(r.config.Path), Steps: t.steps[day]}
	}
	if r.DryRun {
		return reports.NewNight(day, tables), nil
	}
	forEach(ctx, lookups, r.tables, func(t *tableRun) {
		if counts := t.steps[day][0].Counts; counts != nil {
			t.trend.days[day] = counts
		}
		tables[slices.Index(r.tables, t)].History = t.trend.upTo(ctx, day)
	})
	own := reports.NewNight(day, tables)
	err := publish.ErrLost
	for attempt := 0; attempt < reportAttempts && errors.Is(err, publish.ErrLost); attempt++ {
		own.Page, err = r.publishReport(ctx, day, tables)
	}
	if err != nil {
		return own, fmt.Errorf("the night's report: %w", err)
	}
	return own, nil
}

func (r *run) publishReport(ctx context.Context, day clock.Day, own []*reports.TableNight) (page string, err error) {
	target, err := r.reportTarget(day)
	if err != nil {
		return "", err
	}
	tx, err := publish.Begin(ctx, target)
	if err != nil {
		return "", err
	}
	defer tx.Abort()
	var earlier reports.Night
	for _, dir := range tx.Previous().Dirs() {
		tx.Drop(dir)
		err := tx.Explain(readJSON(ctx, target.Root.Join(dir, reports.NightFile), &earlier))
		if errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*json.SyntaxError)) {
			r.env.Log.Warn().Err(err).Msg("the night's report starts afresh")
		} else if err != nil {
			return "", err
		}
	}
	night, dir := reports.NewNight(day, r.withOthers(own, earlier.Tables)), r.partition(day)
	night.Page = target.Root.Join(dir, reports.NightPageFile).String()
	for name, write := range map[string]func(io.Writer) error{
		reports.NightPageFile: night.WritePage,
		reports.NightFile:     func(out io.Writer) error { return reports.WriteJSON(out, night) },
	} {
		if err := tx.WriteFile(dir, name, write); err != nil {
			return "", tx.Explain(err)
		}
	}
	if err := tx.Commit(ctx, struct{}{}); err != nil {
		return "", err
	}
	return night.Page, nil
}

// withOthers adds the tables that this run left alone: the rest of its file's, and those of other files.
func (r *run) withOthers(own, earlier []*reports.TableNight) []*reports.TableNight {
	file := filepath.Base(r.config.Path)
	earlier = slices.DeleteFunc(earlier, func(t *reports.TableNight) bool {
		return t == nil || len(t.Steps) == 0 || slices.Contains(t.Steps, nil)
	})
	all := slices.DeleteFunc(slices.Clone(earlier), func(t *reports.TableNight) bool { return t.File == file })
	known := slices.Concat(own, earlier)
	for _, t := range r.config.Tables {
		if at := slices.IndexFunc(known, func(k *reports.TableNight) bool { return k.File == file && k.Name == t.Name }); at >= 0 {
			all = append(all, known[at])
		} else {
			steps := []*reports.Step{{Command: "fuse", Status: reports.NotRun}}
			all = append(all, &reports.TableNight{Name: t.Name, File: file, Steps: steps, History: []reports.DayCounts{}})
		}
	}
	return all
}
