package reconcile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

var (
	testDay = clock.Date(2019, 7, 31)
	noTimes = [2]clock.Wall{clock.NoWall, clock.NoWall}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cellOf(t *table.Type, text string) table.Cell {
	if text == "NULL" {
		return nil
	}
	return must((&table.Parser{}).Append(nil, t, []byte(text))).Cell(0)
}

func TestLedgerReportsWhatDiffers(t *testing.T) {
	money, text := table.Type{Kind: table.Decimal, Precision: 40, Scale: 2}, table.Type{}
	float, double := table.Type{Kind: table.Float, Bits: 32}, table.Type{Kind: table.Float, Bits: 64}
	for _, c := range []struct {
		amount Amount
		a, b   string
		want   string // the two values and the difference; empty if they agree
	}{
		{Amount{Type: &money, Numeric: true}, "50", "100", "50.00|100.00|-50.00"},
		{Amount{Type: &money, Numeric: true}, "12345678901234567890123.01", "12345678901234567890123", "12345678901234567890123.01|12345678901234567890123.00|0.01"},
		{Amount{Type: &money, Numeric: true}, "NULL", "0", "|0.00|0.00"},
		{Amount{Type: &money, Numeric: true}, "NULL", "NULL", ""},
		{Amount{Type: &money, Numeric: true, Tolerance: table.NewNumber(1, 2)}, "1.00", "1.01", ""},
		{Amount{Type: &money, Numeric: true, Tolerance: table.NewNumber(1, 2)}, "1.00", "1.02", "1.00|1.02|-0.02"},
		{Amount{Type: &money, Numeric: true, Tolerance: table.NewNumber(1, 0)}, "0.01", "NULL", "0.01||0.01"},
		{Amount{Type: &money, Numeric: true, Masked: true}, "NULL", "3", "***|***|***"},
		{Amount{Type: &text, Numeric: true}, "100.0", "1E2", ""},
		{Amount{Type: &text, Numeric: true}, "", "0", "|0|0"},
		{Amount{Type: &text}, "OPEN", "SETTLED", "OPEN|SETTLED|"},
		{Amount{Type: &double, Numeric: true}, "0.3", "0.1", "0.3|0.1|0.2"},
		{Amount{Type: &float, Numeric: true}, "1234.57", "1234.5677", ""}, // an extract has six digits of a FLOAT
		{Amount{Type: &float, Numeric: true}, "1234.58", "1234.5677", "1234.58|1234.5677|0.0123"},
	} {
		var got string
		c.amount.Name = "amount"
		l := newLedger(testDay, []Amount{c.amount}, func(f *Finding) error {
			if f.Column != "" {
				got = fmt.Sprintf("%s|%s|%s", f.Values[0], f.Values[1], f.Difference)
			}
			return nil
		})
		l.cells[0][0], l.cells[1][0] = cellOf(c.amount.Type, c.a), cellOf(c.amount.Type, c.b)
		l.begin([]byte("1"), 1, noTimes, false)
		if err := l.reportAmounts(Conflict, nil); err != nil || got != c.want || l.Tally.Findings != 1 {
			t.Errorf("%s against %s as %s: %q in %d findings (%v), want %q in one", c.a, c.b, c.amount.Type, got, l.Tally.Findings, err, c.want)
		}
	}
}

func TestKeyCountsOnceUnderItsWorst(t *testing.T) {
	l := newLedger(testDay, nil, nil)
	l.begin([]byte("1"), 1, noTimes, false)
	l.count(Drift, (testDay + 1).Start())
	l.count(AmbiguousOrder, (testDay+1).Start()-1)
	l.count(LostVersion, clock.NoWall)
	totals := l.Tally.Totals(testDay, nil)
	if want := map[Severity]int64{Suspect: 1, Repaired: 0, Expected: 0}; !reflect.DeepEqual(totals.KeysBySeverity, want) {
		t.Errorf("keys by severity are %v", totals.KeysBySeverity)
	}
	if want := []CauseCount{{AmbiguousOrder, 1}, {LostVersion, 1}, {Drift, 1}}; !slices.Equal(totals.Causes, want) {
		t.Errorf("causes are %v", totals.Causes)
	}
	if totals.Hours[25][Expected] != 1 || totals.Hours[24][Suspect] != 1 || totals.Hours[0][Repaired] != 1 {
		t.Errorf("hours are %v", totals.Hours)
	}
}

// Keys are dealt to any number of ledgers, whose tallies travel as JSON and merge to the sums worked out here.
func TestTalliesMerge(t *testing.T) {
	cents := &table.Type{Kind: table.Int, Bits: 64}
	amounts := []Amount{{Name: "cents", Type: cents, Numeric: true}}
	var first Totals
	for _, workers := range []int{1, 2, 7} {
		random, ledgers := rand.New(rand.NewPCG(1, 1)), make([]ledger, workers)
		for i := range ledgers {
			ledgers[i] = newLedger(testDay, amounts, func(*Finding) error { return nil })
		}
		var net, gross int64
		var sizes []float64
		for key := range 5000 {
			l, by := &ledgers[key%workers], (1+random.Int64N(999))*int64(1-key%2*2)
			net, gross, sizes = net+by, gross+max(by, -by), append(sizes, float64(max(by, -by)))
			l.cells[0][0], l.cells[1][0] = cellOf(cents, fmt.Sprint(by)), cellOf(cents, "0")
			l.add(offlineTotal, l.cells[0])
			l.begin(fmt.Append(nil, key), 1, noTimes, false)
			l.count(Conflict, testDay.Start()+clock.Wall(key)*clock.Minute)
			l.Tally.addLosses([]int{key % 90 * 5})
			if err := l.reportAmounts(Conflict, nil); err != nil {
				t.Fatal(err)
			}
		}
		merged := NewTally(1)
		for _, l := range ledgers {
			var sent Tally
			if err := json.Unmarshal(must(json.Marshal(l.Tally)), &sent); err != nil {
				t.Fatal(err)
			}
			merged.Merge(&sent)
		}
		totals := merged.Totals(testDay, amounts)
		suspect := totals.Amounts[0].Differences[Suspect]
		if got, want := fmt.Sprint(totals.Amounts[0].Offline, suspect.Keys, suspect.Net, suspect.Gross), fmt.Sprint(net, 5000, net, gross); got != want {
			t.Errorf("%d workers: total, keys, net and gross are %s, want %s", workers, got, want)
		}
		slices.Sort(sizes)
		slices.Reverse(sizes)
		if !slices.EqualFunc(totals.Largest, sizes[:LargestKept], func(f *Finding, size float64) bool { return f.Size == size }) {
			t.Errorf("%d workers did not keep the largest findings", workers)
		}
		if workers == 1 {
			first = totals
		} else if !reflect.DeepEqual(totals, first) {
			t.Errorf("%d workers give other totals than one", workers)
		}
	}
}

func TestOutagesCountEachKeyOnce(t *testing.T) {
	tally := NewTally(0)
	for _, minutes := range [][]int{{843, 842, 842}, {846, 1200}, {849}, {853}} {
		tally.addLosses(minutes)
	}
	var got []string
	for _, o := range tally.outages(testDay) {
		got = append(got, fmt.Sprint(o.From.Time().Format("15:04"), o.To.Time().Format("-15:04 "), o.Keys, o.Losses))
	}
	if want := []string{"14:02-14:09 3 5", "14:13-14:13 1 1", "20:00-20:00 1 1"}; !slices.Equal(got, want) {
		t.Errorf("outages are %q, want %q", got, want)
	}
}

func TestPerAmount(t *testing.T) {
	amounts := []Amount{{Name: "principal=amount", Aliases: []string{"principal", "amount"}}, {Name: "interest"}}
	for settings, want := range map[string]string{
		"0.01": "[0.01 0.01]", "Interest=1,2": "[2 1]", "amount=3": "[3 <nil>]", "principal=amount=4": "[4 <nil>]",
		"-1": "is not an amount", "fee=1": "names a column that is not compared",
	} {
		numbers, err := PerAmount("--tolerance", amounts, strings.Split(settings, ","))
		if got := fmt.Sprint(numbers, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", settings, got, want)
		}
	}
}

func TestEveryCauseIsExplained(t *testing.T) {
	for cause := NoCause + 1; cause < causeCount; cause++ {
		if cause.String() == "" || !strings.HasSuffix(cause.Meaning(), ".") || !strings.HasSuffix(cause.Advice(), ".") {
			t.Errorf("cause %d lacks its name, its meaning or its advice", cause)
		}
	}
}
