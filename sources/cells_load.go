package sources

import (
	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/sources/changelog"
)

var errUndated = usage.Errorf("nothing says on which day the table's deletes, or changes without an update time, were made: name a column with their time " +
	"with --committed-at, or, if cell times tell, add ?time=arrival")

// cellVersion loads a version from HBase, if it is one of the day's. A table has no partitions to do that sorting.
func (w *loading) cellVersion(change *changelog.Change, rowKey []byte, at Origin) error {
	if err := w.readRow(change, at); err != nil {
		return err
	}
	v, part := &w.version, w.Input.Parts[at.Part].reader.(*keyRange)
	if w.controls[0] < 0 {
		v.Sequence = append(v.Sequence[:0], rowKey...)
	}
	written, day := w.Input.Zone.Wall(change.Commit), w.Input.Day
	filedUnderDay := part.rule != byChangeTime && written.Day() == day
	if part.rule == byPrefix {
		filedUnderDay = !part.NextDay
	}
	timed := v.Commit != clock.NoInstant // by --committed-at
	if change.Op == changelog.Delete {
		// A marker has no cells of its own, so its row's commit time is that of an earlier change.
		v.Op, timed = changelog.Delete, false
	}
	if !timed {
		v.Commit = clock.Instant(written)
	}
	switch {
	case timed && (!v.Live() || w.Shape.UpdatedAt < 0):
	case v.Live() && w.Shape.UpdatedAt >= 0:
		if v.Changed != clock.NoWall && part.rule != byChangeTime {
			w.loaded.ClockDrift.observe(v.Changed, written)
		}
	case part.rule == byChangeTime:
		if w.undated = w.undated || v.Changed.Day() <= day; w.undated && (w.dated || part.options["time"] != "") {
			return errUndated
		}
		v.Changed = clock.NoWall
	case part.rule != byPrefix || written.Day() == day:
		v.Changed = written
	case filedUnderDay:
		v.Changed = max(v.Changed, day.Start())
	default:
		v.Changed = (day + 1).Start()
	}
	if filedUnderDay || part.rule != byCommit && v.Changed != clock.NoWall && v.Changed.Day() == day {
		if w.dated = true; w.undated {
			return errUndated
		}
		return w.put()
	}
	w.loaded.Versions++
	w.loaded.TooLate++
	return w.noteEviction(change, rowKey, part)
}

// noteEviction looks for the trace of a family that keeps too few versions: a row that is named
// by its key, is older than midnight, and has no version from before that.
func (w *loading) noteEviction(change *changelog.Change, rowKey []byte, part *keyRange) (err error) {
	v, midnight := &w.version, (w.Input.Day + 1).Start()
	if change.Place > 0 || v.Changed < midnight {
		return nil
	}
	created, err := w.Shape.Time(v.Row, w.Shape.CreatedAt)
	if err != nil || created >= midnight {
		return err
	}
	if w.key, err = w.Shape.AppendKey(w.key[:0], v.Row); err == nil && w.Shape.KeySchema().KeyText(w.key) == string(rowKey) {
		w.Input.note("%s: some keys have only versions from after midnight; if the family keeps too few VERSIONS, their changes of the day are lost", part.Name)
	}
	return err
}
