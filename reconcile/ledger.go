package reconcile

import (
	"math"
	"strconv"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A ledger turns one key's amounts and causes into findings, and keeps the tally.
// It is the part that fuse and compare share.
type ledger struct {
	Tally   *Tally
	amounts []Amount
	day     clock.Day
	emit    func(*Finding) error

	finding Finding
	cells   [2][]table.Cell // each side's amounts
	worst   Severity        // of the key's findings so far
	text    []byte
}

func newLedger(day clock.Day, amounts []Amount, emit func(*Finding) error) ledger {
	l := ledger{Tally: NewTally(len(amounts)), amounts: amounts, day: day, emit: emit, text: make([]byte, 0, 256)}
	l.cells = [2][]table.Cell{make([]table.Cell, len(amounts)), make([]table.Cell, len(amounts))}
	return l
}

// pick fills cells with a row's amounts, which are in column order. No row gives NULLs.
func (l *ledger) pick(cells []table.Cell, row table.Row) {
	if row == nil {
		clear(cells)
		return
	}
	column := 0
	for i := range l.amounts {
		cells[i], row = row.Skip(l.amounts[i].Column - column).Cut()
		column = l.amounts[i].Column + 1
	}
}

// add adds amounts to one of the totals.
func (l *ledger) add(total int, cells []table.Cell) {
	for i, cell := range cells {
		if a := &l.amounts[i]; a.Numeric {
			if n, ok := a.Type.Number(cell); ok {
				l.Tally.Amounts[i].Totals[total].Add(n)
			}
		}
	}
}

func (l *ledger) amountsDiffer() bool {
	for i := range l.amounts {
		if differs, _, _ := l.amounts[i].differ(l.cells[0][i], l.cells[1][i]); differs {
			return true
		}
	}
	return false
}

// appendKey spells a key as findings give it.
func appendKey(dst []byte, schema table.Schema, key table.Row, masked bool) []byte {
	switch {
	case masked:
		return append(dst, Masked...)
	case len(schema) == 1:
		return schema[0].Type.AppendText(dst, key.Cell(0))
	}
	return append(dst, schema.KeyText(key)...)
}

// begin starts a key that has findings.
func (l *ledger) begin(key []byte, src int, changedAt [2]clock.Wall, hideTimes bool) {
	if hideTimes {
		changedAt = [2]clock.Wall{clock.NoWall, clock.NoWall}
	}
	l.finding = Finding{Key: key, Src: src, ChangedAt: changedAt}
	l.worst = Severities
}

// count counts the key under a cause, at the time of day that best places it.
func (l *ledger) count(cause Cause, at clock.Wall) {
	severity := cause.Severity()
	l.Tally.KeysByCause[cause]++
	l.Tally.Hours[hourSlot(l.day, at)][severity]++
	if severity < l.worst {
		if l.worst < Severities {
			l.Tally.KeysBySeverity[l.worst]--
		}
		l.worst = severity
		l.Tally.KeysBySeverity[severity]++
	}
}

// reportAmounts writes a row for each amount that differs, or one without a column if none does.
func (l *ledger) reportAmounts(cause Cause, detail []byte) error {
	reported := false
	for i := range l.amounts {
		a := &l.amounts[i]
		differs, by, measured := a.differ(l.cells[0][i], l.cells[1][i])
		if !differs {
			continue
		}
		f := &l.finding
		reported, l.text = true, l.text[:0]
		f.Cause, f.Column, f.Detail, f.Difference, f.Size = cause, a.Name, detail, nil, 0
		f.Values = [2][]byte{l.spell(a, l.cells[0][i]), l.spell(a, l.cells[1][i])}
		difference := &l.Tally.Amounts[i].Differences[cause.Severity()]
		difference.Keys++
		if measured {
			difference.Net.Add(by)
			difference.Gross.Add(by.Abs())
			if f.Difference = []byte(Masked); !a.Masked {
				start := len(l.text)
				l.text = by.Append(l.text)
				f.Difference = l.text[start:]
				size, _ := strconv.ParseFloat(string(f.Difference), 64)
				f.Size = min(math.Abs(size), math.MaxFloat64)
			}
		}
		if err := l.report(); err != nil {
			return err
		}
	}
	if reported {
		return nil
	}
	return l.reportKey(cause, detail)
}

func (l *ledger) spell(a *Amount, cell table.Cell) []byte {
	switch {
	case a.Masked:
		return []byte(Masked)
	case cell == nil:
		return nil
	}
	start := len(l.text)
	l.text = a.Type.AppendText(l.text, cell)
	return l.text[start:]
}

// reportKey writes a row without a column.
func (l *ledger) reportKey(cause Cause, detail []byte) error {
	f := &l.finding
	*f = Finding{Key: f.Key, Src: f.Src, ChangedAt: f.ChangedAt, Cause: cause, Detail: detail}
	return l.report()
}

func (l *ledger) report() error {
	l.Tally.Findings++
	l.Tally.consider(&l.finding)
	return l.emit(&l.finding)
}
