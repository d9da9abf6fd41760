package table

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// integers lists values around each power of two and of ten, where encodings change.
func integers() (all []*big.Int) {
	for exponent := range int64(130) {
		for _, base := range []int64{2, 10}[:2-exponent/65] {
			for step := int64(-1); step <= 1; step++ {
				n := new(big.Int).Exp(big.NewInt(base), big.NewInt(exponent), nil)
				n.Add(n, big.NewInt(step))
				all = append(all, n, new(big.Int).Neg(n))
			}
		}
	}
	return all
}

func rat(t *testing.T, n Number) *big.Rat {
	t.Helper()
	r, ok := new(big.Rat).SetString(n.String())
	if !ok {
		t.Fatalf("%q is no number", n)
	}
	return r
}

func TestEachIntegerHasOneEncoding(t *testing.T) {
	for _, n := range integers() {
		row := Row(nil).AppendBig(n)
		padded := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), 256)).FillBytes(make([]byte, 32))
		if row.Cell(0).Big().Cmp(n) != 0 || !bytes.Equal(row, Row(nil).AppendTwos(padded)) {
			t.Errorf("%v is %x", n, row)
		}
		if !n.IsInt64() {
			continue
		}
		cell := row.Cell(0)
		if small := Row(nil).AppendInt(n.Int64()); !bytes.Equal(small, row) || small.Cell(0).Int() != n.Int64() || cell[:len(cell):len(cell)].Int() != n.Int64() {
			t.Errorf("%v is %x and %x", n, row, small)
		}
	}
}

func TestArithmeticAgreesWithMathBig(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 1)), integers()
	pick := func() (Number, *big.Rat) {
		unscaled, scale := all[random.IntN(len(all))], random.IntN(1+random.IntN(31))
		return fromBig(unscaled, scale), new(big.Rat).SetFrac(unscaled, bigPow10(scale))
	}
	var sum Sum
	total := new(big.Rat)
	for range 20000 {
		a, x := pick()
		b, y := pick()
		if rat(t, a.Add(b)).Cmp(new(big.Rat).Add(x, y)) != 0 || rat(t, a.Sub(b)).Cmp(new(big.Rat).Sub(x, y)) != 0 ||
			a.Cmp(b) != x.Cmp(y) || rat(t, a.Abs()).Cmp(new(big.Rat).Abs(x)) != 0 {
			t.Fatal(a, b)
		}
		sum.Add(a)
		total.Add(total, x)
	}
	if rat(t, sum.Total()).Cmp(total) != 0 {
		t.Errorf("the sum is %v, want %s", sum.Total(), total.FloatString(30))
	}
}

// checkExact holds that a column takes a number if and only if it can hold it unchanged.
func checkExact(t *testing.T, column *Type, text string, want *big.Rat) {
	t.Helper()
	unscaled := new(big.Rat).Mul(want, new(big.Rat).SetInt(bigPow10(column.Scale)))
	fits := unscaled.IsInt() && unscaled.Num().CmpAbs(bigPow10(column.Precision)) < 0
	if n := unscaled.Num(); column.Kind == Int {
		fits = unscaled.IsInt() && n.IsInt64() && (column.Bits == 64 || n.Int64() >= math.MinInt32 && n.Int64() <= math.MaxInt32)
	}
	row, err := new(Parser).Append(nil, column, []byte(text))
	if (err == nil) != fits || fits && !bytes.Equal(row, Row(nil).AppendBig(unscaled.Num())) {
		t.Fatalf("%s as %s gives %x, %v", text, column, row, err)
	}
}

var exactTypes = []Type{
	{Kind: Int, Bits: 32}, {Kind: Int, Bits: 64}, {Kind: Decimal, Precision: 2, Scale: 2}, {Kind: Decimal, Precision: 18, Scale: 2},
	{Kind: Decimal, Precision: 20}, {Kind: Decimal, Precision: 38, Scale: 18}, {Kind: Decimal, Precision: 65, Scale: 30},
}

func TestColumnsHoldNumbersExactlyOrNotAtAll(t *testing.T) {
	for _, n := range integers() {
		for _, scale := range []int{0, 1, 2, 3, 18, 31} {
			want := new(big.Rat).SetFrac(n, bigPow10(scale))
			for i := range exactTypes {
				checkExact(t, &exactTypes[i], want.FloatString(scale), want)
				checkExact(t, &exactTypes[i], n.String()+"e-"+strconv.Itoa(scale), want)
			}
		}
	}
}

func TestFloatsAreTheirShortestDecimal(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	floats := []float64{math.MaxFloat64, -math.SmallestNonzeroFloat64, 0.1 + 0.2, 1e11 - 1e-4}
	for range 5000 {
		floats = append(floats, float64(random.Int64N(1e16)>>random.IntN(50))/100, random.NormFloat64())
	}
	for _, f := range floats {
		if got, want := fromFloat(f, 64).String(), strconv.FormatFloat(f, 'f', -1, 64); got != want {
			t.Fatalf("%s, want %s", got, want)
		}
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"100.00", "-0.01", "1E2", "0E-8", "+.5", "5.", "-", "1.-5", ".-5", "1e", "18446744073709551615", "1_0", "1e999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseNumber([]byte(text))
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(strings.TrimLeft(exponent, "+-")) > 2 || len(text) > maxDigits {
			return
		}
		want, ok := new(big.Rat).SetString(text)
		ok = ok && strings.Trim(text, "0123456789+-.eE") == ""
		if (err == nil) != ok || ok && rat(t, n).Cmp(want) != 0 {
			t.Fatalf("%q gives %v, %v", text, n, err)
		}
		for i := 0; ok && i < len(exactTypes) && !roundedShape.MatchString(text); i++ {
			checkExact(t, &exactTypes[i], text, want)
		}
	})
}
