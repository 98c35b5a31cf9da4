// Package kafka is what Shoal asks of the brokers: setting topics up, listing
// offsets and scanning committed records.
package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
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

func specsOf(n wire.Name) []spec {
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
		{n.Rejected(), 1, "delete", wire.LargeBatchBytes, nil},
	}
}

// Plan is what a worker asks of [SetUp].
type Plan struct {
	Name       wire.Name
	Inputs     []string
	Partitions int32
	Seed       uint64
	// AcceptLoss adopts a changes or merges topic that was deleted or recreated.
	AcceptLoss bool
}

// SetUp creates the deployment unless it exists, and checks it against the
// plan. Any number of workers may call it at once.
func SetUp(ctx context.Context, client *kgo.Client, plan Plan) (*Deployment, error) {
	for _, input := range plan.Inputs {
		if slices.ContainsFunc(specsOf(plan.Name), func(s spec) bool { return s.topic == input }) {
			return nil, fmt.Errorf("--input cannot be %s, which Shoal writes itself", input)
		}
		if err := EnsureInput(ctx, client, plan.Name, input, plan.Partitions); err != nil {
			return nil, err
		}
	}
	d, err := ReadDeployment(ctx, client, plan.Name)
	if errors.Is(err, ErrNoDeployment) {
		d, err = found(ctx, client, plan)
	}
	if err != nil {
		return nil, err
	}
	if d.Seed != plan.Seed {
		return nil, fmt.Errorf("--seed is %d, but the stored sample was drawn with seed %d: "+
			"run with --seed %[2]d, or start afresh with 'shoal reset'", plan.Seed, d.Seed)
	}
	if plan.AcceptLoss {
		if err := d.adopt(ctx, client); err != nil {
			return nil, err
		}
	}
	if err := d.Verify(ctx, client); err != nil {
		return nil, err
	}
	if err := EnsureRejected(ctx, client, plan.Name); err != nil {
		return nil, err
	}
	return d, checkConfigs(ctx, client, specsOf(plan.Name))
}

// EnsureRejected creates the rejected topic again, should it have been deleted to empty it.
func EnsureRejected(ctx context.Context, client *kgo.Client, name wire.Name) error {
	_, err := create(ctx, client, 1, slices.DeleteFunc(specsOf(name), func(s spec) bool { return s.topic != name.Rejected() }))
	return err
}

// Exists reports whether the brokers have the topic.
func Exists(ctx context.Context, client *kgo.Client, topic string) (bool, error) {
	existing, err := describe(ctx, client, topic)
	return len(existing) > 0, err
}

// EnsureInput creates the default input topic if it is missing. Any other must
// exist, for its name is more likely mistyped than new.
func EnsureInput(ctx context.Context, client *kgo.Client, name wire.Name, topic string, partitions int32) error {
	if topic == name.Edges() {
		_, err := create(ctx, client, partitions, []spec{{topic: topic}})
		return err
	}
	return RequireInput(ctx, client, topic)
}

// RequireInput reports an input topic that does not exist, and names some that do.
func RequireInput(ctx context.Context, client *kgo.Client, topic string) error {
	if exists, err := Exists(ctx, client, topic); err != nil || exists {
		return err
	}
	others := "the brokers show no topic at all"
	if all, err := kadm.NewClient(client).ListTopics(ctx); err == nil {
		names := slices.DeleteFunc(all.Names(), func(name string) bool { return all[name].Err != nil })
		slices.SortStableFunc(names, func(a, b string) int { return sharedPrefix(b, topic) - sharedPrefix(a, topic) })
		if len(names) > 0 {
			others = "the brokers' topics include " + strings.Join(names[:min(len(names), 5)], ", ")
		}
	}
	return fmt.Errorf("the input topic %q does not exist (%s): check --input, or create it", topic, others)
}

func sharedPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// found creates the topics and stands for election as the deployment.
func found(ctx context.Context, client *kgo.Client, plan Plan) (*Deployment, error) {
	name := plan.Name
	created, err := create(ctx, client, plan.Partitions, specsOf(name))
	if err != nil {
		return nil, err
	}
	if err := checkConfigs(ctx, client, specsOf(name)); err != nil {
		return nil, err
	}
	d := &Deployment{Version: wire.FormatVersion, Name: name, ID: rand.Text(), Seed: plan.Seed, Inputs: plan.Inputs, Topics: map[string]Layout{}}
	for _, topic := range recordedOf(name) {
		d.Topics[topic] = layoutOf(created[topic])
	}
	if d.Topics[name.State()].Partitions < d.Owners() {
		return nil, fmt.Errorf("the topic %s needs as many partitions as %s, which has %d: add them, or delete both topics",
			name.State(), name.Sampled(), d.Owners())
	}
	ends, err := EndOffsets(ctx, client, recordedOf(name)[1:]...)
	if err != nil {
		return nil, err
	}
	// Records seen just now are another worker's if it has won in the meantime.
	if winner, err := ReadDeployment(ctx, client, name); !errors.Is(err, ErrNoDeployment) {
		return winner, err
	}
	for origin, end := range ends {
		if end > 0 {
			return nil, fmt.Errorf("the topic %s holds records, but %s %w: start afresh with 'shoal reset', or choose another --name",
				origin.Topic, name.Thresholds(), ErrReplaced)
		}
	}
	if err := d.write(ctx, client); err != nil {
		return nil, err
	}
	return ReadDeployment(ctx, client, name)
}

// adopt records the replaceable topics as they are now.
func (d *Deployment) adopt(ctx context.Context, client *kgo.Client) error {
	specs := slices.DeleteFunc(specsOf(d.Name), func(s spec) bool { return !slices.Contains(replaceableOf(d.Name), s.topic) })
	existing, err := create(ctx, client, d.Owners(), specs)
	if err != nil {
		return err
	}
	amended := false
	for topic, detail := range existing {
		if now := layoutOf(detail); now.ID != d.Topics[topic].ID {
			d.Topics[topic], amended = now, true
		}
	}
	if !amended {
		return nil
	}
	return d.write(ctx, client)
}

// describe returns those of the topics that exist.
func describe(ctx context.Context, client *kgo.Client, topics ...string) (details kadm.TopicDetails, err error) {
	err = whileSettling(ctx, func() error {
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
	err = whileSettling(ctx, func() error {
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
	return whileSettling(ctx, func() error {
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
