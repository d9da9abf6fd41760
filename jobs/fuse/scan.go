package fuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"dayclose/fusion"
	"dayclose/internal/bucket"
	"dayclose/internal/clock"
	"dayclose/internal/table"
	"dayclose/reconcile"
	"dayclose/sources"
)

// Scanned is what reading the inputs has counted. It travels between processes as JSON.
type Scanned struct {
	Sides [2]sources.Loaded
	Log   sources.Contents
}

// NewLoader returns what turns a side's input into versions of a shape: the table's, or a narrower one.
func (j *Job) NewLoader(side sources.Side, shape *sources.Shape, newAdd func(worker int) func(key, version []byte) error) *sources.Loader {
	return &sources.Loader{
		Input: j.Inputs[side], Side: side, Shape: shape, Table: j.InLog,
		AbsentIsNull: j.IsAbsentNull, Controls: j.controls[side], NewAdd: newAdd,
	}
}

// Load scans a loader's input for it alone. scan needs no Requests.
func (s *Scanned) Load(ctx context.Context, loader *sources.Loader, scan sources.Scan) error {
	scan.Requests = []*sources.Request{loader.Request(scan.Workers)}
	contents, err := loader.Input.Scan(ctx, scan)
	if err != nil {
		return err
	}
	return s.Add(loader, contents)
}

// Add takes in a scan that has served the loader.
func (s *Scanned) Add(loader *sources.Loader, contents *sources.Contents) error {
	loaded, err := loader.Loaded()
	s.Sides[loader.Side].Add(loaded)
	s.Log.Tables = append(s.Log.Tables, contents.Tables...)
	return err
}

// Conclude returns the checks that the scanned inputs allow, or refuses inputs on the wrong clock.
func (j *Job) Conclude(scanned *Scanned, checks reconcile.Checks) (*reconcile.Checks, error) {
	if checks.Log {
		midnight := checks.Shape.Parser.Clock.Zone.Start(j.Day + 1)
		checks.PastMidnight = j.Lookahead > 0 && scanned.Log.Reach() >= midnight
	}
	return &checks, scanned.Sides[sources.Realtime].ClockDrift.Check(checks.Shape)
}

// NameKey puts a key's name on an error about it. key may be nil where the error holds it.
func (j *Job) NameKey(ctx context.Context, key table.Row, err error) error {
	var twice *fusion.LiveTwice
	var large *bucket.KeyTooLarge
	switch {
	case errors.As(err, &large):
		key = large.Key
	case errors.As(err, &twice):
		where := func(v *sources.Version) string {
			return cmp.Or(string(v.Shard), v.Side.String()) + " (" + j.Inputs[v.Side].Locate(ctx, v.Origin) + ")"
		}
		err = fmt.Errorf("%v: %s and %s; fuse each shard with its own --table, or add the column that tells them apart to --key",
			twice.Error(), where(twice.First), where(twice.Second))
	default:
		return err
	}
	name := j.Checks.Shape.KeySchema().KeyText(key)
	if j.Checks.Mask.Any(j.Checks.Shape.Key) {
		name = reconcile.Masked
	}
	return fmt.Errorf("key %s: %w", name, err)
}

// reached is how far the log went, or NoWall.
func (j *Job) reached(scanned *Scanned) clock.Wall {
	if reach := scanned.Log.Reach(); reach != clock.NoInstant {
		return j.Checks.Shape.Parser.Clock.Zone.Wall(reach)
	}
	return clock.NoWall
}
