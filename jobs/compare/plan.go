package compare

import (
	"context"
	"slices"
	"strings"

	"dayclose/internal/clock"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/sources"
)

// A Job is a comparison whose settings have been checked and whose inputs have been found.
type Job struct {
	Options
	Env        *jobs.Env
	Day        clock.Day
	Inputs     [2]*sources.Input // left and right
	Comparison reconcile.Comparison

	sides    [2]*side
	parser   *table.Parser
	encoding parts.Encoding
	limits   *jobs.Limits
}

// A pair names a column on each side.
type pair [2]string

func (p pair) String() string {
	if p[0] == p[1] {
		return p[0]
	}
	return p[0] + "=" + p[1]
}

func parsePairs(flag, example string, settings []string) ([]pair, error) {
	if len(settings) == 0 {
		return nil, jobs.Required(flag, example)
	}
	var pairs []pair
	for _, setting := range settings {
		names := strings.Split(setting, "=")
		p := pair{table.FoldName(names[0]), table.FoldName(names[len(names)-1])}
		if len(names) > 2 || p[0] == "" || p[1] == "" {
			return nil, usage.Errorf("%s %q is neither a column nor a pair of them, such as %s", flag, setting, example)
		}
		if !slices.Contains(pairs, p) {
			pairs = append(pairs, p)
		}
	}
	return pairs, nil
}

// Plan checks the options and finds the inputs. It writes nothing, and does not look at --out.
func Plan(ctx context.Context, env *jobs.Env, options Options) (_ *Job, err error) {
	defer func() { err = jobs.HideValues(options.Mask, err) }()
	j := &Job{Options: options, Env: env}
	if err := j.checkFlags(); err != nil {
		return nil, err
	}
	on, err := parsePairs("--on", "loan_id=id", j.On)
	if err != nil {
		return nil, err
	}
	amounts, err := parsePairs("--amounts", "principal=outstanding", j.Amounts)
	if err != nil {
		return nil, err
	}
	for i := range j.sides {
		if j.sides[i], err = j.openSide(ctx, i, slices.Concat(on, amounts)); err != nil {
			return nil, err
		}
		j.Inputs[i] = j.sides[i].input
	}
	j.Comparison.Day = j.Day
	if err := j.chooseKey(on); err != nil {
		return nil, err
	}
	if err := j.chooseAmounts(amounts); err != nil {
		return nil, err
	}
	for i, s := range j.sides {
		if err := s.chooseRoles(j.Sides[i].Roles, j.Roles); err != nil {
			return nil, err
		}
	}
	if err := j.applyMask(on); err != nil {
		return nil, err
	}
	j.limits, err = j.Limits(j.Comparison.Amounts)
	return j, err
}

func (j *Job) checkFlags() (err error) {
	if j.Day, err = jobs.ParseDate("--date", j.Date); err != nil {
		return err
	}
	for i, side := range j.Sides {
		if len(side.Paths) == 0 || slices.Contains(side.Paths, "") {
			return jobs.Required("--"+reconcile.ComparedSides[i], [...]string{"ods/instalment", "ods/loan"}[i])
		}
	}
	if j.parser, err = j.Parser(); err != nil {
		return err
	}
	j.encoding, err = j.Encoding(j.parser.Clock.Zone)
	return err
}

// types finds a pair's columns.
func (j *Job) types(flag string, p pair) (types [2]table.Type, err error) {
	for i, s := range j.sides {
		if types[i], err = s.typeOf(flag, p[i]); err != nil {
			return types, err
		}
	}
	for i, s := range j.sides {
		if len(s.schema) == 0 { // an empty side fits any
			types[i] = types[1-i]
		}
	}
	return types, nil
}

func (j *Job) chooseKey(on []pair) error {
	for _, p := range on {
		types, err := j.types("--on", p)
		if err != nil {
			return err
		}
		types, meet, shared := meeting(types)
		for i, s := range j.sides {
			s.key = append(s.key, keyColumn{s.want(p[i], types[i]), meet})
		}
		j.Comparison.Key = append(j.Comparison.Key, table.Column{Name: p.String(), Type: shared})
	}
	return nil
}

func (j *Job) chooseAmounts(amounts []pair) error {
	for _, p := range amounts {
		types, err := j.types("--amounts", p)
		if err != nil {
			return err
		}
		sum := &table.Type{}
		for i, s := range j.sides {
			t := asValue(types[i])
			if !t.IsNumber() && t.Kind != table.Untyped && t.Kind != table.Text {
				return usage.Errorf("--amounts names %s, a %s on the %s side, which cannot be summed", p[i], &t, s.name)
			}
			s.amounts, sum.Scale = append(s.amounts, s.want(p[i], t)), max(sum.Scale, t.Scale)
		}
		j.Comparison.Amounts = append(j.Comparison.Amounts, reconcile.Amount{Name: p.String(), Aliases: p[:], Type: sum, Numeric: true})
	}
	return reconcile.SetTolerances(j.Comparison.Amounts, j.Tolerance)
}

// applyMask hides both columns of a pair, since either gives the other away.
func (j *Job) applyMask(on []pair) error {
	c := &j.Comparison
	for _, name := range j.Mask {
		name = table.FoldName(name)
		if !slices.ContainsFunc(j.sides[:], func(s *side) bool { return len(s.schema) == 0 || s.schema.Index(name) >= 0 }) {
			return usage.Errorf("--mask names the column %q, which neither side has", name)
		}
		c.MaskKey = c.MaskKey || slices.ContainsFunc(on, func(p pair) bool { return slices.Contains(p[:], name) })
		for i := range c.Amounts {
			c.Amounts[i].Masked = c.Amounts[i].Masked || slices.Contains(c.Amounts[i].Aliases, name)
		}
		for _, s := range j.sides {
			at := s.wanted.Index(name)
			c.MaskTimes = c.MaskTimes || at >= 0 && (at == s.updatedAt || at == s.createdAt)
		}
	}
	return nil
}
