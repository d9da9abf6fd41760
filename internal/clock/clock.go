// Package clock holds the three kinds of time that dayclose tells apart: a
// calendar Day, a Wall clock reading as a DATETIME stores it, and an Instant.
// Only a Zone turns one of the last two into the other.
package clock

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Lengths of time, in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	DayLength   = 24 * Hour
)

// Wall is a reading of the database's clock: microseconds since 1970-01-01 00:00 on that clock.
type Wall int64

// Instant is microseconds since the Unix epoch.
type Instant int64

// Day is a date, in days since 1970-01-01.
type Day int32

// The absent times sort before every real one.
const (
	NoWall    Wall    = math.MinInt64
	NoInstant Instant = math.MinInt64
)

// The dates that can be written with a four-digit year.
const (
	FirstDay Day = -719528 // 0000-01-01
	LastDay  Day = 2932896 // 9999-12-31
)

// Date returns the day of a valid proleptic Gregorian date.
func Date(year, month, day int) Day {
	// Counting from March puts the leap day last; the extra 400 years keep the divisions unsigned.
	m := &months[month&15]
	y := uint32(year+400) - m.yearsBack
	centuries := y / 100
	return Day(int32(1461*y/4-centuries+centuries/4+m.sinceMarch+uint32(day)) - daysBefore1970 - 1)
}

// daysBefore1970 counts from the first of March of the year -400.
const daysBefore1970 = 719468 + 146097

// months holds for each its length in a common year, and how far back the first of March lies.
var months = [16]struct{ length, sinceMarch, yearsBack uint32 }{
	1: {31, 306, 1}, {28, 337, 1}, {31, 0, 0}, {30, 31, 0}, {31, 61, 0}, {30, 92, 0},
	{31, 122, 0}, {31, 153, 0}, {30, 184, 0}, {31, 214, 0}, {30, 245, 0}, {31, 275, 0},
}

// ParseDay reads 2019-07-31 or 20190731.
func ParseDay(text string) (Day, error) {
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if t, err := time.Parse(layout, text); err == nil {
			return Wall(t.UnixMicro()).Day(), nil
		}
	}
	return 0, fmt.Errorf("%q is not a date such as 2019-07-31 or 20190731", text)
}

// Start is the midnight that begins the day.
func (d Day) Start() Wall { return Wall(d) * DayLength }

// String spells the day as yyyy-mm-dd.
func (d Day) String() string { return string(d.Append(nil)) }

// Compact spells the day as yyyymmdd.
func (d Day) Compact() string { return d.Start().Time().Format("20060102") }

// Append appends yyyy-mm-dd.
func (d Day) Append(dst []byte) []byte {
	y, m, n := time.Unix(int64(d)*86400, 0).UTC().Date()
	year := uint(y)
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(year/100%100)|twoDigits(year%100)<<16|'-'<<32|twoDigits(uint(m))<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(twoDigits(uint(n))))
}

// MarshalText spells the day as yyyy-mm-dd.
func (d Day) MarshalText() ([]byte, error) { return d.Append(nil), nil }

// UnmarshalText reads either spelling.
func (d *Day) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDay(string(text))
	return err
}

func digit(n uint) byte { return byte('0' + n%10) }

// twoDigits spells a number below 100 in the low bytes of a word, the tens first.
func twoDigits(n uint) uint64 {
	tens := n * 103 >> 10
	return uint64(0x3030 + tens + (n-10*tens)<<8)
}

// Day is the date that the reading falls on.
func (w Wall) Day() Day { return Day(floorDiv(int64(w), DayLength)) }

// Truncate rounds down to a multiple of unit.
func (w Wall) Truncate(unit int64) Wall { return Wall(floorDiv(int64(w), unit) * unit) }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// Time returns the reading as a time in UTC, for its fields and its formats.
func (w Wall) Time() time.Time { return time.UnixMicro(int64(w)).UTC() }

// Same reports whether two readings can be one moment as two roads deliver it:
// Sqoop's Parquet drops microseconds, and DataX drops the whole fraction.
func (w Wall) Same(other Wall) bool {
	early, late := min(w, other), max(w, other)
	return early == late ||
		early != NoWall && (early == late.Truncate(Millisecond) || early == late.Truncate(Second))
}

// Later reports whether w is after other by more than lost digits explain.
func (w Wall) Later(other Wall) bool { return w > other && !w.Same(other) }

// Append appends yyyy-MM-dd HH:mm:ss, and the fraction without its trailing zeros.
func (w Wall) Append(dst []byte) []byte {
	day := w.Day()
	return AppendDuration(append(day.Append(dst), ' '), int64(w-day.Start()))
}

// AppendDuration appends microseconds as a TIME: [-]HH:mm:ss, and the fraction without its trailing zeros.
func AppendDuration(dst []byte, length int64) []byte {
	micros := uint(length)
	if length < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	seconds := micros / Second
	h, m, s := seconds/3600, seconds/60%60, seconds%60
	if h >= 100 {
		dst = strconv.AppendUint(dst, uint64(h/100), 10)
	}
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(h%100)|':'<<16|twoDigits(m)<<24|':'<<40|twoDigits(s)<<48)
	if fraction := micros % Second; fraction != 0 {
		dst = append(dst, '.')
		for unit := uint(Second / 10); fraction != 0; fraction, unit = fraction%unit, unit/10 {
			dst = append(dst, digit(fraction/unit))
		}
	}
	return dst
}

// String is Append's spelling, or nothing for NoWall.
func (w Wall) String() string {
	if w == NoWall {
		return ""
	}
	return string(w.Append(nil))
}

// MarshalText is String.
func (w Wall) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (w *Wall) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*w = NoWall
		return nil
	}
	*w, err = Reader{}.Parse(text)
	return err
}
