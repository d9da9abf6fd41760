package sources

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/store"
)

// PartitionDay reads the name of a date partition, such as dt=20190731 or 2019-07-31.
func PartitionDay(name string) (clock.Day, bool) {
	day, err := clock.ParseDay(name[strings.IndexByte(name, '=')+1:])
	return day, err == nil
}

var (
	hourPartition = regexp.MustCompile(`^((?:\w+=)?(?:19|20)\d\d(?:\d{4}|-\d\d-\d\d))(?:[-_T ]|%20)?(?:[01]\d|2[0-3])$`)
	yearFolder    = regexp.MustCompile(`^(\w+=)?(?:19|20)\d\d$`)
	monthFolder   = regexp.MustCompile(`^(\w+=)?(?:0?[1-9]|1[0-2])$`)
	dayFolder     = regexp.MustCompile(`^(\w+=)?(?:0?[1-9]|[12]\d|3[01])$`)
)

// partitionOf gives the day of a date partition, or of an hour's, such as dt=2019073110.
func partitionOf(name string) (clock.Day, bool) {
	if hour := hourPartition.FindStringSubmatch(name); hour != nil {
		name = hour[1]
	}
	return PartitionDay(name)
}

// takePartition reads the day's partition, or its hours', among those of a folder.
func (f *finder) takePartition(ctx context.Context, folder store.Path, days, others []store.Entry) error {
	if err := f.passOver(folder, others); err != nil {
		return err
	}
	name := days[0].Path.Base()
	days = slices.DeleteFunc(days, func(entry store.Entry) bool {
		day, _ := partitionOf(entry.Path.Base())
		return day != f.day
	})
	if len(days) == 0 {
		prefix, spelled := name[:strings.IndexByte(name, '=')+1], f.day.Compact()
		if strings.Contains(name[len(prefix):], "-") {
			spelled = f.day.String()
		}
		return f.takeUnlisted(ctx, folder.Join(prefix+spelled))
	}
	for i, entry := range days {
		if name := entry.Path.Base(); len(days) > 1 && !hourPartition.MatchString(name) {
			return fmt.Errorf("%s has both %s and %s; name the one to read", folder, name, days[(i+1)%len(days)].Path.Base())
		}
		if err := f.walk(ctx, entry.Path, true); err != nil {
			return err
		}
	}
	return nil
}

// takeUnlisted reads a partition that its folder does not show, which only one in the middle of a commit survives.
func (f *finder) takeUnlisted(ctx context.Context, partition store.Path) error {
	before := len(f.in.Parts)
	err := f.walk(ctx, partition, true)
	if f.nextDay && len(f.in.Parts) == before {
		f.notYet = append(f.notYet, partition.String())
	}
	return err
}

// passOver deals with what lies beside a folder's date partitions, and belongs to no day.
func (f *finder) passOver(folder store.Path, others []store.Entry) error {
	f.partitioned = true
	var unread []string
	for _, other := range others {
		if other.Dir {
			unread = append(unread, other.Path.Base())
		} else if other.Size > 0 {
			return fmt.Errorf("%s lies beside the date partitions of %s, so its day is unknown; move it, or name the partition itself", other.Path.Base(), folder)
		}
	}
	if len(unread) > 0 {
		f.in.note("%s has folders that are no date partitions, which were not read: %s", folder, listNames(unread))
	}
	return nil
}

// takeNested reads the day's partition where they lie three deep, as in year=2019/month=07/day=31
// or 2019/07/31. It reports whether they do.
func (f *finder) takeNested(ctx context.Context, folder store.Path, entries []store.Entry) (bool, error) {
	prefixes, err := nestedPrefixes(ctx, entries, yearFolder, monthFolder, dayFolder)
	if prefixes == nil || err != nil {
		return false, err
	}
	others := slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Dir && yearFolder.MatchString(e.Path.Base()) })
	if err := f.passOver(folder, others); err != nil {
		return true, err
	}
	year, month, day := f.day.Start().Time().Date()
	spell := func(number string) store.Path {
		return folder.Join(fmt.Sprint(prefixes[0], year), prefixes[1]+fmt.Sprintf(number, int(month)), prefixes[2]+fmt.Sprintf(number, day))
	}
	found := false
	for _, partition := range []store.Path{spell("%02d"), spell("%d")} { // Spark does not pad integers
		if _, err := partition.Stat(ctx); !errors.Is(err, fs.ErrNotExist) {
			if found = true; err == nil {
				err = f.walk(ctx, partition, true)
			}
			if err != nil {
				return true, err
			}
		}
	}
	if !found {
		return true, f.takeUnlisted(ctx, spell("%02d"))
	}
	return true, nil
}

// nestedPrefixes finds folders within folders that have these names, and gives what each has before its number; else nil.
func nestedPrefixes(ctx context.Context, entries []store.Entry, levels ...*regexp.Regexp) ([]string, error) {
	for _, entry := range entries {
		name := levels[0].FindStringSubmatch(entry.Path.Base())
		if name == nil || !entry.Dir {
			continue
		}
		if len(levels) == 1 {
			return name[1:], nil
		}
		inside, err := entry.Path.List(ctx)
		if err != nil {
			return nil, err
		}
		if rest, err := nestedPrefixes(ctx, inside, levels[1:]...); rest != nil || err != nil {
			return append(name[1:], rest...), err
		}
	}
	return nil, nil
}

// noteSeveralDays speaks up where a pattern, unlike their folder, takes in other days' partitions.
func (f *finder) noteSeveralDays(pattern store.Path, matches []store.Entry) {
	days := map[clock.Day]bool{}
	for _, match := range matches {
		for _, name := range []string{match.Path.Base(), match.Path.Dir().Base()} {
			if day, isDay := partitionOf(name); isDay {
				days[day] = true
				break
			}
		}
	}
	if len(days) > 1 && !f.nextDay && !f.in.AllDays {
		f.in.note("%s matches the partitions of %d days, and all were read; their folder would mean only this day's", pattern, len(days))
	}
}
