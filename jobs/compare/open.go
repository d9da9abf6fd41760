package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs/fuse"
	"dayclose/jobs/history"
	"dayclose/reconcile"
	"dayclose/sources"
)

// openSide finds a table: a zipper as of the day, the day's fused increment, or any other files of rows.
func (j *Job) openSide(ctx context.Context, index int, pairs []pair) (*side, error) {
	s := &side{name: reconcile.ComparedSides[index], usual: Roles{UpdatedAt: "update_time", CreatedAt: "create_time"}}
	own, flag := j.Sides[index], "--"+s.name
	declared, err := j.Env.ReadSchema(ctx, flag+"-schema", own.Schema, j.Day, "")
	if err != nil {
		return nil, err
	}
	if err := j.openOwnTable(ctx, s, own.Paths); err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if s.input == nil {
		options := own.Spelling.Or(j.Spelling).Source(flag, own.Paths, j.Day, j.parser, declared)
		for _, p := range pairs {
			options.Hints = append(options.Hints, p[index])
		}
		if err := j.openRows(ctx, s, options); err != nil {
			return nil, err
		}
	}
	s.input.Flag, s.declared, s.usual.Deleted = flag, declared, fuse.DeleteMarker(s.schema)
	if declared != nil {
		// The files may have more than the statement, as an increment has its marker.
		undeclared := slices.DeleteFunc(slices.Clone(s.schema), func(c table.Column) bool { return declared.Columns.Index(c.Name) >= 0 })
		s.schema = slices.Concat(declared.Columns, undeclared)
	}
	return s, nil
}

func (j *Job) openRows(ctx context.Context, s *side, options sources.Options) (err error) {
	if s.input, err = j.Env.Open(ctx, options); err != nil {
		return err
	}
	if s.scan = s.input.ScanRows; s.input.Log {
		return usage.Errorf("%s holds %s changes, but must be a table of rows; fuse the log first", options.Flag, s.input.Format)
	}
	found, err := s.input.Columns(ctx, "")
	if err != nil {
		return fmt.Errorf("%s: %w", options.Flag, err)
	}
	s.schema = found.Schema
	return nil
}

// openOwnTable opens what dayclose wrote by its manifest, which knows its columns. It leaves any other side without an input.
func (j *Job) openOwnTable(ctx context.Context, s *side, paths []string) error {
	for _, path := range paths {
		zipper, err := j.findZipper(ctx, sources.ExpandDate(path, j.Day))
		switch {
		case err != nil:
			return err
		case zipper == nil:
			continue
		case len(paths) > 1:
			return usage.Errorf("%s is a zipper table, which cannot stand beside other paths", path)
		}
		snapshot, err := zipper.AsOf(ctx, j.Day)
		if err != nil {
			return err
		}
		roles := zipper.Shape.Roles()
		s.input, s.scan, s.schema, s.zipper = snapshot.Input, snapshot.ScanRows, zipper.Shape.Schema, zipper.Root
		s.usual = Roles{UpdatedAt: roles.UpdatedAt, CreatedAt: roles.CreatedAt}
		return nil
	}
	if len(paths) > 1 {
		return nil
	}
	increment, fused, err := history.OpenFused(ctx, j.Env, history.Where{Path: paths[0], Day: j.Day})
	if fused != nil {
		s.input, s.scan, s.schema, s.stale = increment.Input, increment.Input.ScanRows, fused.Columns(), increment.Held
		s.usual = Roles{UpdatedAt: fused.UpdatedAt, CreatedAt: fused.CreatedAt}
	}
	return err
}

// findZipper returns nil for a path that holds none. What else is wrong with that is for sources to say.
func (j *Job) findZipper(ctx context.Context, path string) (*history.Table, error) {
	var entry store.Entry
	if root, err := j.Env.Resolver.Resolve(path); err == nil {
		entry, _ = root.Stat(ctx)
	}
	if !entry.Dir {
		return nil, nil
	}
	zipper, err := history.Open(ctx, j.Env, path)
	if errors.Is(err, history.ErrNoTable) {
		return nil, nil
	}
	return zipper, err
}
