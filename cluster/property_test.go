package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// shake makes a few random edits: edges inside blocks of ten, across them and to one hub.
func shake(w *twin, random *rand.Rand, vertices, edits int, removeShare float64) {
	for range edits {
		if len(w.edges) > 0 && random.Float64() < removeShare {
			w.unlink(random.IntN(len(w.edges)))
			continue
		}
		a, b := random.IntN(vertices), random.IntN(vertices)
		switch random.IntN(5) {
		case 0:
		case 1:
			b = vertices / 2
		default:
			b = a/10*10 + b%10
		}
		w.link(Vertex(a), Vertex(b), []float32{1, 1, 1, 0.3, 7}[random.IntN(5)])
	}
}

func TestEveryStepLeavesConnectedCappedClustersAndTrueTotals(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func() Options {
				return Options{
					MaxSize: []int{2, 7, 25, 0}[random.IntN(4)], Resolution: []float64{0, 0.3, 1, 4}[random.IntN(4)],
					Patent: random.IntN(4) == 0, MergeEdges: random.IntN(3), MaxPending: random.IntN(200), Seed: seed,
				}
			}
			w, vertices, burst := newTwin(t, pick()), 40, 6
			if seed%8 == 0 { // large enough for an indexed hub and for sorted queues
				vertices, burst = 1500, 200
			}
			for step := range 80 {
				shake(w, random, vertices, 1+random.IntN(burst), []float64{0.1, 0.1, 0.5, 1}[step/20])
				if w.settle(); step%25 == 24 {
					w.check()
					w.restart(pick())
					w.settle()
				}
				if vertices < 100 || step%8 == 0 {
					w.check()
				}
			}
			for len(w.edges) > 0 {
				w.unlink(len(w.edges) - 1)
			}
			w.settle()
			w.check()
			require.False(t, w.g.Unsettled())
		})
	}
}

func TestSameInputAndSeedGiveTheSameChanges(t *testing.T) {
	run := func() []Change {
		w, random := newTwin(t, testOptions()), rand.New(rand.NewPCG(5, 0))
		for range 40 {
			shake(w, random, 300, 50, 0.2)
			w.settle()
		}
		return w.changes
	}
	require.Equal(t, run(), run())
}

func TestPlanningInParallelChangesNoResult(t *testing.T) {
	run := func(parallel func(int, func())) []Change {
		options := testOptions()
		options.MaxSize, options.Parallel = 8, parallel
		w, random := newTwin(t, options), rand.New(rand.NewPCG(6, 0))
		for range 6 {
			shake(w, random, 8000, 3000, 0.1)
			w.settle()
		}
		w.check()
		return w.changes
	}
	batches := 0
	require.Equal(t, run(nil), run(func(_ int, work func()) {
		batches++
		var all sync.WaitGroup
		for range 3 {
			all.Go(work)
		}
		all.Wait()
	}))
	require.Greater(t, batches, 100)
}

func TestRestoringChangesNothing(t *testing.T) {
	w := newTwin(t, testOptions())
	w.feed(planted(rand.New(rand.NewPCG(1, 0)), 6, 30, 8, 0.2), 50)
	w.changes = nil
	w.restart(testOptions())
	require.False(t, w.g.Unsettled())
	w.settle()
	w.check()
	require.Empty(t, w.changes)
}

// slowPatent is the claims with no tree and no running count.
type slowPatent struct {
	options Options
	home    map[Vertex]Vertex // a member stands for the cluster
}

func (p *slowPatent) size(home Vertex) (size int) {
	for _, h := range p.home {
		if h == home {
			size++
		}
	}
	return size
}

// linked takes the edges up to and including a new one.
func (p *slowPatent) linked(edges []testEdge) {
	newest := edges[len(edges)-1]
	for _, ends := range [][2]Vertex{{newest.a, newest.b}, {newest.b, newest.a}} {
		if _, known := p.home[ends[0]]; !known {
			p.home[ends[0]] = ends[0]
			if other, known := p.home[ends[1]]; known && p.size(other) < p.options.MaxSize {
				p.home[ends[0]] = other
			}
		}
	}
	a, b, between := p.home[newest.a], p.home[newest.b], 0
	for _, e := range edges {
		if pairOf(p.home[e.a], p.home[e.b]) == pairOf(a, b) {
			between++
		}
	}
	for v, home := range p.home {
		if home == a && between > p.options.MergeEdges && a != b && p.size(a)+p.size(b) <= p.options.MaxSize {
			p.home[v] = b
		}
	}
}

func TestPatentMethodMatchesItsSlowTwin(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		options := Options{MaxSize: 4 + random.IntN(20), Resolution: 1, Patent: true, MergeEdges: random.IntN(3)}
		w, slow := newTwin(t, options), slowPatent{options, map[Vertex]Vertex{}}
		for range 200 {
			before := len(w.edges)
			if shake(w, random, 50, 1, 0.3); len(w.edges) > before {
				slow.linked(w.edges)
			}
			slow.home = components(w.edges, func(e testEdge) bool { return slow.home[e.a] == slow.home[e.b] })
			w.settle()
			got := components(w.edges, func(e testEdge) bool { return w.members[e.a] == w.members[e.b] })
			require.True(t, maps.Equal(slow.home, got), "seed %d", seed)
		}
	}
}
