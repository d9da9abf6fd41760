package history

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"dayclose/internal/clock"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/sources"
)

// Days lists the days that a folder of date partitions, or fuse's output, has. Any other path has none.
func Days(ctx context.Context, env *jobs.Env, text string) ([]clock.Day, error) {
	root, err := env.Resolver.Resolve(text)
	if err != nil {
		return nil, nil // opening it says what is wrong
	}
	out, err := fuseOutput(ctx, root)
	if _, dated := sources.PartitionDay(root.Base()); err != nil || dated && root.String() != out.String() {
		return nil, err
	}
	var days []clock.Day
	if !out.IsZero() { // a day that was held back or has been deleted counts, and is then found missing
		root = out.Join(fuse.FusedFolder)
		if days, err = fusedDays(ctx, out); err != nil {
			return nil, err
		}
	}
	if entry, err := root.Stat(ctx); errors.Is(err, fs.ErrNotExist) || err == nil && !entry.Dir {
		return days, nil
	}
	entries, err := root.List(ctx)
	for _, entry := range entries {
		if day, ok := sources.PartitionDay(entry.Path.Base()); ok && entry.Dir {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return slices.Compact(days), err
}

// ByDay reports whether a path gives each day its own increment.
func ByDay(ctx context.Context, env *jobs.Env, path string) (bool, error) {
	if sources.ExpandDate(path, 0) != path || env.Known.IsPartitioned(path) {
		return true, nil
	}
	days, err := Days(ctx, env, path)
	return len(days) > 0, err
}
