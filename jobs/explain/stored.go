package explain

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

// A storedRun is a fuse that has finished.
type storedRun struct {
	root     store.Path
	day      clock.Day
	record   *fuse.Record
	manifest *publish.Manifest
}

func findRun(ctx context.Context, env *jobs.Env, options *Options) (run *storedRun, err error) {
	run = &storedRun{}
	if run.day, err = jobs.ParseDate("--date", options.Date); err != nil {
		return nil, err
	}
	if run.root, err = env.Resolver.Resolve(sources.ExpandDate(options.Out, run.day)); err != nil {
		return nil, err
	}
	if run.record, run.manifest, err = fuse.ReadRecord(ctx, run.root, run.day); err == nil && run.record == nil {
		err = fmt.Errorf("no fuse of %s has finished in %s: check --out and --date, or give the flags of fuse", run.day, run.root)
	}
	return run, err
}

// files lists the recorded inputs' files, and the job's, with their sizes.
func (r *storedRun) files(job *fuse.Job) (then, now map[string]int64) {
	then, now = map[string]int64{}, map[string]int64{}
	for _, input := range r.record.Inputs {
		for _, file := range input.Files {
			then[file.Path] = file.Bytes
		}
	}
	for _, in := range job.Inputs {
		if in != nil {
			for _, part := range in.Parts {
				now[part.Name] = part.Size
			}
		}
	}
	return then, now
}

// lostInputs reports whether a file that the run read is gone. The rest would tell another story.
func (r *storedRun) lostInputs(job *fuse.Job) bool {
	then, now := r.files(job)
	for name := range then {
		if _, ok := now[name]; !ok {
			return true
		}
	}
	return false
}

func (r *storedRun) changedInputs(job *fuse.Job) bool { return !maps.Equal(r.files(job)) }

// explain answers from the run's fused rows and discrepancies.
func (r *storedRun) explain(ctx context.Context, env *jobs.Env, options *Options, keys []string) (*Result, error) {
	increment := &r.record.Table
	result := &Result{Version: 1, Table: increment.Name, Date: r.day, From: "stored", Notes: []string{
		"the run's inputs are gone, in whole or in part, so this is its stored result, without a timeline",
	}}
	shape, err := increment.Shape()
	if err != nil {
		return nil, err
	}
	mask, err := reconcile.NewMask(shape.Schema, options.Mask)
	if err != nil {
		return nil, err
	}
	stories, err := result.stories(shape, mask, keys)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	read := func(dir string, schema table.Schema, each func(table.Row) error) error {
		if err := r.manifest.Verify(ctx, dir); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		in, err := sources.OpenWritten(ctx, sources.Options{Flag: "--out"}, r.manifest.Files(dir), schema, increment.Output.Format == parts.Text)
		if err != nil {
			return err
		}
		return in.ScanRows(ctx, sources.Scan{Workers: env.Budget.Workers()}, &sources.Request{Schema: schema, Parser: shape.Parser},
			func(int) func(table.Row, sources.Origin) error {
				return func(row table.Row, _ sources.Origin) error {
					mu.Lock()
					defer mu.Unlock()
					return each(row)
				}
			})
	}
	if r.record.Held {
		result.Notes = append(result.Notes, "a gate kept the run's increment back, so only its findings are stored")
	} else {
		var key table.Row
		if err := read(increment.Dir, increment.Columns(), func(row table.Row) (err error) {
			if key, err = shape.AppendKey(key[:0], row); stories[string(key)] != nil {
				stories[string(key)].recall(speller{shape.Schema, mask}, row)
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	byName := map[string]*Story{}
	for _, story := range result.Keys {
		if !story.Found {
			story.Why = "The stored result has no row of this key."
		}
		byName[story.Key] = story
	}
	if mask.Any(shape.Key) {
		result.Notes = append(result.Notes, "the key is masked, so its stored findings cannot be told from the others")
		return result, nil
	}
	return result, read(reports.DiscrepanciesFolder+"/"+r.record.Partition, reconcile.FindingSchema, func(row table.Row) error {
		if story := byName[string(row.Cell(0))]; story != nil {
			story.Found, story.Findings = true, append(story.Findings, findingOf(row).masked(shape.Schema, mask))
		}
		return nil
	})
}

// recall fills in the story from a row of the increment.
func (s *Story) recall(speller speller, row table.Row) {
	src, rest := row.Skip(len(speller.schema)).Cut()
	s.Found = true
	s.Kept = &Kept{Side: sources.Side(1 - src.Int()%2).String(), Src: int(src.Int()), Deleted: rest.Cell(0).Int() != 0, Row: speller.row(row, nil)}
	day := "on the day"
	if s.Kept.Src > 2 {
		day = "on another day"
	}
	s.Why = fmt.Sprintf("The run kept the %s row, which changed %s.", s.Kept.Side, day)
}

// masked hides what the run wrote in the clear and this command is asked not to show.
func (f Finding) masked(schema table.Schema, mask reconcile.Mask) Finding {
	hidden := new(reconcile.Masked)
	if f.Column != nil && schema.Index(*f.Column) >= 0 && mask[schema.Index(*f.Column)] {
		f.Offline, f.Realtime, f.Difference = hidden, hidden, hidden
	}
	for column := range schema {
		if mask[column] && f.Detail != nil && strings.Contains(strings.ReplaceAll(*f.Detail, "="+reconcile.Masked, ""), schema[column].Name+"=") {
			f.Detail = hidden
		}
	}
	return f
}
