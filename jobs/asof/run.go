package asof

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/spool"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/history"
	"dayclose/reports"
	"dayclose/sources"
	"dayclose/zipper"
)

// A Result is what a run did.
type Result struct {
	Date   clock.Day `json:"date"`
	Rows   int64     `json:"rows"`
	Output string    `json:"output,omitempty"`
	// Absent are the keys that were looked up and have no row on the day.
	Absent []string `json:"absent,omitempty"`
}

// Target is where a day's snapshot below out commits.
func Target(out store.Path, day clock.Day) publish.Target {
	return publish.Target{Root: out, Name: "asof-" + day.Compact()}
}

// Run publishes the day's rows below --out, or without that writes them to csv.
func Run(ctx context.Context, env *jobs.Env, options Options, csv io.Writer) (*Result, error) {
	if onSpark, err := options.Engine.OnSpark(); err != nil {
		return nil, err
	} else if onSpark {
		return runOnSpark(ctx, env, options)
	}
	job, err := Plan(ctx, env, options)
	if err != nil {
		return nil, err
	}
	if job.Out == "" {
		return job.print(ctx, csv)
	}
	return job.Publish(ctx)
}

func (j *Job) encoding() (parts.Encoding, error) {
	encoding, err := (&history.Layout{Zone: j.Record.Zone, Output: j.Record.Output}).Encoding()
	encoding.Buffer = j.Env.Budget.WriterBuffer()
	return encoding, err
}

// Publish writes the planned snapshot.
func (j *Job) Publish(ctx context.Context) (*Result, error) {
	encoding, err := j.encoding()
	if err != nil {
		return nil, err
	}
	tx, err := publish.Begin(ctx, Target(j.root, j.Day))
	if err != nil {
		return nil, err
	}
	defer tx.Abort()
	var mu sync.Mutex
	var files []store.Writer
	defer func() {
		for _, file := range files {
			file.Abort()
		}
	}()
	writers := make([]*parts.Writer, j.Env.Budget.Workers())
	for i := range writers {
		writers[i] = parts.NewWriter(func() (io.WriteCloser, error) {
			mu.Lock()
			defer mu.Unlock()
			file, err := tx.CreatePart(j.Record.Dir, encoding.Suffix())
			if err == nil {
				files = append(files, file)
			}
			return file, err
		}, j.Record.Schema, encoding)
	}
	tx.Replace(j.Record.Dir)
	if err := tx.Check(ctx); err != nil {
		return nil, err
	}
	result := &Result{Date: j.Day, Output: j.root.Join(j.Record.Dir).String()}
	if result.Rows, err = j.write(ctx, tx, writers); err != nil {
		return nil, tx.Explain(err)
	}
	for _, dir := range tx.Previous().Dirs() { // one in another --date-format
		tx.Drop(dir)
	}
	if err := tx.Commit(ctx, j.Record); err != nil {
		return nil, err
	}
	return result, nil
}

func (j *Job) write(ctx context.Context, tx *publish.Tx, writers []*parts.Writer) (rows int64, err error) {
	if j.session != nil {
		rows, err = j.shuffle(ctx, tx)
	} else if j.Table == nil {
		err = j.replay(ctx, writers, func(worker int, row table.Row) error { return writers[worker].Write(row) })
	} else if snapshot, openErr := j.Table.AsOf(ctx, j.Day); openErr != nil {
		err = openErr
	} else {
		err = snapshot.CopyTo(ctx, writers)
	}
	for _, w := range writers {
		rows += w.Rows()
	}
	if err == nil && rows == 0 {
		err = writers[0].Touch()
	}
	if err != nil {
		return 0, err
	}
	return rows, parallel.Each(ctx, len(writers), len(writers), func(_ context.Context, _, i int) error { return writers[i].Close() })
}

// replay applies the increments to nothing, and keeps the versions that are left open.
func (j *Job) replay(ctx context.Context, untouched []*parts.Writer, each func(worker int, row table.Row) error) error {
	outputs := history.Outputs{Untouched: untouched, Keys: j.keys}
	for worker := range j.Env.Budget.Workers() {
		outputs.Sinks = append(outputs.Sinks, openRows(func(row table.Row) error { return each(worker, row) }))
	}
	_, err := j.Replay.Run(ctx, j.Env, outputs)
	return err
}

// openRows is a sink that passes on only the rows of open versions.
func openRows(each func(table.Row) error) history.Sink {
	return history.Sink{
		Note: func(table.Row) error { return nil },
		Version: func(v zipper.Version) error {
			if v.End != zipper.Open {
				return nil
			}
			return each(v.Row)
		},
	}
}

// print holds the lines back until all are known, so that a failure prints no part of a table.
func (j *Job) print(ctx context.Context, out io.Writer) (*Result, error) {
	lines := spool.NewLines(j.Env.Budget)
	defer lines.Close()
	var found sync.Map
	wanted := map[string]bool{}
	for _, key := range j.keys {
		wanted[string(key)] = true
	}
	scratch := make([][]byte, j.Env.Budget.Workers())
	err := j.scan(ctx, func(worker int, row table.Row) error {
		if j.keys != nil {
			key, err := j.Shape.AppendKey(nil, row)
			if err != nil || !wanted[string(key)] {
				return err
			}
			found.Store(string(key), true)
		}
		scratch[worker] = reports.AppendCSV(scratch[worker][:0], j.Shape.Schema, row)
		return lines.Add(worker, scratch[worker])
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Date: j.Day, Rows: lines.Count()}
	for i, key := range j.keys {
		if _, ok := found.Load(string(key)); !ok {
			result.Absent = append(result.Absent, j.Keys[i])
		}
	}
	return result, lines.Write(out, reports.AppendCSVHeader(nil, j.Shape.Schema))
}

// scan passes on the day's rows, or at least those of the keys.
func (j *Job) scan(ctx context.Context, each func(worker int, row table.Row) error) error {
	if j.Table == nil {
		return j.replay(ctx, nil, each)
	}
	if j.keys != nil {
		histories, err := j.Table.Versions(ctx, j.Table.EndsIn(j.Day+1, zipper.Open), j.keys)
		for _, versions := range histories {
			if at := slices.IndexFunc(versions, func(v zipper.Version) bool { return v.On(j.Day) }); at >= 0 {
				err = errors.Join(err, each(0, versions[at].Row))
			}
		}
		return err
	}
	snapshot, err := j.Table.AsOf(ctx, j.Day)
	if err != nil {
		return err
	}
	scan := sources.Scan{Workers: j.Env.Budget.Workers()}
	return snapshot.ScanRows(ctx, scan, &sources.Request{Schema: j.Shape.Schema}, func(worker int) func(table.Row, sources.Origin) error {
		return func(row table.Row, _ sources.Origin) error { return each(worker, row) }
	})
}
