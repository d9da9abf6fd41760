package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/sources"
	"dayclose/sources/changelog"
	"dayclose/zipper"
)

// A record is what buckets hold under a key: its kind, a day, and then for a version its
// end and its row, or for a row of that day's increment an encoded sources.Version.
const (
	versionRecord = iota
	changeRecord
	lateRecord // a change that fuse ranked as not of the day
)

const recordHead = 5

func appendDay(dst []byte, day clock.Day) []byte {
	return binary.LittleEndian.AppendUint32(dst, uint32(day))
}

func dayAt(record []byte, at int) clock.Day {
	return clock.Day(binary.LittleEndian.Uint32(record[at:]))
}

// An Add takes one worker's keys and records, which are valid only during the call.
type Add func(key, record []byte) error

// AddVersions returns a sink that turns versions into records.
func AddVersions(add Add) VersionSink {
	var record []byte
	return func(key table.Row, v zipper.Version, _ sources.Origin) error {
		record = append(appendDay(appendDay(append(record[:0], versionRecord), v.Start), v.End), v.Row...)
		return add(key, record)
	}
}

// AppendVersions appends the versions among a key's records, sorted.
func AppendVersions(history []zipper.Version, records [][]byte) []zipper.Version {
	for _, record := range records {
		if record[0] == versionRecord {
			history = append(history, zipper.Version{Start: dayAt(record, 1), End: dayAt(record, recordHead), Row: record[recordHead+4:]})
		}
	}
	zipper.Sort(history)
	return history
}

// shapeFor is the table's shape, with values read as the increment spells them.
func (inc *Increment) shapeFor(shape *sources.Shape) *sources.Shape {
	own := *shape
	own.Parser = inc.parser
	return &own
}

// Load turns the increment's rows into records. scan needs no Requests.
func (inc *Increment) Load(ctx context.Context, scan sources.Scan, layout *Layout, shape *sources.Shape, newAdd func(worker int) Add) error {
	request := inc.request(scan.Workers, layout, shape, newAdd)
	scan.Requests = []*sources.Request{request}
	if _, err := inc.Input.Scan(ctx, scan); err != nil {
		return err
	}
	return request.Err()
}

func (inc *Increment) request(workers int, layout *Layout, shape *sources.Shape, newAdd func(worker int) Add) *sources.Request {
	kinds := make([]*byte, workers) // of the row that each worker is at
	loader := &sources.Loader{
		Input: inc.Input, Side: sources.Offline, Shape: inc.shapeFor(shape), Controls: inc.Controls,
		AbsentIsNull: func(column string) bool { return layout.mayLack(inc, column) },
		NewAdd: func(worker int) func(key, version []byte) error {
			add, record := newAdd(worker), appendDay(append(make([]byte, 0, 256), changeRecord), inc.Day)
			kind := byte(changeRecord)
			kinds[worker] = &kind
			return func(key, version []byte) error {
				record[0] = kind
				record = append(record[:recordHead], version...)
				return add(key, record)
			}
		},
	}
	request := loader.Request(workers)
	if inc.src == "" && inc.start == "" {
		return request
	}
	// The loader's columns are followed by those that only this function reads.
	loaded, newSink := len(request.Schema), request.NewSink
	if inc.src != "" {
		request.Schema = append(request.Schema, table.Column{Name: inc.src, Type: table.Type{Kind: table.Int, Bits: 32}})
	}
	if inc.start != "" {
		request.Schema = append(request.Schema, table.Column{Name: inc.start}, table.Column{Name: inc.end})
	}
	request.NewSink = func(worker int) sources.Sink {
		sink := newSink(worker)
		return func(change *changelog.Change, shard []byte, at sources.Origin) error {
			var rest table.Row
			if change.Row, rest = cutRow(change.Row, loaded); inc.src != "" {
				var src table.Cell
				src, rest = rest.Cut()
				if *kinds[worker] = changeRecord; src.Int() > 2 {
					*kinds[worker] = lateRecord
				}
			}
			if inc.start != "" {
				if err := inc.checkInterval(rest.Cell(0), rest.Cell(1)); err != nil {
					return err
				}
			}
			return sink(change, shard, at)
		}
	}
	return request
}

func (inc *Increment) checkInterval(start, end table.Cell) error {
	const advice = "if these are the table's own columns, give the zipper's other names with --start-column and --end-column"
	if day, err := inc.readDay(start); err != nil || day != inc.Day {
		return fmt.Errorf("column %s: the row starts on %s, but the day being applied is %s; correct --date, or %s", inc.start, table.Quote(start), inc.Day, advice)
	}
	if day, err := inc.readEnd(end); err != nil || day != zipper.Open {
		return fmt.Errorf("column %s: the row ends on %s, but an increment's rows are open; mark a delete with --deleted, or %s", inc.end, table.Quote(end), advice)
	}
	return nil
}

func (inc *Increment) readDay(text []byte) (clock.Day, error) {
	at, err := inc.parser.Clock.Parse(bytes.TrimSpace(text))
	if err != nil || at == clock.NoWall {
		return 0, fmt.Errorf("%s is not a date", table.Quote(text))
	}
	return at.Day(), nil
}

// neverEnds are what hand-written tables put in an open version, besides NULL and a date from farFuture on.
var (
	neverEnds = []string{"", "null", `\n`, "9999-99-99", "99999999", "__hive_default_partition__"}
	farFuture = clock.Date(2999, 1, 1)
)

// readEnd reads the end of an interval as it is stored.
func (inc *Increment) readEnd(text []byte) (clock.Day, error) {
	day, err := inc.readDay(text)
	if day >= farFuture || err != nil && slices.Contains(neverEnds, strings.ToLower(string(bytes.TrimSpace(text)))) {
		return zipper.Open, nil
	}
	return day, err
}

// ScanVersions reads a table that was opened as a History. scan needs no Requests.
func (inc *Increment) ScanVersions(ctx context.Context, scan sources.Scan, layout *Layout, shape *sources.Shape, newSink func(worker int) VersionSink) error {
	names := [2]string{layout.StartColumn, layout.EndColumn}
	folders, err := inc.intervalFolders(names)
	if err != nil {
		return err
	}
	shape = inc.shapeFor(shape)
	request := &sources.Request{
		Schema: slices.Concat(shape.Schema, table.Schema{{Name: names[0]}, {Name: names[1]}}), Parser: inc.parser,
		AbsentIsNull: func(column string) bool {
			return inc.IsAbsentNull(column) || slices.Contains(names[:], column) && !inc.has(column)
		},
	}
	return inc.Input.ScanRows(ctx, scan, request, func(worker int) func(table.Row, sources.Origin) error {
		sink := newSink(worker)
		var key table.Row
		return func(row table.Row, at sources.Origin) (err error) {
			own, rest := cutRow(row, len(shape.Schema))
			interval := folders[at.Part]
			for i := range interval {
				if interval[i] == nil {
					interval[i] = rest.Cell(i)
				}
			}
			v := zipper.Version{Row: own}
			if v.Start, err = inc.readDay(interval[0]); err != nil {
				return fmt.Errorf("column %s: %w", names[0], err)
			}
			if v.End, err = inc.readEnd(interval[1]); err != nil {
				return fmt.Errorf("column %s: %w", names[1], err)
			}
			v.End = layout.Intervals.End(v.End)
			if _, err := shape.Changed(own); err != nil {
				return err
			}
			if key, err = shape.AppendKey(key[:0], own); err != nil {
				return err
			}
			return sink(key, v, at)
		}
	})
}

// intervalFolders gives, for each part, the interval columns that are the names of its folders and not in the file.
func (inc *Increment) intervalFolders(names [2]string) ([][2]table.Cell, error) {
	folders := make([][2]table.Cell, len(inc.Input.Parts))
	for i, part := range inc.Input.Parts {
		for n, name := range names {
			if inc.has(name) || part.Size == 0 {
				continue
			}
			for folder := range strings.SplitSeq(part.Name, "/") {
				if column, value, ok := strings.Cut(folder, "="); ok && table.FoldName(column) == name {
					folders[i][n] = table.Cell(value)
				}
			}
			if folders[i][n] == nil {
				return nil, fmt.Errorf("%s has no column %s, and is in no folder %[2]s=...; name the interval columns with --start-column and --end-column", part.Name, name)
			}
		}
	}
	return folders, nil
}
