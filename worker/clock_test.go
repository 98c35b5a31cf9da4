package worker

import (
	"slices"
	"testing"
	"time"

	"shoal/internal/kafka"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const window = 10 * time.Hour

// startWindowed returns a running worker that holds 20 edges of hour 0.
func startWindowed(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	r.config.Engine.Window = window
	r.start()
	r.send(0, edges(0, 20, at(0))...)
	r.drain()
	return r
}

func TestOneGraphsTimestampsLeaveAnothersEdgesAlone(t *testing.T) {
	r := startWindowed(t)
	r.send(0, edges(0, 5, at(1000)+`,"graph":"ahead"`)...)
	r.requireRetained(20)
	// A stray of its own must not open the graph to the other's time.
	r.send(0, slices.Concat(edges(20, 25, at(1)), edges(25, 26, at(1000)), edges(26, 30, at(1)))...)
	r.requireRetained(30)
	r.restart()
	r.send(1, edges(30, 40, at(2))...)
	r.requireRetained(40)
	for _, change := range r.changes(name.Changes()) {
		if change.Graph == "default" {
			require.Less(t, change.Time.Unix(), int64(epoch+3*3600))
		}
	}

	r.send(1, edges(40, 50, at(12))...)
	r.requireRetained(1 + 10 + 10)
}

func TestDiscardedRecordsStillMoveTimeSoTheThresholdRecovers(t *testing.T) {
	r := newRig(t)
	r.config.Engine.Window = window
	r.config.Engine.MaxEdges = 50
	r.start()
	r.send(0, edges(0, 5000, at(0))...)
	low := r.drain()["default"]
	require.Less(t, low.Threshold, 0.02)
	r.eventually(func(c *assert.CollectT) { require.EqualValues(c, low.Threshold, r.worker.board.route("").threshold()) })

	r.send(1, edges(0, 100, at(20))...)
	r.eventually(r.retainsAtMost(10))
	for hour := 40; hour < 300; hour += 20 {
		r.send(0, edges(0, 30, at(hour))...)
		r.drain()
	}
	require.Greater(t, r.drain()["default"].Threshold, 10*low.Threshold)
	r.requireConsistent()
}

func TestWindowGivenAtARestartAppliesAtOnce(t *testing.T) {
	r := newRig(t)
	r.start()
	r.send(0, append(edges(0, 20, at(0)), edges(20, 25, at(20))...)...)
	r.requireRetained(25)
	r.config.Engine.Window = window
	r.restart()
	r.eventually(r.retainsAtMost(5))
	r.requireRetained(5)
}

// An open transaction keeps one partition behind, and with it the stream's time.
func TestExpiryThatWaitsForALaggingPartitionSurvivesARestart(t *testing.T) {
	r := startWindowed(t)
	lagging := r.newClient(kgo.TransactionalID("lagging"), kgo.TransactionTimeout(5*patience), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, lagging.BeginTransaction())
	require.NoError(t, lagging.ProduceSync(t.Context(), inputRecords(1, edges(0, 1, at(0)))...).FirstErr())
	r.send(0, edges(20, 25, at(20))...)
	r.eventually(func(c *assert.CollectT) { require.EqualValues(c, 25, r.metric("shoal_worker_retained_edges")) })

	r.restart()
	require.NoError(t, lagging.EndTransaction(t.Context(), kgo.TryAbort))
	r.requireRetained(5)
}

func TestExpiryWaitsOutAFailureToListTheInputsEnds(t *testing.T) {
	r := startWindowed(t)
	fault := r.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: name.Edges(), Err: kerr.OffsetNotAvailable, Count: -1})
	r.send(0, edges(20, 25, at(20))...)
	r.eventually(func(c *assert.CollectT) {
		board, err := kafka.ReadControl(t.Context(), r.client, name)
		require.NoError(c, err)
		require.EqualValues(c, 25, board.Graphs["default"].Retained)
		require.Positive(c, board.Lag(r.config.Partitions, nil, nil))
	})
	fault.Remove()
	r.requireRetained(5)
}
