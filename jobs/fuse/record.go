package fuse

import (
	"context"
	"slices"

	"dayclose/internal/clock"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/reports"
	"dayclose/sources"
)

// FusedFolder is the folder below --out that holds the increments.
const FusedFolder = "fused"

// A Record is what a run stores in its manifest. Every later release must read it.
type Record struct {
	Settings jobs.Settings   `json:"settings"`
	Inputs   []reports.Input `json:"inputs"`
	// Fingerprint stands for the settings, the schema and the inputs; see jobs.Fingerprint.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Table describes this run's table, and Partition names its reports and discrepancies.
	Table     Increment `json:"table"`
	Partition string    `json:"partition"`
	// Published describes the increment that is in place, or is nil. If Held is set, a gate
	// kept this run's back, and it is an earlier run's.
	Published *Increment `json:"published"`
	Held      bool       `json:"held,omitempty"`
}

// An Increment describes a day's fused rows.
type Increment struct {
	Dir       string       `json:"dir"`
	Name      string       `json:"name"`
	Schema    table.Schema `json:"schema"` // the table's own columns
	Key       []string     `json:"key"`
	UpdatedAt string       `json:"updated_at"` // or none
	CreatedAt string       `json:"created_at"`
	SrcColumn string       `json:"src_column"`
	Zone      string       `json:"tz,omitempty"`
	Full      bool         `json:"full,omitempty"`
	Output    jobs.Output  `json:"output"`
	// EmptyExtract says that a full snapshot was fused from an extract without rows.
	EmptyExtract bool `json:"empty_extract,omitempty"`
	// Mask has the columns that reports hide.
	Mask []string `json:"mask,omitempty"`
}

// Columns are those of the increment's files: the table's, then src and src_deleted.
func (i *Increment) Columns() table.Schema { return slices.Concat(i.Schema, addedColumns(i.SrcColumn)) }

// DeleteMarker names the column that marks deleted rows if a schema is an increment's, whatever its --src-column.
func DeleteMarker(schema table.Schema) string {
	srcColumn := "src"
	if last := len(schema) - 1; last > 0 && schema[last].Comment == addedColumns(srcColumn)[1].Comment {
		srcColumn = schema[last-1].Name
	}
	if marker := addedColumns(srcColumn)[1].Name; schema.Index(marker) >= 0 {
		return marker
	}
	return ""
}

// Shape gives the table's columns their roles.
func (i *Increment) Shape() (*sources.Shape, error) {
	parser, err := (&jobs.Values{Zone: i.Zone}).Parser()
	if err != nil {
		return nil, err
	}
	return sources.NewShape(i.Schema, sources.Roles{Key: i.Key, UpdatedAt: i.UpdatedAt, CreatedAt: i.CreatedAt}, parser)
}

// Target is where a day's run below out commits.
func Target(out store.Path, day clock.Day) publish.Target {
	return publish.Target{Root: out, Name: "fuse-" + day.Compact()}
}

// ReadRecord returns the last run of a day below out, or nils if there has been none.
func ReadRecord(ctx context.Context, out store.Path, day clock.Day) (*Record, *publish.Manifest, error) {
	manifest, err := publish.Current(ctx, Target(out, day))
	if err != nil || manifest == nil {
		return nil, nil, err
	}
	record := &Record{}
	return record, manifest, manifest.Decode(record)
}

func (j *Job) increment() Increment {
	roles := j.Checks.Shape.Roles()
	return Increment{
		Dir: FusedFolder + "/" + j.Partition(j.Day), Name: j.Name, Schema: j.Checks.Shape.Schema,
		Key: roles.Key, UpdatedAt: roles.UpdatedAt, CreatedAt: roles.CreatedAt, SrcColumn: j.SrcColumn,
		Zone: j.Zone, Full: j.Full, Output: j.Output, Mask: j.Mask,
	}
}

// addedColumns are those that follow the table's own in an increment.
func addedColumns(src string) table.Schema {
	return table.Schema{
		{Name: table.FoldName(src), Type: table.Type{Kind: table.Int, Bits: 32}, Comment: "1 offline or 2 realtime, on the day. 3 offline or 4 realtime, on another"},
		{Name: table.FoldName(src) + "_deleted", Type: table.Type{Kind: table.Bool}, Comment: "the key was deleted, and this is its last image"},
	}
}
