package spool

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/bucket"
	"dayclose/internal/clock"
)

func TestEachDayGetsItsRecordsWhetherOrNotTheySpill(t *testing.T) {
	for _, limit := range []int{1, 1000, 1 << 20} {
		s, rng := newSpool[clock.Day](bucket.NewBudget(1<<30, 2, t.TempDir()), limit), rand.New(rand.NewPCG(1, 2))
		defer s.Close()
		want := map[clock.Day][]string{}
		for i := range 3000 {
			day, record := clock.Day(rng.IntN(5)*7), fmt.Sprint(i, strings.Repeat("\n", rng.IntN(200)))
			want[day] = append(want[day], record)
			if err := s.Add(rng.IntN(2), day, []byte(record)); err != nil {
				t.Fatal(err)
			}
		}
		if days := s.Piles(); !slices.Equal(days, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("limit %d: days %v", limit, days)
		}
		for day, records := range want {
			var got []string
			err := s.Each(day, func(record []byte) error {
				got = append(got, string(record))
				return nil
			})
			slices.Sort(got)
			if slices.Sort(records); err != nil || !slices.Equal(got, records) {
				t.Errorf("limit %d, day %v: %d records of %d, error %v", limit, day, len(got), len(records), err)
			}
		}
	}
}

func TestFewLinesAreWrittenInOrder(t *testing.T) {
	lines := NewLines(bucket.NewBudget(1<<30, 2, t.TempDir()))
	defer lines.Close()
	for i, line := range []string{"10\n", "9\n", "100\n", "2\n"} {
		if err := lines.Add(i%2, []byte(line)); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := lines.Write(&out, []byte("id\n")); err != nil || out.String() != "id\n2\n9\n10\n100\n" || lines.Count() != 4 {
		t.Errorf("wrote %q of %d lines, error %v", out.String(), lines.Count(), err)
	}
}
