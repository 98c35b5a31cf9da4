package kafka

import (
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// hangable is a broker's listener. While it is locked, connections are accepted and get no answer.
type hangable struct {
	net.Listener
	sync.RWMutex
}

type hangableConn struct {
	net.Conn
	listener *hangable
}

func (h *hangable) Accept() (net.Conn, error) {
	conn, err := h.Listener.Accept()
	return &hangableConn{conn, h}, err
}

func (c *hangableConn) Write(p []byte) (int, error) {
	c.listener.RLock()
	c.listener.RUnlock() //nolint:staticcheck // it only waits
	return c.Conn.Write(p)
}

func startHangable(t *testing.T, brokers int) (*kfake.Cluster, []*hangable, *Connection) {
	t.Parallel()
	var listeners []*hangable
	cluster, err := kfake.NewCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(1, "t"), kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		listeners = append(listeners, &hangable{Listener: listener})
		return listeners[len(listeners)-1], err
	}))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	// The timeout is below franz-go's own for a silent broker, so only the dialer can get past one.
	return cluster, listeners, &Connection{Brokers: cluster.ListenAddrs(), Timeout: 9 * time.Second, quiet: 200 * time.Millisecond}
}

func TestHungSeedsArePassedOver(t *testing.T) {
	_, listeners, connection := startHangable(t, 3)
	for _, listener := range listeners[:2] {
		listener.Lock()
		defer listener.Unlock()
	}
	client, err := connection.Connect(t.Context())
	require.NoError(t, err)
	defer client.Close()

	other, err := kgo.NewClient(client.Opts()...)
	require.NoError(t, err)
	defer other.Close()
	_, err = kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), other.SeedBrokers()[0])
	require.ErrorIs(t, err, errHung, "clients share what is known")
}

func TestHungLeaderIsWaitedOutAndUsedAgain(t *testing.T) {
	cluster, listeners, connection := startHangable(t, 2)
	require.NoError(t, cluster.MoveTopicPartition("t", 0, 0))
	client, err := connection.Connect(t.Context())
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, CheckLeaders(t.Context(), client, "t"))

	listeners[0].Lock()
	resume := sync.OnceFunc(listeners[0].Unlock)
	defer resume()
	listed := make(chan error)
	go func() {
		_, err := EndOffsets(t.Context(), client, "t")
		listed <- err
	}()
	require.Eventually(t, func() bool {
		_, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client.Broker(0))
		return IsOutage(err)
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, cluster.MoveTopicPartition("t", 0, 1))
	require.NoError(t, <-listed)

	resume()
	require.NoError(t, cluster.MoveTopicPartition("t", 0, 0))
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "t"}).FirstErr())
}

func TestBrokerThatHoldsOneRequestIsNotTakenForHung(t *testing.T) {
	cluster, _, connection := startHangable(t, 1)
	connection.quiet = 500 * time.Millisecond
	client, err := connection.Connect(t.Context())
	require.NoError(t, err)
	defer client.Close()
	probes := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ApiVersions}, Observe: true, Count: -1,
		When: func(request kmsg.Request) bool { return request.GetVersion() == 0 }})

	fetch := kmsg.NewPtrFetchRequest()
	fetch.MaxWaitMillis, fetch.MinBytes = 2500, 1
	fetch.Topics = []kmsg.FetchRequestTopic{{Topic: "t", TopicID: cluster.TopicInfo("t").TopicID, Partitions: []kmsg.FetchRequestTopicPartition{kmsg.NewFetchRequestTopicPartition()}}}
	response, err := fetch.RequestWith(t.Context(), client.Broker(0))
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.ErrorCode))
	require.Positive(t, probes.Hits())
}
