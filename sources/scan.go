package sources

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dayclose/internal/avrofile"
	"dayclose/internal/clock"
	"dayclose/internal/delimited"
	"dayclose/internal/parallel"
	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// A Sink receives rows and changes on one worker. They are valid only during the call.
// shard is db.table where the request's table is a pattern.
type Sink func(change *changelog.Change, shard []byte, at Origin) error

// A Request asks an input for one table.
type Request struct {
	Schema       table.Schema // the columns wanted
	Parser       *table.Parser
	AbsentIsNull func(column string) bool // may be nil
	Table        TableName                // in a change log
	Until        clock.Instant            // see changelog.Table
	NewSink      func(worker int) Sink
	// Shortcuts, if set, is asked before each range of Parquet rows, once the worker has its sink.
	Shortcuts func(worker int, group Origin) parquetfile.Shortcuts

	mu      sync.Mutex
	err     error
	extra   []string
	matched []string
}

// Err is the fault that ended this table's part in a scan, or nil.
func (r *Request) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Extra names the fields that the input has and the request did not want.
func (r *Request) Extra() []string { return slices.Sorted(slices.Values(r.extra)) }

func (r *Request) noteExtra(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.extra, name) && len(r.extra) < table.MaxColumns {
		r.extra = append(r.extra, name)
	}
}

// A split is a piece of a part that one worker can read without the rest.
type split interface {
	part() *Part
	scan(ctx context.Context, s *scanner) error
}

// A Scan says how an input is to be read.
type Scan struct {
	Workers int
	// Requests are the tables wanted. Only a change log can serve more than one.
	Requests []*Request
	// Needles, if any, let a log's messages be skipped unless they hold one.
	Needles [][]byte
	// Rows, unless nil, limits the scan of a Parquet input to rows that an earlier scan has found.
	Rows []Origin
	// Progress, if set, is told of the stored bytes that have been read, from any worker.
	Progress func(bytes int64)
	// Slice and Slices, if Slices is set, limit the scan to one of that many shares of the
	// splits. Processes that open the same input divide it in the same way.
	Slice, Slices int
}

// Scan reads the input on all workers. A fault in one table's changes ends only that
// table's request, while another remains; every other error ends the scan.
func (in *Input) Scan(ctx context.Context, scan Scan) (*Contents, error) {
	splits, err := in.splits(ctx, scan.Slice, scan.Slices)
	if err != nil {
		return nil, err
	}
	if scan.Rows != nil {
		splits = in.rowSplits(scan.Rows)
	}
	// Workers that run out of splits help with the streams that others have begun, the latest first.
	for _, sp := range slices.Backward(splits) {
		if st, ok := sp.(*stream); ok {
			defer st.finish()
			if st.file.Size > chunkSize {
				splits = append(splits, slices.Repeat([]split{st}, scan.Workers-1)...)
			}
		}
	}
	scanners := make([]*scanner, scan.Workers)
	err = parallel.Each(ctx, scan.Workers, len(splits), func(ctx context.Context, worker, i int) error {
		if scanners[worker] == nil {
			scanners[worker] = newScanner(in, &scan, worker)
		}
		return in.tolerate(splits[i].part(), splits[i].scan(ctx, scanners[worker]))
	})
	contents := &Contents{}
	for _, s := range scanners {
		if s != nil {
			s.addContents(contents)
		}
	}
	return contents, err
}

// splits lists one share of the splits, by stored bytes. It looks only into the parts that the share touches.
func (in *Input) splits(ctx context.Context, slice, shares int) ([]split, error) {
	if shares == 0 || slices.ContainsFunc(in.Paths, isServer) {
		// A server moves on between the moments at which processes open it, so one of them reads it all.
		if shares = 1; slice > 0 {
			return nil, nil
		}
	}
	starts := make([]int64, len(in.Parts)+1)
	for i, part := range in.Parts {
		starts[i+1] = starts[i] + part.Size + 1
	}
	total := starts[len(in.Parts)]
	from, to := total*int64(slice)/int64(shares), total*int64(slice+1)/int64(shares)
	byPart := make([][]split, len(in.Parts))
	err := parallel.Each(ctx, openFiles, len(in.Parts), func(ctx context.Context, _, i int) error {
		if starts[i] >= to || starts[i+1] <= from {
			return nil
		}
		all, err := in.Parts[i].reader.splits(ctx)
		for n, sp := range all {
			if middle := starts[i] + in.Parts[i].Size/int64(2*len(all))*int64(2*n+1); middle >= from && middle < to {
				byPart[i] = append(byPart[i], sp)
			}
		}
		return in.tolerate(in.Parts[i], err)
	})
	return slices.Concat(byPart...), err
}

// tolerate forgives a file of the next day for ending early, or for having been renamed since it was listed.
func (in *Input) tolerate(part *Part, err error) error {
	if part.inFlux(err) {
		in.skip(part.Name)
		return nil
	}
	return err
}

// A scanner is one worker's state.
type scanner struct {
	in       *Input
	scan     *Scan
	requests []*Request
	worker   int
	sinks    []Sink // for each request, made when first needed

	buffer  []byte
	row     changelog.Change
	rowSink Sink
	rowsOf  *description // the part that startRows last checked

	parquet  parquetfile.Decoder
	textFile *file
	text     *delimited.Decoder
	avroFile *file
	avro     *avrofile.Decoder
	logs     map[changelog.Format]*changelog.Decoder
	at       Origin // of the first line of the chunk that a log decoder is in
}

func newScanner(in *Input, scan *Scan, worker int) *scanner {
	return &scanner{
		in: in, scan: scan, requests: scan.Requests, worker: worker, sinks: make([]Sink, len(scan.Requests)),
		row: changelog.Change{Op: changelog.Row, Commit: clock.NoInstant}, logs: map[changelog.Format]*changelog.Decoder{},
	}
}

func (s *scanner) sink(request int) Sink {
	if s.sinks[request] == nil {
		s.sinks[request] = s.requests[request].NewSink(s.worker)
	}
	return s.sinks[request]
}

func (s *scanner) chunkSize() int {
	if len(s.requests) >= changelog.ManyTables {
		return sharedChunkSize
	}
	return chunkSize
}

func (s *scanner) advance(bytes int64) {
	if s.scan.Progress != nil {
		s.scan.Progress(bytes)
	}
}

// checkKind refuses a mix of rows and changes, which have different rules.
func (s *scanner) checkKind(found *description) error {
	if found.format != "" && found.isLog() != s.in.Log {
		return fmt.Errorf("it is %s, but %s is %s: one input cannot mix rows and changes", found.format, s.in.first.Name, s.in.Format)
	}
	return nil
}

// startRows comes before the rows of a part that names its columns.
func (s *scanner) startRows(found *description) error {
	if s.rowsOf == found {
		return nil
	}
	request := s.requests[0]
	for _, column := range found.columns {
		if !slices.ContainsFunc(request.Schema, func(wanted table.Column) bool { return wanted.Name == column.Name }) {
			request.noteExtra(column.Name)
		}
	}
	s.rowsOf, s.rowSink = found, s.sink(0)
	return s.checkKind(found)
}

func (s *scanner) emitRow(ctx context.Context, row table.Row, at Origin) error {
	s.row.Row = row
	if err := s.rowSink(&s.row, nil, at); err != nil {
		return s.in.fault(ctx, at, err)
	}
	return nil
}

// ScanRows reads a table of rows, and passes them to the function that newSink makes for each worker.
func (in *Input) ScanRows(ctx context.Context, scan Scan, request *Request, newSink func(worker int) func(table.Row, Origin) error) error {
	if in.Log {
		return fmt.Errorf("%s: %s is a change log, and a table of rows is needed here; fuse it first", in.Flag, in.first.Name)
	}
	if in.IsHBase() {
		return fmt.Errorf("%s: %s holds versions, and a table of rows is needed here; fuse it first", in.Flag, in.first.Name)
	}
	request.NewSink = func(worker int) Sink {
		each := newSink(worker)
		return func(change *changelog.Change, _ []byte, at Origin) error { return each(change.Row, at) }
	}
	scan.Requests = []*Request{request}
	_, err := in.Scan(ctx, scan)
	return err
}
