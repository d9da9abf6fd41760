package clock

import (
	"bytes"
	"encoding/binary"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder settles dates that end in their year, such as 07/08/2019.
type DateOrder string

// The values of --date-order.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// A Reader reads dates and times in the spellings that databases, spreadsheets and people use.
type Reader struct {
	Zone  *Zone // for times that carry an offset
	Order DateOrder
}

var (
	errNotTime   = errors.New("not a date or a time such as 2019-07-31 10:00:00")
	errAmbiguous = errors.New("it could be day/month or month/day: say which with --date-order dmy or --date-order mdy")
	errShortYear = errors.New("a two-digit year leaves the date open: save the file with four-digit years")
	errMinutes   = errors.New("it could be yyyyMMddHHmm or milliseconds since 1970: spell it as 2019-07-31 10:00:00")
	errNanos     = errors.New("more than six digits of fraction, which MySQL cannot hold")
)

// Parse reads a date, with or without a time. MySQL's zero date gives NoWall.
func (r Reader) Parse(text []byte) (Wall, error) {
	if w, ok := ParseSQL(text); ok {
		return w, nil
	}
	return r.parseLoosely(string(bytes.TrimSpace(text)))
}

// ParseSQL reads only yyyy-MM-dd[ HH:mm:ss[.ffffff]] and yyyyMMdd, which is what programs write.
func ParseSQL(text []byte) (Wall, bool) {
	if len(text) < 19 {
		return parseBareDate(text)
	}
	w, ok := ParseSeconds((*[19]byte)(text))
	if len(text) == 19 || !ok {
		return w, ok
	}
	if text[19] != '.' || len(text) == 20 || len(text) > 26 {
		return 0, false
	}
	fraction, ok := digits(text[20:])
	for range 26 - len(text) {
		fraction *= 10
	}
	return w + Wall(fraction), ok
}

// ParseSeconds reads only yyyy-MM-dd HH:mm:ss.
func ParseSeconds(text *[19]byte) (Wall, bool) {
	// Each word is checked and converted whole: "yyyy-MM-", "dd HH:mm" and "HH:mm:ss". Adding
	// the room sets the top bit of a digit over 9, and of a separator that is not the right one.
	const dateMarks, dayMarks, timeMarks = 0x2d30302d30303030, 0x30303a3030203030, 0x30303a30303a3030
	const dateRoom, room = 0x7f76767f76767676, 0x76767f76767f7676
	a := binary.LittleEndian.Uint64(text[:]) ^ dateMarks
	b := binary.LittleEndian.Uint64(text[8:]) ^ dayMarks
	c := binary.LittleEndian.Uint64(text[11:]) ^ timeMarks
	if (a|b|c|(a+dateRoom)|(b+room)|(c+room))&0x8080808080808080 != 0 {
		return 0, false
	}
	a, b, c = a*10+a>>8, b*10+b>>8, c*10+c>>8
	pair := func(word uint64, at int) int { return int(uint8(word >> (8 * at))) }
	return civil(pair(a, 0)*100+pair(a, 2), pair(a, 5), pair(b, 0), pair(c, 0), pair(c, 3), pair(c, 6))
}

func parseBareDate(text []byte) (Wall, bool) {
	if len(text) == 10 && text[4] == '-' && text[7] == '-' {
		text = []byte{text[0], text[1], text[2], text[3], text[5], text[6], text[8], text[9]}
	}
	n, ok := digits(text)
	if !ok || len(text) != 8 {
		return 0, false
	}
	return civil(n/10000, n/100%100, n%100, 0, 0, 0)
}

func digits(text []byte) (n int, ok bool) {
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, true
}

func civil(year, month, day, hour, minute, second int) (Wall, bool) {
	if uint(month) > 12 || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	if uint(day-1) >= uint(months[month].length) {
		if leap := year%4 == 0 && (year%100 != 0 || year%400 == 0); !leap || month != 2 || day != 29 {
			return 0, false
		}
	}
	return Date(year, month, day).Start() + Wall(hour*3600+minute*60+second)*Second, true
}

// FromNumber reads a time that is stored as an integer: yyyyMMdd, yyyyMMddHHmmss,
// or seconds, milliseconds or microseconds since the epoch. For the years 1973 to
// 2286 their lengths tell them apart. Zero is the zero date.
func (r Reader) FromNumber(n int64) (Wall, error) {
	var at Instant
	_, couldBeMinutes := civil(int(n/1e8), int(n/1e6%100), int(n/1e4%100), int(n/100%100), int(n%100), 0)
	switch {
	case n >= 2000e8 && n < 2100e8 && couldBeMinutes:
		return 0, errMinutes
	case n == 0:
		return NoWall, nil
	case n >= 1e7 && n < 1e8:
		return orNotTime(civil(int(n/1e4), int(n/100%100), int(n%100), 0, 0, 0))
	case n >= 1e13 && n < 1e14:
		return orNotTime(civil(int(n/1e10), int(n/1e8%100), int(n/1e6%100), int(n/1e4%100), int(n/100%100), int(n%100)))
	case n >= 1e8 && n < 1e10:
		at = Instant(n * Second)
	case n >= 1e11 && n < 1e13:
		at = Instant(n * Millisecond)
	case n >= 1e14 && n < 1e16:
		at = Instant(n)
	default:
		return 0, errNotTime
	}
	if r.Zone == nil {
		return 0, ErrNoZone
	}
	return r.Zone.Wall(at), nil
}

func orNotTime(w Wall, ok bool) (Wall, error) {
	if !ok {
		return 0, errNotTime
	}
	return w, nil
}

var (
	// A date, then perhaps a time, AM or PM, and an offset.
	timeShape = regexp.MustCompile(`^(?i)(.+?)(?:(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s*([AP]M)?\s*(Z|UTC|[+-][01]\d(?::?[0-5]\d)?)?)?$`)
	dateShape = regexp.MustCompile(`^(\d{1,4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,4})日?$`)
	zeroShape = regexp.MustCompile(`^0000-?00-?00[ T:.0]*$`)
)

func (r Reader) parseLoosely(text string) (Wall, error) {
	if zeroShape.MatchString(text) {
		return NoWall, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return r.FromNumber(n)
	}
	parts := timeShape.FindStringSubmatch(text)
	if parts == nil {
		return 0, errNotTime
	}
	year, month, day, err := r.parseDate(parts[1])
	if err != nil {
		return 0, err
	}
	hour, half, offset := atoi(parts[2]), strings.ToUpper(parts[6]), strings.ToUpper(parts[7])
	if half != "" && hour > 12 {
		return 0, errNotTime
	}
	switch half {
	case "AM":
		hour %= 12
	case "PM":
		hour = hour%12 + 12
	}
	w, ok := civil(year, month, day, hour, atoi(parts[3]), atoi(parts[4]))
	if !ok {
		return 0, errNotTime
	}
	nanos := atoi((parts[5] + "000000000")[:9])
	if nanos%1000 != 0 {
		return 0, errNanos
	}
	w += Wall(nanos / 1000)
	if offset == "" {
		return w, nil
	}
	if r.Zone == nil {
		return 0, ErrNoZone
	}
	if offset[0] == '+' || offset[0] == '-' {
		hhmm := atoi((strings.ReplaceAll(offset, ":", "") + "00")[:5])
		w -= Wall(hhmm/100*Hour + hhmm%100*Minute)
	}
	return r.Zone.Wall(Instant(w)), nil
}

var namedMonths = []string{
	"20060102", "2-Jan-2006", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2006-Jan-2",
}

func (r Reader) parseDate(text string) (year, month, day int, err error) {
	parts := dateShape.FindStringSubmatch(text)
	if parts == nil {
		for _, layout := range namedMonths {
			if t, err := time.Parse(layout, text); err == nil {
				return t.Year(), int(t.Month()), t.Day(), nil
			}
		}
		return 0, 0, 0, errNotTime
	}
	first, second, third := atoi(parts[1]), atoi(parts[2]), atoi(parts[3])
	switch {
	case len(parts[1]) == 4:
		return first, second, third, nil
	case len(parts[3]) != 4:
		return 0, 0, 0, errShortYear
	case r.Order == DayFirst, r.Order == "" && (first > 12 || first == second):
		return third, second, first, nil
	case r.Order == MonthFirst, second > 12:
		return third, first, second, nil
	}
	return 0, 0, 0, errAmbiguous
}

// atoi reads digits that a pattern has matched; an absent group is zero.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
