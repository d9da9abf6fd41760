package fusion

import (
	"bytes"
	"slices"

	"dayclose/internal/clock"
	"dayclose/sources"
)

// LiveTwice is the error for a key that two shards hold at midnight.
type LiveTwice struct{ First, Second *sources.Version }

func (e *LiveTwice) Error() string { return "it is live in two shards" }

// twin finds a second row of the key in an extract of shards. No query returns two, so unless
// the input is a table of versions, they are different shards' rows, whatever their change times.
func (d *Decider) twin(offline *History) *sources.Version {
	if !d.Sharded {
		return nil
	}
	last := offline.Candidate
	for _, v := range offline.Versions {
		if v.Origin.Part != last.Origin.Part && v.Live() && last.Live() && len(v.Sequence) == 0 && v.Commit == clock.NoInstant {
			return v
		}
	}
	return offline.Rival
}

// orderShards orders each shard's changes apart, since a row may move from one to another.
// The shard that holds the row at midnight, else the one that held it last, speaks for the key.
func (d *Decider) orderShards(h *History) error {
	byShard := func(a, b *sources.Version) int { return bytes.Compare(a.Shard, b.Shard) }
	slices.SortFunc(h.ordered, byShard)
	if len(h.ordered) == 0 || byShard(h.ordered[0], h.ordered[len(h.ordered)-1]) == 0 {
		d.orderLog(h)
		return nil
	}
	var all History
	var best *History
	for rest := h.ordered; len(rest) > 0; {
		size := 1
		for size < len(rest) && byShard(rest[0], rest[size]) == 0 {
			size++
		}
		shard := &History{ordered: rest[:size:size]}
		rest = rest[size:]
		d.orderLog(shard)
		if best != nil && best.Candidate.Live() && shard.Candidate.Live() {
			return &LiveTwice{best.Candidate, shard.Candidate}
		}
		if best == nil || best.Candidate == nil || shard.Candidate.Live() ||
			!best.Candidate.Live() && shard.Candidate != nil && shard.Candidate.Commit > best.Candidate.Commit {
			best = shard
		}
		all.Versions, all.After = append(all.Versions, shard.Versions...), append(all.After, shard.After...)
		all.Snapshots, all.Replays = append(all.Snapshots, shard.Snapshots...), append(all.Replays, shard.Replays...)
		all.Gaps = append(all.Gaps, shard.Gaps...)
	}
	all.Candidate, all.Rival, all.Proof, all.Restored = best.Candidate, best.Rival, best.Proof, best.Restored
	*h = all
	return nil
}
