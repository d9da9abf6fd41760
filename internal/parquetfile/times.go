package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

const (
	int96Bytes    = 12
	julianDay1970 = 2440588
	zoneKey       = "writer.time.zone"
	// maxSeconds is past the year 9999, and leaves room in an int64 of microseconds.
	maxSeconds int64 = 1e12
)

var (
	errYear  = errors.New("the time's year is not between 0 and 9999")
	errNanos = errors.New("the time has more than six digits of fraction, which MySQL cannot hold")
	utc, _   = clock.LoadZone("+00:00")
	// Hive 2 and its contemporaries.
	oldParquetMR = regexp.MustCompile(`^parquet-mr($| \(| version 1\.\d\.)`)
)

// An origin is what a footer tells of the program that wrote it, on which the meaning of times depends.
type origin struct {
	dayclose, impala bool
	avro             bool        // written through Avro, as Sqoop does
	utcInt96         bool        // INT96 is an instant, not a wall clock reading
	zone             *clock.Zone // in which INT96 was made from a reading, if that is recorded
	zoneErr          error
	// Whether values were counted by Java's old classes.
	oldDates, oldStamps, oldInt96 bool
}

func writerOf(meta *metadata.FileMetaData) *origin {
	name, entries := meta.GetCreatedBy(), meta.KeyValueMetadata()
	has := func(key string) bool { return entries.FindValue(key) != nil }
	o := &origin{
		dayclose: strings.Contains(name, "dayclose"),
		impala:   strings.HasPrefix(name, "impala"),
		avro:     has("parquet.avro.schema") || has("avro.schema"),
		utcInt96: strings.HasPrefix(name, "parquet-mr"),
	}
	if !o.utcInt96 {
		return o
	}
	if spark := entries.FindValue("org.apache.spark.version"); spark != nil {
		o.oldDates = strings.HasPrefix(*spark, "2.") || has("org.apache.spark.legacyDateTime")
		o.oldInt96 = strings.HasPrefix(*spark, "2.") || strings.HasPrefix(*spark, "3.0.") || has("org.apache.spark.legacyINT96")
		o.oldStamps = o.oldDates
		return o
	}
	o.oldDates, o.oldInt96 = oldParquetMR.MatchString(name), !has(zoneKey)
	if zone := entries.FindValue(zoneKey); zone != nil {
		offset := strings.NewReplacer("GMT+", "+", "GMT-", "-", "UTC+", "+", "UTC-", "-").Replace(*zone)
		if o.zone, o.zoneErr = clock.LoadZone(offset); o.zoneErr != nil {
			o.zoneErr = fmt.Errorf("the file's %s is %q, which is no zone that dayclose knows; write its times as strings", zoneKey, *zone)
		}
	}
	return o
}

// wall reads a value of formDate, formStamp or formInt96.
func (c *storedColumn) wall(value []byte, zone *clock.Zone) (clock.Wall, error) {
	by := c.writer
	switch c.form {
	case formDate:
		day := clock.Day(signed(value))
		if day < clock.FirstDay-2 || day > clock.LastDay {
			return 0, errYear
		}
		if by.oldDates {
			return utc.JavaWall(clock.Instant(day.Start())), nil
		}
		return day.Start(), nil
	case formStamp:
		micros, err := toMicros(signed(value), c.perSecond)
		if err != nil || !c.instant {
			return clock.Wall(micros), err
		}
		return wallAt(clock.Instant(micros), zone, by.oldStamps)
	}
	days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianDay1970
	micros, err := toMicros(signed(value[:8]), 1e9)
	if days > maxSeconds/86400 || days < -maxSeconds/86400 {
		return 0, errYear
	}
	micros += days * clock.DayLength
	switch {
	case err != nil, !by.utcInt96:
		return clock.Wall(micros), err
	case by.zoneErr != nil:
		return 0, by.zoneErr
	case by.zone != nil:
		zone = by.zone
	}
	return wallAt(clock.Instant(micros), zone, by.oldInt96)
}

func (c *storedColumn) bareInt64() bool {
	return c.form == formSigned && c.width == 8 && c.natural.Kind == table.Int
}

// wallOfInteger reads a bare INT64 in a column that the schema calls a time. Sqoop stores
// epoch milliseconds so. In other programs' files, numbers that would make those a time in
// January 1970 or the 27th century are read as clock.Reader.FromNumber reads them.
func (c *storedColumn) wallOfInteger(n int64, reader clock.Reader) (clock.Wall, error) {
	if !c.writer.avro && (n >= 19e6 && n < 22e6 || n == 99991231 || n >= 1e9 && n < 1e10 || n >= 19e12 && n < 1e14 || n >= 1e15) {
		return reader.FromNumber(n)
	}
	micros, err := toMicros(n, 1e3)
	if err != nil {
		return 0, err
	}
	return wallAt(clock.Instant(micros), reader.Zone, true)
}

func toMicros(n, perSecond int64) (int64, error) {
	switch {
	case perSecond == 1e9 && n%1000 != 0:
		return 0, errNanos
	case perSecond == 1e9:
		return n / 1000, nil
	case n > maxSeconds*perSecond || n < -maxSeconds*perSecond:
		return 0, errYear
	case perSecond == 1e3:
		return n * 1000, nil
	}
	return n, nil
}

// wallAt gives the reading that an instant was made from, by Java's old classes if oldJava is set.
func wallAt(at clock.Instant, zone *clock.Zone, oldJava bool) (clock.Wall, error) {
	if zone == nil {
		return 0, clock.ErrNoZone
	}
	if oldJava {
		return zone.JavaWall(at), nil
	}
	return zone.Wall(at), nil
}

// appendInt96 appends the instant at which the zone's clock showed w.
func appendInt96(dst []byte, w clock.Wall, zone *clock.Zone) ([]byte, error) {
	at := zone.Instant(w)
	if zone.Wall(at) != w {
		return dst, fmt.Errorf("the clock in %s skipped %q, so INT96 cannot hold it; check --tz, or use --time-encoding text", zone, w)
	}
	if at < clock.JavaZonesBegin {
		return dst, fmt.Errorf("Hive and Spark read an INT96 as early as %q differently; use --time-encoding text", w)
	}
	day := clock.Wall(at).Day()
	dst = binary.LittleEndian.AppendUint64(dst, uint64(clock.Wall(at)-day.Start())*1000)
	return binary.LittleEndian.AppendUint32(dst, uint32(day+julianDay1970)), nil
}
