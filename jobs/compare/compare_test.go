package compare_test

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/rs/zerolog"

	"dayclose/jobs"
	"dayclose/jobs/compare"
	"dayclose/reconcile"
	"dayclose/reports"
	"dayclose/sources"
)

var formats = map[string]func(*testing.T, string, []row){
	"csv": writeCSV,
	"parquet": func(t *testing.T, path string, rows []row) {
		t.Helper()
		writeParquet(t, path, rows, arrow.BinaryTypes.String)
	},
	"parquet-stamp": func(t *testing.T, path string, rows []row) {
		t.Helper()
		writeParquet(t, path, rows, &arrow.TimestampType{Unit: arrow.Microsecond})
	},
}

func setUp(t *testing.T, sides [2][]row, format [2]string, on ...string) (*jobs.Env, compare.Options) {
	t.Helper()
	dir, o := t.TempDir(), jobs.Defaults[compare.Options]()
	o.Date, o.On, o.Amounts, o.Out = day, on, []string{"amount"}, filepath.Join(dir, "out")
	for i, rows := range sides {
		for part := range 3 {
			path := filepath.Join(dir, fmt.Sprintf("%d-%d", i, part))
			formats[format[i]](t, path, rows[len(rows)*part/3:len(rows)*(part+1)/3])
			o.Sides[i].Paths = append(o.Sides[i].Paths, path)
		}
	}
	env, err := (&jobs.Resources{Memory: "16MiB", Workers: 2}).NewEnv(zerolog.Nop())
	check(t, err)
	return env, o
}

// findings reads the CSV back in the oracle's form.
func findings(t *testing.T, summary *reports.Summary) (found []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(summary.Output, reports.CSVFile))
	check(t, err)
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	check(t, err)
	for _, line := range lines[1:] {
		found = append(found, strings.Join(slices.Concat(line[:2], line[4:7], line[8:10]), "|"))
	}
	slices.Sort(found)
	return found
}

func requireSame(t *testing.T, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%d findings, want %d; first to differ:\n got %v\nwant %v", len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

func byID(r row) string { return strconv.FormatInt(r.id, 10) }

// The same rows go row by row through text and in batches through Parquet, sorted and not.
func TestAgainstOracle(t *testing.T) {
	pairs := [][2]string{{"csv", "csv"}, {"parquet", "parquet"}, {"parquet-stamp", "parquet"}, {"csv", "parquet-stamp"}}
	for seed := range 16 {
		format, shuffled, composite := pairs[seed%4], seed&4 != 0, seed&8 != 0
		t.Run(fmt.Sprintf("%v shuffled=%t composite=%t", format, shuffled, composite), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			sides := tables(random, 2000+9000*(seed/13)) // the last ones overflow the combiner
			if shuffled {
				random.Shuffle(len(sides[0]), reflect.Swapper(sides[0]))
			}
			name, on := byID, []string{"id"}
			if composite {
				spelling := `["%d","%d"]`
				if !slices.Contains(format[:], "csv") {
					spelling = `[%d,%d]`
				}
				name, on = func(r row) string { return fmt.Sprintf(spelling, r.id, r.term) }, []string{"id", "term"}
			}
			env, o := setUp(t, sides, format, on...)
			tolerance := big.NewRat(int64(seed%3), 100)
			o.Tolerance = []string{spell(tolerance)}
			summary, err := compare.Run(t.Context(), env, o)
			check(t, err)
			want, keys := oracle(sides, name, tolerance)
			requireSame(t, findings(t, summary), want)
			if summary.Keys != int64(keys) || len(summary.KeysByCause) != 4 {
				t.Errorf("%d keys with causes %v, want %d and all four causes", summary.Keys, summary.KeysByCause, keys)
			}
			for side, got := range []fmt.Stringer{summary.Amounts[0].Left, summary.Amounts[0].Right} {
				total := new(big.Rat)
				for _, r := range sides[side] {
					if n, ok := new(big.Rat).SetString(r.amount); ok && !r.deleted {
						total.Add(total, n)
					}
				}
				if got.String() != spell(total) {
					t.Errorf("side %d totals %s, want %s", side, got, spell(total))
				}
			}
		})
	}
}

// Another engine scans slices apart, shuffles the records itself, and sends tallies as JSON.
func TestStepsApart(t *testing.T) {
	sides := tables(rand.New(rand.NewPCG(1, 2)), 2000)
	env, o := setUp(t, sides, [2]string{"parquet", "csv"}, "id")
	job, err := compare.Plan(t.Context(), env, o)
	check(t, err)
	groups := map[string][][]byte{}
	add := func(group, record []byte) error {
		groups[string(group)] = append(groups[string(group)], slices.Clone(record))
		return nil
	}
	var scanned [2]compare.Scanned
	for task := range 2 * 4 {
		counted, err := job.Scan(t.Context(), task/4, sources.Scan{Workers: 1, Slice: task % 4, Slices: 4}, func(int) func(_, _ []byte) error { return add })
		check(t, err)
		scanned[task/4].Add(counted)
	}
	out, err := job.Begin(t.Context())
	check(t, err)
	defer out.Close()
	tally := reconcile.NewTally(1)
	for group, records := range groups {
		comparer, sent := reconcile.NewComparer(&job.Comparison, out.Reports.Worker(0).Add), &reconcile.Tally{}
		check(t, comparer.Compare([]byte(group), records))
		text, err := json.Marshal(comparer.Tally)
		check(t, err)
		check(t, json.Unmarshal(text, sent))
		tally.Merge(sent)
	}
	summary, err := out.Commit(t.Context(), scanned, tally)
	check(t, err)
	want, _ := oracle(sides, byID, new(big.Rat))
	requireSame(t, findings(t, summary), want)
	if len(summary.Warnings) > 0 {
		t.Errorf("warnings: %v", summary.Warnings)
	}
}

// Two million rows of two keys, none beside another of its own, would not fit in 16 MiB one by one.
func TestHotKeysFitTheLeastMemory(t *testing.T) {
	env, o := setUp(t, [2][]row{nil, {{id: 1, amount: "10000.00"}, {id: 2, amount: "20000.01"}}}, [2]string{"csv", "csv"}, "id")
	file, err := os.Create(o.Sides[0].Paths[0])
	check(t, err)
	text := bufio.NewWriter(file)
	fmt.Fprintln(text, "id,amount")
	for i := range 1_000_000 {
		if fmt.Fprint(text, "1,0.01\n2,0.02\n"); i%10 == 0 {
			fmt.Fprintf(text, "%d,0\n", 1000+i%90_000)
		}
	}
	check(t, text.Flush())
	check(t, file.Close())
	o.Sides[0].Paths = o.Sides[0].Paths[:1]
	summary, err := compare.Run(t.Context(), env, o)
	check(t, err)
	found := slices.DeleteFunc(findings(t, summary), func(line string) bool { return strings.Contains(line, "left_only") })
	requireSame(t, found, []string{"2|mismatch|20000.00|20000.01|-0.01||"})
}
