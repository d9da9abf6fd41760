package clock

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // the static binary runs on hosts without a zone database

	"dayclose/internal/usage"
)

// ErrNoZone is returned where an instant meets a run without --tz.
var ErrNoZone = usage.Errorf("the input holds instants, so their day depends on the zone of the database's clock: give it with --tz, such as --tz Asia/Shanghai")

// A Zone is the time zone of the database's clock. A nil Zone stands for a missing --tz.
type Zone struct {
	location *time.Location
	// Offsets for the years in which nearly all values fall: a lookup in the
	// standard library costs more than the rest of parsing a time.
	starts  []Instant
	offsets []int64
}

// zones lets the tables of a night share one Zone, which then stays in the processor's cache.
var zones sync.Map

const tabledUntil = Instant(4102444800 * Second) // 2100

// LoadZone reads a name such as Asia/Shanghai or an offset such as +08:00. No name gives nil.
func LoadZone(name string) (*Zone, error) {
	if name == "" {
		return nil, nil
	}
	if known, ok := zones.Load(name); ok {
		return known.(*Zone), nil
	}
	location, err := time.LoadLocation(name)
	if fixed, notOffset := time.Parse("-07:00", name); notOffset == nil {
		_, seconds := fixed.Zone()
		location, err = time.FixedZone(name, seconds), nil
	}
	if err != nil || name == "Local" {
		return nil, usage.Errorf("--tz %s is not a zone name such as Asia/Shanghai, nor an offset such as +08:00", name)
	}
	z := &Zone{location: location}
	for at := Instant(0); at < tabledUntil; {
		t := time.UnixMicro(int64(at)).In(location)
		_, seconds := t.Zone()
		z.starts, z.offsets = append(z.starts, at), append(z.offsets, int64(seconds)*Second)
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		// Past the zone file's last entry a period may be reported as ending where it is asked about.
		at = max(Instant(end.UnixMicro()), at+Hour)
	}
	zones.Store(name, z)
	return z, nil
}

// Wall is what the database's clock read at an instant.
func (z *Zone) Wall(at Instant) Wall {
	if at < 0 || at >= tabledUntil {
		_, seconds := time.UnixMicro(int64(at)).In(z.location).Zone()
		return Wall(at) + Wall(seconds)*Second
	}
	period := len(z.starts) - 1
	if at < z.starts[period] {
		next, _ := slices.BinarySearch(z.starts, at+1)
		period = next - 1
	}
	return Wall(at) + Wall(z.offsets[period])
}

// Instant is when the database's clock showed w. For a reading that the clock
// skipped it is a moment next to the jump.
func (z *Zone) Instant(w Wall) Instant {
	t := w.Time()
	return Instant(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), z.location).UnixMicro())
}

// Start is the first instant of a day, also where the clock skips or repeats its midnight.
func (z *Zone) Start(day Day) Instant {
	const step = 15 * Minute
	at := z.Instant(day.Start()) - 3*Hour
	for z.Wall(at) < day.Start() {
		at += step
	}
	return at
}

func (z *Zone) String() string { return z.location.String() }

// Before these, Java's old and new time classes disagree; see Zone.JavaWall.
const (
	JavaZonesBegin = Instant(-2208988800 * Second) // 1900-01-01 UTC
	GregorianBegin = Day(-141427)                  // 1582-10-15
)

// JavaWall is Wall for the milliseconds of a java.sql.Timestamp or Date, which Sqoop stores.
// The two differ for placeholders such as 1900-01-01 and 1000-01-01: Java's old calendar has
// today's standard offset before 1900, and is Julian before 1582.
func (z *Zone) JavaWall(at Instant) Wall {
	if at >= JavaZonesBegin {
		return z.Wall(at)
	}
	winter, summer := tabledUntil-DayLength, tabledUntil-180*DayLength
	w := Wall(at) + min(z.Wall(winter)-Wall(winter), z.Wall(summer)-Wall(summer))
	day := w.Day()
	if day >= GregorianBegin || day < FirstDay {
		return w
	}
	// Days since Julian 1 March of the year -4, in cycles of four years.
	const julianStart = -719470 - 1461
	n := int(day) - julianStart
	years := (4*n + 3) / 1461
	n -= 1461 * years / 4
	months := (5*n + 2) / 153
	return w + (Date(years-4+(months+2)/12, (months+2)%12+1, n-(153*months+2)/5+1) - day).Start()
}
