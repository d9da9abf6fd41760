package changelog

import (
	"fmt"
	"time"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A timeCount is a time written as a number of units, since 1970 on the database's own clock or, for a TIME, since midnight.
type timeCount struct {
	kind table.Kind
	unit time.Duration
}

var timeCounts = map[string]timeCount{
	"io.debezium.time.Date":                   {table.Date, 24 * time.Hour},
	"org.apache.kafka.connect.data.Date":      {table.Date, 24 * time.Hour},
	"io.debezium.time.Timestamp":              {table.DateTime, time.Millisecond},
	"org.apache.kafka.connect.data.Timestamp": {table.DateTime, time.Millisecond},
	"io.debezium.time.MicroTimestamp":         {table.DateTime, time.Microsecond},
	"io.debezium.time.NanoTimestamp":          {table.DateTime, time.Nanosecond},
	"io.debezium.time.Time":                   {table.Time, time.Millisecond},
	"org.apache.kafka.connect.data.Time":      {table.Time, time.Millisecond},
	"io.debezium.time.MicroTime":              {table.Time, time.Microsecond},
	"io.debezium.time.NanoTime":               {table.Time, time.Nanosecond},
}

func (t timeCount) reader(c *column) reader {
	from := &table.Type{Kind: t.kind}
	perUnit := int64(t.unit / time.Microsecond)
	limit := 1 << 62 / max(perUnit, 1)
	return c.via(from, func(row table.Row, v value) (table.Row, error) {
		n, ok := signedNumber(v)
		micros := n * perUnit
		if perUnit == 0 {
			micros, ok = n/1000, ok && n%1000 == 0
		} else if n > limit || n < -limit {
			ok = false
		}
		if !ok {
			return row, fmt.Errorf("%s is not a %s as Debezium counts it", table.Quote(v), from)
		}
		if t.kind == table.Time {
			return c.parser.Append(row, from, spellTime(micros))
		}
		longer, err := row.AppendTime(from, clock.Wall(micros))
		if err != nil {
			return row, fmt.Errorf("cannot read %s as %s: %w", table.Quote(v), from, err)
		}
		return longer, nil
	})
}

func spellTime(micros int64) []byte {
	sign := ""
	if micros < 0 {
		sign, micros = "-", -micros
	}
	return fmt.Appendf(nil, "%s%02d:%02d:%02d.%06d", sign, micros/clock.Hour, micros/clock.Minute%60, micros/clock.Second%60, micros%clock.Second)
}

// undeclaredTimeReader reads a count whose unit follows from the column's MySQL type, else from its size.
func undeclaredTimeReader(c *column) reader {
	if c.to.Kind == table.Date {
		return timeCount{table.Date, 24 * time.Hour}.reader(c)
	}
	millis, micros := timeCount{c.to.Kind, time.Millisecond}.reader(c), timeCount{c.to.Kind, time.Microsecond}.reader(c)
	inMySQL := c.to.MySQL != ""
	const pastMillis = int64(clock.LastDay+1) * clock.DayLength / clock.Millisecond
	return func(row table.Row, v value) (table.Row, error) {
		n, _ := signedNumber(v)
		// In milliseconds these are the years 1973 to 2286; in microseconds, a few weeks of 1970.
		likeMillis := n >= 1e11 && n < 1e13
		switch {
		case c.to.Kind == table.Time:
			if n%table.Pow10[max(6-c.to.Scale, 0)] == 0 {
				return micros(row, v)
			}
		case inMySQL && c.to.Scale <= 3, !inMySQL && likeMillis:
			return millis(row, v)
		case inMySQL && !likeMillis, n >= pastMillis, n == 0:
			return micros(row, v)
		}
		return row, undeclared(v, "could count milliseconds or microseconds")
	}
}
