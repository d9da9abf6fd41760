package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"dayclose/internal/clock"
	"dayclose/internal/table"
)

// Totals is a run's tally as summary.json gives it. Fields are only ever added.
type Totals struct {
	Keys      int64            `json:"keys"`
	Versions  Balance          `json:"versions"`
	Rows      int64            `json:"rows"`
	RowsBySrc map[string]int64 `json:"rows_by_src"`
	Deleted   int64            `json:"rows_deleted"`
	Restored  int64            `json:"rows_restored"`
	Proven    int64            `json:"keys_proven_at_midnight"`

	Findings       int64              `json:"findings"` // rows of the discrepancies
	KeysByCause    map[string]int64   `json:"keys_by_cause"`
	KeysBySeverity map[Severity]int64 `json:"keys_by_severity"`
	Amounts        []AmountTotals     `json:"amounts"`
	Outages        []Outage           `json:"outages"`

	// Causes lists the causes that occurred, worst first.
	Causes []CauseCount `json:"-"`
	// Hours counts keys by cause's severity: slot 0 is before the day or unknown, 1 to 24 its hours, 25 after it.
	Hours [hourSlots][Severities]int64 `json:"-"`
	// Largest holds up to LargestKept findings of each severity, worst and largest first.
	Largest []*Finding `json:"-"`
}

// A CauseCount is a cause and its number of keys.
type CauseCount struct {
	Cause Cause
	Keys  int64
}

// AmountTotals sums an amount over each side's live candidates and over the live kept rows.
// A comparison has Left and Right instead. A column that is masked, or no number, has no totals.
type AmountTotals struct {
	Column      string                  `json:"column"`
	Offline     *table.Number           `json:"offline_total,omitempty"`
	Realtime    *table.Number           `json:"realtime_total,omitempty"`
	Fused       *table.Number           `json:"fused_total,omitempty"`
	Left        *table.Number           `json:"left_total,omitempty"`
	Right       *table.Number           `json:"right_total,omitempty"`
	Differences map[Severity]Difference `json:"differences"`
}

// A Difference sums offline minus realtime over some keys: with signs, and without.
type Difference struct {
	Keys  int64         `json:"keys"`
	Net   *table.Number `json:"net"`
	Gross *table.Number `json:"gross"`
}

// An Outage is a run of minutes in which versions were lost.
type Outage struct {
	From   clock.Wall `json:"from"`
	To     clock.Wall `json:"to"` // the start of its last minute
	Keys   int64      `json:"keys"`
	Losses int64      `json:"losses"`
}

// Totals gives the tally its published form.
func (t *Tally) Totals(day clock.Day, amounts []Amount) Totals {
	totals := Totals{
		Keys: t.Keys, Versions: t.Versions, Deleted: t.Deleted, Restored: t.Restored, Proven: t.Proven,
		Findings: t.Findings, Hours: t.Hours, Outages: t.outages(day), Amounts: []AmountTotals{},
		RowsBySrc: map[string]int64{}, KeysByCause: map[string]int64{}, KeysBySeverity: map[Severity]int64{},
	}
	for i, rows := range t.RowsBySrc {
		totals.Rows += rows
		totals.RowsBySrc[strconv.Itoa(i+1)] = rows
	}
	for cause, keys := range t.KeysByCause {
		if keys > 0 {
			totals.KeysByCause[Cause(cause).String()] = keys
			totals.Causes = append(totals.Causes, CauseCount{Cause(cause), keys})
		}
	}
	slices.SortStableFunc(totals.Causes, func(a, b CauseCount) int { return cmp.Compare(a.Cause.Severity(), b.Cause.Severity()) })
	for severity := range Severity(Severities) {
		totals.KeysBySeverity[severity] = t.KeysBySeverity[severity]
		totals.Largest = append(totals.Largest, t.largest(severity)...)
	}
	for i := range amounts {
		totals.Amounts = append(totals.Amounts, t.Amounts[i].totals(&amounts[i]))
	}
	return totals
}

// SuspectGross is the gross difference of the suspect keys in each amount, masked ones too.
func (t *Tally) SuspectGross() []table.Number {
	gross := make([]table.Number, len(t.Amounts))
	for i := range t.Amounts {
		gross[i] = t.Amounts[i].Differences[Suspect].Gross.Total()
	}
	return gross
}

func (t *amountTally) totals(amount *Amount) AmountTotals {
	sum := func(sums ...*table.Sum) *table.Number {
		if !amount.Numeric || amount.Masked {
			return nil
		}
		total := table.NewNumber(0, amount.Type.Scale)
		for _, s := range sums {
			total = total.Add(s.Total())
		}
		return &total
	}
	agreed := &t.Totals[agreedTotal]
	totals := AmountTotals{
		Column: amount.Name, Differences: map[Severity]Difference{},
		Offline: sum(&t.Totals[offlineTotal], agreed), Realtime: sum(&t.Totals[realtimeTotal], agreed), Fused: sum(&t.Totals[fusedTotal], agreed),
	}
	for severity := range t.Differences {
		d := &t.Differences[severity]
		totals.Differences[Severity(severity)] = Difference{Keys: d.Keys, Net: sum(&d.Net), Gross: sum(&d.Gross)}
	}
	return totals
}

// outages joins the minutes with losses. A quiet minute or two does not end an outage.
func (t *Tally) outages(day clock.Day) []Outage {
	const quietMinutes = 2
	outages := []Outage{}
	var first, last int
	for _, minute := range slices.Sorted(maps.Keys(t.Losses)) {
		at := day.Start() + clock.Wall(minute)*clock.Minute
		if len(outages) == 0 || minute > last+1+quietMinutes {
			first, outages = minute, append(outages, Outage{From: at})
		}
		outage := &outages[len(outages)-1]
		last, outage.To = minute, at
		for previous, count := range t.Losses[minute] {
			if outage.Losses += count; previous < first {
				outage.Keys += count
			}
		}
	}
	return outages
}
