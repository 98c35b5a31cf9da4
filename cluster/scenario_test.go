package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// planted returns edges in random order among groups of consecutive vertices.
func planted(random *rand.Rand, groups, size, edgesPerVertex int, mixing float64) (edges []testEdge) {
	for len(edges) < groups*size*edgesPerVertex {
		a, b := random.IntN(groups*size), random.IntN(groups*size)
		if random.Float64() >= mixing {
			b = a/size*size + b%size
		}
		if a != b {
			edges = append(edges, testEdge{Vertex(a), Vertex(b), 1})
		}
	}
	return edges
}

func clique(first, size int) (edges []testEdge) {
	for a := range size {
		for b := range a {
			edges = append(edges, testEdge{Vertex(first + a), Vertex(first + b), 1})
		}
	}
	return edges
}

// requireGroups demands that the planted groups are the clusters, but for one vertex in fifty.
func requireGroups(t *testing.T, w *twin, groups, size int) {
	t.Helper()
	mains := map[ID]bool{}
	for group := range groups {
		counts, main := map[ID]int{}, ID(0)
		for v := range size {
			id := w.members[Vertex(group*size+v)]
			if counts[id]++; counts[id] > counts[main] {
				main = id
			}
		}
		require.GreaterOrEqual(t, counts[main], size-size/50, "group %d", group)
		mains[main] = true
	}
	require.Len(t, mains, groups)
}

func TestPlantedGroupsAreFoundAtAnyStepAndOrder(t *testing.T) {
	edges := planted(rand.New(rand.NewPCG(1, 0)), 10, 50, 10, 0.2)
	sorted := slices.SortedStableFunc(slices.Values(edges), func(a, b testEdge) int { return int(a.a) - int(b.a) })
	for _, order := range [][]testEdge{edges, sorted} {
		for _, step := range []int{7, 300, len(edges)} {
			w := newTwin(t, testOptions())
			w.feed(order, step)
			requireGroups(t, w, 10, 50)
			require.GreaterOrEqual(t, modularity(edges, w.g.ClusterOf), modularity(edges, func(v Vertex) ID { return ID(v / 50) })-1e-3)
		}
	}
}

func TestNoVertexIsLeftWithAClearlyBetterCluster(t *testing.T) {
	edges := planted(rand.New(rand.NewPCG(2, 0)), 4, 20, 4, 0.5)
	w := newTwin(t, testOptions())
	w.feed(edges, 10)
	reached, penalty := modularity(edges, w.g.ClusterOf), 0.72/float64(len(edges))
	for v := range w.members {
		for id := range w.sizes() {
			moved := modularity(edges, func(u Vertex) ID {
				if u == v {
					return id
				}
				return w.members[u]
			})
			require.LessOrEqual(t, moved, reached+penalty, "vertex %d to cluster %d", v, id)
		}
	}
}

func TestDeletingABridgeGivesOneSplit(t *testing.T) {
	for _, patent := range []bool{false, true} {
		options := testOptions()
		options.Patent = patent
		w := newTwin(t, options)
		// Beside a large clique, one edge is more than chance would put between two small ones.
		w.feed(slices.Concat(clique(100, 60), clique(0, 5), clique(5, 4), []testEdge{{0, 5, 1}}), 10)
		whole := w.members[0]
		require.Equal(t, whole, w.members[8])

		w.changes = nil
		w.unlink(len(w.edges) - 1)
		w.settle()
		require.Len(t, w.changes, 1)
		require.Equal(t, Split, w.changes[0].Kind)
		require.ElementsMatch(t, []Vertex{5, 6, 7, 8}, w.changes[0].Members)
		require.Equal(t, whole, w.members[0], "the larger side keeps its ID")
	}
}

func TestACelebrityFusesNoGroups(t *testing.T) {
	const groups, size = 10, 100
	random := rand.New(rand.NewPCG(3, 0))
	edges, star := planted(random, groups, size, 6, 0.1), []testEdge(nil)
	for v := range Vertex(groups * size) {
		star = append(star, testEdge{groups * size, v, 1})
	}
	mixed := slices.Concat(edges, star)
	random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	for _, order := range [][]testEdge{slices.Concat(star, edges), slices.Concat(edges, star), mixed} {
		w := newTwin(t, testOptions())
		w.feed(order, 200)
		requireGroups(t, w, groups, size)
	}
}

func TestAFloodOnOnePairFusesNoGroups(t *testing.T) {
	w := newTwin(t, testOptions())
	w.feed(planted(rand.New(rand.NewPCG(4, 0)), 8, 50, 8, 0.2), 200)
	w.feed(slices.Repeat([]testEdge{{1000, 1001, 1}}, 60_000), 5000)
	requireGroups(t, w, 8, 50)
}

func TestWeightsDecideAndTheirScaleDoesNot(t *testing.T) {
	for _, scale := range []float32{1e-6, 1, 1e9} {
		edges := clique(0, 12)
		for i, e := range edges {
			if edges[i].weight = scale; e.a/6 == e.b/6 {
				edges[i].weight *= 10
			}
		}
		w := newTwin(t, testOptions())
		w.feed(edges, 5)
		requireGroups(t, w, 2, 6)
	}
}

func TestRemovingAHeavyRepeatLeavesTheLightOne(t *testing.T) {
	w := newTwin(t, testOptions())
	w.feed([]testEdge{{0, 1, 1e12}, {1, 0, 0.5}}, 1)
	w.unlink(0)
	w.settle()
	require.Equal(t, []plainLink{{1, 0.5}}, listed(w.g.Neighbours(0)))
}

func TestLightEdgesOutliveAFarHeavierOne(t *testing.T) {
	edges := planted(rand.New(rand.NewPCG(7, 0)), 4, 25, 8, 0.1)
	for i := range edges {
		edges[i].weight = 1e-5
	}
	w := newTwin(t, testOptions())
	w.feed(append([]testEdge{{0, 30, 1e12}}, edges...), 50)
	w.unlink(0)
	w.settle()
	w.check()
	requireGroups(t, w, 4, 25)
}

func TestAutoResolutionFindsSmallGroupsThatOneMerges(t *testing.T) {
	var ring []testEdge // of cliques: the classic case of modularity's resolution limit
	for first := 0; first < 500; first += 5 {
		ring = append(append(ring, clique(first, 5)...), testEdge{Vertex(first), Vertex((first + 6) % 500), 1})
	}
	options := testOptions()
	plain := newTwin(t, options)
	plain.feed(ring, 30)
	require.Less(t, plain.g.Clusters(), 70)

	options.Resolution = 0
	auto := newTwin(t, options)
	auto.feed(ring, 30)
	requireGroups(t, auto, 100, 5)
}

func TestJoiningCountsTheEdgesOfAMerge(t *testing.T) {
	w := newTwin(t, testOptions())
	w.feed(slices.Concat(clique(100, 40), clique(0, 6), clique(6, 5)), 10)
	for _, e := range []testEdge{{0, 6, 1}, {6, 0, 1}, {1, 7, 1}, {2, 100, 1}} {
		w.g.Link(e.a, e.b, e.weight)
	}
	var joining []int
	w.g.Settle(func(c *Change) {
		edges := 0
		for v, i := range w.g.JoiningLinks(c) {
			edges += w.g.EdgesAt(v, i)
		}
		joining = append(joining, edges)
	})
	require.Equal(t, []int{3}, joining)
}
