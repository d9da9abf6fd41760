package clock

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"dayclose/internal/usage"
)

const sqlLayout = "2006-01-02 15:04:05.999999"

func zone(t *testing.T, name string) *Zone {
	t.Helper()
	z, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestEveryDay(t *testing.T) {
	for day := FirstDay; day <= LastDay; day++ {
		want := time.Unix(int64(day)*86400, 0).UTC()
		if year, month, n := want.Date(); Date(year, int(month), n) != day || (day.Start()+DayLength-1).Day() != day {
			t.Fatal(want)
		}
	}
	if FirstDay.String() != "0000-01-01" || LastDay.Compact() != "99991231" {
		t.Error(FirstDay, LastDay)
	}
}

func TestSpellingAgreesWithTheTimePackage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 50000 {
		w := FirstDay.Start() + Wall(random.Int64N(int64((LastDay + 1 - FirstDay).Start())))
		w = w.Truncate([]int64{1, 100, Millisecond, Second}[i%4])
		want := time.UnixMicro(int64(w)).UTC().Format(sqlLayout)
		if back, ok := ParseSQL([]byte(want)); w.String() != want || !ok || back != w {
			t.Fatalf("%s is spelled %s and read as %s", want, w, back)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"2019-07-31 10:00:00.0", "2019-02-29 00:00:00", "2000-02-29", "20190731", "2019-07-31 24:00:00", "2019-07-31 10:00:0:", "7/31/2019 1:00 PM",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Reader{}.Parse([]byte(text))
		got, ok := ParseSQL([]byte(text))
		for _, layout := range []string{"20060102", time.DateOnly, time.DateTime} {
			for digits := range 7 {
				// Spelling it again leaves out what only the time package is lenient about.
				exact := strings.TrimSuffix(layout+"."+strings.Repeat("0", digits), ".")
				if want, err := time.Parse(exact, text); err == nil && want.Format(exact) == text && (digits == 0 || layout == time.DateTime) {
					if !ok || int64(got) != want.UnixMicro() {
						t.Errorf("%q gives %s, %t", text, got, ok)
					}
					return
				}
			}
		}
		if ok {
			t.Errorf("%q gives %s, but is no time", text, got)
		}
	})
}

func TestOtherSpellings(t *testing.T) {
	r := Reader{Zone: zone(t, "Asia/Shanghai")}
	for want, spellings := range map[string][]string{
		"2019-07-31 20:00:00": {
			" 2019/7/31 20:00 ", "2019年7月31日 20:00:00", "31.07.2019 20:00", "7/31/2019 8:00 PM", "31-Jul-2019 20:00", "Jul 31, 2019, 8:00 pm",
			"2019-07-31T12:00:00Z", "2019-07-31 08:30:00-03:30", "2019-07-31T20:00:00.000000000+08", "20190731200000",
			"1564574400", "1564574400000", "1564574400000000",
		},
		"2019-07-31 00:00:00": {"20190731", "7/31/2019 12:00 AM"},
		"":                    {"0000-00-00", "0000-00-00 00:00:00.000", "0"},
	} {
		for _, text := range spellings {
			if got, err := r.Parse([]byte(text)); err != nil || got.String() != want {
				t.Errorf("%q gives %s, %v", text, got, err)
			}
		}
	}
	for text, want := range map[string]error{
		"07/08/2019": errAmbiguous, "31/07/19": errShortYear, "2019-07-31 10:00:00.1234567": errNanos, "201907312000": errMinutes,
		"2019-02-30": errNotTime, "2019-00-01": errNotTime, "43677": errNotTime, "2019-07-31 13:00 PM": errNotTime, "2019-07-31T10:00:00+99:99": errNotTime,
		"-1564574400000": errNotTime, "": errNotTime, "2019-07-31T12:00:00Z": ErrNoZone, "1564574400": ErrNoZone,
	} {
		if got, err := (Reader{}).Parse([]byte(text)); err != want {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
	for order, want := range map[DateOrder]Day{DayFirst: Date(2019, 8, 7), MonthFirst: Date(2019, 7, 8)} {
		if got, err := (Reader{Order: order}).Parse([]byte("07/08/2019")); err != nil || got.Day() != want {
			t.Errorf("%s gives %s, %v", order, got, err)
		}
	}
}

func TestLostDigits(t *testing.T) {
	const full = Wall(-5*Second + 123456)
	for other, same := range map[Wall]bool{full: true, full - 456: true, full - 123456: true, full - 1: false, full + 544: false, NoWall: false} {
		if full.Same(other) != same || other.Same(full) != same || full.Later(other) != (!same && other < full) {
			t.Errorf("%s and %s", full, other)
		}
	}
}

func TestZonesAgreeWithTheTimePackage(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, name := range []string{"UTC", "Asia/Shanghai", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe", "Europe/Dublin"} {
		z := zone(t, name)
		instants := []Instant{tabledUntil - 1, tabledUntil}
		for _, start := range z.starts {
			instants = append(instants, start-1, start)
		}
		for range 20000 {
			instants = append(instants, Instant(random.Int64N(8e15)-3e15))
		}
		for _, at := range instants {
			if want := time.UnixMicro(int64(at)).In(z.location).Format(sqlLayout); z.Wall(at).String() != want {
				t.Fatalf("%s: %s, want %s", name, z.Wall(at), want)
			}
		}
		for day := Date(1985, 1, 1); day < Date(2030, 1, 1); day++ {
			if start := z.Start(day); z.Wall(start).Day() != day || z.Wall(start-1).Day() != day-1 {
				t.Fatalf("%s: %s starts at %s", name, day, z.Wall(start))
			}
		}
	}
}

func TestZoneNames(t *testing.T) {
	if got := zone(t, "-03:30").Wall(0).String(); got != "1969-12-31 20:30:00" {
		t.Error(got)
	}
	for _, name := range []string{"Local", "Shanghai", "+8"} {
		if _, err := LoadZone(name); !usage.Is(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestJavaWall(t *testing.T) {
	// What java.sql.Timestamp.valueOf(reading).getTime() gives in OpenJDK 17.
	for _, c := range []struct {
		zone, reading string
		millis        int64
	}{
		{"Asia/Shanghai", "0001-01-01 00:00:00", -62135798400000},
		{"Asia/Shanghai", "1000-01-01 00:00:00", -30609820800000},
		{"Asia/Shanghai", "1500-03-01 12:00:00", -14825793600000},
		{"Asia/Shanghai", "1582-10-04 23:59:59", -12219321601000},
		{"Asia/Shanghai", "1582-10-15 00:00:00", -12219321600000},
		{"Asia/Shanghai", "1899-12-30 00:00:00", -2209190400000},
		{"Asia/Shanghai", "1900-01-01 00:00:00", -2209017600000},
		{"Asia/Shanghai", "1900-06-01 00:00:00", -2195971543000},
		{"Asia/Shanghai", "1901-06-01 00:00:00", -2164435200000},
		{"Asia/Shanghai", "1988-07-01 00:00:00", 583686000000},
		{"Asia/Shanghai", "2050-07-01 00:00:00", 2540217600000},
		{"Asia/Shanghai", "9999-12-31 23:59:59", 253402271999000},
		{"America/New_York", "1000-01-01 00:00:00", -30609774000000},
		{"America/New_York", "1900-01-01 00:00:00", -2208970800000},
		{"Australia/Sydney", "1000-01-01 00:00:00", -30609828000000},
		{"Australia/Sydney", "1900-01-01 00:00:00", -2209024800000},
	} {
		if got := zone(t, c.zone).JavaWall(Instant(c.millis * Millisecond)); got.String() != c.reading {
			t.Errorf("%s %s: %s", c.zone, c.reading, got)
		}
	}
}

func TestParseSeconds_AgreesWithTheTimePackageOnAnyOneWrongByte(t *testing.T) {
	for _, whole := range []string{"2020-02-29 23:59:59", "1900-12-30 00:00:00", "0000-10-01 19:09:50"} {
		for at := range whole {
			for b := range 256 {
				text := [19]byte([]byte(whole))
				text[at] = byte(b)
				want, err := time.Parse(time.DateTime, string(text[:]))
				valid := err == nil && want.Format(time.DateTime) == string(text[:])
				if got, ok := ParseSeconds(&text); ok != valid || ok && int64(got) != want.UnixMicro() {
					t.Fatalf("%q: got %d, %v; want %v, %v", text, got, ok, want, err)
				}
			}
		}
	}
}
