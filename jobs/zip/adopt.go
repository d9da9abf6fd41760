package zip

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/spool"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs/history"
	"dayclose/reports"
	"dayclose/sources"
	"dayclose/zipper"
)

// ErrFaulty is the outcome for a table whose versions are not a history.
var ErrFaulty = errors.New("the zipper table is faulty")

func (j *Job) openForeign(ctx context.Context, flag, path string, day clock.Day) (entry, error) {
	foreign, err := j.open(ctx, history.Where{Flag: flag, Path: path, Day: day, Reading: j.Reading, History: true})
	if err == nil && j.Table == nil {
		err = j.admit(foreign.Increment)
	}
	if err == nil && j.Record.Schema == nil {
		err = usage.Errorf("%s %s has no rows, so the table's columns are unknown: check the path, or give --schema", flag, path)
	}
	return foreign, err
}

func (j *Job) planAdoption(ctx context.Context, day clock.Day) error {
	foreign, err := j.openForeign(ctx, "--adopt", j.Adopt, day)
	if err != nil {
		return err
	}
	if t := j.Table; t != nil {
		if t.Adopted == nil || t.Adopted.Date != day || !history.SameContent(t.Adopted.Fingerprint, foreign.fingerprint) {
			return fmt.Errorf("%s already holds a zipper table, complete through %s; adopt into a new folder", j.Root, t.Last())
		}
		return nil
	}
	adopted := j.applied(day, foreign.Source(), foreign.fingerprint)
	j.Foreign, j.Record.Adopted, j.Record.Days, j.result.Action = foreign.Increment, &adopted, []history.Applied{}, Adopted
	return nil
}

// planCheck opens the table to check, which may be any program's.
func (j *Job) planCheck(ctx context.Context) error {
	flag, path := "--adopt", j.Adopt
	if path == "" {
		if err := j.openTable(ctx); err != nil {
			return err
		}
		if j.Table != nil {
			j.result = Result{Zipper: j.Root.String(), Action: Checked}
			return j.Table.RefuseStrays(ctx)
		}
		flag, path = "--zipper", j.Zipper
	}
	j.result = Result{Zipper: path, Action: Checked}
	day, err := zipper.Open-1, error(nil)
	if j.Date != "" {
		if day, _, err = j.days(); err != nil {
			return err
		}
	}
	foreign, err := j.openForeign(ctx, flag, path, day)
	j.Foreign = foreign.Increment
	return err
}

// noteSchema has the columns of the list that a run writes.
func (j *Job) noteSchema() table.Schema {
	l := &j.Record.Layout
	fault := table.Schema{{Name: "row_key"}, {Name: l.StartColumn}, {Name: l.EndColumn}, {Name: "fault"}}
	switch {
	case j.Repair:
		return slices.Concat(fault, table.Schema{{Name: "repair"}}, l.Schema)
	case j.Check || j.Adopt != "":
		return fault
	}
	return history.NoteSchema
}

// Findings are what inspecting a table's keys has counted. They travel between processes as JSON.
type Findings struct {
	Keys, Versions int64
	Faults         int64     // versions that are faulty, or were mended
	Own, Other     int64     // adjoining versions that show the table's convention, and the other
	Latest         clock.Day // the last day on which a version began or ended
}

// Add adds what another worker has found.
func (f *Findings) Add(other Findings) {
	if f.Keys == 0 || other.Keys > 0 && other.Latest > f.Latest {
		f.Latest = other.Latest
	}
	f.Keys += other.Keys
	f.Versions += other.Versions
	f.Faults += other.Faults
	f.Own += other.Own
	f.Other += other.Other
}

// An Inspector checks or repairs keys on one goroutine.
type Inspector struct {
	Findings
	job     *Job
	shape   *sources.Shape
	sink    history.Sink
	history []zipper.Version
}

// NewInspector returns one that passes on each faulty version as a note, and the history as it is to be adopted.
func (j *Job) NewInspector(sink history.Sink) (*Inspector, error) {
	shape, err := j.inspectedShape()
	return &Inspector{job: j, shape: shape, sink: sink}, err
}

func (j *Job) inspectedShape() (*sources.Shape, error) {
	shape, err := j.Record.Shape()
	if err == nil {
		shape.Parser.Clock.Order = clock.DateOrder(j.DateOrder)
	}
	return shape, err
}

// Inspect takes the records of all a key's versions.
func (i *Inspector) Inspect(key table.Row, records [][]byte) (err error) {
	layout := &i.job.Record.Layout
	i.history = history.AppendVersions(i.history[:0], records)
	found := Findings{Keys: 1, Latest: clock.FirstDay}
	found.Own, found.Other = layout.Intervals.Evidence(i.history)
	note := func(v zipper.Version, fault zipper.Fault, rest table.Row) {
		found.Faults++
		row := table.Row{}.AppendString(i.shape.KeySchema().KeyText(key)).AppendString(layout.Output.Spell(v.Start))
		err = errors.Join(err, i.sink.Note(append(row.AppendString(layout.SpellEnd(v.End)).AppendString(string(fault)), rest...)))
	}
	if i.job.Repair {
		i.history = zipper.Repair(i.shape, i.history, func(m zipper.Mend) {
			repair := "dropped"
			if !m.Dropped {
				repair = "now ends on " + layout.SpellEnd(m.End)
			}
			note(m.Version, m.Fault, append(table.Row{}.AppendString(repair), m.Version.Row...))
		})
	} else {
		zipper.Check(i.history, func(v zipper.Version, fault zipper.Fault) { note(v, fault, nil) })
	}
	for _, v := range i.history {
		if found.Latest = max(found.Latest, v.Start); v.End != zipper.Open {
			found.Latest = max(found.Latest, v.End)
		}
		err = errors.Join(err, i.sink.Version(v))
	}
	found.Versions = int64(len(i.history))
	i.Add(found)
	return err
}

// inspect passes all the versions of the table to check or adopt through an inspector for each sink.
func (j *Job) inspect(ctx context.Context, newSink func(worker int) history.Sink) (found Findings, err error) {
	shape, err := j.inspectedShape()
	if err != nil {
		return found, err
	}
	sinks := make([]history.Sink, j.Env.Budget.Workers())
	for worker := range sinks {
		sinks[worker] = newSink(worker)
	}
	var input *sources.Input
	var read func(context.Context, sources.Scan, func(int) history.VersionSink) error
	if j.Foreign != nil {
		input = j.Foreign.Input
		read = func(ctx context.Context, scan sources.Scan, newSink func(int) history.VersionSink) error {
			return j.Foreign.ScanVersions(ctx, scan, &j.Record.Layout, shape, newSink)
		}
	} else {
		own, err := j.Table.Partitions(ctx, j.Table.Ends)
		if err != nil {
			return found, err
		}
		input, read = own.Input, own.Scan
	}
	set := j.Env.Budget.NewSet(input.Unpacked())
	defer set.Close()
	scan := sources.Scan{Workers: len(sinks), Progress: j.Env.Stage("reading the zipper", input.Size())}
	if err := read(ctx, scan, func(worker int) history.VersionSink { return history.AddVersions(set.Writer(worker).Add) }); err != nil {
		return found, err
	}
	return j.inspectKeys(ctx, set, sinks)
}

// inspectKeys groups a set of versions, with a sink for each worker.
func (j *Job) inspectKeys(ctx context.Context, set *bucket.Set, sinks []history.Sink) (found Findings, err error) {
	inspectors := make([]*Inspector, len(sinks))
	for worker, sink := range sinks {
		if inspectors[worker], err = j.NewInspector(sink); err != nil {
			return found, err
		}
	}
	err = set.Group(ctx, func(worker int, key []byte, records [][]byte) error { return inspectors[worker].Inspect(key, records) })
	for _, inspector := range inspectors {
		found.Add(inspector.Findings)
	}
	return found, history.NameLargeKey(inspectors[0].shape, err)
}

// Judge takes in the findings, and refuses a table that cannot be adopted or fails the check.
func (j *Job) Judge(found Findings) error {
	j.result.Keys, j.result.Versions, j.result.Faults = found.Keys, found.Versions, found.Faults
	intervals := j.Record.Intervals
	switch {
	case j.Foreign != nil && found.Other > found.Own:
		return usage.Errorf("%s has %s intervals, not %s ones: of its adjoining versions, %d meet in that way and %d in this; give --intervals %[2]s",
			j.Foreign.Path, intervals.Other(), intervals, found.Other, found.Own)
	case found.Faults > 0 && !j.Repair:
		return fmt.Errorf("%w: %s, as listed; zip --adopt with --repair mends those as it copies the table", ErrFaulty, reports.Count(found.Faults, "offending version"))
	case j.Foreign != nil && found.Keys > 0 && found.Latest > j.Foreign.Day:
		return usage.Errorf("%s has changes of %s, after --date %s; give the last day that was applied to it", j.Foreign.Path, found.Latest, j.Foreign.Day)
	}
	return nil
}

// judge is Judge, with the offenders listed in the result.
func (j *Job) judge(found Findings, notes *spool.Lines) (*Result, error) {
	err := j.Judge(found)
	switch {
	case err == nil:
		return &j.result, nil
	case !errors.Is(err, ErrFaulty):
		return nil, err
	}
	j.result.Action = Checked
	return &j.result, errors.Join(err, j.result.sample(reports.AppendCSVHeader(nil, j.noteSchema()), notes, shownOffenders))
}

func (j *Job) adopt(ctx context.Context, out *Output) (*Result, error) {
	if j.session != nil {
		return j.inspectOnSpark(ctx, out, out.notes)
	}
	found, err := j.inspect(ctx, out.Sink)
	if err != nil {
		return nil, err
	}
	return j.judge(found, out.notes)
}

func (j *Job) check(ctx context.Context) (*Result, error) {
	notes, schema := spool.NewLines(j.Env.Budget), j.noteSchema()
	defer notes.Close()
	if j.session != nil {
		return j.inspectOnSpark(ctx, nil, notes)
	}
	found, err := j.inspect(ctx, func(worker int) history.Sink {
		return history.Sink{
			Version: func(zipper.Version) error { return nil },
			Note:    func(note table.Row) error { return notes.Add(worker, reports.AppendCSV(nil, schema, note)) },
		}
	})
	if err != nil {
		return nil, err
	}
	return j.judge(found, notes)
}
