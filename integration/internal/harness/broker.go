package harness

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Broker is a Kafka cluster that a test can use.
type Broker struct {
	Addrs []string
	// Fake is the embedded broker, or nil on a real one.
	Fake *kfake.Cluster
	// Options are what the harness's own clients need to connect, such as TLS.
	Options []kgo.Opt

	t       testing.TB
	dir     string // as given to scripts/kafka.sh, if that runs the broker
	env     []string
	private bool
}

// NewBroker returns the cluster in SHOAL_TEST_BROKERS, or else an embedded one.
func NewBroker(t testing.TB) *Broker {
	if addrs := os.Getenv("SHOAL_TEST_BROKERS"); addrs != "" {
		return &Broker{t: t, Addrs: strings.Split(addrs, ","), dir: os.Getenv("SHOAL_TEST_KAFKA_DIR")}
	}
	return Embedded(t)
}

// RealBroker returns the cluster in SHOAL_TEST_BROKERS, and skips the test without one.
func RealBroker(t testing.TB) *Broker {
	t.Helper()
	if os.Getenv("SHOAL_TEST_BROKERS") == "" {
		t.Skip("needs a real broker: see make test-kafka")
	}
	return NewBroker(t)
}

// Embedded starts a broker in this process. It speaks the older transaction
// protocol, as Redpanda does; the runs on Apache Kafka cover the newer.
func Embedded(t testing.TB, options ...kfake.Opt) *Broker {
	defaults := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.MaxVersions(kversion.V3_7_0()),
		kfake.GroupMinSessionTimeout(500 * time.Millisecond),
	}
	cluster, err := kfake.NewCluster(append(defaults, options...)...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return &Broker{t: t, Addrs: cluster.ListenAddrs(), Fake: cluster, private: true}
}

// OnKafka reports whether the tests run on an Apache Kafka that scripts/kafka.sh started.
func OnKafka() bool { return os.Getenv("SHOAL_TEST_KAFKA_DIR") != "" }

// Kafka starts an Apache Kafka for this test alone, with a security protocol
// and settings as KEY=VALUE. It returns nil unless the tests run [OnKafka].
func Kafka(t testing.TB, protocol string, settings ...string) *Broker {
	return KafkaWith(t, nil, protocol, settings...)
}

// KafkaWith is [Kafka] with environment variables for its JVM.
func KafkaWith(t testing.TB, env []string, protocol string, settings ...string) *Broker {
	if !OnKafka() {
		return nil
	}
	addr, controller := FreeAddr(t), FreeAddr(t)
	b := &Broker{t: t, Addrs: []string{addr}, dir: t.TempDir(), env: env, private: true}
	t.Cleanup(b.Kill)
	_, port, _ := strings.Cut(addr, ":")
	b.script(append([]string{"start", b.dir, port, "controller.quorum.voters=1@" + controller,
		"listeners=" + protocol + "://" + addr + ",CONTROLLER://" + controller,
		"advertised.listeners=" + protocol + "://" + addr,
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT," + protocol + ":" + protocol,
		"inter.broker.listener.name=" + protocol}, settings...)...)
	return b
}

// PrivateBroker returns a broker that the test may Wipe.
func PrivateBroker(t testing.TB) *Broker {
	if b := Kafka(t, "PLAINTEXT"); b != nil {
		return b
	}
	return Embedded(t)
}

// Wipe puts an empty cluster at the address of a PrivateBroker.
func (b *Broker) Wipe() {
	require.True(b.t, b.private)
	if b.Fake != nil {
		b.Fake.Close()
		port := netip.MustParseAddrPort(b.Addrs[0]).Port()
		b.Fake = Embedded(b.t, kfake.Ports(int(port))).Fake
		return
	}
	b.Kill()
	require.NoError(b.t, os.RemoveAll(filepath.Join(b.dir, "data")))
	b.Restart()
}

// Client returns a client that is closed with the test.
func (b *Broker) Client(options ...kgo.Opt) *kgo.Client {
	defaults := []kgo.Opt{kgo.SeedBrokers(b.Addrs...), kgo.MetadataMinAge(50 * time.Millisecond)}
	client, err := kgo.NewClient(append(append(defaults, b.Options...), options...)...)
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

// Read returns a topic's committed records, in order within each partition.
func (b *Broker) Read(topic string) []*kgo.Record {
	b.t.Helper()
	return slices.DeleteFunc(b.ReadWithMarkers(topic), func(r *kgo.Record) bool { return r.Attrs.IsControl() })
}

// ReadWithMarkers is Read with the markers that end transactions.
func (b *Broker) ReadWithMarkers(topic string) []*kgo.Record {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client := b.Client(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()

	admin := kadm.NewClient(client)
	starts, ends := b.offsets(admin.ListStartOffsets, topic), b.offsets(admin.ListCommittedOffsets, topic)
	unread := map[int32]kgo.Offset{}
	for partition, end := range ends {
		if starts[partition] < end {
			unread[partition] = kgo.NewOffset().AtStart()
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: unread})

	var records []*kgo.Record
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		require.NoError(b.t, fetches.Err(), "reading %s", topic)
		for record := range fetches.RecordsAll() {
			records = append(records, record)
			if record.Offset+1 >= ends[record.Partition] {
				delete(unread, record.Partition)
			}
		}
	}
	return records
}

type offsetLister func(context.Context, ...string) (kadm.ListedOffsets, error)

func (b *Broker) offsets(list offsetLister, topic string) map[int32]int64 {
	b.t.Helper()
	offsets := map[int32]int64{}
	Eventually(b.t, func() error {
		listed, err := list(context.Background(), topic)
		if err != nil {
			return err
		}
		clear(offsets)
		listed.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
		return listed.Error()
	})
	return offsets
}
