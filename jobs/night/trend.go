package night

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"dayclose/internal/clock"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/reports"
	"dayclose/sources"
)

// A trend reads a table's figures from its own summaries, so days that fuse closed by hand are in it too.
type trend struct {
	env     *jobs.Env
	out     string
	folders map[string]map[clock.Day]store.Path // by the listed folder: the date may be part of out
	days    map[clock.Day]*reports.DayCounts    // nil for a day without a summary
}

func newTrend(env *jobs.Env, out string) *trend {
	return &trend{env, out, map[string]map[clock.Day]store.Path{}, map[clock.Day]*reports.DayCounts{}}
}

// upTo lists the days that a night's report shows. One that cannot be read is left out, and logged.
func (h *trend) upTo(ctx context.Context, last clock.Day) []reports.DayCounts {
	days := []reports.DayCounts{}
	for day := last - reports.HistoryDays + 1; day <= last; day++ {
		counts, known := h.days[day]
		if !known {
			var err error
			if counts, err = h.read(ctx, day); err != nil && !errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
				h.env.Log.Warn().Err(err).Msg("a day is missing from the night's report")
			}
			h.days[day] = counts
		}
		if counts != nil {
			days = append(days, *counts)
		}
	}
	return days
}

func (h *trend) read(ctx context.Context, day clock.Day) (*reports.DayCounts, error) {
	text := below(sources.ExpandDate(h.out, day), reports.ReportsFolder)
	if h.folders[text] == nil {
		h.folders[text] = map[clock.Day]store.Path{}
		folder, err := h.env.Resolver.Resolve(text)
		if err != nil {
			return nil, err
		}
		entries, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if day, ok := sources.PartitionDay(entry.Path.Base()); ok {
				h.folders[text][day] = entry.Path
			}
		}
	}
	folder, ok := h.folders[text][day]
	if !ok {
		return nil, nil
	}
	summary, err := readSummary(ctx, folder)
	if err != nil {
		return nil, err
	}
	counts := summary.Counts()
	counts.Date = day
	return &counts, nil
}

func readSummary(ctx context.Context, folder store.Path) (*reports.Summary, error) {
	summary := &reports.Summary{}
	err := readJSON(ctx, folder.Join(reports.SummaryFile), summary)
	summary.Output = folder.String() // it may have been moved since
	return summary, err
}

func readJSON(ctx context.Context, file store.Path, value any) error {
	content, err := file.ReadAll(ctx)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
