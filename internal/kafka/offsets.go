package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/retry"
	"shoal/internal/wire"
)

// StartOffsets returns the earliest offsets that the topics still hold.
func StartOffsets(ctx context.Context, client *kgo.Client, topics ...string) (wire.Offsets, error) {
	return listOffsets(ctx, client, (*kadm.Client).ListStartOffsets, topics)
}

// EndOffsets returns the topics' high watermarks.
func EndOffsets(ctx context.Context, client *kgo.Client, topics ...string) (wire.Offsets, error) {
	return listOffsets(ctx, client, (*kadm.Client).ListEndOffsets, topics)
}

// StableOffsets returns the offsets below which no transaction is open.
func StableOffsets(ctx context.Context, client *kgo.Client, topics ...string) (wire.Offsets, error) {
	return listOffsets(ctx, client, (*kadm.Client).ListCommittedOffsets, topics)
}

type lister func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)

func listOffsets(ctx context.Context, client *kgo.Client, list lister, topics []string) (wire.Offsets, error) {
	admin, offsets := kadm.NewClient(client), wire.Offsets{}
	err := settling.Do(ctx, func() error {
		details, err := admin.ListTopics(ctx, topics...)
		if err != nil {
			return err
		}
		listed, err := list(admin, ctx, topics...)
		listed.Each(func(o kadm.ListedOffset) {
			if o.Err != nil {
				err = fmt.Errorf("%s: %w", o.Topic, o.Err)
				return
			}
			offsets[wire.TopicPartition{Topic: o.Topic, ID: details[o.Topic].ID, Partition: o.Partition}] = o.Offset
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list offsets: %w", err)
	}
	return offsets, nil
}

// settling repeats a request for a while if the brokers say that it may yet
// succeed, as they do just after a topic is created or a leader moves.
var settling = retry.Policy{If: kerr.IsRetriable, Pause: 50 * time.Millisecond, Timeout: 10 * time.Second}
