package harness

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"shoal/internal/engine"
	"shoal/state"
)

// snapshots reads the graphs in a stopped worker's data directory.
func (w *Worker) snapshots() map[string]snapshot {
	w.d.t.Helper()
	if _, err := os.Stat(filepath.Join(w.DataDir, "pebble")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	graphs := map[string]snapshot{}
	require.NoError(w.d.t, state.Inspect(w.DataDir, func(graph string, read func(string) ([]byte, bool)) error {
		e, _, err := engine.Open(graph, engine.DefaultSettings(), read)
		if err != nil {
			return err
		}
		s := snapshot{dir: w.DataDir, seq: e.Stats().Seq, members: maps.Collect(e.Members()), edges: Edges{}}
		for edge := range e.Edges() {
			s.edges[Pair{edge.Src, edge.Dst}] += float64(edge.Weight)
		}
		graphs[graph] = s
		return nil
	}))
	return graphs
}
