package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/sources"
)

// fuseOutput returns the --out of the fuse whose increments a path names: that
// folder itself, its fused folder, or one partition. It is zero if there is none.
func fuseOutput(ctx context.Context, folder store.Path) (store.Path, error) {
	if _, dated := sources.PartitionDay(folder.Base()); dated && folder.Dir().Base() == fuse.FusedFolder {
		folder = folder.Dir()
	}
	if folder.Base() == fuse.FusedFolder {
		folder = folder.Dir()
	}
	if entry, err := folder.Stat(ctx); err != nil || !entry.Dir {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return store.Path{}, err
	}
	if days, err := fusedDays(ctx, folder); len(days) == 0 {
		return store.Path{}, err
	}
	return folder, nil
}

func fusedDays(ctx context.Context, out store.Path) (days []clock.Day, err error) {
	targets, err := publish.Targets(ctx, out)
	for _, target := range targets {
		_, date, _ := strings.Cut(target.Name, "-")
		if day, err := clock.ParseDay(date); err == nil && target.Name == fuse.Target(out, day).Name {
			days = append(days, day)
		}
	}
	return days, err
}

// OpenFused is OpenIncrement for a day that fuse published, which it also describes. For anything else it returns nils.
func OpenFused(ctx context.Context, env *jobs.Env, where Where) (*Increment, *fuse.Increment, error) {
	inc := &Increment{Day: where.Day, Path: where.Path}
	if found, err := inc.openFused(ctx, env, where); err != nil || !found {
		return nil, nil, err
	}
	return inc, inc.fused, nil
}

// openFused reports whether the day is one that fuse published.
func (inc *Increment) openFused(ctx context.Context, env *jobs.Env, where Where) (bool, error) {
	root, err := env.Resolver.Resolve(sources.ExpandDate(inc.Path, inc.Day))
	if err != nil || where.History {
		return false, nil // sources has other kinds of place, and the message for a wrong one
	}
	out, err := fuseOutput(ctx, root)
	if err != nil || out.IsZero() {
		return false, err
	}
	if day, dated := sources.PartitionDay(root.Base()); dated && root.String() != out.String() && day != inc.Day {
		return false, usage.Errorf("%s is the increment of %s, not of %s", root, day, inc.Day)
	}
	record, manifest, err := fuse.ReadRecord(ctx, out, inc.Day)
	switch {
	case err != nil:
		return false, err
	case record == nil && root.String() == out.String():
		return false, fmt.Errorf("fuse has not written %s below %s; %w", inc.Day, out, sources.ErrMissing)
	case record == nil: // the partition may have been made by hand
		return false, nil
	case record.Published == nil:
		return false, inc.HeldBack()
	}
	fused := record.Published
	if err := manifest.Verify(ctx, fused.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s has been deleted; %w", out.Join(fused.Dir), sources.ErrMissing)
	} else if err != nil {
		return false, err
	}
	inc.fused, inc.Held, inc.Full, inc.Zone = fused, record.Held, inc.Full || fused.Full, cmp.Or(fused.Zone, inc.Zone)
	inc.columns, inc.key, inc.names = fused.Columns(), fused.Key, fused.Columns().Names()
	if _, inc.declared = record.Settings["schema"]; inc.Schema != "" {
		declared, err := env.ReadSchema(ctx, "--schema", inc.Schema, inc.Day, "")
		if err != nil {
			return false, err
		}
		for _, column := range declared.Columns {
			if at := inc.columns.Index(column.Name); at >= 0 {
				inc.columns[at].Type, inc.declared = column.Type, true
			}
		}
	}
	options := sources.Options{Flag: where.Flag, Day: inc.Day}
	inc.Input, err = sources.OpenWritten(ctx, options, manifest.Files(fused.Dir), fused.Columns(), fused.Output.Format == parts.Text)
	return true, err
}

// ErrHeld marks a day whose increment a gate kept back.
var ErrHeld = errors.New("a gate kept it back: mend its inputs and fuse it again, or publish it with fuse --accept REASON")

// HeldBack is the error for a day that is Held.
func (inc *Increment) HeldBack() error {
	return fmt.Errorf("the increment of %s is missing from %s, since %w", inc.Day, inc.Path, ErrHeld)
}
