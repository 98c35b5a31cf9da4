package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/wire"
)

// DefaultPartitions is the partition count of the topics that Shoal creates.
const DefaultPartitions = 6

const (
	cleanupPolicy   = "cleanup.policy"
	maxMessageBytes = "max.message.bytes"
)

// spec says how a topic is created. Its cleanup policy and batch size are also
// required of a topic that exists.
type spec struct {
	topic      string
	partitions int32 // 0 for the plan's
	policy     string
	batchBytes int
	configs    map[string]string
}

func topicSpecs(n wire.Name) []spec {
	const hour, day, week = "3600000", "86400000", "604800000"
	// Only closed segments are compacted or deleted, so they are kept short.
	return []spec{
		{n.Thresholds(), 1, "compact", wire.BatchBytes, map[string]string{"segment.bytes": "4194304", "segment.ms": hour}},
		{n.State(), 0, "compact", wire.BatchBytes, map[string]string{"segment.bytes": "16777216", "segment.ms": hour,
			"min.cleanable.dirty.ratio": "0.33", "max.compaction.lag.ms": day}},
		{n.Members(), 0, "compact", wire.BatchBytes, map[string]string{"segment.bytes": "67108864", "segment.ms": hour, "max.compaction.lag.ms": day}},
		{n.Sampled(), 0, "delete", wire.LargeBatchBytes, map[string]string{"segment.bytes": "134217728", "segment.ms": hour,
			"retention.ms": week, "retention.bytes": "-1"}},
		{n.Changes(), 0, "delete", wire.BatchBytes, nil},
		{n.Merges(), 0, "delete", wire.BatchBytes, nil},
		{n.Lifecycle(), 0, "delete", wire.BatchBytes, nil},
		{n.Rings(), 0, "delete", wire.BatchBytes, nil},
		{n.Rejected(), 1, "delete", wire.LargeBatchBytes, nil},
	}
}

func specsFor(n wire.Name, topics ...string) []spec {
	return slices.DeleteFunc(topicSpecs(n), func(s spec) bool { return !slices.Contains(topics, s.topic) })
}

// EnsureRejected creates the rejected topic again, should it have been deleted to empty it.
func EnsureRejected(ctx context.Context, client *kgo.Client, name wire.Name) error {
	_, err := create(ctx, client, 1, specsFor(name, name.Rejected()))
	return err
}

// Exists reports whether the brokers have the topic.
func Exists(ctx context.Context, client *kgo.Client, topic string) (bool, error) {
	existing, err := describe(ctx, client, topic)
	return len(existing) > 0, err
}

// describe returns those of the topics that exist.
func describe(ctx context.Context, client *kgo.Client, topics ...string) (details kadm.TopicDetails, err error) {
	err = settling.Do(ctx, func() error {
		if details, err = kadm.NewClient(client).ListTopics(ctx, topics...); err != nil {
			return err
		}
		for topic, detail := range details {
			if errors.Is(detail.Err, kerr.UnknownTopicOrPartition) {
				delete(details, topic)
			}
		}
		return details.Error()
	})
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", strings.Join(topics, ", "), err)
	}
	return details, nil
}

func namesOf(specs []spec) []string {
	names := make([]string, len(specs))
	for i, s := range specs {
		names[i] = s.topic
	}
	return names
}

// create makes the missing topics, with the brokers' default replication, and
// waits until they all show.
func create(ctx context.Context, client *kgo.Client, partitions int32, specs []spec) (existing kadm.TopicDetails, err error) {
	err = settling.Do(ctx, func() error {
		if existing, err = describe(ctx, client, namesOf(specs)...); err != nil {
			return err
		}
		var pending error
		for _, s := range specs {
			if _, ok := existing[s.topic]; ok {
				continue
			}
			if err := s.create(ctx, client, partitions); err != nil {
				return err
			}
			pending = fmt.Errorf("create the topic %s: %w", s.topic, kerr.UnknownTopicOrPartition)
		}
		return pending
	})
	return existing, err
}

func (s spec) create(ctx context.Context, client *kgo.Client, partitions int32) error {
	configs := map[string]*string{}
	for key, value := range s.configs {
		configs[key] = &value
	}
	if s.policy != "" {
		// A broker's own default is a little above BatchBytes, for the batch's header.
		configs[cleanupPolicy], configs[maxMessageBytes] = &s.policy, new(strconv.Itoa(max(s.batchBytes, 1<<20)))
	}
	if s.partitions > 0 {
		partitions = s.partitions
	}
	response, err := kadm.NewClient(client).CreateTopic(ctx, partitions, -1, configs, s.topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("create the topic %s: %w %s", s.topic, err, response.ErrMessage)
	}
	return nil
}

// checkConfigs refuses settings under which a topic would lose or block records.
func checkConfigs(ctx context.Context, client *kgo.Client, specs []spec) error {
	return settling.Do(ctx, func() error {
		described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, namesOf(specs)...)
		if err != nil {
			return fmt.Errorf("read the topics' settings: %w", err)
		}
		for _, s := range specs {
			if _, err := described.On(s.topic, s.check); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s spec) check(actual *kadm.ResourceConfig) error {
	if actual.Err != nil {
		return fmt.Errorf("read the settings of %s: %w", s.topic, actual.Err)
	}
	for _, config := range actual.Configs {
		var want string
		switch value := config.MaybeValue(); config.Key {
		case cleanupPolicy:
			if value != s.policy {
				want = s.policy
			}
		case maxMessageBytes:
			// Some brokers report an inherited limit as a negative number.
			if size, _ := strconv.Atoi(value); size > 0 && size < s.batchBytes {
				want = strconv.Itoa(s.batchBytes)
			}
		}
		if want != "" {
			return fmt.Errorf("the topic %[1]s has %[2]s=%[3]s and needs %[4]s: run 'rpk topic alter-config %[1]s --set %[2]s=%[4]s' or "+
				"'kafka-configs.sh --bootstrap-server BROKER --alter --topic %[1]s --add-config %[2]s=%[4]s'",
				s.topic, config.Key, config.MaybeValue(), want)
		}
	}
	return nil
}
