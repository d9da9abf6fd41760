// Package history reads zipper tables and increments, and replays the one over the other.
// The zip and asof commands stand on it, and explain, compare and ddl read tables through it.
package history

import (
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/sources"
	"dayclose/zipper"
)

// FormatVersion is the version of the records written, and the newest read.
const FormatVersion = 1

// A Record is what a zipper table's manifest says about it. Every later release must read it.
type Record struct {
	Version int `json:"version"`
	Layout
	// Adopted is what the table was copied from, and the day that was complete through.
	Adopted *Applied `json:"adopted,omitempty"`
	// Days are the increments applied: one for each day from the first to the last.
	Days    []Applied `json:"days"`
	Sources []Source  `json:"sources"`
}

// A Layout is a table's columns, their roles and how they are stored.
// All its files have the same columns: a change of schema rewrites every partition.
type Layout struct {
	Schema table.Schema `json:"schema"` // the table's own columns
	// Added gives the first day of each column that the table did not start with.
	Added       map[string]clock.Day `json:"added,omitempty"`
	Key         []string             `json:"key"`
	UpdatedAt   string               `json:"updated_at"` // or none
	CreatedAt   string               `json:"created_at"`
	Zone        string               `json:"tz,omitempty"`
	Intervals   zipper.Intervals     `json:"intervals"`
	StartColumn string               `json:"start_column"`
	EndColumn   string               `json:"end_column"`
	Output      jobs.Output          `json:"output"`
}

// An Applied is one input that went into a table.
type Applied struct {
	Date   clock.Day `json:"date"`
	Source int       `json:"source"` // a position in Sources
	// Fingerprint changes with the input's content. It is empty if that cannot be told.
	Fingerprint string `json:"fingerprint"`
}

// A Source is where increments are, and the flags that they are read with.
type Source struct {
	Path  string        `json:"path"`
	Flags jobs.Settings `json:"flags,omitempty"`
}

// Last is the day that the table is complete through.
func (r *Record) Last() clock.Day {
	if len(r.Days) == 0 {
		return r.Adopted.Date
	}
	return r.Days[len(r.Days)-1].Date
}

// Applied returns the entry of a day, or nil.
func (r *Record) Applied(day clock.Day) *Applied {
	if len(r.Days) == 0 || day < r.Days[0].Date || day > r.Last() {
		return nil
	}
	return &r.Days[day-r.Days[0].Date]
}

// Columns are those of the table's files: its own, then the start of the version.
func (l *Layout) Columns() table.Schema {
	return append(slices.Clone(l.Schema), table.Column{Name: l.StartColumn, Type: table.Type{Kind: table.Text}, Comment: "the first day of this version"})
}

// Shape gives the schema its roles.
func (l *Layout) Shape() (*sources.Shape, error) {
	parser, err := (&jobs.Values{Zone: l.Zone}).Parser()
	if err != nil {
		return nil, err
	}
	return sources.NewShape(l.Schema, sources.Roles{Key: l.Key, UpdatedAt: l.UpdatedAt, CreatedAt: l.CreatedAt}, parser)
}

// Encoding says how the table's files are written.
func (l *Layout) Encoding() (parts.Encoding, error) {
	zone, err := clock.LoadZone(l.Zone)
	if err != nil {
		return parts.Encoding{}, err
	}
	return l.Output.Encoding(zone)
}

// SpellEnd spells a version's end as the table stores it.
func (l *Layout) SpellEnd(end clock.Day) string { return l.Output.Spell(l.Intervals.Stored(end)) }

// Dir names the partition of the versions with one end.
func (l *Layout) Dir(end clock.Day) string { return l.EndColumn + "=" + l.SpellEnd(end) }

// endOf is the reverse of Dir.
func (l *Layout) endOf(dir string) (clock.Day, bool) {
	value, named := strings.CutPrefix(dir, l.EndColumn+"=")
	stored, err := clock.ParseDay(value)
	return l.Intervals.End(stored), named && err == nil
}
