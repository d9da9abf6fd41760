package sim

import (
	"fmt"
	"strings"
)

// Evidence says what one day's inputs (its extract, its partition of the log and the next
// partition until 03:00) can tell about a key.
type Evidence struct {
	// Lost: one of the key's changes is missing from that stretch of the log.
	Lost bool
	// Shown: a before-image, among the day's changes or on the first change after midnight, is a
	// version from before midnight that the log lacks.
	Shown bool
	// Held: some input has the key's row as it stood at midnight, or the delete that removed it.
	Held bool
}

// A trail follows one key through the changes that arrived.
type trail struct {
	Evidence
	last     *change
	pastDay  bool // a change after midnight has arrived
	lastLost bool // the key's last change before midnight was lost
}

// Evidence judges each key that changed in the day's stretch of the log or is in its extract.
func (l *Log) Evidence(day int, full bool) map[string]Evidence {
	w := l.world
	midnight := startOf(day + 1)
	dayBegan, dayEnded := startOf(day).wall(), midnight.wall()
	truth := w.Table(day)
	trails := map[string]*trail{}
	follow := func(key string) *trail {
		if trails[key] == nil {
			trails[key] = &trail{}
		}
		return trails[key]
	}
	holds := func(key string, row *Row) bool {
		want, live := truth[key]
		return live && row != nil && *row == want
	}

	for _, e := range w.between(startOf(day)-l.late, midnight+lookahead) {
		for key, c := range w.perKey(e) {
			t := follow(key)
			if e.committed < midnight {
				t.lastLost = l.lost[e]
			}
			if l.lost[e] {
				t.Lost = true
				continue
			}
			t.Held = t.Held || holds(key, c.before) || holds(key, c.after)
			if c.before != nil && !t.pastDay && e.committed >= startOf(day) && c.before.changeTime() < dayEnded {
				if t.last == nil {
					t.Shown = c.before.changeTime() >= dayBegan
				} else if t.last.after == nil || *t.last.after != *c.before {
					t.Shown = true
				}
			}
			t.last, t.pastDay = &c, e.committed >= midnight
		}
	}
	for key, row := range w.Extract(day, full) {
		t := follow(key)
		t.Held = t.Held || holds(key, &row)
	}

	evidence := make(map[string]Evidence, len(trails))
	for key, t := range trails {
		if _, live := truth[key]; !live {
			t.Held = !t.lastLost
		}
		evidence[key] = t.Evidence
	}
	return evidence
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
