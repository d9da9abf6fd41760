package sources

import (
	"context"
	"fmt"

	"dayclose/internal/delimited"
	"dayclose/internal/store"
	"dayclose/internal/table"
)

// writtenText is how dayclose spells --format text.
var writtenText = delimited.Options{Delimiter: `\001`, Escape: `\`, Enclose: None, Null: []string{`\N`}, Header: "no"}

// OpenWritten reads part files that a manifest lists. Where they are text, columns must name
// their fields: nothing is then detected, so no value can be taken for a header or for JSON.
func OpenWritten(ctx context.Context, options Options, files []store.Entry, columns table.Schema, isText bool) (*Input, error) {
	in := &Input{Options: options}
	var layout *delimited.Layout
	if isText {
		var err error
		if layout, err = delimited.Detect(nil, true, writtenText, columns, nil); err != nil {
			return nil, err
		}
	}
	for _, entry := range files {
		part := &Part{Name: entry.Path.String(), Size: entry.Size, Modified: entry.Modified}
		f := &file{Part: part, in: in, path: entry.Path, layout: layout}
		if isText && entry.Size > 0 {
			f.found = &description{format: "text", columns: columns}
		}
		part.reader, in.roots = f, append(in.roots, entry.Path)
		in.add(part)
	}
	if err := in.describe(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", options.Flag, err)
	}
	return in, nil
}
