package compare_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

const (
	day      = "2019-07-31"
	midnight = "2019-08-01 00:00:00"
)

// A row is one of either table, as text. An empty value is NULL.
type row struct {
	id, term         int64
	amount           string
	created, updated string
	deleted          bool
}

// tables makes up a left table with several rows a key, and a right one that mostly agrees.
func tables(random *rand.Rand, keys int) (sides [2][]row) {
	cents := func(n *big.Int) string { return new(big.Rat).SetFrac(n, big.NewInt(100)).FloatString(2) }
	for i := range keys {
		key := row{id: int64(i/2*3 - 300), term: int64(i % 2), created: "2019-01-05 08:00:00", updated: "2019-07-31 23:59:59"}
		// Only some stretches have later changes, so that some row groups have none.
		stamp := func(r row) row {
			switch late := fmt.Sprintf("2019-08-01 00:%02d:00", random.IntN(3)); {
			case i/400%2 == 0:
			case random.IntN(12) == 0:
				r.updated = late
			case random.IntN(12) == 0:
				r.created, r.updated = late, ""
			}
			return r
		}
		total := new(big.Int)
		for range random.IntN(5) {
			r, n := stamp(key), big.NewInt(random.Int64N(200_000)-1000)
			if i%500 == 7 { // sums that leave 64 bits
				n.SetInt64(math.MaxInt64/10 - 1)
				sides[0] = append(sides[0], slices.Repeat([]row{{id: r.id, term: r.term, amount: cents(n), created: r.created}}, 12)...)
				total.Add(total, new(big.Int).Mul(n, big.NewInt(12)))
			}
			if r.deleted = random.IntN(20) == 0; random.IntN(15) > 0 {
				if r.amount = cents(n); !r.deleted {
					total.Add(total, n)
				}
			}
			sides[0] = append(sides[0], r)
		}
		r := stamp(key)
		switch r.amount = cents(total); random.IntN(12) {
		case 0:
			continue
		case 1:
			r.amount = cents(total.Add(total, big.NewInt(random.Int64N(7)-3)))
		case 2:
			r.amount = ""
		}
		sides[1] = append(sides[1], r)
	}
	return sides
}

// oracle is docs/compare.md in fractions and maps. It gives "key|cause|left|right|difference|later left|later right".
func oracle(sides [2][]row, name func(row) string, tolerance *big.Rat) (findings []string, keys int) {
	type sum struct {
		rows, old int
		total     *big.Rat
		later     string
	}
	sums := map[string]*[2]sum{}
	for side, rows := range sides {
		for _, r := range rows {
			if r.deleted {
				continue
			}
			sums[name(r)] = cmp.Or(sums[name(r)], &[2]sum{})
			s := &sums[name(r)][side]
			if s.rows++; r.created < midnight {
				s.old++
			}
			if latest := max(r.created, r.updated); latest >= midnight {
				s.later = max(s.later, latest)
			}
			if n, ok := new(big.Rat).SetString(r.amount); ok {
				s.total = n.Add(n, cmp.Or(s.total, new(big.Rat)))
			}
		}
	}
	for key, s := range sums {
		left, right := s[0], s[1]
		difference := new(big.Rat).Sub(cmp.Or(left.total, new(big.Rat)), cmp.Or(right.total, new(big.Rat)))
		cause := "mismatch"
		switch {
		case left.rows > 0 && right.rows > 0 && (left.total == nil) == (right.total == nil) && new(big.Rat).Abs(difference).Cmp(tolerance) <= 0:
			continue
		case right.rows == 0 && left.old > 0:
			cause = "left_only"
		case left.rows == 0 && right.old > 0:
			cause = "right_only"
		case left.later+right.later != "":
			cause = "drift"
		}
		if left.total == nil && right.total == nil {
			difference = nil
		}
		findings = append(findings, strings.Join([]string{key, cause, spell(left.total), spell(right.total), spell(difference), left.later, right.later}, "|"))
	}
	slices.Sort(findings)
	return findings, len(sums)
}

func spell(n *big.Rat) string {
	if n == nil {
		return ""
	}
	return n.FloatString(2)
}

const header = "id,term,amount,create_time,update_time,src_deleted\n"

func asCSV(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		fmt.Fprintf(&text, "%d,%d,%s,%s,%s,%t\n", r.id, r.term, r.amount, r.created, r.updated, r.deleted)
	}
	return text.String()
}

func writeCSV(t *testing.T, path string, rows []row) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(header+asCSV(rows)), 0o600))
}

// writeParquet has Arrow's writer store the rows, with its statistics.
func writeParquet(t *testing.T, path string, rows []row, timeType arrow.DataType) {
	t.Helper()
	var fields []arrow.Field
	types := []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Int32, &arrow.Decimal128Type{Precision: 24, Scale: 2},
		timeType, timeType, arrow.FixedWidthTypes.Boolean,
	}
	for i, name := range strings.Split(strings.TrimSpace(header), ",") {
		fields = append(fields, arrow.Field{Name: name, Type: types[i], Nullable: true})
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for line := range strings.Lines(asCSV(rows)) {
		for i, value := range strings.Split(strings.TrimSpace(line), ",") {
			check(t, builder.Field(i).AppendValueFromString(cmp.Or(value, array.NullValueStr)))
		}
	}
	file, err := os.Create(filepath.Clean(path))
	check(t, err)
	writer, err := pqarrow.NewFileWriter(builder.Schema(), file, parquet.NewWriterProperties(parquet.WithMaxRowGroupLength(350)), pqarrow.DefaultWriterProps())
	check(t, err)
	check(t, writer.Write(builder.NewRecordBatch()))
	check(t, writer.Close())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
