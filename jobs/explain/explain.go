// Package explain tells the story of single keys. It is a key filter in front of the
// code that fuse decides with, so the two cannot disagree.
package explain

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/reconcile"
	"dayclose/sources"
)

// Options are the flags of explain: those of fuse, and its own.
type Options struct {
	fuse.Options
	JSON   bool
	Zipper string
}

// Bind defines the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&o.JSON, "json", false, "print JSON for scripts")
	flags.StringVar(&o.Zipper, "zipper", "", "add the key's history from this zipper table (`folder`)")
	o.Options.Bind(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = flag.Hidden || flag.Name == "engine" || flag.Name == "print" || strings.HasPrefix(flag.Name, "spark-")
	})
}

// A Result is what --json prints. Within a version, fields are only added.
type Result struct {
	Version int       `json:"version"`
	Table   string    `json:"table"`
	Date    clock.Day `json:"date"`
	// From is "inputs", or "stored" where those are gone and the run's output had to answer.
	From  string   `json:"from"`
	Notes []string `json:"notes"`
	Keys  []*Story `json:"keys"`
}

// Run explains keys. flags is the set that options is bound to: where no input is given,
// the run recorded below --out fills in the flags that were not set.
func Run(ctx context.Context, env *jobs.Env, options *Options, flags *pflag.FlagSet, keys []string) (*Result, error) {
	if onSpark, err := options.Engine.OnSpark(); onSpark || err != nil {
		return nil, usage.Errorf("explain runs on this machine alone: leave out --engine and --print")
	}
	result, err := explainDay(ctx, env, options, flags, keys)
	if err == nil && options.Zipper != "" {
		err = result.addHistory(ctx, env, options)
	}
	return result, jobs.HideValues(options.Mask, err)
}

func explainDay(ctx context.Context, env *jobs.Env, options *Options, flags *pflag.FlagSet, keys []string) (*Result, error) {
	var run *storedRun
	if len(options.Paths[sources.Offline])+len(options.Paths[sources.Realtime]) == 0 {
		if options.Out == "" {
			return nil, usage.Errorf("give the flags of fuse, or --out and --date of a run that has finished")
		}
		var err error
		if run, err = findRun(ctx, env, options); err != nil {
			return nil, err
		}
		masked := options.Mask
		options.Mask, flags.Lookup("mask").Changed = nil, false
		if err := run.record.Settings.Apply(flags); err != nil {
			return nil, err
		}
		options.Mask = append(options.Mask, masked...) // what the run hid stays hidden
	}
	job, err := fuse.Plan(ctx, env, options.Options)
	if run != nil && errors.Is(err, jobs.ErrNeedsSpark) {
		result, err := run.explain(ctx, env, options, keys)
		if err == nil {
			result.Notes[0] = "the run read a Hive table, which only Spark can, so this is its stored result, without a timeline"
		}
		return result, err
	}
	if run != nil && (errors.Is(err, sources.ErrMissing) || errors.Is(err, fs.ErrNotExist) || err == nil && run.lostInputs(job)) {
		return run.explain(ctx, env, options, keys)
	}
	if err != nil {
		return nil, err
	}
	result := &Result{Version: 1, Table: job.Name, Date: job.Day, From: "inputs", Notes: []string{}}
	if run != nil {
		if result.Table = run.record.Table.Name; run.changedInputs(job) {
			result.Notes = append(result.Notes, "the inputs have changed since the run, so this is what a rerun would decide")
		}
	}
	return result, result.replay(ctx, job, keys)
}

// stories parses the keys, and gives each an empty story.
func (r *Result) stories(shape *sources.Shape, mask reconcile.Mask, keys []string) (map[string]*Story, error) {
	byKey := map[string]*Story{}
	for _, text := range keys {
		key, err := shape.ParseKey(text)
		if err != nil {
			return nil, err
		}
		if byKey[string(key)] != nil {
			continue
		}
		story := &Story{Key: shape.KeySchema().KeyText(key), Timeline: []*Event{}, Findings: []Finding{}, key: key, typed: text}
		if mask.Any(shape.Key) {
			story.Key = reconcile.Masked
		}
		byKey[string(key)], r.Keys = story, append(r.Keys, story)
	}
	return byKey, nil
}

// replay reads the keys' versions, and decides them as fuse does.
func (r *Result) replay(ctx context.Context, job *fuse.Job, keys []string) error {
	stories, err := r.stories(job.Checks.Shape, job.Checks.Mask, keys)
	if err != nil {
		return err
	}
	set := job.Env.Budget.NewSet(0)
	defer set.Close()
	var scanned fuse.Scanned
	for side, in := range job.Inputs {
		if in == nil {
			continue
		}
		loader := job.NewLoader(sources.Side(side), job.Checks.Shape, func(worker int) func(key, version []byte) error {
			return func(key, version []byte) error {
				if stories[string(key)] == nil {
					return nil
				}
				return set.Writer(worker).Add(key, version)
			}
		})
		scan := sources.Scan{Workers: job.Env.Budget.Workers(), Progress: job.Env.Stage("reading "+loader.Side.String(), in.Size())}
		if err := narrow(ctx, &scan, in, job.Checks.Shape, stories); err != nil {
			return err
		}
		if err := scanned.Load(ctx, loader, scan); err != nil {
			return err
		}
		for _, name := range in.Skipped() {
			r.Notes = append(r.Notes, name+" was skipped, being still written")
		}
	}
	// The clocks are judged on all of a table's changes, and here only a few were read.
	checks, wrongClock := job.Conclude(&scanned, job.Checks)
	if wrongClock != nil {
		r.Notes = append(r.Notes, wrongClock.Error())
	}
	for _, story := range r.Keys {
		story.Why = "Neither side has a version of this key."
	}
	return job.NameKey(ctx, nil, set.Group(ctx, func(_ int, key []byte, versions [][]byte) error {
		decision, err := fusion.NewDecider(checks.Rules).Decide(versions)
		if err != nil {
			return job.NameKey(ctx, key, err)
		}
		return stories[string(key)].tell(ctx, job, checks, decision)
	}))
}

// fewRows is how many rows are worth fetching one by one from Parquet.
const fewRows = 16

// narrow spares a scan the decoding of rows that cannot be the keys'.
func narrow(ctx context.Context, scan *sources.Scan, in *sources.Input, shape *sources.Shape, stories map[string]*Story) error {
	if in.Log {
		for _, story := range stories {
			needle := needle(shape.KeySchema(), story.key, in.Format)
			if needle == nil {
				scan.Needles = nil
				break
			}
			scan.Needles = append(scan.Needles, needle)
		}
		return nil
	}
	if groups, err := in.RowGroups(ctx, shape.Schema); err != nil || groups == nil {
		return err
	}
	keyOnly := shape.KeyOnly()
	var mu sync.Mutex
	hits := []sources.Origin{}
	err := in.ScanRows(ctx, *scan, &sources.Request{Schema: keyOnly.Schema, Parser: shape.Parser}, func(int) func(table.Row, sources.Origin) error {
		var key table.Row
		return func(row table.Row, at sources.Origin) (err error) {
			if key, err = keyOnly.AppendKey(key[:0], row); stories[string(key)] != nil {
				mu.Lock()
				defer mu.Unlock()
				hits = append(hits[:min(len(hits), fewRows)], at)
			}
			return err
		}
	})
	if len(hits) <= fewRows {
		scan.Rows = hits
	}
	return err
}

// needle returns text that every message about a key must hold, or nil if logs spell it in other ways.
func needle(schema table.Schema, key table.Row, format string) (longest []byte) {
	for i, cell := range key.Split(nil) {
		t := &schema[i].Type
		text := t.AppendText(nil, cell)
		_, isTime := clock.ParseSQL(text)
		whole := t.Kind == table.Int || t.Kind == table.Decimal && t.Scale == 0 && !strings.EqualFold(format, "debezium")
		// 0 and 1 may be spelled as booleans, and BIT in base64.
		plain := whole && len(text) > 1 && t.MySQL != "bit" || t.Kind == table.Text || t.Kind == table.Untyped && !(isTime && len(text) > 10)
		if plain && len(text) > len(longest) && !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c == '"' || c == '\\' }) {
			longest = text
		}
	}
	return longest
}
