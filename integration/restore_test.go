package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
)

// withHistory returns a deployment whose only worker has stopped after several commits.
func withHistory(broker *harness.Broker, flags ...string) (*harness.Deployment, *harness.Worker, *harness.Stream) {
	d, stream := broker.Deploy(flags...), harness.NewStream(1)
	worker := d.StartWorker()
	for range 3 {
		d.Send(stream.Next(500)...)
		d.Drain()
	}
	worker.Stop()
	return d, worker, stream
}

// startHalfRestored starts a worker on an empty data directory, and holds it
// when it has read about half of the one partition of the state topic.
func startHalfRestored(t *testing.T, d *harness.Deployment) (*harness.Worker, *harness.Trap) {
	state, worker := d.Topic("state"), d.NewWorker().Intercept()
	worker.Proxy.Trickle.Store(true)
	trap := holdFetch(t, d, worker, state, d.Ends(state)[0]/2)
	worker.Start()
	harness.Await(t, "half of the restore", trap.Sprung)
	worker.Proxy.Trickle.Store(false)
	return worker, trap
}

func TestSlowRestoreShowsProgressAndSetsOffNoRebalance(t *testing.T) {
	t.Parallel()
	d, _, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
	worker, held := startHalfRestored(t, d)
	rejoin := worker.Proxy.Trap(harness.Point{Key: kmsg.JoinGroup, Match: func(r kmsg.Request) bool {
		return r.(*kmsg.JoinGroupRequest).Group == d.Topic("owners")
	}})
	worker.AwaitLog(`"percent"`)
	require.Positive(t, worker.Metric("shoal_restore_remaining_records"))
	select {
	case <-rejoin.Sprung:
		t.Fatal("the restore set off a rebalance")
	case <-time.After(2 * harness.SessionTimeout):
	}
	held.Release()
	d.Send(stream.Next(500)...)
	d.Check()
}

func TestRebalanceDuringARestore(t *testing.T) {
	t.Parallel()
	d, former, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
	_, held := startHalfRestored(t, d)
	// The group can settle only if the restoring worker takes part meanwhile.
	former.Start().AwaitReady()
	d.Send(stream.Next(500)...)
	former.Stop()
	held.Release()
	d.Check()
}

func TestEndingDuringARestoreLeavesNothingMarkedComplete(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Worker){"stop": (*harness.Worker).Stop, "kill": (*harness.Worker).Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, _, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
			worker, _ := startHalfRestored(t, d)
			end(worker)
			worker.Start()
			d.Send(stream.Next(500)...)
			d.Check()
		})
	}
}

// An open transaction hides all that was committed behind it.
func TestRestoreWaitsOutAnOpenTransaction(t *testing.T) {
	t.Parallel()
	d, former, stream := withHistory(harness.NewBroker(t), "--partitions", "1")
	former.Start().AwaitReady()
	stranger := d.Broker.Client(kgo.TransactionalID(d.Name), kgo.TransactionTimeout(time.Minute))
	require.NoError(t, stranger.BeginTransaction())
	aborted := &kgo.Record{Topic: d.Topic("state"), Key: []byte("default/aborted"), Value: []byte("never committed")}
	require.NoError(t, stranger.ProduceSync(t.Context(), aborted).FirstErr())
	d.Send(stream.Next(500)...)
	d.Drain()
	former.Stop()

	d.NewWorker().Start().AwaitLog("restoring")
	require.NoError(t, stranger.EndTransaction(t.Context(), kgo.TryAbort))
	d.Send(stream.Next(500)...)
	d.Check()
}

// The stale directory holds blocks whose tombstones the broker has since
// removed, along with the markers of old transactions.
func TestRestoreAfterCompaction(t *testing.T) {
	t.Parallel()
	d, stale, stream := withHistory(harness.RealBroker(t), "--partitions", "1")
	state := d.Topic("state")
	d.Configure(state, "segment.ms=500", "min.cleanable.dirty.ratio=0.01", "delete.retention.ms=1")
	staleKeys := liveKeys(d.Broker.Read(state))

	current := d.StartWorker()
	for group := range stream.Groups { // Erasing everybody deletes the early blocks.
		for i := range stream.GroupSize {
			d.Send(harness.Record{Op: "erase", Src: fmt.Sprintf("v%d-%d", group, i), Time: stream.Now()}.String())
		}
	}
	harness.Eventually(t, func() error {
		d.Send(stream.Next(2000)...) // Only further writes close a segment.
		d.Drain()
		records := d.Broker.ReadWithMarkers(state)
		missed := slices.ContainsFunc(staleKeys, func(key string) bool {
			return !slices.ContainsFunc(records, func(r *kgo.Record) bool { return string(r.Key) == key })
		})
		if !missed {
			return fmt.Errorf("compaction has left a record for each of %v", staleKeys)
		}
		return nil
	})
	current.Stop()

	for _, worker := range []*harness.Worker{d.NewWorker(), stale} {
		worker.Start()
		d.Send(stream.Next(500)...)
		d.Check()
	}
}

func liveKeys(records []*kgo.Record) (keys []string) {
	for _, record := range records {
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == string(record.Key) })
		if record.Value != nil {
			keys = append(keys, string(record.Key))
		}
	}
	return keys
}

func TestFullDiskDuringARestore(t *testing.T) {
	t.Parallel()
	d, former, stream := withHistory(harness.NewBroker(t))
	former.Start()
	d.Send(stream.Next(20_000)...)
	d.Drain()
	former.Stop()

	worker := d.NewWorker()
	cmd := worker.Command()
	cmd.Env = append(cmd.Env, "DISK="+worker.DataDir)
	harness.Unshare(t, cmd, `mkdir "$DISK"; mount -t tmpfs -o size=128k tmpfs "$DISK"`)
	require.Contains(t, worker.StartCommand(cmd).AwaitRefusal(), "is full")

	worker.Start()
	d.Send(stream.Next(500)...)
	d.Check()
}

func TestCorruptStoreIsSetAsideAndRebuilt(t *testing.T) {
	t.Parallel()
	for _, damaged := range []string{".sst", "MANIFEST"} {
		t.Run(damaged, func(t *testing.T) {
			t.Parallel()
			d, worker, stream := withHistory(harness.NewBroker(t))
			require.NoError(t, filepath.WalkDir(worker.DataDir, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || !strings.Contains(entry.Name(), damaged) {
					return err
				}
				content, err := os.ReadFile(path)
				require.NoError(t, err)
				slices.Reverse(content[:len(content)/2])
				return os.WriteFile(path, content, 0o600)
			}))
			worker.Start()
			d.Send(stream.Next(500)...)
			d.Check()
			require.DirExists(t, filepath.Join(worker.DataDir, "pebble.corrupt"))
		})
	}
}
