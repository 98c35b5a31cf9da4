package topics

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"shoal/internal/kafka"
	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Subscriber reads a deployment's committed output.
type Subscriber struct {
	// Connect says how to reach the brokers: kgo.SeedBrokers, TLS, SASL.
	Connect []kgo.Opt
	// Name is the workers' --name. Empty means [DefaultName].
	Name Name
	// Group is the consumer group in which Merges and Changes keep their
	// place. After a crash a change may come twice: Graph and Seq identify it.
	// Without a group they start at the oldest change that the brokers hold.
	Group string
}

func (s Subscriber) name() Name { return cmp.Or(s.Name, DefaultName) }

// client puts the caller's options first, so that none can undo read_committed.
func (s Subscriber) client(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(s.Connect, kafka.ReadCommitted(), options)...)
}

// Merges calls handle with each merge, in order within a graph, until ctx ends
// or handle returns an error. It returns that error.
func (s Subscriber) Merges(ctx context.Context, handle func(Change) error) error {
	return s.consume(ctx, s.name().Merges(), handle)
}

// Changes is like [Subscriber.Merges] for changes of every type.
func (s Subscriber) Changes(ctx context.Context, handle func(Change) error) error {
	return s.consume(ctx, s.name().Changes(), handle)
}

func (s Subscriber) consume(ctx context.Context, topic string, handle func(Change) error) error {
	// A consumer of a topic that does not exist would wait in silence.
	if _, err := s.offsets(ctx, kafka.StartOffsets, topic); err != nil {
		return err
	}
	options := []kgo.Opt{kgo.ConsumeTopics(topic)}
	if s.Group != "" {
		options = append(options, kgo.ConsumerGroup(s.Group), kgo.AutoCommitMarks())
	}
	client, err := s.client(options...)
	if err != nil {
		return err
	}
	defer client.Close() // commits what is marked
	for {
		err := pollChanges(ctx, client, handle, func(record *kgo.Record) { client.MarkCommitRecords(record) })
		if err != nil {
			return err
		}
	}
}

type offsetLister func(context.Context, *kgo.Client, ...string) (wire.Offsets, error)

func (s Subscriber) offsets(ctx context.Context, list offsetLister, topic string) (wire.Offsets, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return list(ctx, client, topic)
}

// pollRecords bounds what a slow handler still gets of a partition that has gone to another member.
const pollRecords = 100

// pollChanges handles one poll. It calls passed for every record that is done
// with, transaction markers included.
func pollChanges(ctx context.Context, client *kgo.Client, handle func(Change) error, passed func(*kgo.Record)) error {
	fetches := client.PollRecords(ctx, pollRecords)
	for record := range fetches.RecordsAll() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !record.Attrs.IsControl() {
			var change Change
			if err := decodeRecord(record, &change); err != nil {
				return err
			}
			if err := handle(change); err != nil {
				return err
			}
		}
		passed(record)
	}
	err := kafka.FetchError(fetches)
	if _, lost := errors.AsType[*kgo.ErrGroupSession](err); lost && !errors.Is(err, kerr.GroupAuthorizationFailed) {
		return nil // the client rejoins by itself
	}
	return err
}

func decodeRecord(record *kgo.Record, into any) error {
	if err := json.Unmarshal(record.Value, into); err != nil {
		return fmt.Errorf("%s partition %d offset %d: %w", record.Topic, record.Partition, record.Offset, err)
	}
	return nil
}
