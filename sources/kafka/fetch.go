package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"dayclose/sources/service"
)

const fetchBytes = 1 << 20

// batches holds the memory of unpacked batches. New memory for each would cost more than unpacking it.
var batches = &batchPool{New: func() any { return new([]byte) }}

type batchPool struct{ sync.Pool }

func (p *batchPool) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return *p.Get().(*[]byte)
}

func (p *batchPool) PutDecompressBytes(batch []byte) { p.Put(&batch) }

// A Range is the offsets of one partition from First up to, but without, End.
type Range struct {
	Partition  int32
	First, End int64
}

// A Record is one message. A tombstone has no Value, and any other's is valid only until the next record.
type Record struct {
	Offset int64
	Time   time.Time
	Value  []byte
}

// Read passes on each committed record of a range, in order, or fails. The errors of each come back as they are.
//
// It sends fetch requests itself, since a consumer cannot tell a range that ends in aborted or
// compacted records from one that is slow to arrive.
func (t *Topic) Read(ctx context.Context, r Range, each func(Record) error) error {
	var route *kadm.TopicDetail
	for offset := r.First; offset < r.End; {
		var records []*kgo.Record
		next := offset
		err := t.retry(ctx, func(ctx context.Context) (err error) {
			if route == nil {
				if route, err = t.describe(ctx); err != nil {
					return err
				}
			}
			if records, next, err = t.fetch(ctx, route, r.Partition, offset); err != nil {
				route = nil // The leader may have moved.
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s, partition %d, offset %d: %w", t, r.Partition, offset, err)
		}
		for _, record := range records {
			if record.Offset >= r.End {
				break
			}
			if err := each(Record{record.Offset, record.Timestamp, record.Value}); err != nil {
				return err
			}
			record.Recycle()
		}
		offset = next
	}
	return nil
}

// describe asks where the topic's partitions are.
func (t *Topic) describe(ctx context.Context) (*kadm.TopicDetail, error) {
	request, topic := kmsg.NewPtrMetadataRequest(), kmsg.NewMetadataRequestTopic()
	topic.Topic = &t.url.Name
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, t.client) // The admin client would answer from its cache.
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, errors.New("the broker did not describe the topic")
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, service.Final(errors.New("there is no such topic: check its name"))
	} else if err != nil {
		return nil, err
	}
	detail := &kadm.TopicDetail{ID: found.TopicID, Partitions: kadm.PartitionDetails{}}
	for _, p := range found.Partitions {
		detail.Partitions[p.Partition] = kadm.PartitionDetail{Leader: p.Leader}
	}
	return detail, nil
}

// fetch returns the committed records of one response, and the offset that follows it.
func (t *Topic) fetch(ctx context.Context, route *kadm.TopicDetail, partition int32, offset int64) ([]*kgo.Record, int64, error) {
	want := kmsg.NewFetchRequestTopicPartition()
	want.Partition, want.FetchOffset, want.PartitionMaxBytes = partition, offset, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = 1, fetchBytes // 1 is read_committed.
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.url.Name, TopicID: route.ID, Partitions: []kmsg.FetchRequestTopicPartition{want}}}
	response, err := request.RequestWith(ctx, t.client.Broker(int(route.Partitions[partition].Leader)))
	if err != nil {
		return nil, 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, 0, errors.Join(errors.New("the broker left the partition out of its answer"), kerr.ErrorForCode(response.ErrorCode))
	}
	got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: offset, IsolationLevel: kgo.ReadCommitted(), Topic: t.url.Name, Partition: partition, Pools: []kgo.Pool{batches},
	}, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(batches), nil)
	switch {
	case errors.Is(got.Err, kerr.OffsetOutOfRange):
		return nil, 0, service.Final(errors.New("the records were deleted while they were being read: raise the topic's retention"))
	case got.Err == nil && next <= offset:
		return nil, 0, errors.New("the broker sends no records, though it listed more")
	}
	return got.Records, next, got.Err
}
