package integration

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
)

// Each test here has a worker refuse to go on, and then follows its advice.

func requireRefusal(t *testing.T, worker *harness.Worker, cause, wayOn string) {
	t.Helper()
	message := worker.AwaitRefusal()
	require.Contains(t, message, cause)
	require.Contains(t, message, wayOn)
}

// acceptLoss runs the worker once with --accept-loss, and then without.
// The survivors are the input that was not lost.
func acceptLoss(d *harness.Deployment, worker *harness.Worker, stream *harness.Stream, survivors []*kgo.Record) {
	for _, worker.Flags = range [][]string{{"--accept-loss"}, nil} {
		worker.Start().AwaitReady()
		values := stream.Next(500)
		d.Send(values...)
		survivors = append(survivors, harness.Deal("", 1, values)...)
		d.CheckEdges(harness.Replay(survivors))
	}
}

// startAfresh resets the deployment, after which the input is read from its start.
func startAfresh(d *harness.Deployment, worker *harness.Worker, stream *harness.Stream) {
	d.Shoal("reset", "--yes", "--data-dir", worker.DataDir)
	worker.Start().AwaitReady()
	d.Send(stream.Next(500)...)
	d.Check()
}

func deleteTopic(t *testing.T, d *harness.Deployment, topic string) {
	_, err := d.Admin.DeleteTopic(t.Context(), topic)
	require.NoError(t, err)
	harness.Eventually(t, func() error {
		listed, err := d.Admin.ListTopics(t.Context())
		if listed.Has(topic) {
			return errors.New("the topic is still there")
		}
		return err
	})
}

func TestRetentionOvertakesAStoppedWorker(t *testing.T) {
	t.Parallel()
	d, worker, stream := withHistory(harness.NewBroker(t))
	read := d.Broker.Read(d.Inputs[0])
	d.Send(stream.Next(500)...)
	d.Truncate(d.Inputs[0])
	requireRefusal(t, worker.Start(), "retention", "--accept-loss")
	requireRefusal(t, worker.Start(), "retention", "--accept-loss")
	acceptLoss(d, worker, stream, read)
}

// holdFetch sets a trap for the worker's next fetch from a topic.
func holdFetch(t *testing.T, d *harness.Deployment, worker *harness.Worker, topic string, from int64) *harness.Trap {
	listed, err := d.Admin.ListTopics(t.Context(), topic)
	require.NoError(t, err)
	return worker.Proxy.Trap(harness.Point{Key: kmsg.Fetch, Match: func(r kmsg.Request) bool {
		for _, fetched := range r.(*kmsg.FetchRequest).Topics {
			if fetched.Topic == topic || fetched.TopicID == listed[topic].ID {
				return fetched.Partitions[0].FetchOffset >= from
			}
		}
		return false
	}})
}

func TestRetentionOvertakesARunningWorker(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"edges", "sampled"} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			d, worker, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
			read := d.Broker.Read(d.Inputs[0])
			slow := holdFetch(t, d, worker.Intercept(), d.Topic(topic), 0)
			worker.Start()
			harness.Await(t, "a fetch", slow.Sprung)
			d.Send(stream.Next(500)...)
			if topic == "sampled" {
				awaitForwarded(t, d)
			}
			d.Truncate(d.Topic(topic))
			slow.Release()
			requireRefusal(t, worker, "retention", "--accept-loss")
			acceptLoss(d, worker, stream, read)
		})
	}
}

// awaitForwarded waits until the samplers' group has no lag, as the usual tools see it.
func awaitForwarded(t *testing.T, d *harness.Deployment) {
	harness.Eventually(t, func() error {
		committed, err := d.Admin.FetchOffsets(t.Context(), d.Topic("samplers"))
		for partition, end := range d.Ends(d.Inputs[0]) {
			if at, _ := committed.Lookup(d.Inputs[0], partition); at.At != end {
				return fmt.Errorf("partition %d is committed at %d of %d", partition, at.At, end)
			}
		}
		return err
	})
}

// The new topic is longer than the old, so the old offsets would look valid.
func TestRecreatedInput(t *testing.T) {
	t.Parallel()
	d, worker, stream := withHistory(harness.NewBroker(t))
	read := d.Broker.Read(d.Inputs[0])
	deleteTopic(t, d, d.Inputs[0])
	d.CreateTopic(d.Inputs[0], 6, nil)
	values := stream.Next(2000)
	producer := d.Broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, producer.ProduceSync(t.Context(), harness.Deal(d.Inputs[0], 6, values)...).FirstErr())
	d.Producer = producer
	requireRefusal(t, worker.Start(), "recreated", "--accept-loss")
	acceptLoss(d, worker, stream, append(read, harness.Deal("", 1, values)...))
}

func TestOwnTopicDeletedUnderAWorker(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"state", "sampled", "thresholds", "changes"} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			d, stream := harness.New(t), harness.NewStream(1)
			worker := d.StartWorker()
			d.Send(stream.Next(500)...)
			d.Drain()
			deleteTopic(t, d, d.Topic(topic))
			requireRefusal(t, worker, "deleted or recreated", "shoal reset")
			requireRefusal(t, worker.Start(), "", "shoal reset")
			startAfresh(d, worker, stream)
		})
	}
}

func TestWipedBrokersUnderASurvivingDataDirectory(t *testing.T) {
	t.Parallel()
	d, worker, stream := withHistory(harness.PrivateBroker(t))
	worker.Start().AwaitReady()
	d.Broker.Wipe()
	requireRefusal(t, worker, "", "shoal reset")
	requireRefusal(t, worker.Start(), "wiped", "shoal reset --data-dir")
	d.Producer = d.Broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	startAfresh(d, worker, stream)
}

func TestDataDirectoryOfAnotherDeployment(t *testing.T) {
	t.Parallel()
	_, stranger, _ := withHistory(harness.NewBroker(t))
	d, worker, stream := withHistory(harness.NewBroker(t))
	worker.DataDir = stranger.DataDir
	requireRefusal(t, worker.Start(), "another deployment", "shoal reset --local")
	d.Shoal("reset", "--local", "--yes", "--data-dir", worker.DataDir)
	worker.Start()
	d.Send(stream.Next(500)...)
	d.Check()
}

func TestChangedSeed(t *testing.T) {
	t.Parallel()
	d, worker, stream := withHistory(harness.NewBroker(t))
	worker.Flags = []string{"--seed", "2"}
	requireRefusal(t, worker.Start(), "drawn with seed 1", "shoal reset")
	startAfresh(d, worker, stream)
}

func TestUnknownFormatVersion(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"state", "sampled", "thresholds"} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			d, worker, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
			records := d.Broker.Read(d.Topic(topic))
			last := records[len(records)-1]
			value := bytes.Clone(last.Value)
			value[0] = 99 // Every internal record leads with its version.
			d.Produce(&kgo.Record{Topic: last.Topic, Key: last.Key, Value: value})
			requireRefusal(t, worker.Start(), "format version 99", "shoal reset")
			startAfresh(d, worker, stream)
		})
	}
}

func TestStateTopicWithTheWrongCleanupPolicy(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.CreateTopic(d.Topic("state"), 6, nil)
	worker := d.NewWorker()
	requireRefusal(t, worker.Start(), "cleanup.policy=delete", "cleanup.policy=compact")
	d.Configure(d.Topic("state"), "cleanup.policy=compact")
	worker.Start()
	d.Send(harness.NewStream(1).Next(500)...)
	d.Check()
}

func TestResetAsksFirst(t *testing.T) {
	t.Parallel()
	d, worker, _ := withHistory(harness.NewBroker(t))
	cmd := d.Command("reset", "--data-dir", worker.DataDir)
	cmd.Stdin = strings.NewReader("\n")
	require.NotZero(t, harness.Run(t, cmd).Code)
	d.Check()
}
