package reconcile

import (
	"slices"
	"strings"

	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/sources"
)

// An Amount is a column that is compared.
type Amount struct {
	Name      string
	Aliases   []string // in a comparison, the columns of the two sides
	Column    int
	Type      *table.Type
	Numeric   bool // compared by value and summed; other columns are only equal or not
	Tolerance table.Number
	Masked    bool
}

// ChooseAmounts applies --amounts. looksNumeric is asked about untyped columns.
func ChooseAmounts(shape *sources.Shape, names []string, looksNumeric func(column string) bool) ([]Amount, error) {
	all := len(names) == 1 && strings.EqualFold(names[0], "all")
	named := make([]bool, len(shape.Schema))
	for _, name := range names {
		if all {
			break
		}
		at, err := sources.Find(shape.Schema, "--amounts", name)
		if err != nil {
			return nil, err
		}
		named[at] = true
	}
	var amounts []Amount
	for at := range shape.Schema {
		column := &shape.Schema[at]
		isKey, isTime := slices.Contains(shape.Key, at), at == shape.UpdatedAt || at == shape.CreatedAt
		numeric := column.Type.IsNumber() || named[at] && column.Type.IsText() ||
			column.Type.Kind == table.Untyped && looksNumeric(column.Name)
		byDefault := len(names) == 0 && numeric && !isKey && !isTime && !strings.HasSuffix(column.Name, "_id")
		if named[at] || byDefault || all && !isKey {
			amounts = append(amounts, Amount{Name: column.Name, Column: at, Type: &column.Type, Numeric: numeric && !isTime})
		}
	}
	return amounts, nil
}

// PerAmount reads a flag that gives a number for all amounts, as 0.01, or for one,
// as interest=0.01, which wins. An amount that it leaves out gets nil.
func PerAmount(flag string, amounts []Amount, settings []string) ([]*table.Number, error) {
	numbers, own := make([]*table.Number, len(amounts)), make([]bool, len(amounts))
	for _, setting := range settings {
		at := strings.LastIndexByte(setting, '=')
		name, named, used := table.FoldName(setting[:max(at, 0)]), at >= 0, false
		number, err := table.ParseNumber([]byte(strings.TrimSpace(setting[at+1:])))
		if err != nil || number.Sign() < 0 {
			return nil, usage.Errorf("%s %s is not an amount such as 0.01 or interest=0.01", flag, setting)
		}
		for i, a := range amounts {
			if named && (a.Name == name || slices.Contains(a.Aliases, name)) || !named && !own[i] {
				numbers[i], own[i], used = &number, named, true
			}
		}
		if named && !used {
			return nil, usage.Errorf("%s %s names a column that is not compared: add it to --amounts", flag, setting)
		}
	}
	return numbers, nil
}

// SetTolerances applies --tolerance.
func SetTolerances(amounts []Amount, settings []string) error {
	tolerances, err := PerAmount("--tolerance", amounts, settings)
	for i, tolerance := range tolerances {
		if tolerance != nil {
			amounts[i].Tolerance = *tolerance
		}
	}
	return err
}

// differ compares two cells of the amount. Where either is a number it also gives
// a minus b, counting NULL as zero, so that differences add up to that of the totals.
func (a *Amount) differ(x, y table.Cell) (differs bool, by table.Number, measured bool) {
	// An extract has only six digits of a FLOAT, where the log has them all.
	if x.Equal(y) || a.Type.Kind == table.Float && a.Type.Same(x, y) {
		return false, by, false
	}
	if a.Numeric {
		m, xIsNumber := a.Type.Number(x)
		n, yIsNumber := a.Type.Number(y)
		switch {
		case xIsNumber && yIsNumber:
			by = m.Sub(n)
			return by.Abs().Cmp(a.Tolerance) > 0, by, true
		case xIsNumber:
			return true, m, true
		case yIsNumber:
			return true, n.Neg(), true
		}
	}
	return !a.Type.Same(x, y), by, false
}

// A Mask says for each column of a schema whether reports hide its values.
type Mask []bool

// NewMask applies --mask.
func NewMask(schema table.Schema, names []string) (Mask, error) {
	mask := make(Mask, len(schema))
	for _, name := range names {
		at, err := sources.Find(schema, "--mask", name)
		if err != nil {
			return nil, err
		}
		mask[at] = true
	}
	return mask, nil
}

// Any reports whether one of the columns is hidden.
func (m Mask) Any(columns []int) bool {
	return slices.ContainsFunc(columns, func(at int) bool { return m[at] })
}

// HidesTimes reports whether a change time can be the value of a hidden column.
func (m Mask) HidesTimes(shape *sources.Shape) bool {
	return shape.UpdatedAt >= 0 && (m[shape.UpdatedAt] || shape.CreatedAt >= 0 && m[shape.CreatedAt])
}

// Show spells a value for a sentence: NULL, a bare number or time, or text in quotes.
func (m Mask) Show(schema table.Schema, column int, cell table.Cell) string {
	t := &schema[column].Type
	switch {
	case m[column]:
		return Masked
	case cell == nil:
		return "NULL"
	case t.Kind == table.Binary, t.IsText() && !table.LooksNumeric(cell):
		return table.Quote(t.AppendText(nil, cell))
	}
	return t.Text(cell)
}
