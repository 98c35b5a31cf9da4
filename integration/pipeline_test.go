package integration

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
	"shoal/sampling"
)

// requirePlantedGroups requires that clusters are the groups of a harness.Stream.
func requirePlantedGroups(t *testing.T, membership harness.Membership, groups int) {
	t.Helper()
	clusterOf, clusters := map[string]uint64{}, map[uint64]bool{}
	for vertex, cluster := range membership {
		group, _, _ := strings.Cut(vertex, "-")
		if clusterOf[group] == 0 {
			clusterOf[group], clusters[cluster] = cluster, true
		}
		require.Equal(t, clusterOf[group], cluster, "%s is apart from its group", vertex)
	}
	require.Len(t, clusters, groups)
}

// kcat scatters lines over the input's partitions, with librdkafka as the client.
func kcat(t *testing.T, d *harness.Deployment, lines string) {
	cmd := exec.Command(harness.NeedTool(t, "kcat"), "-P", "-b", strings.Join(d.Broker.Addrs, ","), "-t", d.Inputs[0],
		"-X", "sticky.partitioning.linger.ms=0")
	cmd.Stdin = strings.NewReader(lines)
	harness.Output(t, cmd)
	for partition, end := range d.Ends(d.Inputs[0]) {
		require.Positive(t, end, "partition %d", partition)
	}
}

func TestTwoWorkersGiveOneClustering(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	d.StartWorker()
	d.StartWorker()
	awaitSamplers(t, d, 2)
	d.Send(stream.Next(20_000)...)
	requirePlantedGroups(t, d.Check()["default"], stream.Groups)
}

func TestKilledInMidStreamThenWithoutItsDataDirectory(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	worker := d.NewWorker().Intercept().Start()
	for _, meanwhile := range []func(){func() {}, worker.Wipe} {
		d.Send(stream.Next(3000)...)
		d.Drain()
		working := worker.Proxy.Trap(ownerMoments[1].Point)
		d.Send(stream.Next(3000)...)
		harness.Await(t, "an open transaction", working.Sprung)
		worker.Kill()
		meanwhile()
		worker.Start()
	}
	d.Check()
}

func TestRestartDoesNotNeedTheInputAgain(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	worker := d.StartWorker()
	first := stream.Next(3000)
	d.Send(first...)
	d.Drain()
	worker.Stop()
	d.Truncate(d.Inputs[0])

	worker.Start()
	second := stream.Next(3000)
	d.Send(second...)
	d.CheckEdges(harness.Replay(harness.Deal("", 1, append(first, second...))))
}

// Each partition is in time order, but one runs far ahead of the next, so that
// edits arrive long before and long after the edges that they aim at.
func TestLaggingPartitionsLeaveTheEdgesOfTimeOrder(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d, stream := harness.New(t), harness.NewStream(seed)
			stream.Edits, stream.Graphs = 0.5, 2
			worker := d.StartWorker()
			d.StartWorker()
			random := rand.New(rand.NewPCG(seed, 0))
			unsent := make([][]*kgo.Record, len(d.Ends(d.Inputs[0])))
			for _, record := range harness.Deal(d.Inputs[0], 1, stream.Next(6000)) {
				record.Partition = random.Int32N(int32(len(unsent)))
				unsent[record.Partition] = append(unsent[record.Partition], record)
			}
			for round := 0; len(unsent) > 0; round++ {
				i := random.IntN(len(unsent))
				n := min(len(unsent[i]), 1+random.IntN(1000))
				d.Produce(unsent[i][:n]...)
				if unsent[i] = unsent[i][n:]; len(unsent[i]) == 0 {
					unsent = slices.Delete(unsent, i, i+1)
				}
				d.Drain()
				if round == 5 { // What is remembered of removals must be in the stored state.
					worker.Stop()
					worker.Start()
				}
			}
			d.Check()
		})
	}
}

func TestSeveralInputsAndAddedPartitions(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	stream.Graphs = 12
	d.Inputs = []string{d.Topic("follows"), d.Topic("replies")}
	d.CreateTopic(d.Inputs[0], 2, nil)
	d.CreateTopic(d.Inputs[1], 3, nil)
	d.Flags = []string{"--input", strings.Join(d.Inputs, ",")}
	first := d.StartWorker()
	load := func() {
		for _, topic := range d.Inputs {
			producer := d.Broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
			records := harness.Deal(topic, len(d.Ends(topic)), stream.Next(1500))
			require.NoError(t, producer.ProduceSync(t.Context(), records...).FirstErr())
		}
		d.Drain()
	}
	load()

	// Growing Shoal's own topics must not send a graph to a second partition.
	for _, topic := range []string{"follows", "sampled", "state", "changes", "merges", "members", "thresholds"} {
		want := len(d.Ends(d.Topic(topic))) + 3
		grown, err := d.Admin.UpdatePartitions(t.Context(), want, d.Topic(topic))
		require.NoError(t, err)
		require.NoError(t, grown.Error())
		harness.Eventually(t, func() error {
			if got := len(d.Ends(d.Topic(topic))); got != want {
				return fmt.Errorf("%s has %d partitions", topic, got)
			}
			return nil
		})
	}
	load()
	d.StartWorker()
	first.Stop()
	load()
	d.Check()
}

func TestWorkerWideLimitLowersThresholds(t *testing.T) {
	t.Parallel()
	const limit = 4000
	d, stream := harness.New(t, "--max-worker-edges", fmt.Sprint(limit)), harness.NewStream(1)
	stream.Graphs = 8
	d.StartWorker()
	d.Send(stream.Next(5 * limit)...)
	d.AwaitStatus("the limit to hold", func(s harness.Status) bool {
		retained := 0
		for _, graph := range s.Graphs {
			retained += graph.Retained
		}
		return s.Lag == 0 && retained <= limit && retained > limit/2
	})
	d.CheckSample()
}

func TestThousandsOfGraphsSpreadOverWorkers(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	stream.Graphs, stream.Groups, stream.GroupSize = 2000, 2, 4
	workers := []*harness.Worker{d.StartWorker(), d.StartWorker()}
	d.Send(stream.Next(20_000)...)
	require.Len(t, d.Drain().Graphs, stream.Graphs)
	for _, worker := range workers {
		worker.AwaitMetric("shoal_worker_graphs", func(graphs float64) bool { return graphs > 500 && graphs < 1500 })
	}
	d.Check()
}

// Samplers discard by a threshold that is out of date, and the owner dies
// while re-sampling. The sample must still be the one that the tags define.
func TestSampleIsExactThroughCrashesAndDeadEdgesStayDead(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "--min-threshold", "1", "--max-edges", "1000")
	worker := d.NewWorker().Intercept().Start().AwaitReady()
	var sent []harness.Record
	for _, meanwhile := range []func(){func() {}, worker.Wipe, func() {}} {
		d.Drain()
		committing := worker.Proxy.Trap(harness.Point{Key: kmsg.EndTxn, Answered: true})
		var values []string
		for range 3000 {
			n := len(sent)
			sent = append(sent, harness.Record{Src: fmt.Sprint("a", n%100), Dst: harness.Names{fmt.Sprint("b", n/100)}, ID: fmt.Sprint(n)})
			values = append(values, sent[n].String())
		}
		d.Send(values...)
		harness.Await(t, "a commit", committing.Sprung)
		worker.Kill()
		meanwhile()
		worker.Start()
	}
	threshold := sampling.Threshold(d.Drain().Graphs[0].Threshold)
	want := map[string]harness.Edges{"default": {}}
	for _, record := range sent {
		if threshold.Keeps(sampling.Tagger{Seed: 1}.ForKey(sampling.KeyOf([]byte(record.ID)))) {
			want["default"][harness.Pair{Src: record.Src, Dst: record.Dst[0]}] = 1
		}
	}
	require.InDelta(t, 750, len(want["default"]), 250)
	d.CheckEdges(want)

	// With room in the budget the threshold rises, which brings nothing back.
	worker.Flags = []string{"--max-edges", "1000000", "--confirm-settings", "2"}
	worker.Start()
	harness.Eventually(t, func() error {
		values := make([]string, 5000)
		for i := range values {
			values[i] = harness.Record{Src: "filler", Dst: harness.Names{fmt.Sprint(i)}}.String()
		}
		d.Send(values...)
		if now := d.Drain().Graphs[0].Threshold; now <= float64(threshold) {
			return fmt.Errorf("the threshold is still %v", now)
		}
		return nil
	})
	d.Send(`{"op":"erase","src":"filler"}`)
	d.Drain()
	worker.Stop()
	worker.Wipe()
	worker.Start().AwaitReady()
	d.CheckEdges(want)
}
