package bucket

import (
	"context"
	"fmt"
	"slices"

	"dayclose/internal/parallel"
)

// What a record costs beside its bytes: while its bucket is grouped, and while its own key is decided.
const (
	indexCost  = 64
	decideCost = 320
)

// A Visitor gets all the values of one key, in no particular order. They are valid until it returns.
type Visitor func(worker int, key []byte, values [][]byte) error

// A KeyTooLarge has more records than the budget can hold at once.
type KeyTooLarge struct {
	Key     []byte
	Records int64
	Needs   int64 // the budget that would do
}

func (e *KeyTooLarge) Error() string {
	return fmt.Sprintf("its %d versions do not fit in memory together; raise --memory to %dMiB or more", e.Records, e.Needs>>20+1)
}

// Group visits each key once, on the budget's workers, and frees the buckets as it goes.
func (s *Set) Group(ctx context.Context, visit Visitor) error {
	groupers := make([]*grouper, s.budget.width)
	for worker := range groupers {
		g := usedGroupers.Get()
		defer g.retire()
		g.worker, g.visit, groupers[worker] = worker, visit, g
	}
	mean := s.meanCost()
	return parallel.Each(ctx, len(groupers), len(s.writers[0].open), func(ctx context.Context, worker, bucket int) error {
		if records, _, _ := s.measure(bucket); s.Progress != nil {
			defer s.Progress(records)
		}
		return groupers[worker].take(ctx, s, bucket, mean)
	})
}

// measure counts a bucket's records, its bytes on disk and its bytes in all.
func (s *Set) measure(bucket int) (records, onDisk, bytes int64) {
	for _, w := range s.writers {
		records += w.open[bucket].records
		bytes += int64(len(w.open[bucket].data) + len(w.full[bucket].resident)*s.budget.blockSize)
		for _, part := range w.full[bucket].spilled {
			onDisk += int64(part.size)
		}
	}
	return records, onDisk, bytes + onDisk
}

func (s *Set) meanCost() int64 {
	var total int64
	for bucket := range s.writers[0].open {
		records, _, bytes := s.measure(bucket)
		total += bytes + records*indexCost
	}
	return total / int64(len(s.writers[0].open))
}

// eachBlock reads a bucket. Spilled blocks are read into the memory that room provides.
func (s *Set) eachBlock(bucket int, room func(size int) []byte, each func(block []byte) error) error {
	for _, w := range s.writers {
		for _, block := range w.full[bucket].resident {
			if err := each(block); err != nil {
				return err
			}
		}
		for _, part := range w.full[bucket].spilled {
			block := room(part.size)
			if _, err := w.spill.file.ReadAt(block, part.at); err != nil {
				return spillError(err)
			}
			if err := each(block); err != nil {
				return err
			}
		}
		if err := each(w.open[bucket].data); err != nil {
			return err
		}
	}
	return nil
}

// eachRecord streams a bucket of any size.
func (s *Set) eachRecord(ctx context.Context, bucket int, each func(key, value []byte) error) error {
	var buffer []byte
	room := func(size int) []byte {
		buffer = slices.Grow(buffer[:0], size)
		return buffer[:size]
	}
	return s.eachBlock(bucket, room, func(block []byte) (err error) {
		for err = ctx.Err(); len(block) > 0 && err == nil; {
			var key, value []byte
			key, value, block = cutRecord(block)
			err = each(key, value)
		}
		return err
	})
}

// take groups a bucket, after splitting it if it is too large.
func (g *grouper) take(ctx context.Context, s *Set, bucket int, meanCost int64) error {
	defer s.release(bucket)
	budget := s.budget
	records, onDisk, bytes := s.measure(bucket)
	cost, allowed := bytes+records*indexCost, budget.share(workingShare)/int64(budget.workers)
	if cost <= allowed || records <= 1 {
		return g.group(s, bucket, records, onDisk)
	}
	if cost > 4*meanCost { // only a hot key does that, and no split divides one
		if bytes+records*decideCost <= budget.share(hotKeyShare) {
			budget.hotKey.Lock()
			defer budget.hotKey.Unlock()
			alone := grouper{worker: g.worker, visit: g.visit}
			return alone.group(s, bucket, records, onDisk)
		}
		if err := s.refuseHotKey(ctx, bucket); err != nil {
			return err
		}
	}
	parts := budget.newSet(max(16, int(2*cost/allowed)), 1, s.seed+1)
	defer parts.Close()
	if err := s.eachRecord(ctx, bucket, parts.Writer(0).Add); err != nil {
		return err
	}
	s.release(bucket)
	meanCost = parts.meanCost()
	for part := range parts.writers[0].open {
		if err := g.take(ctx, parts, part, meanCost); err != nil {
			return err
		}
	}
	return nil
}

// refuseHotKey fails if the key that fills most of a bucket cannot fit even alone.
func (s *Set) refuseHotKey(ctx context.Context, bucket int) error {
	var hot KeyTooLarge
	var lead, bytes int64
	if err := s.eachRecord(ctx, bucket, func(key, _ []byte) error { // a majority vote
		if lead == 0 {
			hot.Key = append(hot.Key[:0], key...)
		}
		if string(key) == string(hot.Key) {
			lead++
		} else {
			lead--
		}
		return nil
	}); err != nil {
		return err
	}
	if err := s.eachRecord(ctx, bucket, func(key, value []byte) error {
		if string(key) == string(hot.Key) {
			hot.Records++
			bytes += int64(len(key) + len(value))
		}
		return nil
	}); err != nil {
		return err
	}
	// A bucket of one key always ends here, however its blocks were rounded, or splitting would never end.
	records, _, all := s.measure(bucket)
	if records == hot.Records {
		bytes = all
	}
	if cost := bytes + hot.Records*decideCost; cost > s.budget.share(hotKeyShare) {
		hot.Needs = cost / hotKeyShare * 110
		return &hot
	}
	return nil
}
