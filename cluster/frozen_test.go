package cluster

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASnapshotKeepsItsLinksWhileTheGraphChanges(t *testing.T) {
	const vertices = 300
	w, random := newTwin(t, testOptions()), rand.New(rand.NewPCG(8, 0))
	var readers sync.WaitGroup
	var checks []func()
	for step := range 60 {
		shake(w, random, vertices, 200, []float64{0.1, 0.5, 0.9}[step/20])
		w.settle()
		if random.IntN(3) == 0 {
			continue
		}
		frozen, want := w.g.Freeze(), make([][]plainLink, vertices)
		for v := range want {
			want[v] = listed(w.g.Neighbours(Vertex(v)))
		}
		check := func() {
			for v := range want {
				assert.True(t, slices.Equal(want[v], listed(frozen.Neighbours(Vertex(v)))), "vertex %d after step %d", v, step)
			}
		}
		require.Nil(t, listed(frozen.Neighbours(10*vertices)))
		readers.Go(check)
		checks = append(checks, check)
	}
	readers.Wait()
	for _, check := range checks {
		check()
	}
	w.check()
}
