package explain

import (
	"cmp"
	"context"
	"slices"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/jobs/fuse"
	"dayclose/reconcile"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// maxEvents bounds the timeline of a key such as a platform's own account. Its end is what decides.
const maxEvents = 100_000

// An Event is a version, or a gap between two.
type Event struct {
	Side string `json:"side"`
	// Kind is row, insert, update, delete, snapshot, gap, or restored for the proof's before-image.
	Kind string `json:"kind"`
	// At is the commit time in a change log, else the change time.
	At          clock.Wall `json:"at"`
	ChangedAt   clock.Wall `json:"changed_at"`
	AfterTheDay bool       `json:"after_the_day"`
	// Values holds the columns that an update changed. For any other row it holds those that
	// differ from the version before it in the timeline.
	Values []Value `json:"values"`
	Where  string  `json:"where,omitempty"`
	Detail string  `json:"detail,omitempty"`
	Replay bool    `json:"replay,omitempty"`
	Moved  bool    `json:"key_changed,omitempty"`
	Src    int     `json:"src,omitempty"` // of a side's candidate
	Kept   bool    `json:"kept,omitempty"`
	Proof  bool    `json:"proof,omitempty"`
	Rival  bool    `json:"ambiguous,omitempty"`
}

// A timeline lays both sides' versions out in one order.
type timeline struct {
	speller
	job     *fuse.Job
	auditor *reconcile.Auditor
	x       *fusion.Decision
}

// An entry is an event that has not been spelled yet.
type entry struct {
	version       *sources.Version
	gap           *fusion.Gap
	at            clock.Wall
	after, replay bool
}

func (t *timeline) entries(versions []*sources.Version, after, replay bool) []entry {
	var entries []entry
	for _, v := range versions {
		e := entry{version: v, at: v.Changed, after: after, replay: replay}
		if t.auditor.Log && v.Side == sources.Realtime && v.Op != changelog.Row {
			e.at = t.auditor.Shape.Parser.Clock.Zone.Wall(v.Commit)
		}
		e.after = after || t.auditor.AfterTheDay(e.at)
		entries = append(entries, e)
	}
	return entries
}

// order keeps the realtime side's decided order, and fits the rest in by time.
func (t *timeline) order() []entry {
	offline, realtime := t.x.Offline, t.x.Realtime
	gapBefore := map[*sources.Version]*fusion.Gap{}
	for i, gap := range realtime.Gaps {
		gapBefore[gap.Next] = &realtime.Gaps[i]
	}
	var chain []entry
	for _, e := range slices.Concat(t.entries(realtime.Versions, false, false), t.entries(realtime.After, true, false)) {
		if gap := gapBefore[e.version]; gap != nil {
			chain = append(chain, entry{gap: gap, at: t.auditor.LostAt(*gap)})
		}
		if realtime.Restored && e.version == realtime.Proof {
			chain = append(chain, t.entries([]*sources.Version{realtime.Candidate}, false, false)...)
		}
		chain = append(chain, e)
	}
	others := slices.Concat(t.entries(realtime.Replays, false, true), t.entries(realtime.Snapshots, false, false),
		t.entries(offline.Versions, t.x.Drifted, false), t.entries(offline.After, true, false), t.entries(offline.Replays, t.x.Drifted, true))
	for i := range others {
		if e := &others[i]; e.after && !t.auditor.AfterTheDay(e.at) {
			e.at = (t.auditor.Day + 2).Start() // it drifted without its change time, at some time that is unknown
		}
	}
	slices.SortStableFunc(others, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	var all []entry
	for _, e := range chain {
		for len(others) > 0 && (others[0].at < e.at || e.after && !others[0].after) {
			all, others = append(all, others[0]), others[1:]
		}
		all = append(all, e)
	}
	return append(all, others...)
}

var kinds = map[changelog.Op]string{
	changelog.Row: "row", changelog.Insert: "insert", changelog.Update: "update", changelog.Delete: "delete", changelog.Snapshot: "snapshot",
}

func (t *timeline) events(ctx context.Context) (events []*Event, omitted int) {
	entries := t.order()
	omitted = max(0, len(entries)-maxEvents)
	var previous table.Row
	for _, e := range entries[omitted:] {
		if e.gap != nil {
			events = append(events, &Event{
				Side: sources.Realtime.String(), Kind: "gap", At: e.at, ChangedAt: clock.NoWall, Values: []Value{}, Detail: t.auditor.DescribeGap(*e.gap),
			})
			continue
		}
		v, side := e.version, t.x.Offline
		if v.Side == sources.Realtime {
			side = t.x.Realtime
		}
		event := &Event{
			Side: v.Side.String(), Kind: kinds[v.Op], At: e.at, ChangedAt: v.Changed, AfterTheDay: e.after, Values: t.values(v, previous),
			Where: t.job.Inputs[v.Side].Locate(ctx, v.Origin), Detail: string(v.Shard),
			Replay: e.replay, Moved: v.Moved, Kept: v == t.x.Kept, Proof: v == side.Proof, Rival: v == side.Rival,
		}
		if v.Side == sources.Offline {
			if event.At = v.Changed; t.auditor.Shape.UpdatedAt < 0 {
				event.At, event.ChangedAt = clock.NoWall, clock.NoWall
			}
		}
		if v == side.Candidate {
			if event.Src = side.Src; side.Restored {
				event.Kind = "restored"
			}
		}
		if events = append(events, event); !e.replay {
			if previous = v.Row; !v.Live() {
				previous = nil
			}
		}
	}
	return events, omitted
}

func (t *timeline) values(v *sources.Version, previous table.Row) []Value {
	if v.Op != changelog.Update || !v.HasBefore {
		return t.row(v.Row, previous)
	}
	values := []Value{}
	for column, old := range v.OldCells {
		values = append(values, t.change(column, old, v.Row.Cell(column)))
	}
	return values
}
