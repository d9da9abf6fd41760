package table_test

import (
	"math/big"
	"strings"
	"testing"

	"dayclose/internal/table"
)

// Sums at the edge of 64 bits must neither wrap nor lose their scale on the way through a bucket.
func TestSumsSurvivePacking(t *testing.T) {
	texts := []string{"0", "0.00", "-1.5", "9223372036854775807", "-9223372036854775808", "1", "-1", "92233720368547758.07", "0.01", "1." + strings.Repeat("3", 200)}
	for _, a := range texts {
		for _, b := range texts {
			x, _ := table.ParseNumber([]byte(a))
			y, _ := table.ParseNumber([]byte(b))
			sum := x.Add(y)
			back, rest := table.UnpackNumber(append(sum.Pack(nil), 7))
			want, _ := new(big.Rat).SetString(a)
			more, _ := new(big.Rat).SetString(b)
			if got, _ := new(big.Rat).SetString(back.String()); got.Cmp(want.Add(want, more)) != 0 || back.String() != sum.String() || string(rest) != "\a" {
				t.Errorf("%s + %s is %s, and comes back as %s before %q", a, b, sum, back, rest)
			}
		}
	}
}
