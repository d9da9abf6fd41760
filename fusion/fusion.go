// Package fusion decides one key: the order of its versions, each side's
// candidate, the row at midnight, and the row that is kept.
//
// Everything here is a pure function of that key's versions. The fuse and explain
// commands both call Decider.Decide, so they cannot disagree.
package fusion

import (
	"dayclose/internal/clock"
	"dayclose/internal/hugepage"
	"dayclose/internal/table"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// Rules are the settings of a run that bear on a decision.
type Rules struct {
	Shape        *sources.Shape
	Day          clock.Day
	Log          bool // the realtime side is a change log, not a table of rows
	Full         bool // the offline side is a full extract, and the result a snapshot
	PreferLatest bool
	Sharded      bool // the sides may each hold several shards' rows
	ByRowKey     bool // the realtime side's order is that of HBase's row keys, which nobody has vouched for
}

// OnTheDay reports whether a change time falls on the day.
func (r *Rules) OnTheDay(at clock.Wall) bool { return at >= r.Day.Start() && !r.AfterTheDay(at) }

// AfterTheDay reports whether a change time is at or after the midnight that ends the day.
func (r *Rules) AfterTheDay(at clock.Wall) bool { return at >= (r.Day + 1).Start() }

// A Decision is everything that was concluded about a key.
// It and its versions are valid until the Decider's next call.
type Decision struct {
	Offline, Realtime *History
	// Kept is the row of the increment, or nil if the key has none. Src is its rank.
	Kept   *sources.Version
	Src    int
	Reason Reason
	// Drifted says that the offline candidate shows a state from after the day.
	Drifted bool
}

// A Reason is the rule that settled a key.
type Reason uint8

// The reasons.
const (
	OnlyCandidate    Reason = iota // one side has no candidate
	LowerSrc                       // both have one
	LaterDelete                    // an extract cannot show a delete
	LaterVersion                   // --prefer latest
	ProvenAtMidnight               // the offline row drifted, and the proof set it aside
	CreatedLater                   // the offline row was created after the day
	NotOfTheDay                    // all that is known of the key lies outside the day
	NotInSnapshot                  // a snapshot leaves out deleted rows
)

// A History is one side's versions of a key, in order.
type History struct {
	// Versions are those up to midnight, and After those past it.
	Versions, After []*sources.Version
	Snapshots       []*sources.Version // bootstrap rows, which have no place in the chain
	Replays         []*sources.Version
	// Candidate is the version that stands for the side, or nil. Src is its rank.
	Candidate *sources.Version
	Src       int
	// Rival is a different version that may just as well be the last, or nil.
	Rival *sources.Version
	// Tied says that two rows of a table had the same place in its order.
	Tied bool

	// Proof is the first change after the day, if it shows the key as it stood at midnight.
	Proof *sources.Version
	// Restored says that the candidate is the proof's before-image, which the log lacks.
	Restored bool
	Gaps     []Gap

	ordered  []*sources.Version
	restored sources.Version
}

// A Gap is a break in the chain of changes: something was lost between Previous and Next.
type Gap struct {
	Previous *sources.Version // nil if Next is the day's first change
	Next     *sources.Version
	// Spans says that nothing tells on which side of midnight the lost change lies.
	Spans bool
}

func (h *History) reset() {
	h.Versions, h.After, h.Candidate, h.Rival, h.Proof = nil, nil, nil, nil, nil
	h.Src, h.Tied, h.Restored = 0, false, false
	h.Snapshots, h.Replays, h.Gaps, h.ordered = h.Snapshots[:0], h.Replays[:0], h.Gaps[:0], h.ordered[:0]
}

// A Decider holds one goroutine's reusable memory.
type Decider struct {
	*Rules
	dayStart, midnight clock.Instant

	versions          []sources.Version
	offline, realtime History
	decision          Decision
	image             table.Row
	xids              []uint64
	alternative       []*sources.Version
}

// NewDecider needs a zone in the shape's parser if the rules say Log.
func NewDecider(rules *Rules) *Decider {
	d := &Decider{Rules: rules}
	if zone := rules.Shape.Parser.Clock.Zone; zone != nil {
		d.dayStart, d.midnight = zone.Start(rules.Day), zone.Start(rules.Day+1)
	}
	return d
}

// Decide takes a key's encoded versions, in any order. It fails only for a key that is live in two shards.
func (d *Decider) Decide(encoded [][]byte) (*Decision, error) {
	if len(encoded) > len(d.versions) || len(d.versions) > 1<<14 { // a hot key's memory is not kept
		*d = Decider{Rules: d.Rules, dayStart: d.dayStart, midnight: d.midnight}
		d.versions = hugepage.Make[sources.Version](max(16, len(encoded)+min(len(encoded), 1024)))
		d.realtime.ordered = hugepage.Make[*sources.Version](len(d.versions))
	}
	offline, realtime := &d.offline, &d.realtime
	offline.reset()
	realtime.reset()
	for i, data := range encoded {
		v := &d.versions[i]
		if v.Decode(data); v.Side == sources.Offline {
			offline.ordered = append(offline.ordered, v)
		} else {
			realtime.ordered = append(realtime.ordered, v)
		}
	}
	d.orderRows(offline)
	switch twin := d.twin(offline); {
	case twin != nil:
		return nil, &LiveTwice{offline.Candidate, twin}
	case !d.Log:
		d.orderRows(realtime)
	case d.Sharded:
		if err := d.orderShards(realtime); err != nil {
			return nil, err
		}
	default:
		d.orderLog(realtime)
	}
	d.decision = Decision{Offline: offline, Realtime: realtime}
	d.rank(&d.decision)
	return &d.decision, nil
}

// Late reports whether a change was committed before the day, and only landed in it.
func (d *Decider) Late(v *sources.Version) bool {
	return d.Log && v.Op != changelog.Row && v.Commit < d.dayStart
}
