package explain

import (
	"context"
	"fmt"

	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/history"
	"dayclose/reconcile"
)

// A Period is one version of a key in a zipper table, with its dates as the table spells them.
type Period struct {
	Start string `json:"start"`
	End   string `json:"end"`
	// Values holds the columns that differ from the version before: all of them after a gap.
	Values []Value `json:"values"`
}

// addHistory gives each story the key's versions in a zipper table.
func (r *Result) addHistory(ctx context.Context, env *jobs.Env, options *Options) error {
	zipped, err := history.Open(ctx, env, options.Zipper)
	if err != nil {
		return fmt.Errorf("--zipper: %w", err)
	}
	schema := zipped.Shape.Schema
	mask := make(reconcile.Mask, len(schema))
	for _, name := range options.Mask {
		if at := schema.Index(name); at >= 0 {
			mask[at] = true
		}
	}
	keys := make([]table.Row, len(r.Keys))
	for i, story := range r.Keys {
		if keys[i], err = zipped.Shape.ParseKey(story.typed); err != nil {
			return fmt.Errorf("--zipper: %w", err)
		}
	}
	found, err := zipped.Versions(ctx, zipped.Ends, keys)
	if err != nil {
		return err
	}
	for i, story := range r.Keys {
		story.History = []Period{}
		versions := found[string(keys[i])]
		for n, v := range versions {
			var previous table.Row
			if n > 0 && versions[n-1].End == v.Start {
				previous = versions[n-1].Row
			}
			story.History = append(story.History, Period{zipped.Output.Spell(v.Start), zipped.SpellEnd(v.End), speller{schema, mask}.row(v.Row, previous)})
		}
	}
	return nil
}
