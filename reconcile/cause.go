// Package reconcile says where two sources disagree and why: causes, amount
// differences and lost versions, and the tally of them all.
package reconcile

import (
	"fmt"
	"slices"
)

// A Severity says what a finding means for the kept row. Worse ones sort first.
type Severity uint8

// The severities.
const (
	Suspect  Severity = iota // the kept row may be wrong
	Repaired                 // a source is faulty, and the kept row is right
	Expected                 // nothing is broken
	// Severities is how many there are.
	Severities = iota
)

var severityNames = []string{"suspect", "repaired", "expected"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText is String.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Severity) UnmarshalText(name []byte) error {
	at := slices.Index(severityNames, string(name))
	if at < 0 {
		return fmt.Errorf("unknown severity %q", name)
	}
	*s = Severity(at)
	return nil
}

// A Cause is why a key has a finding.
type Cause uint8

// The causes of fuse in the order in which they are tried, then the two that can stand beside them.
const (
	NoCause Cause = iota
	DriftUnrepaired
	Drift
	OfflineOnly
	OfflineMissing
	RealtimeOnly
	RealtimeBehind
	OfflineBehind
	Conflict
	LostVersion
	AmbiguousOrder
	// The causes of compare.
	Mismatch
	LeftOnly
	RightOnly
	TableDrift
	causeCount
)

var causes = [causeCount]struct {
	name            string
	severity        Severity
	meaning, advice string
}{
	DriftUnrepaired: {
		"drift_unrepaired", Suspect,
		"The kept row changed after the day, and no input shows it as it stood at midnight.",
		"Recover the day's changes and the next morning's from the binlog, then run the day again.",
	},
	Drift: {
		"drift", Expected,
		"The row changed again after midnight, before the extract. Its state at midnight was kept.",
		"Nothing.",
	},
	OfflineOnly: {
		"offline_only", Repaired,
		"The row changed on the day, but the realtime side has nothing of it. The extract's row was kept.",
		"Find where change capture loses messages: a lost delete cannot be repaired this way.",
	},
	OfflineMissing: {
		"offline_missing", Suspect,
		"The row changed on the day and not since, yet the extract lacks it: a lost delete, or a hole in the extract.",
		"Look the key up in the database. If it is there, extract again; if not, recover its delete from the binlog.",
	},
	RealtimeOnly: {
		"realtime_only", Expected,
		"Only the realtime side has the row: it changed again before the extract, or its change arrived late.",
		"Nothing.",
	},
	RealtimeBehind: {
		"realtime_behind", Repaired,
		"The realtime side lacks the day's last version. The extract's row was kept.",
		"Find where change capture loses messages.",
	},
	OfflineBehind: {
		"offline_behind", Suspect,
		"The realtime side has a later version or a delete: the extract ran early, or on a lagging replica.",
		"Extract again, or run with --prefer latest to keep the later version.",
	},
	Conflict: {
		"conflict", Suspect,
		"Both sides have the same change time and different amounts.",
		"Look the key up in the database: a manual fix may have left the update time alone.",
	},
	LostVersion: {
		"lost_version", Repaired,
		"A change's before-image shows a version that the log lacks.",
		"Find where change capture loses messages. Deletes at those times may be lost too.",
	},
	AmbiguousOrder: {
		"ambiguous_order", Suspect,
		"One side has different last versions, and nothing orders them.",
		"Capture binlog positions, give --sequence, or remove the duplicate rows.",
	},
	Mismatch: {
		"mismatch", Suspect,
		"Both tables have the key, neither changed it after the day, and their sums differ.",
		"Look the key up in both tables of the database. If they agree there, an extract is faulty.",
	},
	LeftOnly: {
		"left_only", Suspect,
		"Only the left table has the key.",
		"Look the key up in the database: its rows on the right were never written, were deleted, or were not extracted.",
	},
	RightOnly: {
		"right_only", Suspect,
		"Only the right table has the key.",
		"Look the key up in the database: its rows on the left were never written, were deleted, or were not extracted.",
	},
	TableDrift: {
		"drift", Expected,
		"The key changed or was created after the day, so tables that were extracted minutes apart can disagree on it.",
		"Nothing. To check these keys too, compare zipper tables, which hold the rows as they stood at midnight.",
	},
}

func (c Cause) String() string { return causes[c].name }

// Severity is the cause's one severity.
func (c Cause) Severity() Severity { return causes[c].severity }

// Meaning says what happened, to someone who does not know dayclose.
func (c Cause) Meaning() string { return causes[c].meaning }

// Advice says what to do about it.
func (c Cause) Advice() string { return causes[c].advice }
