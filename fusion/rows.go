package fusion

import (
	"bytes"
	"cmp"
	"slices"

	"dayclose/internal/natural"
	"dayclose/sources"
)

// orderRows finds the candidate in a table of rows.
func (d *Decider) orderRows(h *History) {
	rows := h.ordered
	if len(rows) == 0 {
		return
	}
	if len(rows) > 1 {
		rows = sortRows(h)
	}
	last := len(rows) - 1
	for last >= 0 && d.AfterTheDay(rows[last].Changed) {
		last--
	}
	last = max(last, 0) // where there are only later rows, the earliest stands in
	h.Versions, h.After, h.Candidate = rows[:last+1], rows[last+1:], rows[last]
	if last > 0 && compareRows(rows[last-1], rows[last]) == 0 {
		h.Rival = rows[last-1]
	}
	if d.ByRowKey { // keys may be random, or count down so that the newest comes first
		for _, v := range rows[:last] {
			if v.Side == sources.Realtime && v.Changed > rows[last].Changed+lockWait && !bytes.Equal(v.Sequence, rows[last].Sequence) {
				h.Rival = v
			}
		}
	}
}

// sortRows orders the rows and sets the copies aside.
func sortRows(h *History) []*sources.Version {
	slices.SortFunc(h.ordered, func(a, b *sources.Version) int {
		if order := compareRows(a, b); order != 0 {
			return order
		}
		return cmp.Or(bytes.Compare(a.Row, b.Row), a.Origin.Compare(b.Origin))
	})
	rows := h.ordered[:1]
	for _, v := range h.ordered[1:] {
		previous := rows[len(rows)-1]
		tied := compareRows(previous, v) == 0
		h.Tied = h.Tied || tied
		if tied && bytes.Equal(previous.Row, v.Row) {
			h.Replays = append(h.Replays, v)
		} else {
			rows = append(rows, v)
		}
	}
	if h.Tied { // nothing orders them, but the later in the file is the better guess
		slices.SortFunc(rows, func(a, b *sources.Version) int { return cmp.Or(compareRows(a, b), a.Origin.Compare(b.Origin)) })
	}
	return rows
}

func compareRows(a, b *sources.Version) int {
	if order := natural.Compare(a.Sequence, b.Sequence); order != 0 {
		return order
	}
	if order := cmp.Or(cmp.Compare(a.Commit, b.Commit), cmp.Compare(a.Changed, b.Changed)); order != 0 || a.Live() == b.Live() {
		return order
	}
	if a.Live() { // a delete keeps the update time of the row that it deletes
		return -1
	}
	return 1
}
