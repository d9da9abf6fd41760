package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// A Number is an exact decimal of any size. The zero value is 0.
type Number struct {
	small int64
	big   *big.Int // set instead of small past 18 digits; never changed
	scale int      // digits after the point, at least 0
}

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// maxDigits bounds the work that one value can cause. It admits every DOUBLE.
const maxDigits = 400

// maxSumDigits admits the exact sum of the largest values and the smallest.
const maxSumDigits = 5 * maxDigits

var errNotNumber = errors.New("not a number")

// NewNumber returns unscaled / 10^scale.
func NewNumber(unscaled int64, scale int) Number { return Number{small: unscaled, scale: scale} }

func fromBig(unscaled *big.Int, scale int) Number {
	if unscaled.IsInt64() {
		return NewNumber(unscaled.Int64(), scale)
	}
	return Number{big: unscaled, scale: scale}
}

// ParseNumber reads a decimal, with or without an exponent.
func ParseNumber(text []byte) (Number, error) { return parseNumber(text, maxDigits) }

func parseNumber(text []byte, longest int) (Number, error) {
	if n, scale, used := ScanDecimal(text); used == len(text) && used > 0 {
		return NewNumber(n, scale), nil
	}
	// Most text that is no number is turned away before anything is allocated.
	if len(text) == 0 || len(text) > longest || len(bytes.Trim(text, "0123456789+-.eE")) > 0 {
		return Number{}, errNotNumber
	}
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(string(text)), "e")
	exponent, err := strconv.Atoi(exponentText)
	if hasExponent && (err != nil || exponent > maxDigits || exponent < -maxDigits) {
		return Number{}, errNotNumber
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || strings.ContainsAny(fraction, "+-") {
		return Number{}, errNotNumber
	}
	scale := len(fraction) - exponent
	if scale < 0 {
		return fromBig(unscaled.Mul(unscaled, bigPow10(-scale)), 0), nil
	}
	return fromBig(unscaled, scale), nil
}

// ScanDecimal reads [-]digits[.digits] of at most 18 digits from the start of text,
// and says how many bytes that took: none if there is no such number.
func ScanDecimal(text []byte) (unscaled int64, scale, used int) {
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	i := start
	if len(text) >= i+8 {
		var digits int
		unscaled, digits = LeadingDigits(binary.LittleEndian.Uint64(text[i:]))
		i += digits
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		unscaled = unscaled*10 + int64(text[i]-'0')
	}
	count := i - start
	if count > 0 && i+1 < len(text) && text[i] == '.' && text[i+1]-'0' <= 9 {
		point := i
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			unscaled = unscaled*10 + int64(text[i]-'0')
		}
		scale = i - point - 1
	}
	if count == 0 || count+scale > 18 {
		return 0, 0, 0
	}
	if start == 1 {
		unscaled = -unscaled
	}
	return unscaled, scale, i
}

// fromFloat gives the shortest decimal that reads back as f.
func fromFloat(f float64, bits int) Number {
	// Money in a DOUBLE nearly always has few decimals. Up to 15 digits, a decimal that reads back is the shortest.
	if scaled := math.Round(f * 1e4); bits == 64 && math.Abs(scaled) < 1e15 && scaled/1e4 == f {
		n := NewNumber(int64(scaled), 4)
		for n.scale > 0 && n.small%10 == 0 {
			n = NewNumber(n.small/10, n.scale-1)
		}
		return n
	}
	var buffer [32]byte
	n, _ := ParseNumber(strconv.AppendFloat(buffer[:0], f, 'f', -1, bits))
	return n
}

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// unscaledAt returns a new integer: the number times 10^scale, for a scale of at least its own.
func (n Number) unscaledAt(scale int) *big.Int {
	unscaled := n.big
	if unscaled == nil {
		unscaled = big.NewInt(n.small)
	}
	return new(big.Int).Mul(unscaled, bigPow10(scale-n.scale))
}

// smallAt is unscaledAt for results below 10^18, whose sums cannot overflow.
func (n Number) smallAt(scale int) (int64, bool) {
	shift := scale - n.scale
	if n.big != nil || shift > 18 || n.small >= Pow10[18-shift] || n.small <= -Pow10[18-shift] {
		return 0, false
	}
	return n.small * Pow10[shift], true
}

// Add returns n + other, with the larger of their scales.
func (n Number) Add(other Number) Number {
	if sum := n.small + other.small; n.scale == other.scale && n.big == nil && other.big == nil && (n.small^sum)&(other.small^sum) >= 0 {
		return NewNumber(sum, n.scale)
	}
	scale := max(n.scale, other.scale)
	a, aFits := n.smallAt(scale)
	if b, bFits := other.smallAt(scale); aFits && bFits {
		return NewNumber(a+b, scale)
	}
	sum := n.unscaledAt(scale)
	return fromBig(sum.Add(sum, other.unscaledAt(scale)), scale)
}

// Sub returns n - other.
func (n Number) Sub(other Number) Number { return n.Add(other.Neg()) }

// Neg returns -n.
func (n Number) Neg() Number {
	if n.big == nil && n.small != math.MinInt64 {
		return NewNumber(-n.small, n.scale)
	}
	unscaled := n.unscaledAt(n.scale)
	return fromBig(unscaled.Neg(unscaled), n.scale)
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Sign returns -1, 0 or 1.
func (n Number) Sign() int {
	if n.big != nil {
		return n.big.Sign()
	}
	return int(max(-1, min(1, n.small)))
}

// Cmp compares by value, so 100.0 equals 100.00.
func (n Number) Cmp(other Number) int { return n.Sub(other).Sign() }

// Append appends the plain spelling, with all the digits of the number's scale.
func (n Number) Append(dst []byte) []byte {
	var buffer [24]byte
	digits := strconv.AppendInt(buffer[:0], n.small, 10)
	if n.big != nil {
		digits = n.big.Append(nil, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := max(len(digits)-n.scale, 0)
	dst = append(dst, digits[:whole]...)
	if whole == 0 {
		dst = append(dst, '0')
	}
	if n.scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range n.scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

func (n Number) String() string { return string(n.Append(nil)) }

// MarshalText makes a number a string in JSON, where a bare one would be read as a float.
func (n Number) MarshalText() ([]byte, error) { return n.Append(nil), nil }

// UnmarshalText reads what MarshalText wrote.
func (n *Number) UnmarshalText(text []byte) (err error) {
	*n, err = parseNumber(text, maxSumDigits)
	return err
}

// A Sum adds up numbers exactly, so that the order of adding does not matter. The zero value is 0.
type Sum struct {
	// A 128-bit total for each scale spares nearly every addition its allocation.
	byScale [20]struct {
		high int64
		low  uint64
		used bool
	}
	rest Number
}

// Add adds n.
func (s *Sum) Add(n Number) {
	if n.big != nil || n.scale >= len(s.byScale) {
		s.rest = s.rest.Add(n)
		return
	}
	total := &s.byScale[n.scale]
	low, carry := bits.Add64(total.low, uint64(n.small), 0)
	total.low, total.high, total.used = low, total.high+n.small>>63+int64(carry), true
}

// Total returns the sum so far.
func (s *Sum) Total() Number {
	sum := s.rest
	for scale, total := range s.byScale {
		if total.used {
			wide := new(big.Int).Lsh(big.NewInt(total.high), 64)
			sum = sum.Add(fromBig(wide.Add(wide, new(big.Int).SetUint64(total.low)), scale))
		}
	}
	return sum
}

// MarshalText gives the total.
func (s *Sum) MarshalText() ([]byte, error) { return s.Total().MarshalText() }

// UnmarshalText starts the sum from a total.
func (s *Sum) UnmarshalText(text []byte) error {
	*s = Sum{}
	return s.rest.UnmarshalText(text)
}
