package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"dayclose/internal/clock"
	"dayclose/sources/changelog"
	"dayclose/sources/kafka"
)

// A partition is a part in Kafka. Each read has its own connection, so an Input has nothing to close.
type partition struct {
	*Part
	url    string
	window window
	ranges []kafka.Range

	mu    sync.Mutex
	found *description
}

func (in *Input) addTopic(ctx context.Context, url string, w window) error {
	topic, err := kafka.Open(url)
	if err != nil {
		return err
	}
	defer topic.Close()
	var timer changelog.Timer
	plan, err := topic.Plan(ctx, kafka.Window{From: w.from, Start: w.start, Midnight: w.midnight, To: w.to}, func(r kafka.Record) bool {
		commit := timer.Commit(r.Value)
		return commit != clock.NoInstant && int64(commit) < w.to.UnixMicro()
	})
	if err != nil {
		return err
	}
	for _, note := range plan.Notes {
		in.note("%s", note)
	}
	var last *partition
	for _, r := range plan.Ranges {
		if last == nil || last.ranges[0].Partition != r.Partition {
			last = &partition{Part: &Part{}, url: url, window: w}
			last.reader = last
			in.add(last.Part)
		}
		last.ranges = append(last.ranges, r)
		last.Name = fmt.Sprintf("%s, partition %d (offsets %d to %d)", topic, r.Partition, last.ranges[0].First, r.End-1)
		in.reckoned += (r.End - r.First) * usualMessage
	}
	return nil
}

// usualMessage is the size that is reckoned for a record, since a broker tells only their number.
const usualMessage = 512

var errEnough = errors.New("enough has been read")

// read passes on the records that were stamped in the window, or committed in it.
func (p *partition) read(ctx context.Context, ranges []kafka.Range, each func(kafka.Record) error) error {
	topic, err := kafka.Open(p.url)
	if err != nil {
		return err
	}
	defer topic.Close()
	var timer changelog.Timer
	wanted := func(r kafka.Record) error {
		if !within(r.Time, p.window.start, p.window.to) {
			if commit := timer.Commit(r.Value); commit == clock.NoInstant || !within(time.UnixMicro(int64(commit)), p.window.start, p.window.to) {
				return nil
			}
		}
		return each(r)
	}
	for _, r := range ranges {
		if err := topic.Read(ctx, r, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (p *partition) describe(ctx context.Context) (*description, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.found != nil {
		return p.found, nil
	}
	found := &description{}
	err := p.read(ctx, p.ranges, func(r kafka.Record) error {
		switch format, ok := changelog.Detect(r.Value); {
		case ok && format != changelog.Rows:
			found.format, found.isJSON, found.json = format.String(), true, format
			return errEnough
		case ok || len(r.Value) > 0 && !looksLikeJSON(r.Value):
			return fmt.Errorf("%s, offset %d: the record is no JSON message of Maxwell, Canal or Debezium; have the producer send those, or read a dump of the topic", p.Name, r.Offset)
		}
		found.isJSON = true
		return nil
	})
	if err != nil && err != errEnough {
		return nil, err
	}
	p.found = found
	return found, nil
}

func (p *partition) messages(ctx context.Context, each func([][]byte) bool) error {
	const batchSize = 1000
	var batch [][]byte
	err := p.read(ctx, p.ranges, func(r kafka.Record) error {
		if batch = append(batch, slices.Clone(r.Value)); len(batch) < batchSize {
			return nil
		}
		if !each(batch) {
			return errEnough
		}
		batch = nil
		return nil
	})
	if err == nil && len(batch) > 0 {
		each(batch)
	}
	if err == errEnough {
		return nil
	}
	return err
}

func (p *partition) locate(_ context.Context, place uint64) string {
	return fmt.Sprint("offset ", place)
}

func (p *partition) splits(context.Context) (splits []split, _ error) {
	for _, r := range p.ranges {
		splits = append(splits, offsets{p, r})
	}
	return splits, nil
}

// offsets is a split of a partition.
type offsets struct {
	*partition
	kafka.Range
}

func (o offsets) part() *Part { return o.Part }

func (o offsets) scan(ctx context.Context, s *scanner) error {
	found, err := o.describe(ctx)
	if err != nil {
		return err
	}
	decoder, err := s.decoderFor(ctx, o.Part, found)
	if err != nil {
		return err
	}
	return o.read(ctx, []kafka.Range{o.Range}, func(r kafka.Record) error {
		s.at, decoder.Line = Origin{o.number, uint64(r.Offset)}, 0
		if err := decoder.Decode(r.Value); err != nil {
			return s.in.fault(ctx, s.at, err)
		}
		return nil
	})
}
