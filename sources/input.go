// Package sources turns files, topics and tables into rows and versions.
//
// Open finds an input's parts. Scan cuts them into splits and decodes those on all
// workers, for one table or for many. A Loader turns what a scan yields into keyed
// Versions.
package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"dayclose/internal/clock"
	"dayclose/internal/delimited"
	"dayclose/internal/parallel"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/sources/changelog"
)

// Options say where an input is and how it is spelled.
type Options struct {
	Flag  string   // the flag that gave the paths, for messages
	Paths []string // files, folders, globs or URLs, in which the date expands
	Day   clock.Day
	// AllDays reads a folder of date partitions whole, instead of the day's partition.
	AllDays bool
	// Lookahead, if positive, adds the next day's files where the input is a change log.
	Lookahead time.Duration
	Zone      *clock.Zone

	Text     delimited.Options
	Encoding string
	Declared table.Schema // names the columns of text without a header; may be nil
	Typed    bool         // Declared also gives the types of those columns
	Copied   bool         // the paths are a temporary copy, which may lie within the output
	Hints    []string     // names that a header is expected to hold
}

// An Input is the parts of one side or table.
type Input struct {
	Options
	Parts []*Part
	// Format names the first part that has content, such as parquet or maxwell; "" if none has.
	Format string
	Log    bool // it holds changes, not rows
	// Dated says that the input has a next day, whether or not any of that was found.
	Dated bool

	first    *Part // the one that Format describes
	reckoned int64 // a guess at the bytes of the parts that have no size
	roots    []store.Path

	mu      sync.Mutex
	skipped []string
	notes   []string
}

// A Part is a file, or a partition of a topic.
type Part struct {
	Name     string
	Size     int64
	Modified time.Time
	NextDay  bool // it may still be being written

	number uint32
	reader partReader
}

// inFlux reports whether an error only shows that the part's writer is still at work.
func (p *Part) inFlux(err error) bool {
	return p.NextDay && (isCutOff(err) || errors.Is(err, errVanished))
}

// A partReader is what each kind of part must do.
type partReader interface {
	// describe looks at the start of the part. It is cheap to call again.
	describe(ctx context.Context) (*description, error)
	splits(ctx context.Context) ([]split, error)
	// messages passes batches of a JSON part's messages to each, until that returns false.
	messages(ctx context.Context, each func([][]byte) bool) error
	// locate spells an Origin's place, such as "line 12".
	locate(ctx context.Context, place uint64) string
}

// A description is what the start of a part tells.
type description struct {
	format  string       // "" for a part without content
	columns table.Schema // where the part names them ahead of its rows
	isJSON  bool
	json    changelog.Format
}

func (d *description) isLog() bool { return d.isJSON && d.json != changelog.Rows }

// Open finds an input's parts and what kind of input it is.
func Open(ctx context.Context, resolver *store.Resolver, options Options) (*Input, error) {
	in := &Input{Options: options}
	if err := in.open(ctx, resolver); err != nil {
		return nil, fmt.Errorf("%s: %w", options.Flag, err)
	}
	return in, nil
}

func (in *Input) open(ctx context.Context, resolver *store.Resolver) error {
	if err := in.Text.Check(); err != nil {
		return err
	}
	finder := &finder{in: in, resolver: resolver, seen: map[string]bool{}}
	if err := finder.findDay(ctx); err != nil {
		return err
	}
	if err := in.describe(ctx); err != nil {
		return err
	}
	if in.Lookahead <= 0 || in.first != nil && !in.Log {
		return nil
	}
	ofTheDay := len(in.Parts)
	if err := finder.findNextDay(ctx); err != nil {
		return err
	}
	// A day without changes does not say what kind of input this is, so the next day has to.
	if err := in.describe(ctx); err != nil || !in.Log {
		if fault, ok := errors.AsType[*Fault](err); ok {
			in.note("the next day was not read, since %s is no change log", fault.Where)
		}
		in.Parts, in.first, in.Format, in.Dated = in.Parts[:ofTheDay], nil, "", false
	}
	return ctx.Err()
}

func (in *Input) add(part *Part) {
	part.number = uint32(len(in.Parts))
	in.Parts = append(in.Parts, part)
}

// describe takes the input's kind from its first part that has content.
func (in *Input) describe(ctx context.Context) error {
	for _, part := range in.Parts {
		if in.first != nil {
			break
		}
		found, err := part.reader.describe(ctx)
		if err != nil && !part.inFlux(err) {
			return err
		}
		if err == nil && found.format != "" {
			in.first, in.Format, in.Log = part, found.format, found.isLog()
		}
	}
	return nil
}

// describeAll describes every part, which costs a read of each.
func (in *Input) describeAll(ctx context.Context) ([]*description, error) {
	all := make([]*description, len(in.Parts))
	return all, parallel.Each(ctx, openFiles, len(all), func(ctx context.Context, _, i int) (err error) {
		all[i], err = in.Parts[i].reader.describe(ctx)
		return err
	})
}

// openFiles is how many files are looked into at once. On a remote store that is mostly waiting.
const openFiles = 8

// Roots lists the files and folders that the input's paths came to.
func (in *Input) Roots() []store.Path { return in.roots }

// Size is the bytes of all parts, as they are stored.
func (in *Input) Size() (bytes int64) {
	for _, part := range in.Parts {
		bytes += part.Size
	}
	return bytes
}

// Unpacked guesses the size of the input's rows once they are in buckets.
func (in *Input) Unpacked() int64 {
	size := in.Size() + in.reckoned
	if f, ok := in.firstFile(); ok && f.packed() {
		size *= 4
	}
	if in.Log {
		size /= 3 // most of a message is names
	}
	return size
}

// Locate says where a row was read, such as "ods/loan/part-m-00000, line 12".
func (in *Input) Locate(ctx context.Context, at Origin) string {
	part := in.Parts[at.Part]
	return part.Name + ", " + part.reader.locate(ctx, at.Place)
}

// Skipped names the next day's files that were still being written, and were not read or not to their end.
func (in *Input) Skipped() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return append([]string{}, in.skipped...)
}

func (in *Input) skip(name string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if slices.Contains(in.skipped, name) {
		return
	}
	in.skipped = append(in.skipped, name)
}

// Remarks are an input's Skipped and Notes, on their way from one process to another.
type Remarks struct{ Skipped, Notes []string }

// Remarks returns what reading the input has come upon so far.
func (in *Input) Remarks() Remarks { return Remarks{in.Skipped(), in.Notes()} }

// AddRemarks takes in what another process came upon in the same input.
func (in *Input) AddRemarks(remarks Remarks) {
	for _, name := range remarks.Skipped {
		in.skip(name)
	}
	for _, note := range remarks.Notes {
		in.note("%s", note)
	}
}

// InFiles reports whether every part is a file, whose Name can be resolved.
func (in *Input) InFiles() bool {
	for _, part := range in.Parts {
		if _, ok := part.reader.(*file); !ok {
			return false
		}
	}
	return true
}
