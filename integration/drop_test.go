package integration

import (
	"net/http"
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
