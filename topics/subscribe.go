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
	// Group is the consumer group in which all methods but Join keep their place.
	// After a crash an event may come twice: Deployment, Graph and Seq identify it.
	// Without a group they start at the oldest event that the brokers hold.
	Group string
}

func (s Subscriber) name() Name { return cmp.Or(s.Name, DefaultName) }

// Merges calls handle with each merge, in order within a graph, until ctx ends
// or handle returns an error. It returns that error, or [ErrReset].
func (s Subscriber) Merges(ctx context.Context, handle func(Change) error) error {
	return consume(ctx, s, s.name().Merges(), handle)
}

// Changes is like [Subscriber.Merges] for changes of every type.
func (s Subscriber) Changes(ctx context.Context, handle func(Change) error) error {
	return consume(ctx, s, s.name().Changes(), handle)
}

// Lifecycle is like [Subscriber.Merges] for the births, merges, splits and deaths that have lasted.
func (s Subscriber) Lifecycle(ctx context.Context, handle func(Lifecycle) error) error {
	return consume(ctx, s, s.name().Lifecycle(), handle)
}

// Rings is like [Subscriber.Merges] for coordinated groups.
func (s Subscriber) Rings(ctx context.Context, handle func(Ring) error) error {
	return consume(ctx, s, s.name().Rings(), handle)
}

func consume[E kafka.Event](ctx context.Context, s Subscriber, topic string, handle func(E) error) error {
	options := []kgo.Opt{kgo.ConsumeTopics(topic)}
	if s.Group != "" {
		options = append(options, kgo.ConsumerGroup(s.Group), kgo.AutoCommitMarks())
	}
	client, err := kafka.NewConsumer(s.Connect, options...)
	if err != nil {
		return err
	}
	defer client.Close() // commits what is marked
	watch, err := kafka.NewWatch(ctx, client, s.Connect, topic)
	if err != nil {
		return err
	}
	return watch.Run(ctx, func(ctx context.Context) (err error) {
		for err == nil {
			err = pollEvents(ctx, client, handle, func(record *kgo.Record) { client.MarkCommitRecords(record) })
		}
		return err
	})
}

// pollRecords is small because, after a rebalance, the rest of a poll is handled by two members of the group.
const pollRecords = 100

// pollEvents handles one poll. It calls passed for every record that is done
// with, transaction markers included.
func pollEvents[E kafka.Event](ctx context.Context, client *kgo.Client, handle func(E) error, passed func(*kgo.Record)) error {
	fetches := client.PollRecords(ctx, pollRecords)
	for record := range fetches.RecordsAll() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !record.Attrs.IsControl() {
			e, err := kafka.DecodeEvent[E](record)
			if err != nil {
				return err
			}
			if err := handle(e); err != nil {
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
