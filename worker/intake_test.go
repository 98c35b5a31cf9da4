package worker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/internal/engine"
	"shoal/internal/wire"
)

// idleOwner returns the default graph's owner, in a worker that does not run.
func (r *rig) idleOwner() *owner {
	r.config.Partitions = 1
	w, err := New(r.t.Context(), r.config)
	require.NoError(r.t, err)
	client, closeClient, err := w.newClient(r.t.Context())
	require.NoError(r.t, err)
	r.t.Cleanup(func() {
		closeClient()
		require.NoError(r.t, w.Close())
	})
	return newOwner(w, &tenure{}, client, w.log)
}

// sample sends values to an empty partition, and returns the block that a sampler would make of them.
func (r *rig) sample(w *Worker, partition int32, values []string) *kgo.Record {
	records := inputRecords(partition, values)
	require.NoError(r.t, r.sender.ProduceSync(r.t.Context(), records...).FirstErr())
	reader, err := newReader(w)
	require.NoError(r.t, err)
	from := newSource(w, wire.TopicPartition{Topic: name.Edges(), ID: r.broker.TopicInfo(name.Edges()).TopicID, Partition: partition}, kgo.EpochOffset{})
	require.NoError(r.t, reader.read(r.t.Context(), from, records))
	return from.drain()[0]
}

func TestOwnerWaitsForTheRestOfABurst(t *testing.T) {
	r := newRig(t)
	r.config.CommitInterval = patience
	o := r.idleOwner()
	first, second := r.sample(o.w, 0, edges(0, 100, "")), r.sample(o.w, 1, edges(100, 200, ""))
	require.NoError(t, r.sender.ProduceSync(t.Context(), first).FirstErr())
	// The owner lists the input's ends once its round is due.
	listed := r.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: name.Edges(), Observe: true})
	sent := make(chan error, 1)
	go func() {
		assert.NoError(t, listed.Wait(t.Context(), 1))
		sent <- r.sender.ProduceSync(t.Context(), second).FirstErr()
	}()

	o.consume(name.Sampled(), 0)
	var origins int
	r.eventually(func(c *assert.CollectT) {
		in, err := o.gather(t.Context())
		require.NoError(c, err)
		origins = len(in.lanes)
		require.Positive(c, origins)
	})
	require.NoError(t, <-sent)
	require.Equal(t, 2, origins)
}

func TestPartitionsWhoseTimesTieAdvanceInProportion(t *testing.T) {
	r := newRig(t)
	o, in := r.idleOwner(), newIntake()
	require.NoError(t, in.add(r.sample(o.w, 0, edges(1000, 1040, at(0)))))
	require.NoError(t, in.add(r.sample(o.w, 1, edges(2000, 2360, at(0)))))
	require.NoError(t, o.apply(t.Context(), in))

	applied := slices.Collect(o.graphs["default"].engine.Edges())
	halfway := slices.IndexFunc(applied, func(e engine.Edge) bool { return e.Src == "1020" })
	require.InDelta(t, len(applied)/2, halfway, 20)
}
