package reconcile

import (
	"fmt"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// A Comparison is the settings of one table against another.
type Comparison struct {
	Day clock.Day
	Key table.Schema // of the keys as the two sides share them
	// Amounts are sums, whose Type is text, since the two sides' types need not be the same.
	Amounts            []Amount
	MaskKey, MaskTimes bool // whether reports hide keys, and change times
}

// A Comparer sets each key's sums against each other, for one goroutine.
type Comparer struct {
	ledger
	comparison *Comparison

	keys        []*keySums    // of the group, and spare ones after those
	byLast      [256]*keySums // the same, by the key's last byte
	sides       *[2]Subtotal  // of the key in hand
	encoded     table.Row
	key, detail []byte
	sums        []byte // as text, for the ledger's cells
}

type keySums struct {
	last  byte
	sides [2]Subtotal
}

// NewComparer returns a comparer that passes each finding to emit.
func NewComparer(comparison *Comparison, emit func(*Finding) error) *Comparer {
	return &Comparer{ledger: newLedger(comparison.Day, comparison.Amounts, emit), comparison: comparison}
}

// Compare takes all the records of a group of keys; see GroupOf.
func (c *Comparer) Compare(group []byte, records [][]byte) (err error) {
	used := 0
	for _, record := range records {
		for len(record) > 0 {
			k := c.byLast[record[0]]
			if k == nil {
				k = c.startKey(used, record[0])
				used++
			}
			record = addEncoded(&k.sides, record[1:])
		}
	}
	for _, k := range c.keys[:used] {
		if c.byLast[k.last], c.sides = nil, &k.sides; err == nil {
			err = c.compareKey(group, k.last)
		}
	}
	return err
}

func (c *Comparer) startKey(index int, last byte) *keySums {
	if index == len(c.keys) {
		amounts := len(c.amounts)
		c.keys = append(c.keys, &keySums{sides: [2]Subtotal{{Sums: make([]NullSum, amounts)}, {Sums: make([]NullSum, amounts)}}})
	}
	k := c.keys[index]
	k.last, c.byLast[last] = last, k
	k.sides[0].Reset()
	k.sides[1].Reset()
	return k
}

func (c *Comparer) compareKey(group []byte, last byte) error {
	left, right := &c.sides[0], &c.sides[1]
	c.Tally.Keys++
	c.Tally.Versions.Kept += left.Rows + right.Rows
	identical := c.addSums()
	if left.Rows > 0 && right.Rows > 0 {
		if c.Tally.Matched++; identical {
			return nil
		}
	}
	c.spellSums()
	cause := c.cause()
	if cause == NoCause {
		return nil
	}
	c.encoded = append(append(c.encoded[:0], group...), last)
	c.key = appendKey(c.key[:0], c.comparison.Key, c.encoded, c.comparison.MaskKey)
	c.begin(c.key, 0, [2]clock.Wall{left.Later, right.Later}, c.comparison.MaskTimes)
	c.count(cause, max(left.Later, right.Later))
	c.detail = fmt.Appendf(c.detail[:0], "rows: %d on the left, %d on the right", left.Rows, right.Rows)
	return c.reportAmounts(cause, c.detail)
}

// addSums adds the key to the totals, and reports whether its sums are the same to the digit, as nearly all are.
func (c *Comparer) addSums() (identical bool) {
	identical = true
	for i := range c.Tally.Amounts {
		totals, left, right := &c.Tally.Amounts[i].Totals, &c.sides[0].Sums[i], &c.sides[1].Sums[i]
		if left.Valid && right.Valid && (left.Number == right.Number || left.Cmp(right.Number) == 0) {
			totals[agreedTotal].Add(left.Number)
			continue
		}
		if left.Valid {
			totals[offlineTotal].Add(left.Number)
		}
		if right.Valid {
			totals[realtimeTotal].Add(right.Number)
		}
		identical = identical && !left.Valid && !right.Valid
	}
	return identical
}

func (c *Comparer) spellSums() {
	c.sums = c.sums[:0]
	for side := range c.sides {
		for i, sum := range c.sides[side].Sums {
			if c.cells[side][i] = nil; sum.Valid {
				start := len(c.sums)
				c.sums = sum.Append(c.sums)
				c.cells[side][i] = c.sums[start:]
			}
		}
	}
}

// cause gives a key whose sums are in the ledger's cells its cause.
func (c *Comparer) cause() Cause {
	left, right := &c.sides[0], &c.sides[1]
	switch {
	// A later update does not explain why the other side lacks a key that was there at midnight.
	case right.Rows == 0 && left.Existed:
		return LeftOnly
	case left.Rows == 0 && right.Existed:
		return RightOnly
	case left.Rows > 0 && right.Rows > 0 && !c.amountsDiffer():
		return NoCause
	case left.Later != clock.NoWall, right.Later != clock.NoWall:
		return TableDrift
	}
	return Mismatch
}

// ComparedTotals is Totals for the tally of a comparison.
func (t *Tally) ComparedTotals(c *Comparison) Totals {
	totals := t.Totals(c.Day, c.Amounts)
	clear(totals.RowsBySrc)
	for i, a := range totals.Amounts {
		totals.Amounts[i] = AmountTotals{Column: a.Column, Left: a.Offline, Right: a.Realtime, Differences: a.Differences}
	}
	return totals
}
