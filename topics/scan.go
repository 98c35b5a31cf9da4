package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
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
func Scan(ctx context.Context, connect []kgo.Opt, ends Offsets, visit func(*kgo.Record) error) (Offsets, error) {
	client, err := kgo.NewClient(slices.Concat(ReadCommitted(), connect)...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	scan := scan{ends: ends, reached: maps.Clone(ends), open: map[partition]Origin{}, visit: visit}
	if err := scan.assign(ctx, client); err != nil {
		return nil, err
	}
	for len(scan.open) > 0 {
		fetches := client.PollFetches(ctx)
		if err := FetchError(fetches); err != nil {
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
	ends, reached Offsets
	open          map[partition]Origin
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
			s.open[partition{origin.Topic, origin.Partition}] = origin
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
	if record.Offset+1 >= max(s.ends[origin], stable) && (marker || !record.Attrs.IsTransactional()) {
		s.reached[origin] = record.Offset + 1
		delete(s.open, where)
	}
	if marker {
		return nil
	}
	return s.visit(record)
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
