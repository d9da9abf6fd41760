package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

const (
	// rangeOffsets cuts a partition into ranges, so that several workers can share it.
	rangeOffsets = 200_000
	// Producers set the timestamps, so these need not rise. A partition has left the window
	// once so many records in a row lie past it.
	recordsPastWindow = 1000
)

// A Window is a day and the time around it, as record timestamps.
type Window struct {
	Start, Midnight time.Time // the day
	From, To        time.Time // what is read
}

// A Plan is where a topic holds a window. Its ranges may also hold records from outside the window.
type Plan struct {
	Ranges []Range
	// Notes are what the user should know about how complete the day is.
	Notes []string
}

// bounds is one partition's offsets.
type bounds struct {
	oldest, stable            int64 // the records that can be read
	from, start, midnight, to int64 // the first record at or after each time of the window, else the end
}

var errEnough = errors.New("enough")

// Plan finds the window in each partition, and fails if a part of the day is gone or cannot be seen yet.
// late says whether a record that is stamped past the window shows that its producer has not got that far.
func (t *Topic) Plan(ctx context.Context, w Window, late func(Record) bool) (*Plan, error) {
	var partitions []bounds
	if err := t.retry(ctx, func(ctx context.Context) (err error) {
		partitions, err = t.listBounds(ctx, w)
		return err
	}); err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	plan := &Plan{}
	if err := t.checkDay(ctx, plan, partitions, w); err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	for i, b := range partitions {
		end, past := min(b.to, b.stable), 0
		err := t.Read(ctx, Range{int32(i), end, b.stable}, func(r Record) error {
			if r.Time.Before(w.To) || late(r) {
				end, past = r.Offset+1, 0
				return nil
			}
			if past++; past == recordsPastWindow {
				return errEnough
			}
			return nil
		})
		if err != nil && err != errEnough {
			return nil, err
		}
		for first := b.from; first < end; first += rangeOffsets {
			plan.Ranges = append(plan.Ranges, Range{int32(i), first, min(first+rangeOffsets, end)})
		}
	}
	return plan, nil
}

func (t *Topic) listBounds(ctx context.Context, w Window) ([]bounds, error) {
	route, err := t.describe(ctx)
	if err != nil {
		return nil, err
	}
	after := func(at time.Time) func(context.Context, ...string) (kadm.ListedOffsets, error) {
		return func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
			return t.admin.ListOffsetsAfterMilli(ctx, at.UnixMilli(), topics...)
		}
	}
	partitions := make([]bounds, len(route.Partitions))
	// The oldest offsets come after the times, so that a deletion meanwhile is noticed.
	for _, q := range []struct {
		list  func(context.Context, ...string) (kadm.ListedOffsets, error)
		field func(*bounds) *int64
	}{
		{after(w.From), func(b *bounds) *int64 { return &b.from }},
		{after(w.Start), func(b *bounds) *int64 { return &b.start }},
		{after(w.Midnight), func(b *bounds) *int64 { return &b.midnight }},
		{after(w.To), func(b *bounds) *int64 { return &b.to }},
		{t.admin.ListStartOffsets, func(b *bounds) *int64 { return &b.oldest }},
		{t.admin.ListCommittedOffsets, func(b *bounds) *int64 { return &b.stable }},
	} {
		listed, err := q.list(ctx, t.url.Name)
		if err = errors.Join(err, listed.Error()); err != nil {
			return nil, err
		}
		for i := range partitions {
			found, ok := listed.Lookup(t.url.Name, int32(i))
			if !ok || found.Offset < 0 {
				return nil, fmt.Errorf("the broker lists no offsets for partition %d", i)
			}
			*q.field(&partitions[i]) = found.Offset
		}
	}
	return partitions, nil
}

// checkDay refuses a day that the topic does not hold in full, and notes what cannot be told.
func (t *Topic) checkDay(ctx context.Context, plan *Plan, partitions []bounds, w Window) error {
	note := func(format string, args ...any) {
		plan.Notes = append(plan.Notes, t.String()+": "+fmt.Sprintf(format, args...))
	}
	pastMidnight := false
	var trimmed, blocked []int
	for i, b := range partitions {
		pastMidnight = pastMidnight || b.midnight < b.stable
		if b.oldest > 0 && b.start <= b.oldest {
			trimmed = append(trimmed, i)
		}
		if b.stable < b.midnight {
			blocked = append(blocked, i)
		}
	}
	if len(blocked) > 0 {
		return fmt.Errorf("an open transaction hides records of the day in partitions %v: run again when it has ended", blocked)
	}
	config := t.config(ctx)
	switch {
	case len(trimmed) == 0:
	case t.url.Options["retention"] == "ignore":
		note("the start of the day may have been deleted from partitions %v", trimmed)
	case keeps(config, w.Start):
		note("partitions %v hold nothing older than the day; since the topic's retention covers the day, they are taken to have been idle", trimmed)
	default:
		return fmt.Errorf("retention has deleted the records up to or past the start of the day in partitions %v, so changes may be missing: "+
			"read the day from an archive of the topic, or take what is left with ?retention=ignore", trimmed)
	}
	if strings.Contains(config["cleanup.policy"], "compact") {
		note("the topic is compacted, so a key's versions of the day may have given way to later ones")
	}
	if !pastMidnight {
		note("the topic has not yet passed midnight, so changes of the day may still arrive")
	}
	return nil
}

// config returns the topic's settings, or none: a reader need not have the right to see them.
func (t *Topic) config(ctx context.Context) map[string]string {
	var described kadm.ResourceConfigs
	_ = t.retry(ctx, func(ctx context.Context) (err error) {
		described, err = t.admin.DescribeTopicConfigs(ctx, t.url.Name)
		return err
	})
	config := map[string]string{}
	for _, topic := range described {
		for _, setting := range topic.Configs {
			config[setting.Key] = setting.MaybeValue()
		}
	}
	return config
}

// keeps reports whether a topic deletes by age alone, and only records from before a time.
func keeps(config map[string]string, since time.Time) bool {
	age, err := strconv.ParseInt(config["retention.ms"], 10, 64)
	return err == nil && config["retention.bytes"] == "-1" && age > 0 && time.Since(since).Milliseconds() < age
}
