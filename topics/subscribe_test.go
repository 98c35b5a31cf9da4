package topics_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/topics"
)

var errEnough = errors.New("enough")

// scriptedOwner publishes random changes of the graph "g" as a worker would.
type scriptedOwner struct {
	t          *testing.T
	ctx        context.Context
	broker     *kfake.Cluster
	producer   *kgo.Client
	subscriber topics.Subscriber
	random     *rand.Rand

	members     map[string]uint64
	seq, nextID uint64
	merges      []uint64
}

func newScriptedOwner(t *testing.T, seed uint64) *scriptedOwner {
	name := topics.DefaultName
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, name.Changes(), name.Merges(), name.Members(), name.Lifecycle(), name.Rings()))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	connect := []kgo.Opt{kgo.SeedBrokers(broker.ListenAddrs()...), kgo.FetchMaxWait(50 * time.Millisecond)}
	producer, err := kgo.NewClient(connect[0], kgo.TransactionalID("owner"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	t.Cleanup(producer.Close)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return &scriptedOwner{
		t: t, ctx: ctx, broker: broker, producer: producer, subscriber: topics.Subscriber{Connect: connect},
		random: rand.New(rand.NewPCG(seed, 0)), members: map[string]uint64{},
	}
}

func (o *scriptedOwner) change() topics.Change {
	o.seq++
	vertex, other := fmt.Sprint("v/", o.random.IntN(60)), fmt.Sprint("v/", o.random.IntN(60))
	c := topics.Change{Graph: "g", Seq: o.seq, From: o.members[vertex], Into: o.members[other], Members: []string{vertex}}
	if c.Into == 0 || c.Into == c.From {
		o.nextID++
		c.Into = o.nextID
	}
	switch dice := o.random.IntN(4); {
	case c.From == 0:
		c.Type, o.members[vertex] = topics.Join, c.Into
	case dice == 0:
		c.Type, c.Into = topics.Leave, 0
		delete(o.members, vertex)
	case dice == 1:
		c.Type, c.Members = topics.Merge, nil
		o.merges = append(o.merges, c.Seq)
		for v, id := range o.members {
			if id == c.From {
				o.members[v] = c.Into
			}
		}
	default:
		c.Type, o.members[vertex] = topics.Move, c.Into
	}
	return c
}

// commit publishes some changes, after an aborted transaction that nobody may see.
func (o *scriptedOwner) commit() {
	name := topics.DefaultName
	ghost := []byte(`{"type":"merge","graph":"g","seq":999999,"vertex":"ghost","cluster":1}`)
	o.transact(kgo.TryAbort, []*kgo.Record{
		{Topic: name.Changes(), Value: ghost}, {Topic: name.Merges(), Value: ghost},
		{Topic: name.Members(), Key: []byte("g/ghost"), Value: ghost},
	})

	before := maps.Clone(o.members)
	var records []*kgo.Record
	for range 40 {
		change := o.change()
		value, _ := json.Marshal(change)
		records = append(records, &kgo.Record{Topic: name.Changes(), Value: value})
		if change.Type == topics.Merge {
			records = append(records, &kgo.Record{Topic: name.Merges(), Value: value})
		}
	}
	for i := range 60 {
		member := topics.Member{Graph: "g", Vertex: fmt.Sprint("v/", i), Seq: o.seq}
		record := &kgo.Record{Topic: name.Members(), Key: member.AppendKey(nil)}
		if member.Cluster = o.members[member.Vertex]; member.Cluster != 0 {
			record.Value = member.AppendJSON(nil)
		}
		if member.Cluster != before[member.Vertex] {
			records = append(records, record)
		}
	}
	o.transact(kgo.TryCommit, records)
}

func (o *scriptedOwner) transact(end kgo.TransactionEndTry, records []*kgo.Record) {
	require.NoError(o.t, o.producer.BeginTransaction())
	require.NoError(o.t, o.producer.ProduceSync(o.ctx, records...).FirstErr())
	require.NoError(o.t, o.producer.EndTransaction(o.ctx, end))
}

func (o *scriptedOwner) expireChanges() {
	admin := kadm.NewClient(o.producer)
	ends, err := admin.ListEndOffsets(o.ctx, topics.DefaultName.Changes())
	require.NoError(o.t, err)
	_, err = admin.DeleteRecords(o.ctx, ends.Offsets())
	require.NoError(o.t, err)
}

func (o *scriptedOwner) requireSame(m *topics.Membership) {
	members, seq := m.Snapshot("g")
	require.Equal(o.t, o.members, members)
	require.Equal(o.t, o.seq, seq)
	for vertex, want := range o.members {
		cluster, _ := m.Cluster("g", vertex)
		require.Equal(o.t, want, cluster)
		require.Contains(o.t, m.Members("g", cluster), vertex)
	}
}

func (o *scriptedOwner) untilLast(change topics.Change) error {
	if change.Seq == o.seq {
		return errEnough
	}
	return nil
}

func TestJoinMissesNothingThatIsCommittedMeanwhile(t *testing.T) {
	t.Parallel()
	// Each round puts a commit before a later one of the joiner's requests for offsets.
	for round, interrupted := 0, true; interrupted; round++ {
		o := newScriptedOwner(t, uint64(round))
		o.commit()
		o.expireChanges()

		var commit sync.Once
		requests := 0
		interrupted = false
		o.broker.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			if requests++; requests == round+1 {
				o.broker.SleepControl(func() {
					commit.Do(func() {
						interrupted = true
						o.commit()
					})
				})
			}
			return nil, nil, false
		})
		m, err := o.subscriber.Join(o.ctx)
		require.NoError(t, err)
		commit.Do(func() {}) // waits for that commit, or rules it out
		require.True(t, interrupted || round > 3, "Join asks for offsets more often than that")

		o.commit()
		require.ErrorIs(t, m.Follow(o.ctx, o.untilLast), errEnough)
		o.requireSame(m)
	}
}

func TestFollowGoesOnAfterItsHandlerFails(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	m, err := o.subscriber.Join(o.ctx)
	require.NoError(t, err)
	_, found := m.Cluster("g", "v/1")
	require.False(t, found)

	o.commit()
	var seen []uint64
	for range 2 {
		require.ErrorIs(t, m.Follow(o.ctx, func(c topics.Change) error {
			if seen = append(seen, c.Seq); c.Seq == 10 {
				return errEnough
			}
			return o.untilLast(c)
		}), errEnough)
	}
	require.Len(t, seen, int(o.seq))
	require.True(t, slices.IsSorted(seen))
	o.requireSame(m)
}

func TestFollowFailsWhenRetentionOvertakesIt(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	o.commit()
	m, err := o.subscriber.Join(o.ctx)
	require.NoError(t, err)
	o.commit()
	o.expireChanges()
	o.commit()
	require.ErrorIs(t, m.Follow(o.ctx, o.untilLast), kerr.OffsetOutOfRange)
}

func TestMergesResumeAtTheOneThatFailed(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	o.commit()
	o.commit()
	o.subscriber.Group = "reader"
	o.subscriber.Connect = append(o.subscriber.Connect, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))

	var handled []uint64
	for _, failAt := range []uint64{o.merges[3], o.merges[len(o.merges)-1]} {
		require.ErrorIs(t, o.subscriber.Merges(o.ctx, func(c topics.Change) error {
			if c.Seq == failAt {
				return errEnough
			}
			handled = append(handled, c.Seq)
			return nil
		}), errEnough)
	}
	require.Equal(t, o.merges[:len(o.merges)-1], handled)
}

func TestMergesStopAtOnceWhenTheContextEnds(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	for len(o.merges) < 3 {
		o.commit()
	}
	o.subscriber.Group = "reader"
	for _, want := range o.merges[:2] {
		ctx, cancel := context.WithCancel(o.ctx)
		var handled []uint64
		require.ErrorIs(t, o.subscriber.Merges(ctx, func(c topics.Change) error {
			handled = append(handled, c.Seq)
			cancel()
			return nil
		}), context.Canceled)
		require.Equal(t, []uint64{want}, handled)
	}
}

func TestChangesFailWhenRetentionOvertakesTheirGroup(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	o.commit()
	o.subscriber.Group = "reader"
	require.ErrorIs(t, o.subscriber.Changes(o.ctx, o.untilLast), errEnough)
	o.commit()
	o.expireChanges()
	o.commit()
	require.ErrorIs(t, o.subscriber.Changes(o.ctx, o.untilLast), kerr.OffsetOutOfRange)
}

func TestChangesNeedNoGroup(t *testing.T) {
	t.Parallel()
	o := newScriptedOwner(t, 1)
	o.commit()
	count := uint64(0)
	require.ErrorIs(t, o.subscriber.Changes(o.ctx, func(c topics.Change) error {
		count++
		return o.untilLast(c)
	}), errEnough)
	require.Equal(t, o.seq, count)
}
