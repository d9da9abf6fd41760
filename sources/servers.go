package sources

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayclose/internal/clock"
	"dayclose/sources/hbase"
	"dayclose/sources/kafka"
)

// clockSkew is how far the clock that stamps records or cells may be behind the database's.
const clockSkew = 10 * time.Minute

// isServer reports whether a path names a topic or a table, and not files.
func isServer(path string) bool {
	return strings.HasPrefix(path, kafka.Prefix) || strings.HasPrefix(path, hbase.Prefix)
}

// A window is the day, and the time around it in which a server is searched for its changes.
type window struct{ from, start, midnight, to time.Time }

func within(at, from, to time.Time) bool { return !at.Before(from) && at.Before(to) }

// addServer adds the parts of a topic or a table.
func (in *Input) addServer(ctx context.Context, url string) error {
	if in.Zone == nil {
		return clock.ErrNoZone
	}
	start, midnight := time.UnixMicro(int64(in.Zone.Start(in.Day))), time.UnixMicro(int64(in.Zone.Start(in.Day+1)))
	w := window{start.Add(-clockSkew), start, midnight, midnight.Add(in.Lookahead)}
	if strings.HasPrefix(url, kafka.Prefix) {
		return in.addTopic(ctx, ExpandDate(url, in.Day), w)
	}
	if len(in.Paths) > 1 {
		return errHBaseAlone
	}
	return in.addHBase(url, w)
}

// Notes are what the user should know about how complete the input is.
func (in *Input) Notes() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Sorted(slices.Values(in.notes))
}

func (in *Input) note(format string, args ...any) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(in.notes, note) {
		in.notes = append(in.notes, note)
	}
}
