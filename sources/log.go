package sources

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/sources/changelog"
)

// A TableName picks a table in a change log: table, db.table, or a pattern for shards
// such as credit_*.loan_*. Letter case does not count. Empty means the only one there.
type TableName string

// IsPattern reports whether the name may stand for several shards.
func (n TableName) IsPattern() bool { return isPattern(string(n)) }

// Check refuses a malformed pattern.
func (n TableName) Check() error {
	if _, err := path.Match(string(n), ""); err != nil {
		return usage.Errorf("--table %s: %w", n, err)
	}
	return nil
}

// Matches reports whether the name picks a table.
func (n TableName) Matches(database, table string) bool {
	if strings.Contains(string(n), ".") {
		table = database + "." + table
	}
	if !n.IsPattern() {
		return n == "" || strings.EqualFold(string(n), table)
	}
	matched, _ := path.Match(strings.ToLower(string(n)), strings.ToLower(table))
	return matched
}

// claim records that the request's name matched a table. Only a pattern may match two.
func (r *Request) claim(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.matched, name) {
		r.matched = append(r.matched, name)
	}
	if len(r.matched) > 1 && !r.Table.IsPattern() {
		return errSeveralTables(r.matched)
	}
	return nil
}

func errSeveralTables(names []string) error {
	return fmt.Errorf("the change log holds %s: pick one with --table db.table, or give a pattern such as db_*.table_* for shards", listNames(names))
}

func listNames(names []string) string {
	names = slices.Sorted(slices.Values(names))
	if len(names) > 20 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:20], ", "), len(names)-20)
	}
	return strings.Join(names, ", ")
}

// ErrTaken ends a request for a table that an earlier request of the scan wants too. It needs a scan of its own.
var ErrTaken = errors.New("another request has the table's changes")

func (r *Request) end(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
}

// fail ends a request. It returns the error once no request is left to go on for.
func (s *scanner) fail(request *Request, err error) error {
	request.end(err)
	if slices.ContainsFunc(s.requests, func(r *Request) bool { return r.Err() == nil }) {
		return nil
	}
	return request.Err()
}

// decodeLines decodes a chunk of JSON lines whose first is at place.
func (s *scanner) decodeLines(ctx context.Context, part *Part, found *description, chunk []byte, place uint64) error {
	decoder, err := s.decoderFor(ctx, part, found)
	if err != nil {
		return err
	}
	s.at = Origin{part.number, place}
	if err := decoder.DecodeLines(chunk); err != nil {
		return s.in.fault(ctx, s.origin(decoder), err)
	}
	return nil
}

// decoderFor returns the worker's decoder for a part's messages.
func (s *scanner) decoderFor(ctx context.Context, part *Part, found *description) (*changelog.Decoder, error) {
	if err := s.checkKind(found); err != nil {
		return nil, fmt.Errorf("%s: %w", part.Name, err)
	}
	format := found.json
	if found.format == "" && s.in.first != nil { // this part's lines do not tell
		first, _ := s.in.first.reader.describe(ctx)
		format = first.json
	}
	return s.decoder(ctx, format), nil
}

func (s *scanner) origin(decoder *changelog.Decoder) Origin {
	return Origin{s.at.Part, s.at.Place + uint64(decoder.Line)}
}

// decoder returns the worker's decoder for a format.
func (s *scanner) decoder(ctx context.Context, format changelog.Format) *changelog.Decoder {
	decoder := s.logs[format]
	if decoder == nil {
		decoder = changelog.NewDecoder(format, func(database, table string) *changelog.Table {
			var routed *changelog.Table
			for i, request := range s.requests {
				switch {
				case format != changelog.Rows && !request.Table.Matches(database, table):
				case routed == nil:
					routed = s.route(ctx, decoder, i, database+"."+table)
				default:
					request.end(ErrTaken)
				}
			}
			return routed
		})
		decoder.Needles = s.scan.Needles
		s.logs[format] = decoder
	}
	return decoder
}

// route connects one table of the log to the request that wants it.
func (s *scanner) route(ctx context.Context, decoder *changelog.Decoder, index int, name string) *changelog.Table {
	request, sink := s.requests[index], s.sink(index)
	var shard []byte
	if request.Table.IsPattern() {
		shard = []byte(name)
	}
	refusal, failed := request.claim(name), false
	fail := func(err error) error {
		if failed {
			return nil
		}
		if refusal != nil { // the message is another table's, so its own fault would mislead
			err = refusal
		}
		failed = true
		return s.fail(request, s.in.fault(ctx, s.origin(decoder), err))
	}
	return &changelog.Table{
		Schema: request.Schema, Parser: request.Parser, AbsentIsNull: request.AbsentIsNull, Extra: request.noteExtra, Fail: fail,
		Until: request.Until,
		Emit: func(change *changelog.Change) error {
			err := refusal
			if err == nil && !failed {
				err = sink(change, shard, s.origin(decoder))
			}
			if err != nil {
				return fail(err)
			}
			return nil
		},
	}
}

// Contents is what a scan saw of a change log, in every table.
type Contents struct {
	Tables []changelog.Activity
}

func (s *scanner) addContents(contents *Contents) {
	for format, decoder := range s.logs {
		if format != changelog.Rows {
			tables, _ := decoder.Seen()
			contents.Tables = append(contents.Tables, tables...)
		}
	}
}

// Reach is the latest commit time of any table, or NoInstant.
func (c *Contents) Reach() clock.Instant {
	reach := clock.NoInstant
	for _, activity := range c.Tables {
		reach = max(reach, activity.Latest)
	}
	return reach
}

// Count gives the number of a table's changes and of all the others'.
func (c *Contents) Count(name TableName) (own, others int64) {
	for _, activity := range c.Tables {
		if name.Matches(activity.Database, activity.Table) {
			own += activity.Changes
		} else {
			others += activity.Changes
		}
	}
	return own, others
}

// OnlyFrom reports whether a table has changes, and all of them are from an instant on.
func (c *Contents) OnlyFrom(name TableName, from clock.Instant) bool {
	own, _ := c.Count(name)
	return own > 0 && !slices.ContainsFunc(c.Tables, func(a changelog.Activity) bool {
		return name.Matches(a.Database, a.Table) && (a.Snapshots > 0 || a.Earliest < from)
	})
}

// CheckOne refuses a name that is no pattern and matches several tables. A scan does that
// itself, but each of the slices that several processes have read may hold just one.
func (c *Contents) CheckOne(name TableName) error {
	request := &Request{Table: name}
	for _, activity := range c.Tables {
		if activity.Changes > 0 && name.Matches(activity.Database, activity.Table) {
			if err := request.claim(activity.Database + "." + activity.Table); err != nil {
				return err
			}
		}
	}
	return nil
}

// Names lists the tables for a message.
func (c *Contents) Names() string {
	var names []string
	for _, activity := range c.Tables {
		names = append(names, activity.Database+"."+activity.Table)
	}
	slices.Sort(names)
	return listNames(slices.Compact(names))
}
