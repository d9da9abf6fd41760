package table

import (
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestShortNumber_TakesExactlyTheUsualSpelling(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	types := []Type{{Kind: Int, Bits: 32}, {Kind: Int, Bits: 64}}
	for _, precision := range []int{1, 2, 5, 9, 12, 18, 38} {
		for scale := range min(precision, 8) + 1 {
			types = append(types, Type{Kind: Decimal, Precision: precision, Scale: scale})
		}
	}
	digits := func(count int) string { return strconv.FormatInt(1e10+random.Int64N(1e10), 10)[1 : 1+count] }
	for _, column := range types {
		usual := `(0|[1-9]\d{0,7})`
		if column.Scale > 0 {
			usual += `\.\d{` + strconv.Itoa(column.Scale) + `}`
		}
		spelling, reader := regexp.MustCompile(`^`+usual+`$`), column.ShortNumber()
		for range 3000 {
			text := []byte(digits(random.IntN(11)))
			if decimals := column.Scale + random.IntN(5)/2 - random.IntN(4)/3; decimals > 0 {
				text = append(append(text, '.'), digits(decimals)...)
			}
			if len(text) > 0 && random.IntN(4) == 0 {
				text[random.IntN(len(text))] = "-+./:e \xb0\xff"[random.IntN(9)]
			}
			window := Window([]byte(string(text) + "," + strings.Repeat("7", len(Window{}))))
			got, size := reader.Read(&window)
			want, _ := new(big.Int).SetString(strings.Replace(string(text), ".", "", 1), 10)
			fits := spelling.Match(text) && (column.Kind == Int || want.Cmp(bigPow10(column.Precision)) < 0)
			if whole := size > 0 && size == len(text); whole != fits || fits && got != want.Int64() {
				t.Fatalf("%s: %q reads as %d in %d bytes", &column, text, got, size)
			} else if whole {
				taken++
			}
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d values were short", taken)
	}
}

func TestShortNumber_TakesNothingOfAnotherType(t *testing.T) {
	window := Window([]byte("1.000000000," + strings.Repeat(" ", len(Window{}))))
	for _, column := range []Type{{Kind: Decimal, Precision: 18, Scale: 9}, {Kind: Float, Bits: 64}, {Kind: Text}} {
		reader := column.ShortNumber()
		if _, size := reader.Read(&window); size != 0 {
			t.Errorf("%s: took %d bytes", &column, size)
		}
	}
}
