package history

import (
	"slices"

	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
	"dayclose/sources"
)

// A fate is where a sieve sends a row.
type fate uint8

const (
	dropped fate = iota
	copied       // to the worker's writer
	picked       // to the worker's sink
)

// A sorting gives rows their fates by their key and by one other column. It may do without either.
type sorting struct {
	keys *sources.Shape // of the key alone
	// filter picks the rows whose key it may have, unless observe is set. That gets all keys instead, on any worker.
	filter  *keyFilter
	observe func(keys []table.Hash)

	// The rows that are left have the usual fate, or the other one if their mark is at least threshold.
	usual, other fate
	mark         *table.Column // an integer, a day or a boolean
	threshold    int64
}

// columns lists what a sorting reads.
func (s *sorting) columns() (narrow table.Schema) {
	if s.keys != nil {
		narrow = slices.Clone(s.keys.Schema)
	}
	if s.mark != nil {
		narrow = append(narrow, *s.mark)
	}
	return narrow
}

// A sorter applies a sorting on one worker. It takes rows in batches, so that the filter's cache misses overlap.
type sorter struct {
	sorting
	hashes []table.Hash
	fates  []fate
	key    table.Row
}

// add adds a row of the sorting's columns to the batch.
func (s *sorter) add(row table.Row) (err error) {
	if s.keys != nil {
		if s.key, err = s.keys.AppendKey(s.key[:0], row); err != nil {
			return err
		}
		s.hashes, row = append(s.hashes, s.key.Hash()), row.Skip(len(s.keys.Key))
	}
	if s.fates = append(s.fates, s.usual); s.mark != nil && row.Cell(0).Int() >= s.threshold {
		s.fates[len(s.fates)-1] = s.other
	}
	return nil
}

// addIntegers is add for rows that are given as columns. It leaves any with a NULL to add.
func (s *sorter) addIntegers(columns [][]int64) (rows int) {
	if slices.ContainsFunc(columns, func(values []int64) bool { return values == nil || slices.Contains(values, parquetfile.Null) }) {
		return 0
	}
	rows = len(columns[0])
	if s.keys != nil {
		s.hashes = append(s.hashes, make([]table.Hash, rows)...)
		hashes := s.hashes[len(s.hashes)-rows:]
		for _, values := range columns[:len(s.keys.Key)] {
			for i, value := range values {
				hashes[i] = hashes[i].WithInt(value)
			}
		}
	}
	s.fates = slices.Grow(s.fates, rows)[:len(s.fates)+rows]
	fates := s.fates[len(s.fates)-rows:]
	for i, value := range columns[len(columns)-1] {
		if fates[i] = s.usual; s.mark != nil && value >= s.threshold {
			fates[i] = s.other
		}
	}
	return rows
}

// finish ends the batch. Its fates are valid until a row is added.
func (s *sorter) finish() []fate {
	hashes, fates := s.hashes, s.fates
	s.hashes, s.fates = hashes[:0], fates[:0]
	if s.observe != nil {
		s.observe(hashes)
		return fates
	}
	for i, hash := range hashes {
		if s.filter.has(hash) {
			fates[i] = picked
		}
	}
	return fates
}
