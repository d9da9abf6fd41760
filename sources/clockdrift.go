package sources

import (
	"fmt"
	"time"

	"dayclose/internal/clock"
)

// Zones lie whole quarters of an hour apart, and at most 26 hours.
const (
	zoneStep  = 15 * clock.Minute
	zoneSteps = 26 * 4
)

// A ClockDrift counts how far the change times that changes wrote lie from their commit times.
type ClockDrift struct {
	Changes int64
	ByStep  map[int]int64 // those within a minute of a whole number of steps, other than none
}

func (c *ClockDrift) observe(written, committed clock.Wall) {
	if written == written.Day().Start() {
		return // a bare date
	}
	c.Changes++
	apart := written - committed + clock.Minute
	if apart >= 0 && apart <= 2*clock.Minute {
		return
	}
	if step := apart.Truncate(zoneStep); apart-step <= 2*clock.Minute && max(step, -step) <= zoneSteps*zoneStep && max(step, -step) > zoneStep {
		c.count(int(step/zoneStep), 1)
	}
}

func (c *ClockDrift) count(step int, changes int64) {
	if c.ByStep == nil {
		c.ByStep = map[int]int64{}
	}
	c.ByStep[step] += changes
}

func (c *ClockDrift) add(other *ClockDrift) {
	c.Changes += other.Changes
	for step, changes := range other.ByStep {
		c.count(step, changes)
	}
}

// Check fails if most change times are in another zone than the shape's, which would put rows on the wrong day.
func (c *ClockDrift) Check(shape *Shape) error {
	for step, changes := range c.ByStep {
		if 2*changes <= c.Changes {
			continue
		}
		apart, side := time.Duration(step)*zoneStep*time.Microsecond, "ahead of"
		if step < 0 {
			apart, side = -apart, "behind"
		}
		return fmt.Errorf("in %d of %d changes, %s is %g hours %s the commit time in %s: either --tz is wrong, or the column is "+
			"a MySQL TIMESTAMP, which the log prints in UTC; for that, give the MySQL statement with --schema (and for HBase, ?values=maxwell)",
			changes, c.Changes, shape.Schema[shape.UpdatedAt].Name, apart.Hours(), side, shape.Parser.Clock.Zone)
	}
	return nil
}
