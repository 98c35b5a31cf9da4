package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestProxyHoldsACommitOnEitherSideOfTheBroker(t *testing.T) {
	d := Embedded(t).Deploy() // other packages' tests kill the shared broker
	topic := d.Topic("proxied")
	d.CreateTopic(topic, 1, nil)
	proxy := newProxy(t, d.Broker.Addrs)
	client := d.Broker.Client(kgo.SeedBrokers(proxy.Addrs...), kgo.TransactionalID(d.Name), kgo.TransactionTimeout(time.Minute))
	require.NoError(t, client.BeginTransaction())
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}).FirstErr())

	before, after := proxy.Trap(Point{Key: kmsg.EndTxn}), proxy.Trap(Point{Key: kmsg.EndTxn, Answered: true})
	ended := make(chan error, 1)
	go func() { ended <- client.EndTransaction(t.Context(), kgo.TryCommit) }()
	Await(t, "the request", before.Sprung)
	require.Empty(t, d.Broker.Read(topic))

	before.Release()
	Await(t, "the answer", after.Sprung)
	require.Eventually(t, func() bool { return len(d.Broker.Read(topic)) == 1 }, Patience, 10*time.Millisecond)
	require.Empty(t, ended)

	after.Release()
	require.NoError(t, <-ended)
}
