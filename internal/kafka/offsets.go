package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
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
	err := whileSettling(ctx, func() error {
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

const (
	settleTime  = 10 * time.Second
	settlePause = 50 * time.Millisecond
)

// whileSettling repeats a request for a while if the brokers say that it may
// yet succeed, as they do just after a topic is created or a leader moves.
func whileSettling(ctx context.Context, request func() error) error {
	for deadline := time.Now().Add(settleTime); ; {
		err := request()
		if !kerr.IsRetriable(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(settlePause):
		}
	}
}
