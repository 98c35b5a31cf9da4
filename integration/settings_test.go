package integration

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestMistypedSettingOnOneWorkerOfTwoLosesNothing(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	first := d.StartWorker("--window", "7d", "--content", "--resolution", "1.5")
	d.Send(stream.Next(1999)...)
	d.Send(fmt.Sprintf(`{"src":"v0-0","text":"fish and chips","time":%d}`, stream.Now().Unix()))
	retained := d.Drain().Graphs[0].Retained

	for drop, flags := range map[string][]string{
		fmt.Sprintf(`drop for good \d{3,} of %d retained edges`, retained): {"--window", "1s"},
		fmt.Sprintf(`drop for good \d{4} of %d retained edges`, retained):  {"--max-edges", "200"},
		fmt.Sprintf(`drop for good \d{4} of %d retained`, retained):        {"--max-worker-edges", "200"},
		`new text would be discarded`:                                      {"--content=false", "--confirm-settings", "1"},
	} {
		message := d.NewWorker(flags...).Start().AwaitRefusal()
		require.Regexp(t, drop, message)
		require.Contains(t, message, "--confirm-settings 2")
	}

	// A worker without flags follows the stored ones, also when it has all the graphs.
	second := d.StartWorker()
	first.Stop()
	d.Send(stream.Next(500)...)
	d.Drain()
	require.EqualValues(t, 1, second.Metric("shoal_worker_texts"))
	require.EqualValues(t, 7*24*3600, second.Metric("shoal_window_seconds"))
	second.AwaitMetric("shoal_resolution", func(resolution float64) bool { return resolution == 1.5 })
	require.Contains(t, d.Shoal("status"), "settings (revision 1): --content --resolution 1.5 --window 1w")
	d.Check()
}

func TestConfirmedSettingAppliesToAllWorkers(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	stream.Graphs = 12
	first := d.StartWorker("--seed", "7", "--window", "7d")
	d.Send(stream.Next(3000)...)
	d.Drain()
	second := d.StartWorker("--max-edges", "100", "--confirm-settings", "2")
	first.AwaitMetric("shoal_settings_revision", func(revision float64) bool { return revision == 2 })
	second.Stop()
	d.Send(stream.Next(500)...)
	for _, graph := range d.Drain().Graphs {
		require.InDelta(t, 60, graph.Retained, 40)
	}
	require.Contains(t, first.Log()+second.Log(), "sampling has begun: it has reached --max-edges 100")

	var status struct {
		Settings struct{ Values map[string]string }
	}
	require.NoError(t, json.Unmarshal([]byte(d.Shoal("status", "--json")), &status))
	require.Subset(t, status.Settings.Values, map[string]string{"max-edges": "100", "seed": "7", "window": "1w"})

	// A confirmation that is left on a command line confirms no later mistake.
	second.Flags = []string{"--max-edges", "10", "--confirm-settings", "2"}
	require.Contains(t, second.Start().AwaitRefusal(), "--confirm-settings 3")
	d.CheckSample()
}

func TestInitialClustersKeepTheirIDsThroughARestart(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	var rows [][2]string
	for group := range stream.Groups {
		for member := range stream.GroupSize {
			rows = append(rows, [2]string{fmt.Sprintf("v%d-%d", group, member), fmt.Sprint(700 + group)})
		}
	}
	flags := []string{"--initial-clusters", writeRows(t, rows)}
	worker := d.StartWorker(flags...)
	d.Send(stream.Next(200)...)
	d.Drain()
	worker.Stop()

	worker.Flags = nil
	worker.Start()
	d.Send(stream.Next(8000)...)
	members := d.Check()["default"]
	for _, row := range rows {
		require.Equal(t, row[1], fmt.Sprint(members[row[0]]), row[0])
	}
	d.StartWorker(flags...).AwaitLog("--initial-clusters is ignored")
}

func TestPreviewOfASettingMatchesWhatHappens(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	stream.Graphs = 3
	worker := d.StartWorker()
	totals := func() (edges, clusters int) {
		for _, graph := range d.Drain().Graphs {
			edges, clusters = edges+graph.Retained, clusters+graph.Clusters
		}
		return edges, clusters
	}
	d.Send(stream.Next(2000)...)
	d.Drain()
	d.Send(fmt.Sprintf(`{"graph":"g0","src":"a","dst":"b","time":%d}`, stream.Now().Unix()+60))
	edges, clusters := totals()
	preview := func(flags ...string) string { return d.NewWorker(flags...).Start().AwaitRefusal() }
	require.Contains(t, preview("--max-cluster-size", "3"), fmt.Sprintf("turn %d clusters", clusters))
	require.Regexp(t, `[1-9]\d* of \d+ events in the history`, preview("--history-age", "1s"))
	require.Contains(t, preview("--history-size", "1MiB"), "in the history")

	lost := regexp.MustCompile(`drop for good (\d+)`)
	said := lost.FindStringSubmatch(preview("--max-worker-edges", "600"))[1]
	worker.Stop()
	require.Equal(t, said, lost.FindStringSubmatch(preview("--max-worker-edges", "600"))[1])
	worker.Flags = []string{"--max-worker-edges", "600", "--confirm-settings", "2"}
	worker.Start()
	left := edges
	harness.Eventually(t, func() error {
		if left, _ = totals(); left > 600 {
			return fmt.Errorf("%d edges are retained", left)
		}
		return nil
	})
	predicted, err := strconv.Atoi(said)
	require.NoError(t, err)
	require.InEpsilon(t, edges-left, predicted, 0.05)
}
