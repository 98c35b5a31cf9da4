package worker

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"shoal/internal/kafka"
	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kgo"
)

// assign decides where each new partition is read from.
func (s *sampler) assign(ctx context.Context, committed map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	if len(committed) == 0 {
		return committed, nil
	}
	names := slices.Collect(maps.Keys(committed))
	starts, err := kafka.StartOffsets(ctx, s.w.admin, names...)
	if err != nil {
		return nil, err
	}
	// The marks are read before the ends, so none can rightly lie beyond them.
	var applied wire.Offsets
	s.w.board.view(func(b *wire.Control) { applied = b.Applied(s.w.deployment.Owners()) })
	ends, err := kafka.EndOffsets(ctx, s.w.admin, names...)
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for topic, partitions := range committed {
		for number, offset := range partitions {
			origin, ok := findOrigin(ends, topic, number)
			if !ok {
				return nil, fmt.Errorf("%s has no partition %d yet", topic, number)
			}
			at := resumeAt(origin, offset.EpochOffset(), applied, starts[origin])
			if reached := max(at.Offset, applied[origin]); reached > ends[origin] {
				return nil, truncated(origin, reached, ends[origin])
			}
			s.sources[inputPartition{topic, number}] = newSource(s.w, origin, at)
			partitions[number] = kgo.NewOffset().At(at.Offset).WithEpoch(at.Epoch)
		}
	}
	return committed, nil
}

func findOrigin(among wire.Offsets, topic string, partition int32) (wire.TopicPartition, bool) {
	for origin := range among {
		if origin.Topic == topic && origin.Partition == partition {
			return origin, true
		}
	}
	return wire.TopicPartition{}, false
}

// resumeAt prefers the group's offset, and falls back on the owners' marks if
// it has expired. It skips to the log's start without complaint, since owners
// see any gap for themselves.
func resumeAt(origin wire.TopicPartition, committed kgo.EpochOffset, applied wire.Offsets, start int64) kgo.EpochOffset {
	mark, known := applied[origin]
	if other, ok := findOrigin(applied, origin.Topic, origin.Partition); !known && ok && other.ID != origin.ID {
		committed.Offset = -1 // it is the deleted topic's
	}
	if committed.Offset >= start {
		return committed
	}
	return kgo.EpochOffset{Epoch: -1, Offset: max(mark, start)}
}

func truncated(origin wire.TopicPartition, reached, end int64) error {
	return fatal(fmt.Errorf("the brokers have lost records of %s: Shoal had read up to offset %d, and the log now ends at %d. "+
		"New records would be taken for old ones, so start afresh with 'shoal reset'", origin, reached, end))
}

// revoke commits what it can, so that the next sampler repeats nothing.
func (s *sampler) revoke(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The next round meets any error again.
	if s.send(true) == nil && s.committing.wait() == nil && s.commitLanded() == nil {
		_ = s.committing.wait()
	}
	s.forget(revoked)
}

func (s *sampler) lose(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	s.w.sampling.Store(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(lost)
}

func (s *sampler) forget(partitions map[string][]int32) {
	for topic, numbers := range partitions {
		for _, number := range numbers {
			delete(s.sources, inputPartition{topic, number})
		}
	}
}
