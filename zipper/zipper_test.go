package zipper

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/table"
	"dayclose/sources"
)

var shape = &sources.Shape{
	Schema:    table.Schema{{Name: "note", Type: table.Type{Kind: table.Text}}, {Name: "update_time", Type: table.Type{Kind: table.DateTime}}},
	UpdatedAt: 1, CreatedAt: -1, Parser: &table.Parser{},
}

func at(day clock.Day, hour int) clock.Wall { return day.Start() + clock.Wall(hour*clock.Hour) }

func row(note string, changed clock.Wall) table.Row {
	if changed == clock.NoWall {
		return table.Row{}.AppendString(note).AppendNull()
	}
	return table.Row{}.AppendString(note).AppendInt(int64(changed))
}

func put(day clock.Day, note string, changed clock.Wall) Change {
	return Change{Day: day, Row: row(note, changed), Changed: changed}
}

func del(day clock.Day, changed clock.Wall) Change {
	return Change{Day: day, Row: row("", changed), Changed: changed, Deleted: true}
}

func spell(history []Version) (text string) {
	for _, v := range history {
		end := fmt.Sprint(int(v.End))
		if v.End == Open {
			end = ""
		}
		text += fmt.Sprintf("%s[%d,%s)", v.Row.Cell(0), v.Start, end)
	}
	return text
}

func TestApply(t *testing.T) {
	first, none := put(1, "a", at(1, 10)), clock.NoWall
	for name, c := range map[string]struct {
		changes   []Change
		snapshots []clock.Day
		want      string
	}{
		"unchanged":                     {[]Change{first, put(2, "a", at(1, 10))}, nil, "a[1,)"},
		"changed":                       {[]Change{first, put(3, "b", at(3, 0))}, nil, "a[1,3)b[3,)"},
		"changed without its time":      {[]Change{first, put(2, "b", at(1, 10))}, nil, "a[1,2)b[2,)"},
		"late and newer":                {[]Change{first, put(2, "b", at(1, 11))}, nil, "a[1,2)b[2,)"},
		"late and older":                {[]Change{first, put(2, "b", at(1, 9))}, nil, "a[1,)"},
		"older than a drifted row":      {[]Change{put(1, "a", at(2, 5)), put(2, "b", at(2, 1))}, nil, "a[1,2)b[2,)"},
		"no time":                       {[]Change{first, put(2, "b", none)}, nil, "a[1,2)b[2,)"},
		"deleted, and inserted again":   {[]Change{first, del(2, at(2, 0)), put(4, "b", at(4, 0))}, nil, "a[1,2)b[4,)"},
		"delete of nothing":             {[]Change{del(2, at(2, 0))}, nil, ""},
		"late delete of an older row":   {[]Change{first, del(2, at(1, 9))}, nil, "a[1,)"},
		"row from the day of deletion":  {[]Change{first, del(2, at(2, 0)), put(5, "b", at(2, 23))}, nil, "a[1,2)"},
		"row from a day of replacement": {[]Change{first, put(2, "b", at(2, 1)), del(3, at(3, 0)), put(5, "b", at(2, 1))}, nil, "a[1,2)b[2,3)b[5,)"},
		"absent from a snapshot":        {[]Change{first, put(4, "a", at(1, 10))}, []clock.Day{1, 2, 3, 4, 6}, "a[1,2)a[4,6)"},
		"outdated in a snapshot":        {[]Change{first, put(2, "b", at(1, 9))}, []clock.Day{2}, "a[1,)"},
		"line break lost on the way":    {[]Change{put(1, "a\nb", at(1, 10)), put(2, "ab", at(1, 10))}, nil, "a\nb[1,)"},
		"line break taken out":          {[]Change{put(1, "a\nb", none), put(2, "ab", none)}, nil, "a\nb[1,2)ab[2,)"},
	} {
		history, _, err := (&Rule{shape, c.snapshots}).Apply(nil, c.changes)
		if got := spell(history); err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

// Winding back to any day and replaying gives the same history, also where the versions
// that ended earlier are left out until LooksBackTo asks for them.
func TestReplayFromAnyDay(t *testing.T) {
	const days = 12
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var changes []Change
		var snapshots []clock.Day
		for day := range clock.Day(days) {
			if random.IntN(8) == 0 {
				snapshots = append(snapshots, day)
			}
			switch changed := at(day-clock.Day(random.IntN(4)), random.IntN(3)); random.IntN(4) {
			case 0:
				changes = append(changes, del(day, changed))
			case 1, 2:
				changes = append(changes, put(day, fmt.Sprint(random.IntN(2)), changed))
			}
		}
		whole, _, _ := (&Rule{shape, snapshots}).Apply(nil, changes)
		Check(whole, func(_ Version, fault Fault) { t.Fatalf("%s in %s", fault, spell(whole)) })

		from := clock.Day(random.IntN(days))
		rule := &Rule{shape, slices.DeleteFunc(snapshots, func(day clock.Day) bool { return day < from })}
		changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Day < from })
		since := func(history []Version, end clock.Day) []Version {
			return slices.DeleteFunc(slices.Clone(history), func(v Version) bool { return v.End < end })
		}
		var unread []clock.Day
		for _, v := range whole {
			if v.End < from {
				unread = append(unread, v.End)
			}
		}
		got, _, _ := rule.Apply(WindBack(nil, since(whole, from), from), changes)
		if needs := LooksBackTo(changes, unread); needs != Open {
			got, _, _ = rule.Apply(WindBack(nil, since(whole, needs), from), changes)
		}
		if FirstDifference(since(got, from), since(whole, from)) != Open {
			t.Fatalf("from day %d: got %s, want %s", from, spell(got), spell(whole))
		}
	}
}

func TestRepairLeavesAHistoryAndAccountsForEachVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var history []Version
		for i := range random.IntN(5) {
			v := Version{clock.Day(random.IntN(8)), clock.Day(random.IntN(12)), row(fmt.Sprint(i), at(0, random.IntN(2)))}
			if v.End > 8 {
				v.End = Open
			}
			history = append(history, v)
		}
		Sort(history)
		faults, dropped, mends := 0, 0, 0
		Check(history, func(Version, Fault) { faults++ })
		repaired := Repair(shape, slices.Clone(history), func(m Mend) {
			if mends++; m.Dropped {
				dropped++
			}
		})
		if len(repaired)+dropped != len(history) || (faults == 0) != (mends == 0) {
			t.Fatalf("%s, with %d faults, became %s in %d mends", spell(history), faults, spell(repaired), mends)
		}
		for day := range clock.Day(10) {
			if on := slices.DeleteFunc(slices.Clone(repaired), func(v Version) bool { return !v.On(day) }); len(on) > 1 {
				t.Fatalf("%s became %s", spell(history), spell(repaired))
			}
		}
	}
}

func TestEvolve(t *testing.T) {
	for _, c := range []struct {
		have, got string
		want      Fit
	}{
		{"int", "bigint", Widens}, {"bigint", "int", Narrows}, {"bigint", "bigint unsigned", Widens},
		{"decimal(10,2)", "decimal(12,4)", Widens}, {"decimal(10,2)", "decimal(10,4)", Narrows},
		{"int", "decimal(12,2)", Widens}, {"int", "decimal(10,2)", Narrows}, {"decimal(19,0)", "bigint", Narrows},
		{"float", "double", Widens}, {"date", "datetime", Widens}, {"datetime", "date", Narrows},
		{"varchar(10)", "text", Fits}, {"int", "varchar(20)", Widens}, {"varchar(20)", "int", Narrows},
		{"decimal(10,2)", "double", Unrelated}, {"enum('a')", "enum('a','b')", Fits},
	} {
		declared, err := ddl.Parse(fmt.Appendf(nil, "CREATE TABLE t (a %s, b %s, PRIMARY KEY (a)) ENGINE=InnoDB", c.have, c.got), "")
		if err != nil {
			t.Fatal(err)
		}
		if _, fit := Evolve(declared.Columns[0].Type, declared.Columns[1].Type); fit != c.want {
			t.Errorf("%s to %s: got %d, want %d", c.have, c.got, fit, c.want)
		}
	}
}
