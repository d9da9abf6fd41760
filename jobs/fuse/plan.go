package fuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dayclose/fusion"
	"dayclose/internal/clock"
	"dayclose/internal/ddl"
	"dayclose/internal/parts"
	"dayclose/internal/table"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/reconcile"
	"dayclose/sources"
)

// A Job is a run whose settings have been checked and whose inputs have been found.
type Job struct {
	Options
	Env    *jobs.Env
	Day    clock.Day
	Inputs [2]*sources.Input // indexed by sources.Side; nil for none
	// Checks holds the rules, and through them the table's Shape.
	Checks reconcile.Checks
	// Name is the table's name in reports, and InLog its name in a change log.
	Name  string
	InLog sources.TableName

	declared *ddl.Table // nil without --schema
	controls [2]sources.Controls
	encoding parts.Encoding
	limits   *jobs.Limits
}

// Plan checks the options and finds the inputs. It writes nothing, and does not look at --out.
func Plan(ctx context.Context, env *jobs.Env, options Options) (_ *Job, err error) {
	defer func() { err = jobs.HideValues(options.Mask, err) }()
	j := &Job{Options: options, Env: env, InLog: sources.TableName(options.Table)}
	parser, err := j.checkFlags()
	if err != nil {
		return nil, err
	}
	declared, err := env.ReadSchema(ctx, "--schema", j.Schema, j.Day, j.Table)
	if err != nil {
		return nil, err
	}
	j.declared = declared
	if j.Name = j.Table; declared != nil && j.Name == "" {
		if j.Name = declared.Name; !declared.Hive { // a Hive table has a name of its own, such as ods_loan
			j.InLog = sources.TableName(declared.Name)
		}
	}
	if err := j.openInputs(ctx, parser, declared); err != nil {
		return nil, err
	}
	shape, inferred, err := j.findShape(ctx, parser, declared)
	if err != nil {
		return nil, err
	}
	realtime := j.Inputs[sources.Realtime]
	j.Checks = reconcile.Checks{
		Rules: &fusion.Rules{
			Shape: shape, Day: j.Day, Log: realtime != nil && realtime.Log,
			Full: j.Full, PreferLatest: j.Prefer == "latest", Sharded: j.InLog.IsPattern(),
			ByRowKey: realtime != nil && realtime.IsHBase() && j.controls[sources.Realtime].Sequence == "",
		},
		BothSides: realtime != nil && j.Inputs[sources.Offline] != nil,
	}
	return j, j.chooseAmounts(inferred)
}

func (j *Job) checkFlags() (*table.Parser, error) {
	var err error
	if j.Day, err = jobs.ParseDate("--date", j.Date); err != nil {
		return nil, err
	}
	none := 0
	for side, paths := range j.Paths {
		flag := "--" + sources.Side(side).String()
		switch {
		case len(paths) == 0 || slices.Contains(paths, ""):
			return nil, usage.Errorf("%s is required: give a path, or none to run with the other side alone", flag)
		case slices.Contains(paths, sources.None) && len(paths) > 1:
			return nil, usage.Errorf("%s none cannot stand beside a path", flag)
		case paths[0] == sources.None:
			none++
		}
	}
	switch {
	case none == 2:
		return nil, usage.Errorf("--offline and --realtime are both none")
	case j.Full && j.Paths[sources.Offline][0] == sources.None:
		return nil, usage.Errorf("--full needs a full extract, but --offline is none")
	case j.Lookahead < 0 || j.Lookahead.Hours() > 24:
		return nil, usage.Errorf("--lookahead %s is not between 0 and 24h", j.Lookahead)
	}
	parser, err := j.Parser()
	if err != nil {
		return nil, err
	}
	j.encoding, err = j.Encoding(parser.Clock.Zone)
	return parser, errors.Join(err, jobs.OneOf("--prefer", j.Prefer, "src", "latest"), j.InLog.Check())
}

func (j *Job) openInputs(ctx context.Context, parser *table.Parser, declared *ddl.Table) error {
	for i, paths := range j.Paths {
		side := sources.Side(i)
		if paths[0] == sources.None {
			continue
		}
		options := j.SideSpelling[side].Or(j.Spelling).Source("--"+side.String(), paths, j.Day, parser, declared)
		options.Hints = j.Roles.Hints()
		if side == sources.Realtime {
			options.Lookahead = j.Lookahead
		}
		in, err := j.Env.Open(ctx, options)
		switch {
		case err != nil:
			return err
		case in.Log && side == sources.Offline:
			return usage.Errorf("--offline holds %s changes, but must be a table of rows; give a change log as --realtime", in.Format)
		case in.Log && parser.Clock.Zone == nil:
			return fmt.Errorf("--realtime: %w", clock.ErrNoZone)
		}
		j.Inputs[side] = in
	}
	return nil
}

// given lists the inputs that are not none.
func (j *Job) given() []*sources.Input {
	return slices.DeleteFunc(slices.Clone(j.Inputs[:]), func(in *sources.Input) bool { return in == nil })
}

func (j *Job) findShape(ctx context.Context, parser *table.Parser, declared *ddl.Table) (*sources.Shape, *sources.Inferred, error) {
	var inferred *sources.Inferred
	var schema table.Schema
	roles := j.Roles
	if declared != nil {
		if schema = declared.Columns; len(roles.Key) == 0 {
			roles.Key = declared.Key
		}
		if declared.Hive {
			var err error
			if inferred, err = j.sampleForHive(ctx, parser, roles.Key); err != nil {
				return nil, nil, err
			}
			schema = inferred.Refine(schema)
		}
	} else {
		var err error
		if inferred, err = sources.Infer(ctx, parser, j.InLog, roles.Key, j.given()...); err != nil {
			return nil, nil, err
		}
		if inferred.Doubt != nil {
			return nil, nil, inferred.Doubt
		}
		if schema = inferred.Schema; len(schema) == 0 {
			return nil, nil, usage.Errorf("no input has a row of the table, so its columns are unknown: give --schema, or check --table")
		}
		if j.Name = cmp.Or(j.Name, inferred.Table); len(roles.Key) == 0 {
			roles.Key = inferred.Key
		}
	}
	schema, err := j.findControls(ctx, schema, declared == nil)
	if err != nil {
		return nil, nil, err
	}
	for _, added := range addedColumns(j.SrcColumn) {
		if schema.Index(added.Name) >= 0 || table.FoldName(j.SrcColumn) == "" {
			return nil, nil, usage.Errorf("the table has its own column %q: give the columns that fuse adds another name, with --src-column", added.Name)
		}
	}
	if err := schema.Check(); err != nil {
		return nil, nil, err
	}
	shape, err := sources.NewShape(schema, roles, parser)
	return shape, inferred, err
}

// sampleForHive looks at the first rows for what a Hive statement does not tell. Finding a table's rows in
// a shared log can take a whole read, so the extract speaks for both unless its times are integers.
func (j *Job) sampleForHive(ctx context.Context, parser *table.Parser, key []string) (*sources.Inferred, error) {
	updatedAt := cmp.Or(j.Roles.UpdatedAt, "update_time")
	spelledOut := func(schema table.Schema) bool {
		at := schema.Index(updatedAt)
		return at >= 0 && schema[at].Type.Kind != table.Int
	}
	if offline := j.Inputs[sources.Offline]; offline != nil && spelledOut(j.declared.Columns) {
		if inferred, err := sources.Infer(ctx, parser, j.InLog, key, offline); err != nil || spelledOut(inferred.Schema) {
			return inferred, err
		}
	}
	return sources.Infer(ctx, parser, j.InLog, key, j.given()...)
}

// findControls gives each side those of the control columns that it has, and returns
// the schema without the columns that only mark deletes.
func (j *Job) findControls(ctx context.Context, schema table.Schema, inferred bool) (table.Schema, error) {
	wanted, added := j.Controls, addedColumns(j.SrcColumn)
	var found [3]bool
	empty := false
	for side, in := range j.Inputs {
		if in == nil || in.Log {
			continue
		}
		has, err := in.Names(ctx)
		if err != nil {
			return nil, err
		}
		empty = empty || len(has) == 0
		own := wanted
		for i, setting := range []*string{&own.Sequence, &own.Deleted, &own.CommittedAt} {
			if slices.Contains(has, wanted.Columns()[i]) || setting == &own.Deleted && in.IsHBase() { // only deletes need have the cell
				found[i] = true
			} else {
				*setting = ""
			}
		}
		// An earlier run's increment can be an input, and its deleted rows must stay deleted.
		if own.Deleted == "" && slices.Contains(has, added[0].Name) && slices.Contains(has, added[1].Name) {
			if own.Deleted = added[1].Name; inferred {
				schema = without(without(schema, added[0].Name), added[1].Name)
			}
		}
		j.controls[side] = own
	}
	for i, flag := range []string{"--sequence", "--deleted", "--committed-at"} {
		if name := wanted.Columns()[i]; name != "" && !found[i] && !empty {
			return nil, usage.Errorf("%s names the column %q, which no table of rows among the inputs has", flag, name)
		}
	}
	return schema, nil
}

func without(schema table.Schema, name string) table.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(c table.Column) bool { return c.Name == name })
}

func (j *Job) chooseAmounts(inferred *sources.Inferred) (err error) {
	checks := &j.Checks
	if checks.Mask, err = reconcile.NewMask(checks.Shape.Schema, j.Mask); err != nil {
		return err
	}
	if checks.Amounts, err = reconcile.ChooseAmounts(checks.Shape, j.Amounts, inferred.LooksNumeric); err != nil {
		return err
	}
	for i := range checks.Amounts {
		checks.Amounts[i].Masked = checks.Mask[checks.Amounts[i].Column]
	}
	if err := reconcile.SetTolerances(checks.Amounts, j.Tolerance); err != nil {
		return err
	}
	j.limits, err = j.Limits(checks.Amounts)
	return err
}
