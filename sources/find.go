package sources

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/natural"
	"dayclose/internal/publish"
	"dayclose/internal/store"
)

// ExpandDate fills in {yyyymmdd} and {yyyy-mm-dd}.
func ExpandDate(text string, day clock.Day) string {
	return strings.NewReplacer("{yyyymmdd}", day.Compact(), "{yyyy-mm-dd}", day.String()).Replace(text)
}

// ErrMissing marks an input that is not there.
var ErrMissing = errors.New("a missing input is not a day without changes: wait for it, or create its empty folder")

// A finder turns an input's paths into files.
type finder struct {
	in       *Input
	resolver *store.Resolver
	seen     map[string]bool

	day         clock.Day
	nextDay     bool     // what is missing or unfinished is no error
	partitioned bool     // a folder of date partitions was met
	notYet      []string // the next day's partitions that such folders lack
}

func (f *finder) findDay(ctx context.Context) error {
	f.day = f.in.Day
	for _, text := range f.in.Paths {
		var err error
		if isServer(text) {
			err = f.in.addServer(ctx, text)
		} else {
			err = f.find(ctx, ExpandDate(text, f.day))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findNextDay looks in the same folders of partitions, and in the paths with the next date.
func (f *finder) findNextDay(ctx context.Context) error {
	today := f.in.Day
	f.day, f.nextDay, f.in.Dated = today+1, true, f.partitioned
	moveDate := strings.NewReplacer(today.Compact(), f.day.Compact(), today.String(), f.day.String())
	for _, text := range f.in.Paths {
		if isServer(text) { // its parts reach through the lookahead
			continue
		}
		same := ExpandDate(text, today)
		places := []string{same}
		// A date may also stand in the name of a working folder, so each is moved on its own too.
		last := max(strings.LastIndex(same, today.Compact()), strings.LastIndex(same, today.String()))
		if last >= 0 {
			f.in.Dated = true
			places = append(places, moveDate.Replace(same), same[:last]+moveDate.Replace(same[last:]), ExpandDate(text, f.day))
		}
		if !f.partitioned {
			places = places[1:]
		}
		for _, place := range slices.Compact(places) {
			if err := f.find(ctx, place); err != nil && !errors.Is(err, ErrMissing) {
				return err
			}
		}
	}
	// Where all lack it, the summary says that the log ends before midnight.
	if len(f.notYet) > 0 && slices.ContainsFunc(f.in.Parts, func(p *Part) bool { return p.NextDay }) {
		f.in.note("a part of the next day's log is missing: %s", listNames(slices.Compact(slices.Sorted(slices.Values(f.notYet)))))
	}
	return nil
}

func (f *finder) find(ctx context.Context, text string) error {
	root, err := f.resolver.Resolve(text)
	if err != nil {
		return err
	}
	entry, err := root.Stat(ctx)
	switch {
	case err == nil && !entry.Dir:
		f.in.roots = append(f.in.roots, root)
		return f.addFile(entry)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil || !isPattern(text):
		// A bare date may be the name of a working folder, with partitions of its own.
		_, dated := partitionOf(root.Base())
		f.in.roots = append(f.in.roots, root)
		return f.walk(ctx, root, dated && strings.Contains(root.Base(), "="))
	}
	matches, err := glob(ctx, root)
	if err == nil && len(matches) == 0 {
		err = fmt.Errorf("nothing matches %s; %w", root, ErrMissing)
	}
	if err != nil {
		return err
	}
	f.noteSeveralDays(root, matches)
	for _, match := range matches {
		f.in.roots = append(f.in.roots, match.Path)
		if err := f.checkFinished(ctx, match.Path.Dir()); err != nil {
			return err
		}
	}
	return f.take(ctx, root, matches, true)
}

// checkFinished keeps a pattern from hiding that the extract beside its matches is still running.
func (f *finder) checkFinished(ctx context.Context, folder store.Path) error {
	marker := folder.Join("_temporary")
	if f.nextDay || f.seen[marker.String()] {
		return nil
	}
	f.seen[marker.String()] = true
	if _, err := marker.Stat(ctx); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, f.unfinished(marker))
	}
	return nil
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

func glob(ctx context.Context, pattern store.Path) ([]store.Entry, error) {
	folders := []store.Entry{{Path: pattern.Dir(), Dir: true}}
	if _, err := pattern.Dir().Stat(ctx); err != nil && isPattern(pattern.Dir().String()) {
		if folders, err = glob(ctx, pattern.Dir()); err != nil {
			return nil, err
		}
	}
	var matches []store.Entry
	for _, folder := range folders {
		if !folder.Dir {
			continue
		}
		entries, err := folder.Path.List(ctx)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Path.Base()
			matched, err := path.Match(pattern.Base(), name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", pattern, err)
			}
			if matched && (!isHidden(name) || name == pattern.Base()) {
				matches = append(matches, entry)
			}
		}
	}
	return matches, nil
}

// walk reads a folder. dated says that it lies within a day's partition.
func (f *finder) walk(ctx context.Context, folder store.Path, dated bool) error {
	// What dayclose published is read by its manifest, which is right even in the middle of a commit.
	manifest, dir, err := publish.Find(ctx, folder)
	var entries []store.Entry
	if manifest != nil {
		entries = manifest.Files(dir)
	} else if err == nil {
		entries, err = folder.List(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if f.nextDay { // the folders beside it may be there
			return nil
		}
		return fmt.Errorf("%s does not exist; %w", folder, ErrMissing)
	}
	if err != nil {
		return err
	}
	return f.take(ctx, folder, entries, dated)
}

var (
	acidFolder = regexp.MustCompile(`^(base|delta|delete_delta)_\d+(_v?\d+)*$`)
	// DataX stages beside its target, in a folder named after that and a UUID.
	dataXStaging = regexp.MustCompile(`^(.+)__[0-9a-f]{8}(_[0-9a-f]{4}){3}_[0-9a-f]{12}$`)
)

func isHidden(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "__HIVE_DEFAULT") || strings.HasPrefix(name, ".")
}

func (f *finder) take(ctx context.Context, folder store.Path, entries []store.Entry, dated bool) error {
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return natural.Compare(a.Path.String(), b.Path.String()) })
	var days, others []store.Entry
	for _, entry := range entries {
		name := entry.Path.Base()
		var err error
		_, isDay := partitionOf(name)
		staged := dataXStaging.FindStringSubmatch(name)
		switch {
		case name == "_temporary":
			err = f.unfinished(entry.Path)
		case isHidden(name):
		case entry.Dir && staged != nil:
			if day, isDay := partitionOf(staged[1]); !isDay || day == f.day || f.in.AllDays {
				err = f.unfinished(entry.Path)
			}
		case entry.Dir && acidFolder.MatchString(name):
			err = fmt.Errorf("%s belongs to a Hive ACID table, whose files are not its rows; have Hive copy it to a table that is not transactional", entry.Path)
		case entry.Dir && isDay && !dated && !f.in.AllDays:
			days = append(days, entry)
		default:
			others = append(others, entry)
		}
		if err != nil {
			return err
		}
	}
	if len(days) > 0 {
		return f.takePartition(ctx, folder, days, others)
	}
	if !dated && !f.in.AllDays {
		if nested, err := f.takeNested(ctx, folder, others); nested || err != nil {
			return err
		}
	}
	for _, entry := range others {
		var err error
		if entry.Dir {
			_, isDay := partitionOf(entry.Path.Base())
			err = f.walk(ctx, entry.Path, isDay || dated && !isPattern(folder.String()))
		} else {
			err = f.addFile(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) unfinished(p store.Path) error {
	if f.nextDay {
		f.in.skip(p.String())
		return nil
	}
	return fmt.Errorf("%s shows that the input is still being written; wait for its writer, or remove it if that has died", p)
}

func (f *finder) addFile(entry store.Entry) error {
	name := entry.Path.String()
	if f.seen[name] {
		return nil
	}
	f.seen[name] = true
	if strings.HasSuffix(name, ".tmp") || strings.HasSuffix(name, "._COPYING_") {
		return f.unfinished(entry.Path)
	}
	part := &Part{Name: name, Size: entry.Size, Modified: entry.Modified, NextDay: f.nextDay}
	part.reader = &file{Part: part, in: f.in, path: entry.Path}
	f.in.add(part)
	return nil
}
