package integration

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestDroppedGraphGoesAndItsNameMayReturn(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t, "--max-graphs", "2"), harness.NewStream(1)
	stream.Graphs = 2
	worker := d.NewWorker().Start().AwaitReady()
	listed := func() (names []string) {
		for _, graph := range d.Drain().Graphs {
			names = append(names, graph.Name)
		}
		return names
	}

	// The drop waits for this input, or the graph would come back.
	d.Send(stream.Next(2000)...)
	d.Shoal("drop", "--graph", "g0", "--yes")
	require.Equal(t, []string{"g1"}, listed())
	code, _, err := fetch(worker.URL("/v1/graphs/g0"))
	require.NoError(t, err)
	require.Equal(t, http.StatusNotFound, code)

	// Without workers the request waits for one.
	worker.Stop()
	d.Shoal("drop", "--graph", "g1", "--yes")
	worker.Wipe()
	worker.Start().AwaitReady()
	d.AwaitStatus("the second drop", func(s harness.Status) bool { return len(s.Graphs) == 0 })

	var oldID uint64
	for _, change := range d.Changes("changes") {
		if change.Graph == "g0" {
			oldID = max(oldID, change.Into)
		}
	}
	d.Send(`{"graph":"g0","src":"a","dst":"b"}`, `{"graph":"g1","src":"c","dst":"d"}`)
	require.Equal(t, []string{"g0", "g1"}, listed())
	members := d.CheckEdges(map[string]harness.Edges{"g0": {{Src: "a", Dst: "b"}: 1}, "g1": {{Src: "c", Dst: "d"}: 1}})
	require.Greater(t, members["g0"]["a"], oldID)
}

func TestPendingDropShowsInStatusAndOutlivesARestore(t *testing.T) {
	t.Parallel()
	d, path := harness.New(t), filepath.Join(t.TempDir(), "shoal.backup")
	worker := d.StartWorker()
	d.Send(`{"graph":"gone","src":"a","dst":"b"}`, `{"graph":"back","src":"a","dst":"b"}`)
	d.Drain()
	// A drop that has been carried out must not happen again.
	d.Shoal("drop", "--graph", "back", "--yes")
	d.Send(`{"graph":"back","src":"c","dst":"d"}`)
	d.Drain()
	worker.Stop()
	d.Shoal("drop", "--graph", "gone", "--yes")
	require.Regexp(t, `(?s)^lag 1\n.*"gone" is waiting`, d.Shoal("status"))
	d.Shoal("backup", path)

	restored := d.Broker.Deploy()
	restored.Shoal("restore", path)
	require.Contains(t, restored.Shoal("status", "--json"), `"dropping":["gone"]`)
	restored.StartWorker("--input", d.Inputs[0])
	graphs := restored.Drain().Graphs
	require.Len(t, graphs, 1)
	require.Equal(t, "back", graphs[0].Name)
}
