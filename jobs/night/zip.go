package night

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/clock"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/jobs/history"
	"dayclose/jobs/zip"
	"dayclose/reports"
	"dayclose/sources"
)

// parseZip gives zip its own keys. Those that it shares with fuse describe the inputs of fuse,
// and the increments carry what zip needs of them.
func (c *Config) parseZip(t *Table, entries []entry) error {
	ofFuse := flagsOf(&fuse.Options{})
	own := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return ofFuse.Lookup(e.key) != nil && !slices.Contains(inheritedKeys, e.key)
	})
	options := &zip.Options{}
	if _, err := c.apply(own, t.Name, flagsOf(options)); err != nil {
		return err
	}
	if options.Zipper != "" && options.Zipper != sources.None {
		options.Increment, t.Zip = t.increments(), options
		// A column that the source has dropped must be named: all, which suits a log, would let any go unnoticed.
		options.AbsentIsNull = t.Fuse.NamedAbsentNull()
	}
	return nil
}

func (t *Table) increments() string { return below(t.Fuse.Out, fuse.FusedFolder) }

// A zipping is one run of zip, for all the days of a table that can be applied.
type zipping struct {
	step                    // the last day's
	earlier []*reports.Step // the others'
	from    clock.Day
	size    int64
	onSpark bool
	pending bool // a dry run has not written some of the increments
}

// zip brings each zipper table up to date in one commit. It fails only if ctx ends.
func (r *run) zip(ctx context.Context) error {
	var zippings []*zipping
	for _, t := range r.tables {
		if z := r.newZipping(t); z != nil {
			zippings = append(zippings, z)
		}
	}
	forEach(ctx, lookups, zippings, func(z *zipping) {
		if err := guard(ctx, func() error { return z.look(ctx) }); err != nil {
			z.end(reports.Failed, nil, err)
		}
	})
	var tasks []task
	for _, z := range zippings {
		if z.onSpark {
			z.size = sparkSize
		}
		if z.Status == reports.NotRun {
			tasks = append(tasks, task{z.step, z.size, func(ctx context.Context, env *jobs.Env) (string, *reports.Summary, error) {
				status, err := z.run(ctx, env, r.DryRun)
				return status, nil, jobs.HideValues(z.table.Fuse.Mask, err)
			}})
		}
	}
	err := r.perform(ctx, "zipping tables", tasks)
	for _, z := range zippings {
		for _, s := range z.earlier {
			s.Status, s.Message = z.Status, z.Message
		}
	}
	return err
}

// newZipping adds a table's steps. History stops before the first day whose increment does not stand.
func (r *run) newZipping(t *tableRun) (z *zipping) {
	blocked := ""
	for day := r.first; t.Zip != nil && day <= r.last; day++ {
		fused, s := t.steps[day][0], r.newStep(t, day, "zip", "")
		if blocked == "" && !stands(fused) {
			blocked = "it waits for the increment of " + day.String()
		}
		if s.Message = blocked; blocked != "" {
			continue
		}
		if z == nil {
			z = &zipping{from: day}
		} else {
			z.earlier = append(z.earlier, z.Step)
		}
		if z.step, z.pending = s, z.pending || fused.Status == reports.Ready; fused.Counts != nil {
			z.size += fused.Counts.Rows * usualRow
		}
	}
	return z
}

// usualRow is the size that is reckoned for a row, in choosing between one worker and all.
const usualRow = 200

// look fits the days to the table. Those that an earlier night fused and did not get to apply are caught up.
func (z *zipping) look(ctx context.Context) error {
	options := z.table.Zip
	if _, err := options.NewLayout(options.Zone); err != nil {
		return err
	}
	onSpark, err := options.Engine.OnSpark()
	if err != nil {
		return err
	}
	z.onSpark = onSpark
	table, err := history.Open(ctx, z.env, options.Zipper)
	if errors.Is(err, history.ErrNoTable) {
		return z.beginEarlier(ctx)
	} else if err != nil {
		return err
	}
	if z.from = min(z.from, table.Last()+1); table.Adopted != nil {
		z.from = max(z.from, table.Adopted.Date+1)
	}
	for _, dir := range table.Manifest.Dirs() {
		for _, file := range table.Manifest.Files(dir) {
			z.size += 4 * file.Size
		}
	}
	return options.Agree(table, options.Zone)
}

// beginEarlier starts a new table with the unbroken run of days that were fused before. The first is often
// the only full snapshot, so one that a gate held counts too, and stops the table until it is published.
func (z *zipping) beginEarlier(ctx context.Context) error {
	for ; ; z.from-- {
		inc, _, err := history.OpenFused(ctx, z.env, history.Where{Flag: "--increment", Path: z.table.Zip.Increment, Day: z.from - 1})
		switch {
		case errors.Is(err, history.ErrHeld):
		case errors.Is(err, sources.ErrMissing):
			return nil
		case err != nil || inc == nil:
			return err
		default:
			z.size += inc.Input.Unpacked()
		}
	}
}

func (z *zipping) run(ctx context.Context, env *jobs.Env, dry bool) (status string, err error) {
	switch {
	case z.from > z.day:
		z.Message = "the day lies within the adopted history"
		return reports.Unchanged, nil
	case z.pending:
		return reports.Ready, nil
	}
	options := *z.table.Zip
	options.From, options.To = z.from.String(), z.day.String()
	job, err := zip.Plan(ctx, env, options)
	if err != nil {
		return "", err
	}
	if status = reports.Done; job.Replay == nil {
		status = reports.Unchanged
	} else if dry {
		status = reports.Ready
	}
	if dry {
		return status, nil
	}
	var result *zip.Result
	if z.onSpark && job.Replay != nil {
		result, err = zip.Run(ctx, env, options)
	} else {
		result, err = job.Run(ctx)
	}
	if err != nil {
		return "", err
	}
	if len(result.Revised) > 0 {
		z.Warnings = append(z.Warnings, fmt.Sprintf("later increments had changed too, and were replayed as they are now: %v", result.Revised))
	}
	if result.Action == zip.Restated {
		z.Message = fmt.Sprintf("restated %s to %s, which changed %s", result.From, result.To, reports.Count(result.Counts.Restated, "key"))
	}
	if result.Held > 0 {
		z.Warnings = append(z.Warnings, fmt.Sprintf("%s held back as late; see %s", reports.Count(result.Held, "row"), result.NotesFile))
	}
	for _, change := range result.SchemaChanges {
		z.Warnings = append(z.Warnings, "schema: "+change)
	}
	return status, nil
}
