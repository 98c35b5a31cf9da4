package topics

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/kafka"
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
	options := []kgo.Opt{kgo.ConsumeTopics(topic)}
	if s.Group != "" {
		options = append(options, kgo.ConsumerGroup(s.Group), kgo.AutoCommitMarks())
	}
	client, err := kafka.NewConsumer(s.Connect, options...)
	if err != nil {
		return err
	}
	defer client.Close() // commits what is marked
	// A consumer of a topic that does not exist would wait in silence.
	if _, err := kafka.StartOffsets(ctx, client, topic); err != nil {
		return err
	}
	for {
		err := pollChanges(ctx, client, handle, func(record *kgo.Record) { client.MarkCommitRecords(record) })
		if err != nil {
			return err
		}
	}
}

// pollRecords is small because, after a rebalance, the rest of a poll is handled by two members of the group.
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
			change, err := kafka.DecodeChange(record)
			if err != nil {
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
