package zipper

import "dayclose/internal/table"

// A Fit is how the type that an increment gives a column stands to the table's.
type Fit uint8

// The fits.
const (
	Fits      Fit = iota // the table's type stays
	Widens               // it changes, and still holds every value of the history
	Narrows              // the increment's type holds less
	Unrelated            // the two are different kinds of value
)

// Evolve returns the type that a column has from now on.
func Evolve(have, got table.Type) (table.Type, Fit) {
	switch {
	case have.Kind == table.Untyped || got.Kind == table.Untyped: // it says nothing about the values
		return have, Fits
	case have.IsText() && got.IsText() && (have.Kind == got.Kind || have.Kind == table.Text):
		return have, Fits
	case have.IsText() && got.IsText():
		return table.Type{Kind: table.Text}, Widens
	}
	switch keeps, takes := covers(&have, &got), covers(&got, &have); {
	case keeps && takes:
		return have, Fits
	case takes:
		return got, Widens
	case keeps, isExact(&have) && isExact(&got):
		return have, Narrows
	}
	return have, Unrelated
}

// covers reports whether type a holds every value of type b.
func covers(a, b *table.Type) bool {
	switch {
	case isExact(a) && isExact(b):
		if a.Kind == table.Int && b.Kind == table.Decimal { // an integer's top digit is not a whole one
			return b.Scale == 0 && b.Precision < wholeDigits(a)
		}
		return wholeDigits(a) >= wholeDigits(b) && a.Scale >= b.Scale
	case a.Kind == b.Kind:
		return a.Bits >= b.Bits
	}
	return a.Kind == table.Int && b.Kind == table.Bool || a.Kind == table.DateTime && b.Kind == table.Date ||
		a.Kind == table.Text && b.Kind != table.Binary
}

func isExact(t *table.Type) bool { return t.Kind == table.Int || t.Kind == table.Decimal }

func wholeDigits(t *table.Type) int {
	switch {
	case t.Kind == table.Decimal:
		return t.Precision - t.Scale
	case t.Bits == 32:
		return 10
	}
	return 19
}
