package sim

import (
	"fmt"
	"slices"
	"strings"
)

// Evidence says what one day's inputs (its extract, its partition of the log and the next
// partition until 03:00) can tell about a key.
type Evidence struct {
	// Lost is how many of the key's changes are missing from that stretch of the log.
	Lost int
	// Shown: a before-image, among the day's changes or on the first change after midnight, is a
	// version from before midnight that the log lacks.
	Shown bool
	// Held: an input has the key as it stood at midnight. That is the extract, the change that
	// left it so, or the change that replaced it.
	Held bool
	// Undated: a lost change left update_time alone, so nothing says when it was made.
	Undated bool
	// Crowded: a lost change came within a minute of another, so times do not order the two.
	Crowded bool
}

// A sighting is a key's part in an event.
type sighting struct {
	change
	*event
	lost bool
}

// Evidence judges each key that changed in the day's stretch of the log.
func (l *Log) Evidence(day int, full bool) map[string]Evidence {
	w := l.world
	histories := map[string][]sighting{}
	for _, e := range w.between(startOf(day)-l.late, startOf(day+1)+lookahead) {
		for key, c := range w.perKey(e) {
			histories[key] = append(histories[key], sighting{c, e, l.lost[e]})
		}
	}
	truth, extract := w.Table(day), w.Extract(day, full)
	evidence := make(map[string]Evidence, len(histories))
	for key, history := range histories {
		known := Evidence{Shown: shown(history, day), Held: logHolds(history, day)}
		if row, live := truth[key]; live && extract[key] == row {
			known.Held = true
		}
		for i, s := range history {
			if s.lost {
				known.Lost++
				known.Undated = known.Undated || s.after != nil && s.after.changeTime() != s.began.wall()
			}
			if i > 0 && (s.lost || history[i-1].lost) && s.committed-history[i-1].committed <= minute {
				known.Crowded = true
			}
		}
		evidence[key] = known
	}
	return evidence
}

func logHolds(history []sighting, day int) bool {
	var last, next *sighting // on either side of midnight
	for _, s := range history {
		if s.committed >= startOf(day+1) {
			next = &s
			break
		}
		last = &s
	}
	if next != nil && !next.lost && (next.before != nil || last == nil || !last.lost) {
		return true // an insert shows that there was no row, but not since when
	}
	return last != nil && !last.lost && last.committed >= startOf(day)
}

func shown(history []sighting, day int) bool {
	arrived := slices.DeleteFunc(slices.Clone(history), func(s sighting) bool { return s.lost })
	for i, s := range arrived {
		if s.before != nil && s.began >= startOf(day) && s.before.changeTime() < startOf(day+1).wall() {
			// The day's first change replaces a row of an earlier day's log.
			belongs := s.before.changeTime() >= startOf(day).wall() || i > 0 && arrived[i-1].began >= startOf(day)
			if belongs && !slices.ContainsFunc(arrived, func(other sighting) bool { return valueOf(other.after) == *s.before }) {
				return true
			}
		}
		if s.committed >= startOf(day+1) {
			break
		}
	}
	return false
}

// Story lists a key's changes around a day, in commit order, for the message of a failed test.
func (l *Log) Story(day int, key string) string {
	w := l.world
	var story strings.Builder
	line := func(label string, row *Row) {
		if row != nil {
			fmt.Fprintf(&story, "    %-7s %v\n", label, *row)
		}
	}
	for _, e := range w.between(startOf(day)-l.late, startOf(day+1)+lastNight) {
		for changed, c := range w.perKey(e) {
			if changed == key {
				fmt.Fprintf(&story, "  committed %s, began %s, xid %d, xoffset %d, lost: %t\n",
					e.committed.wall(), e.began.wall(), e.xid, e.xoffset, l.lost[e])
				line("before", c.before)
				line("after", c.after)
			}
		}
	}
	if row, ok := w.Extract(day, true)[key]; ok {
		line("02:00", &row)
	}
	return story.String()
}
