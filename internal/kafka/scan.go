package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes bounds a fetch. Brokers count compressed bytes, so it is low.
const fetchBytes = 4 << 20

// ReadCommitted returns the options of a consumer that sees committed records
// only, and reports a missing offset instead of skipping it. It is also given
// the transactions' markers, which show how far it has come.
func ReadCommitted() []kgo.Opt {
	return []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes),
	}
}

// Scan visits the committed records of the partitions in ends, from their
// start until at least those offsets. It never stops inside a transaction, and
// waits for one that is open. It returns the offsets at which to go on.
//
// The options say how to reach the brokers.
func Scan(ctx context.Context, connect []kgo.Opt, ends wire.Offsets, visit func(*kgo.Record) error) (wire.Offsets, error) {
	client, err := kgo.NewClient(slices.Concat(ReadCommitted(), connect, []kgo.Opt{kgo.FetchMaxWait(scanSilence / 2)})...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	scan := scan{ends: ends, reached: maps.Clone(ends), open: map[partition]wire.TopicPartition{}, visit: visit}
	if err := scan.assign(ctx, client); err != nil {
		return nil, err
	}
	for len(scan.open) > 0 {
		brief, cancel := context.WithTimeout(ctx, scanSilence)
		fetches := client.PollFetches(brief)
		cancel()
		if err := FetchError(fetches); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			scan.closeExhausted(ctx, client)
		} else if err != nil {
			return nil, err
		}
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			for i := 0; i < len(fetched.Records) && err == nil; i++ {
				err = scan.take(fetched.Records[i], fetched.LastStableOffset)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return scan.reached, nil
}

type partition struct {
	topic  string
	number int32
}

type scan struct {
	ends, reached wire.Offsets
	open          map[partition]wire.TopicPartition
	visit         func(*kgo.Record) error
}

func (s *scan) assign(ctx context.Context, client *kgo.Client) error {
	assigned := map[string]map[int32]kgo.Offset{}
	for origin := range s.ends {
		assigned[origin.Topic] = map[int32]kgo.Offset{}
	}
	if len(assigned) == 0 {
		return nil
	}
	starts, err := StartOffsets(ctx, client, slices.Collect(maps.Keys(assigned))...)
	if err != nil {
		return err
	}
	for origin, end := range s.ends {
		if starts[origin] < end {
			s.open[partition{origin.Topic, origin.Partition}], s.reached[origin] = origin, starts[origin]
			assigned[origin.Topic][origin.Partition] = kgo.NewOffset().AtStart()
		}
	}
	client.AddConsumePartitions(assigned)
	return nil
}

// take goes on to the stable offset, since compaction may have removed a record
// below the end in favour of one beyond it.
func (s *scan) take(record *kgo.Record, stable int64) error {
	where := partition{record.Topic, record.Partition}
	origin, open := s.open[where]
	if !open {
		return nil
	}
	marker := record.Attrs.IsControl()
	s.reached[origin] = record.Offset + 1
	if record.Offset+1 >= max(s.ends[origin], stable) && (marker || !record.Attrs.IsTransactional()) {
		delete(s.open, where)
	}
	if marker {
		return nil
	}
	return s.visit(record)
}

// scanSilence is how long a scan waits for a record before it asks whether any is left.
const scanSilence = time.Second

// closeExhausted ends the partitions whose last offsets hold nothing to read:
// a marker that compaction has removed, or aborted records. The client keeps
// such a fetch to itself, so it is repeated by hand.
func (s *scan) closeExhausted(ctx context.Context, client *kgo.Client) {
	for where, origin := range s.open {
		fetched, ok := fetchOnce(ctx, client, origin, s.reached[origin])
		if !ok || fetched.LastStableOffset < s.ends[origin] {
			continue
		}
		options := kgo.ProcessFetchPartitionOpts{Offset: s.reached[origin], IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true}
		left, next := kgo.ProcessFetchPartition(options, fetched, kgo.DefaultDecompressor(), nil)
		if left.Err == nil && len(left.Records) == 0 && (len(fetched.RecordBatches) == 0 || next >= s.ends[origin]) {
			s.reached[origin] = max(next, s.ends[origin])
			delete(s.open, where)
		}
	}
}

func fetchOnce(ctx context.Context, client *kgo.Client, origin wire.TopicPartition, offset int64) (*kmsg.FetchResponseTopicPartition, bool) {
	leader, _, err := client.PartitionLeader(origin.Topic, origin.Partition)
	if err != nil || leader < 0 {
		return nil, false
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = origin.Partition, offset, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = 1 // read committed
	request.Topics = []kmsg.FetchRequestTopic{{Topic: origin.Topic, TopicID: origin.ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, client.Broker(int(leader)))
	// A broker that throttles a client answers with nothing.
	if err != nil || response.ThrottleMillis > 0 || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, false
	}
	fetched := &response.Topics[0].Partitions[0]
	return fetched, fetched.ErrorCode == 0
}

// FetchError returns the first error of a poll, with its topic and partition.
func FetchError(fetches kgo.Fetches) error {
	failures := fetches.Errors()
	switch {
	case len(failures) == 0:
		return nil
	case failures[0].Topic == "":
		return failures[0].Err
	}
	return fmt.Errorf("read %s partition %d: %w", failures[0].Topic, failures[0].Partition, failures[0].Err)
}
