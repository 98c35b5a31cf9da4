package worker

import (
	"fmt"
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
	r.eventually(func(c *assert.CollectT) { require.EqualValues(c, low.Threshold, r.metric("shoal_threshold")) })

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
	r.config.Engine.Window, r.config.ConfirmSettings = window, 2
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
		control, err := kafka.ReadControl(t.Context(), r.client, name)
		require.NoError(c, err)
		require.EqualValues(c, 25, control.Graphs["default"].Retained)
		require.Positive(c, control.Lag(r.config.Partitions, nil, nil))
	})
	fault.Remove()
	r.requireRetained(5)
}

// dated returns edges that are dated so long after now.
func dated(from, to int, lead time.Duration, extra string) []string {
	return edges(from, to, fmt.Sprintf(`,"time":%q%s`, time.Now().Add(lead).Format(time.RFC3339Nano), extra))
}

func TestEventsDatedAfterTheirRecordCountAsOfTheRecord(t *testing.T) {
	r := newRig(t)
	r.config.Engine.Window = time.Hour
	r.start()
	r.send(0, dated(0, 20, 0, "")...)
	r.drain()
	// These are enough to move any clock that goes by the events alone.
	r.send(0, dated(20, 220, 2*time.Hour, "")...)
	r.send(0, dated(220, 240, 0, "")...)
	r.requireRetained(240)
	r.send(0, `{"op":"erase","src":100}`)
	r.requireRetained(238)
}

func TestInputThatIsMostlyTooOldIsReported(t *testing.T) {
	r := startWindowed(t)
	r.send(0, edges(20, 120, at(0))...)
	r.send(0, edges(120, 125, at(-20))...)
	r.drain()
	require.NotContains(t, r.log.String(), "TOO OLD")
	r.send(0, edges(125, 145, at(-20))...)
	r.requireRetained(120)
	require.Regexp(t, `"level":"error".*"graph":"default".*MOST INPUT IS IGNORED AS TOO OLD`, r.log.String())
	r.eventually(func(c *assert.CollectT) { require.EqualValues(c, 25, r.metric("shoal_events_too_old_total")) })
}

func TestSilentGraphExpiresAndGivesUpItsPlace(t *testing.T) {
	r := newRig(t)
	r.config.Engine.Window, r.config.MaxGraphs = 2*time.Second, 2
	r.start()
	r.send(0, edges(0, 20, `,"graph":"mistyped"`)...)
	r.eventually(func(c *assert.CollectT) {
		r.send(1, edges(0, 1, `,"graph":"live"`)...)
		r.send(1, edges(0, 1, "")...)
		graphs := r.drain()
		require.Zero(c, graphs["mistyped"].Vertices)
		require.Positive(c, graphs["default"].Retained)
	})
	require.NotEmpty(t, r.read(name.Rejected()))
	r.requireConsistent()
}

func TestGraphsThatHoldOnlyRemovalsTakeNoPlace(t *testing.T) {
	r := newRig(t)
	r.config.MaxGraphs = 1
	r.start()
	r.send(0, `{"op":"erase","src":1,"graph":"a"}`, `{"op":"remove","id":"x","graph":"b"}`)
	r.drain()
	r.restart()
	r.send(0, append(edges(0, 5, ""), `{"op":"erase","src":1,"graph":"c"}`)...)
	r.requireRetained(5)
	require.Empty(t, r.read(name.Rejected()))
}

func TestBackfillBesideALiveGraphLosesNoEdgeOfASlowerPartition(t *testing.T) {
	r := newRig(t)
	r.config.Engine.Window = window
	r.start()
	r.send(0, edges(0, 100, at(1000))...)
	r.send(1, edges(100, 200, at(1000))...)
	r.drain()
	backfill := func(first int) (values []string) {
		for hour := range 50 {
			values = append(values, edges(first+100*hour, first+100*(hour+1), at(hour)+`,"graph":"old"`)...)
		}
		return values
	}
	slow := r.newClient(kgo.TransactionalID("slow"), kgo.TransactionTimeout(5*patience), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, slow.BeginTransaction())
	require.NoError(t, slow.ProduceSync(t.Context(), inputRecords(1, backfill(10_000))...).FirstErr())
	r.send(0, backfill(0)...)
	r.eventually(func(c *assert.CollectT) { require.EqualValues(c, 5200, r.metric("shoal_events_kept_total")) })

	require.NoError(t, slow.EndTransaction(t.Context(), kgo.TryCommit))
	graphs := r.drain()
	require.EqualValues(t, 2*100*11, graphs["old"].Retained)
	require.EqualValues(t, 200, graphs["default"].Retained)
	r.eventually(func(c *assert.CollectT) {
		require.EqualValues(c, 10_200, r.metric("shoal_events_kept_total")+r.metric("shoal_events_ignored_total"))
	})
	require.Zero(t, r.metric("shoal_events_ignored_total"))
}
