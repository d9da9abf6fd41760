package zip

import (
	"context"
	"io"

	"dayclose/internal/clock"
	"dayclose/internal/parallel"
	"dayclose/internal/parts"
	"dayclose/internal/spool"
	"dayclose/internal/table"
	"dayclose/jobs/history"
	"dayclose/zipper"
)

// A partitioner writes one process's versions to the partitions of their ends.
type partitioner struct {
	layout   *history.Layout
	encoding parts.Encoding
	create   func(dir, suffix string) (io.WriteCloser, error)
	open     []*parts.Writer // for each worker
	closed   *spool.Spool[clock.Day]
}

// newPartitioner returns one whose parts create makes, from any goroutine. Defer closed.Close.
func (j *Job) newPartitioner(create func(dir, suffix string) (io.WriteCloser, error)) (*partitioner, error) {
	encoding, err := j.Record.Encoding()
	if err != nil {
		return nil, err
	}
	encoding.Buffer = j.Env.Budget.WriterBuffer()
	p := &partitioner{layout: &j.Record.Layout, encoding: encoding, create: create, closed: spool.New[clock.Day](j.Env.Budget)}
	for range j.Env.Budget.Workers() {
		p.open = append(p.open, p.newWriter(zipper.Open))
	}
	return p, nil
}

func (p *partitioner) newWriter(end clock.Day) *parts.Writer {
	create := func() (io.WriteCloser, error) { return p.create(p.layout.Dir(end), p.encoding.Suffix()) }
	return parts.NewWriter(create, p.layout.Columns(), p.encoding)
}

// versions takes one worker's.
func (p *partitioner) versions(worker int) func(zipper.Version) error {
	var row table.Row
	start, spelled := zipper.Open, ""
	return func(v zipper.Version) error {
		if v.Start != start || spelled == "" {
			start, spelled = v.Start, p.layout.Output.Spell(v.Start)
		}
		if row = append(row[:0], v.Row...).AppendString(spelled); v.End == zipper.Open {
			return p.open[worker].Write(row)
		}
		return p.closed.Add(worker, v.End, row)
	}
}

// finish closes the open partition's parts, and writes the closed partitions.
func (p *partitioner) finish(ctx context.Context) error {
	ends := p.closed.Piles()
	return parallel.Each(ctx, len(p.open), len(ends)+len(p.open), func(_ context.Context, _, i int) error {
		if i < len(p.open) {
			return p.open[i].Close()
		}
		end := ends[i-len(p.open)]
		w := p.newWriter(end)
		if err := p.closed.Each(end, func(row []byte) error { return w.Write(row) }); err != nil {
			return err
		}
		return w.Close()
	})
}
