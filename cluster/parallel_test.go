package cluster

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLargeStepsInParallelChangeNoResult(t *testing.T) {
	const vertices = 2 * leastScreened * screenedShare
	random := rand.New(rand.NewPCG(1, 9))
	edges := shuffled(random, planted(random, vertices/16, 16, 2, 0.2))
	run := func(cores int) *Graph {
		g := New(Options{Resolution: 1, Seed: 1, MaxPending: len(edges), Parallel: func(_ int, work func()) {
			var all sync.WaitGroup
			for range cores {
				all.Go(work)
			}
			all.Wait()
		}})
		linkAll(g, edges)
		g.Settle(func(*Change) {})
		frozen := g.Freeze()
		for _, e := range edges[:len(edges)/4] {
			g.Unlink(e.a, e.b, e.weight)
		}
		g.Settle(func(*Change) {})
		require.True(t, slices.ContainsFunc(listed(frozen.Neighbours(edges[0].a)), func(l plainLink) bool { return l.To == edges[0].b }))
		return g
	}
	one, three := run(1), run(3)
	require.NotEmpty(t, three.voter.screenings)
	require.True(t, slices.Equal(one.partition.label, three.partition.label))
	for _, e := range edges[len(edges)/4:] {
		if three.Edges(e.a, e.b) == 0 {
			t.Fatalf("link %d–%d is missing", e.a, e.b)
		}
	}
}
