package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Killable reports whether Kill, Restart, Hang and Resume work on this broker.
// A test that calls them must not be parallel: the broker is shared.
func (b *Broker) Killable() bool { return b.dir != "" }

// Kill ends the broker with SIGKILL.
func (b *Broker) Kill() { b.script("kill", b.dir) }

// Restart brings the broker back on its data.
func (b *Broker) Restart() { b.script("restart", b.dir) }

// Hang freezes the broker, with its sockets open, until Resume.
func (b *Broker) Hang() { b.script("hang", b.dir) }

// Resume lets a hung broker go on.
func (b *Broker) Resume() { b.script("resume", b.dir) }

func (b *Broker) script(args ...string) {
	b.t.Helper()
	cmd := exec.Command(filepath.Join(Root(), "scripts", "kafka.sh"), args...)
	cmd.Env = append(os.Environ(), b.env...)
	out, err := cmd.CombinedOutput()
	require.NoError(b.t, err, "%s", out)
}

// Node returns one broker of a Killable cluster of several. Their IDs count from 1.
func (b *Broker) Node(id int32) *Broker {
	return &Broker{t: b.t, Addrs: b.Addrs[id-1 : id], dir: filepath.Join(b.dir, strconv.Itoa(int(id)))}
}

// AwaitFailover waits until the other brokers have replaced one as the leader of all partitions.
func (b *Broker) AwaitFailover(failed int32) {
	b.t.Helper()
	b.Node(failed%int32(len(b.Addrs)) + 1).awaitPartitions(func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader >= 0 && p.Leader != failed })
}

// AwaitReplicas waits until all replicas are in sync, and gives each partition back to its first.
func (b *Broker) AwaitReplicas(client *kgo.Client) {
	b.t.Helper()
	// A broker that has just come back may still hold the view of before it failed.
	for id := range int32(len(b.Addrs)) {
		b.Node(id + 1).awaitPartitions(func(p kmsg.MetadataResponseTopicPartition) bool { return len(p.ISR) == len(p.Replicas) })
	}
	Eventually(b.t, func() error {
		_, err := kadm.NewClient(client).ElectLeaders(context.Background(), kadm.ElectPreferredReplica, nil)
		return err
	})
	for id := range int32(len(b.Addrs)) {
		b.Node(id + 1).awaitPartitions(func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader == p.Replicas[0] })
	}
}

// awaitPartitions asks the first broker, and no other, until all partitions pass.
func (b *Broker) awaitPartitions(passes func(kmsg.MetadataResponseTopicPartition) bool) {
	b.t.Helper()
	client := b.Client()
	defer client.Close()
	Eventually(b.t, func() error {
		cluster, err := kmsg.NewPtrMetadataRequest().RequestWith(context.Background(), client.SeedBrokers()[0])
		if err != nil {
			return err
		}
		for _, topic := range cluster.Topics {
			for _, p := range topic.Partitions {
				if !passes(p) {
					return fmt.Errorf("%s partition %d has the leader %d and %v in sync", *topic.Topic, p.Partition, p.Leader, p.ISR)
				}
			}
		}
		return nil
	})
}
