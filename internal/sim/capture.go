package sim

import (
	"math/rand/v2"
	"time"
)

// Faults says what capture does to the binlog on its way into files. The zero value does nothing.
type Faults struct {
	Lost    float64       // the share of events that never arrive
	Replays float64       // the chance, after each event, that the last few are sent again
	Shuffle bool          // no order within a partition
	Files   int           // in a partition, each taking transactions at random; default 1
	Late    time.Duration // this much of each day's end lands in the next partition
}

// A delivery is one arrival of an event.
type delivery struct {
	*event
	serial int // of the arrival, so a replay has a new one
}

// A Log is what capture delivered.
type Log struct {
	world      *World
	late       moment
	lost       map[*event]bool
	partitions [][][]delivery // by day, then by file
}

// Capture sends the binlog down the realtime road. Which events are lost depends only on the
// world's seed and Faults.Lost, so logs that differ in other faults hold the same changes.
func (w *World) Capture(faults Faults) *Log {
	losses := rand.New(rand.NewPCG(w.config.Seed, 2))
	random := rand.New(rand.NewPCG(w.config.Seed, 3))
	log := &Log{world: w, late: moment(faults.Late / time.Second), lost: map[*event]bool{}}
	files := max(1, faults.Files)
	for range w.config.Days + 1 {
		log.partitions = append(log.partitions, make([][]delivery, files))
	}

	serial, file := 0, 0
	for _, e := range w.events {
		if e.xoffset == 0 {
			file = random.IntN(files)
		}
		if losses.Float64() < faults.Lost {
			log.lost[e] = true
			continue
		}
		sent := &log.partitions[log.landsOn(e)][file]
		serial++
		*sent = append(*sent, delivery{e, serial})
		if random.Float64() < faults.Replays {
			// A restart resends a run, and may be cut short again: A B C A B.
			run := (*sent)[max(0, len(*sent)-1-random.IntN(6)):]
			for _, d := range run[:1+random.IntN(len(run))] {
				serial++
				*sent = append(*sent, delivery{d.event, serial})
			}
		}
	}
	if faults.Shuffle {
		for _, partition := range log.partitions {
			for _, sent := range partition {
				random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
			}
		}
	}
	return log
}

func (l *Log) landsOn(e *event) int { return int((e.committed + l.late) / oneDay) }
