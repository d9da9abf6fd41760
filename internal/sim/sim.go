// Package sim plays a MySQL table through days and their nights, for tests.
//
// Because it makes every change itself, it knows the table at each midnight. It writes what the two
// roads would have delivered (the 02:00 extract and a change log, with the faults asked for) and
// judges a result against the truth. It shares no rule with the product, and a seed fixes everything.
//
//	world := sim.Play(sim.Config{Seed: 1, Days: 30})
//	log := world.Capture(sim.Faults{Replays: 0.02, Shuffle: true, Files: 3})
//	files, err := world.WriteInputs(dir, sim.Inputs{Log: log})
//	// ... fuse world.Date(day) from files.Schema, files.Offline and files.Realtime, in sim.Zone ...
//	wrong := world.CheckIncrement(day, got)
package sim

import (
	"cmp"
	"time"
)

// Zone is the zone of the simulated database's wall clock.
const Zone = "Asia/Shanghai"

// Database is the name of the simulated database.
const Database = "credit"

// A Config says what happens to the table. The zero value is one day of a few hundred keys, with
// inserts, updates, deletes, re-inserts, key changes, several versions in one second and in one
// transaction, values that return to earlier ones, and lock waits.
type Config struct {
	Seed         uint64
	Table        string // default "loan"
	Days         int    // default 1; day 0 is 2019-07-31
	Rows         int    // rows before day 0; default 300
	Transactions int    // in a day; default twice Rows
	Key          KeyKind
	// Remarks are the values of the free-text column. The default is DefaultRemarks.
	Remarks []string
	// Silent is the share of updates and key changes that leave update_time alone.
	Silent float64
	// MidnightWaits lets an update or delete that began before midnight wait for a change made after it.
	MidnightWaits bool
	// Echoes allows what only binlog positions can put in order: the very same change twice in a
	// second, which looks like a replay, and silent changes that go round in a loop within a minute.
	Echoes bool
	// HotVersions gives one more row, World.HotKey, this many versions each day.
	HotVersions int
}

func (c Config) withDefaults() Config {
	c.Table = cmp.Or(c.Table, "loan")
	c.Days = cmp.Or(c.Days, 1)
	c.Rows = cmp.Or(c.Rows, 300)
	c.Transactions = cmp.Or(c.Transactions, 2*c.Rows)
	if c.Remarks == nil {
		c.Remarks = DefaultRemarks
	}
	return c
}

// DefaultRemarks are awkward, yet survive every format without a flag.
var DefaultRemarks = []string{
	Null, Null, "", "paid", "渠道还款", "a,b", `say "hi"`, `back\slash`, "tab\there", " padded ",
	"=1+1", "<b>&amp;", "😀", "007", "1E2", `{"id":1}`, "it's",
}

// A moment is a number of seconds since day 0 began.
type moment int64

const (
	minute      moment = 60
	hour               = 60 * minute
	oneDay             = 24 * hour
	extractTime        = 2 * hour
	lookahead          = 3 * hour
	lastNight          = 4 * hour // how far the play runs into the day after the last
	longestWait moment = 50       // innodb_lock_wait_timeout
)

const wallLayout = time.DateTime

// Shanghai has kept +8 since 1991.
var dayZero = time.Date(2019, time.July, 31, 0, 0, 0, 0, time.FixedZone("CST", 8*3600))

func (m moment) time() time.Time { return dayZero.Add(time.Duration(m) * time.Second) }
func (m moment) wall() string    { return m.time().Format(wallLayout) }

// startOf is the midnight that begins a day.
func startOf(day int) moment { return moment(day) * oneDay }

// A change takes one row from before to after; either may be nil, and their keys may differ.
type change struct {
	before, after *Row
}

// An event is one statement's entry in the binlog, and the unit that capture loses or repeats.
type event struct {
	changes   []change
	began     moment // what the logs print as its time, and what NOW() gave
	committed moment
	xid       int
	xoffset   int  // of the first change
	last      bool // in its transaction
	file, pos int
}

// A World is a table's whole history.
type World struct {
	config  Config
	initial []*Row
	events  []*event // in commit order
	// HotKey is the key that Config.HotVersions applies to.
	HotKey string
}

// Days is the number of whole days played.
func (w *World) Days() int { return w.config.Days }

// Date spells a day as 2019-07-31. Day -1 is the day before the first.
func (w *World) Date(day int) string { return startOf(day).time().Format(time.DateOnly) }

// Partition is the name of a day's folder, such as dt=20190731.
func (w *World) Partition(day int) string { return startOf(day).time().Format("dt=20060102") }
