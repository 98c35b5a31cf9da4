package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Deployment is one --name on one broker, with its workers.
type Deployment struct {
	Broker *Broker
	Admin  *kadm.Client
	// Producer writes each record to the partition that it names.
	Producer *kgo.Client
	Name     string
	// Flags are given to every worker.
	Flags []string
	// Env is given to every command.
	Env []string
	// Inputs are the topics that Check takes as the truth. Send writes to the first.
	Inputs  []string
	Workers []*Worker

	t testing.TB
}

// New returns a deployment with no workers yet, under a name of its own.
func New(t testing.TB, flags ...string) *Deployment { return NewBroker(t).Deploy(flags...) }

// Deploy is New on this broker.
func (b *Broker) Deploy(flags ...string) *Deployment {
	d := &Deployment{Broker: b, Flags: flags, t: b.t}
	d.Env = []string{"SHOAL_SESSION_TIMEOUT=" + SessionTimeout.String()}
	d.Rename("test-" + strings.ToLower(rand.Text()[:8]))
	d.Producer = b.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	d.Admin = kadm.NewClient(d.Producer)
	if !b.private {
		b.t.Cleanup(d.DeleteTopics)
	}
	return d
}

// Rename sets the name, and the input topic that goes with it.
func (d *Deployment) Rename(name string) {
	d.Name = name
	d.Inputs = []string{d.Topic("edges")}
}

// Topic returns the full name of a topic such as "changes".
func (d *Deployment) Topic(suffix string) string { return d.Name + "." + suffix }

// CreateTopic creates a topic by its full name, and waits until it can be used.
func (d *Deployment) CreateTopic(topic string, partitions int32, configs map[string]*string) {
	d.t.Helper()
	_, err := d.Admin.CreateTopic(context.Background(), partitions, -1, configs, topic)
	require.NoError(d.t, err)
	d.Ends(topic)
}

// DeleteTopics deletes every topic under the deployment's name.
func (d *Deployment) DeleteTopics() {
	listed, err := d.Admin.ListTopics(context.Background())
	require.NoError(d.t, err)
	for _, topic := range listed.Names() {
		if strings.HasPrefix(topic, d.Topic("")) {
			_, err := d.Admin.DeleteTopics(context.Background(), topic)
			require.NoError(d.t, err)
		}
	}
}

// Truncate deletes all of a topic's records, as retention would.
func (d *Deployment) Truncate(topic string) {
	d.t.Helper()
	var ends kadm.Offsets
	for partition, end := range d.Ends(topic) {
		ends.AddOffset(topic, partition, end, -1)
	}
	deleted, err := d.Admin.DeleteRecords(context.Background(), ends)
	require.NoError(d.t, errors.Join(err, deleted.Error()))
}

// Configure sets a topic's settings, given as KEY=VALUE.
func (d *Deployment) Configure(topic string, settings ...string) {
	d.t.Helper()
	var changes []kadm.AlterConfig
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		changes = append(changes, kadm.AlterConfig{Name: key, Value: &value})
	}
	altered, err := d.Admin.AlterTopicConfigs(context.Background(), changes, topic)
	require.NoError(d.t, err)
	require.NoError(d.t, altered[0].Err, altered[0].ErrMessage)
}

// Ends returns the end offset of each of a topic's partitions, once it exists.
func (d *Deployment) Ends(topic string) map[int32]int64 {
	d.t.Helper()
	return d.Broker.offsets(d.Admin.ListEndOffsets, topic)
}

// Send deals values out over the partitions of the input topic, once it exists.
func (d *Deployment) Send(values ...string) {
	d.t.Helper()
	d.Produce(Deal(d.Inputs[0], len(d.Ends(d.Inputs[0])), values)...)
}

// Deal makes records of values, giving them to each partition in turn.
func Deal(topic string, partitions int, values []string) []*kgo.Record {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(i % partitions), Value: []byte(value)}
	}
	return records
}

// Produce writes records to the topics and partitions that they name.
func (d *Deployment) Produce(records ...*kgo.Record) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	require.NoError(d.t, d.Producer.ProduceSync(ctx, records...).FirstErr())
}

// Command prepares a run of shoal with this deployment's brokers and name.
func (d *Deployment) Command(args ...string) *exec.Cmd {
	cmd := Command(d.t, args...)
	cmd.Env = append(cmd.Env, "SHOAL_BROKERS="+strings.Join(d.Broker.Addrs, ","), "SHOAL_NAME="+d.Name)
	cmd.Env = append(cmd.Env, d.Env...)
	return cmd
}

// Shoal runs a command that must succeed, and returns its standard output.
func (d *Deployment) Shoal(args ...string) string {
	d.t.Helper()
	return Output(d.t, d.Command(args...))
}

// Status is the output of shoal status --json.
type Status struct {
	Lag    int64
	Graphs []GraphStatus
}

// AwaitStatus polls shoal status until accept returns true, and returns that status.
func (d *Deployment) AwaitStatus(what string, accept func(Status) bool) Status {
	d.t.Helper()
	var status Status
	Eventually(d.t, func() error {
		for _, worker := range d.Workers {
			worker.requireNoSurpriseExit()
		}
		result := Run(d.t, d.Command("status", "--json"))
		if result.Code != 0 {
			return errors.New(result.Stderr)
		}
		status = Status{}
		require.NoError(d.t, json.Unmarshal([]byte(result.Stdout), &status))
		if !accept(status) {
			return fmt.Errorf("waiting for %s, status is %.1000s", what, result.Stdout)
		}
		return nil
	})
	return status
}

// Drain waits until all input has reached committed output.
func (d *Deployment) Drain() Status {
	d.t.Helper()
	return d.AwaitStatus("no lag", func(s Status) bool { return s.Lag == 0 })
}
