package compare

import (
	"cmp"
	"context"
	"fmt"

	"dayclose/internal/clock"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

const command = "compare"

// A Record is what a run stores in its manifest. Every later release must read it.
type Record struct {
	Settings    jobs.Settings   `json:"settings"`
	Inputs      []reports.Input `json:"inputs"`
	Partition   string          `json:"partition"` // of its reports and discrepancies
	Tripped     bool            `json:"gate_tripped,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"` // see jobs.Fingerprint
}

// Target is where a day's comparison below out commits.
func Target(out store.Path, day clock.Day) publish.Target {
	return publish.Target{Root: out, Name: command + "-" + day.Compact()}
}

// ReadRecord returns the last comparison of a day below out, or nils if there has been none.
func ReadRecord(ctx context.Context, out store.Path, day clock.Day) (*Record, *publish.Manifest, error) {
	manifest, err := publish.Current(ctx, Target(out, day))
	if err != nil || manifest == nil {
		return nil, nil, err
	}
	record := &Record{}
	return record, manifest, manifest.Decode(record)
}

// An Output is a comparison's staged result.
type Output struct {
	Tx      *publish.Tx
	Reports *reports.Writer

	job  *Job
	root store.Path
}

// Root resolves --out, and refuses one that overlaps an input.
func (j *Job) Root() (store.Path, error) {
	root, err := j.Env.Resolver.Resolve(sources.ExpandDate(j.Out, j.Day))
	if err != nil {
		return root, fmt.Errorf("--out: %w", err)
	}
	for _, s := range j.sides {
		if !s.zipper.IsZero() && s.zipper.Contains(root) {
			return root, usage.Errorf("the output %s lies within the zipper table %s; write it somewhere else", root, s.zipper)
		}
	}
	return root, j.Env.RefuseOverlap([]store.Path{root.Join(reports.DiscrepanciesFolder), root.Join(reports.ReportsFolder)}, j.Inputs[:]...)
}

func (j *Job) fingerprint() string {
	return jobs.Fingerprint(j.Settings(), []any{j.sides[0].declared, j.sides[1].declared}, j.Inputs[:]...)
}

// UpToDate reports whether the comparison has been published from these settings and inputs,
// and still stands. With finish, a commit that was interrupted is completed.
func (j *Job) UpToDate(ctx context.Context, finish bool) (bool, error) {
	root, err := j.Root()
	if err != nil {
		return false, err
	}
	return jobs.UpToDate(ctx, Target(root, j.Day), j.fingerprint(), finish)
}

// Begin starts the day's transaction. Defer Close.
func (j *Job) Begin(ctx context.Context) (*Output, error) {
	root, err := j.Root()
	if err == nil {
		err = jobs.RefuseReportsOf(ctx, "fuse", root)
	}
	if err != nil {
		return nil, err
	}
	tx, err := publish.Begin(ctx, Target(root, j.Day))
	if err != nil {
		return nil, err
	}
	return &Output{Tx: tx, Reports: reports.NewComparisonWriter(tx, j.Partition(j.Day), j.encoding, j.Env.Budget), job: j, root: root}, nil
}

// Close discards whatever has not been committed.
func (o *Output) Close() {
	o.Reports.Close()
	o.Tx.Abort()
}

// Commit writes the reports and publishes them, whether or not a gate trips.
func (o *Output) Commit(ctx context.Context, scanned [2]Scanned, tally *reconcile.Tally) (*reports.Summary, error) {
	summary, err := o.summarize(scanned, tally)
	if err != nil {
		return nil, err
	}
	tripped := o.job.limits.Apply(summary, tally)
	if err := o.Reports.Finish(summary); err != nil {
		return nil, o.Tx.Explain(err)
	}
	for _, dir := range o.Tx.Previous().Dirs() { // those in another --date-format
		o.Tx.Drop(dir)
	}
	record := Record{Settings: summary.Settings, Inputs: summary.Inputs, Partition: o.job.Partition(o.job.Day), Tripped: tripped != nil}
	if tripped == nil {
		record.Fingerprint = o.job.fingerprint()
	}
	if err := o.Tx.Commit(ctx, record); err != nil {
		return nil, err
	}
	return summary, tripped
}

func (o *Output) summarize(scanned [2]Scanned, tally *reconcile.Tally) (*reports.Summary, error) {
	j, totals := o.job, tally.ComparedTotals(&o.job.Comparison)
	totals.Deleted = scanned[0].Deleted + scanned[1].Deleted
	totals.Versions.Read, totals.Versions.Superseded = scanned[0].Rows+scanned[1].Rows, totals.Deleted
	if !totals.Versions.Holds() {
		return nil, fmt.Errorf("internal error: rows went missing between reading and comparing (%+v); nothing was published", totals.Versions)
	}
	s := reports.NewSummary(command, cmp.Or(j.Name, o.root.Base()), j.Day, totals)
	s.Settings, s.Output = j.Settings(), o.root.Join(reports.ReportsFolder, j.Partition(j.Day)).String()
	for i, side := range j.sides {
		input := reports.DescribeInput(side.name, side.input)
		input.Versions = scanned[i].Rows
		s.Inputs = append(s.Inputs, input)
		for _, note := range side.input.Notes() {
			s.Warn("%s", note)
		}
		if side.stale {
			s.Warn("a gate kept the last increment of the %s side back, so an earlier run's was compared", side.name)
		}
		if scanned[i].Rows == scanned[i].Deleted {
			s.Warn("the %s side is empty", side.name)
		} else if side.updatedAt < 0 {
			s.Skip("drift on the "+side.name+" side", "it has no update time; name one with --"+side.name+"-updated-at")
		}
	}
	if tally.Matched == 0 && scanned[0].Records > 0 && scanned[1].Records > 0 {
		s.Warn("no key is on both sides; check --on, and give each side's schema if they spell a number differently")
	}
	return s, nil
}
