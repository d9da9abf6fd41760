package jobs

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/reconcile"
	"dayclose/reports"
)

// ErrGate is the outcome of a run whose gate tripped. Its reports have been published.
var ErrGate = errors.New("a gate tripped")

// Gates are the flags that limit how much may be suspect.
type Gates struct {
	MaxFindings   string
	MaxDifference []string
	Accept        string
}

// Bind defines the flags.
func (g *Gates) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&g.MaxFindings, "max-findings", "", "exit 3 above this many suspect keys: a `count`, or a share such as 0.1%")
	flags.StringSliceVar(&g.MaxDifference, "max-difference", nil, "exit 3 where suspect keys differ by more than this `amount`, gross, in any column; or per column, interest=100")
	flags.StringVar(&g.Accept, "accept", "", "publish although a gate trips, and record this `reason`")
}

// Limits are gates that have been checked against a table's amounts.
type Limits struct {
	*Gates
	findings    *big.Rat // of keys, or of all keys if share is set
	share       bool
	amounts     []reconcile.Amount
	differences []*table.Number
}

// Limits checks the flags.
func (g *Gates) Limits(amounts []reconcile.Amount) (*Limits, error) {
	l := &Limits{Gates: g, amounts: amounts}
	if g.MaxFindings != "" {
		var number string
		number, l.share = strings.CutSuffix(strings.TrimSpace(g.MaxFindings), "%")
		limit, err := table.ParseNumber([]byte(strings.TrimSpace(number)))
		if err == nil {
			l.findings, _ = new(big.Rat).SetString(limit.String())
		}
		if err != nil || limit.Sign() < 0 || !l.share && !l.findings.IsInt() {
			return nil, usage.Errorf("--max-findings %s is neither a count such as 100 nor a share such as 0.1%%", g.MaxFindings)
		}
	}
	if len(g.MaxDifference) > 0 && !slices.ContainsFunc(amounts, func(a reconcile.Amount) bool { return a.Numeric }) {
		return nil, usage.Errorf("--max-difference could never trip, since no numeric column is compared; name one with --amounts")
	}
	var err error
	l.differences, err = reconcile.PerAmount("--max-difference", amounts, g.MaxDifference)
	return l, err
}

// Apply records in the summary whether a gate tripped, and returns ErrGate if it was not accepted.
func (l *Limits) Apply(summary *reports.Summary, tally *reconcile.Tally) error {
	var reasons []string
	if suspect := summary.KeysBySeverity[reconcile.Suspect]; l.findings != nil {
		limit := l.findings
		if l.share {
			limit = new(big.Rat).Mul(limit, big.NewRat(summary.Keys, 100))
		}
		if big.NewRat(suspect, 1).Cmp(limit) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s, above --max-findings %s", reports.Count(suspect, "suspect key"), l.MaxFindings))
		}
	}
	for i, gross := range tally.SuspectGross() {
		if limit := l.differences[i]; limit != nil && gross.Cmp(*limit) > 0 {
			shown := reports.Grouped(&gross)
			if l.amounts[i].Masked {
				shown = reconcile.Masked
			}
			reasons = append(reasons, fmt.Sprintf("suspect keys differ by %s in %s, above --max-difference %s", shown, l.amounts[i].Name, limit))
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	summary.Gate = &reports.Gate{Reasons: reasons, Accepted: strings.TrimSpace(l.Accept)}
	if summary.Published = summary.Gate.Accepted != ""; summary.Published {
		return nil
	}
	return fmt.Errorf("%w: %s; see the reports, and publish all the same with --accept REASON", ErrGate, strings.Join(reasons, "; "))
}
