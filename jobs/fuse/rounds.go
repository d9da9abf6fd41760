package fuse

import (
	"context"
	"encoding/binary"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/parallel"
	"dayclose/sources"
)

// Where the realtime rows do not all fit the join, keys are dealt by their hash into rounds. The first
// round is joined while the inputs are read, and the rows of the others wait in a spool, as they are.

// maxRounds leaves each round a few rows of a batch.
const maxRounds = 128

// planRounds finds the fewest rounds whose join fits so many bytes, and the rows that it must hold. It gives 0 if none do.
func planRounds(rows int64, columns int, bytes int64) (rounds int, room int64) {
	for rounds, room = 1, rows; joinBytes(room, columns) > bytes; {
		if rounds++; rounds > maxRounds {
			return 0, 0
		}
		room = rows / int64(rounds) * 33 / 32 // the hash deals almost evenly
	}
	return rounds, room
}

// pile names the rows that one worker has put by, so that as many workers can take them up.
func (r *pairer) pile(round int, side sources.Side, worker int) int {
	return (2*round+int(side))*len(r.workers) + worker
}

// deal joins the rows of the first round and those that are declined already, and puts the others by.
func (r *pairer) deal(ctx context.Context, worker int, side sources.Side) error {
	w := &r.workers[worker]
	for round := range w.hands {
		w.hands[round] = w.hands[round][:0]
	}
	for i, hash := range w.hashes {
		round := bucket.ShareOf(hash, r.rounds)
		if w.found[i] < 0 {
			round = 0
		}
		w.hands[round] = append(w.hands[round], i)
	}
	// Backward, since taking up the first round's rows replaces the batch.
	for round, hand := range slices.Backward(w.hands) {
		if len(hand) == 0 {
			continue
		}
		w.record = appendPicked(w.record[:0], w.numbers, hand)
		for _, column := range w.columns {
			w.record = appendPicked(w.record, column, hand)
		}
		if round == 0 {
			return r.takeUp(ctx, w, side, w.record)
		}
		if err := r.waiting.Add(worker, r.pile(round, side, worker), w.record); err != nil {
			return err
		}
	}
	return nil
}

func appendPicked(record []byte, values []int64, hand []int) []byte {
	for _, i := range hand {
		record = binary.LittleEndian.AppendUint64(record, uint64(values[i]))
	}
	return record
}

// takeUp joins a record of deal: the rows' numbers, and then each column.
func (r *pairer) takeUp(ctx context.Context, w *pairing, side sources.Side, record []byte) error {
	values := slices.Grow(w.values[:0], len(record)/8)[:len(record)/8]
	for i := range values {
		values[i] = int64(binary.LittleEndian.Uint64(record[8*i:]))
	}
	w.values = values
	w.parts = slices.AppendSeq(w.parts[:0], slices.Chunk(w.values, len(w.values)/r.join.width))
	r.begin(w, w.parts[0], w.parts[1:])
	return r.pair(ctx, w, side)
}

// replay fills the join with a later round.
func (r *pairer) replay(ctx context.Context, round int) error {
	r.join.reset()
	for _, side := range joinOrder {
		if err := parallel.Each(ctx, len(r.workers), len(r.workers), func(ctx context.Context, worker, dealer int) error {
			return r.waiting.Each(r.pile(round, side, dealer), func(record []byte) error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return r.takeUp(ctx, r.worker(worker), side, record)
			})
		}); err != nil {
			return err
		}
	}
	return nil
}
