package cluster

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// biclique links each of so many vertices to each of those that follow them.
func biclique(first, left, right int) (edges []testEdge) {
	for a := range left {
		for b := range right {
			edges = append(edges, testEdge{Vertex(first + a), Vertex(first + left + b), 1})
		}
	}
	return edges
}

func shuffled(random *rand.Rand, edges []testEdge) []testEdge {
	edges = slices.Clone(edges)
	random.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	return edges
}

func clustered(t testing.TB, options Options, edges []testEdge, steps int) *twin {
	w := newTwin(t, options)
	w.feed(edges, 1+len(edges)/steps)
	return w
}

// requireNobodyAlone holds at resolution 1, where every vertex gains by joining some neighbour.
func requireNobodyAlone(t *testing.T, w *twin) {
	t.Helper()
	for id, size := range w.sizes() {
		require.Greater(t, size, 1, "cluster %d", id)
	}
}

func TestCliquesStarsAndBicliquesStayWhole(t *testing.T) {
	shapes := map[string][]testEdge{}
	for _, size := range []int{2, 3, 5, 12, 40, 129, 320} {
		shapes[fmt.Sprint("clique of ", size)] = clique(0, size)
		shapes[fmt.Sprint("star of ", 40*size)] = biclique(0, 1, 40*size)
		shapes[fmt.Sprint("biclique of 20 and ", size)] = biclique(0, 20, size)
		shapes[fmt.Sprint("biclique of twice ", size/2+1)] = biclique(0, size/2+1, size/2+1)
	}
	for name, edges := range shapes {
		for _, resolution := range []float64{1, 0} {
			for order, edges := range [][]testEdge{edges, shuffled(rand.New(rand.NewPCG(1, 0)), edges)} {
				for _, steps := range []int{1, 37} {
					options := testOptions()
					options.Resolution = resolution
					if got := clustered(t, options, edges, steps).g.Clusters(); got != 1 {
						t.Errorf("%s at resolution %v, order %d, in %d steps: %d clusters", name, resolution, order, steps, got)
					}
				}
			}
		}
	}
}

// optimum tries every partition of so many vertices.
func optimum(edges []testEdge, vertices int) float64 {
	labels := make([]ID, vertices)
	var try func(v int, used ID) float64
	try = func(v int, used ID) float64 {
		if v == vertices {
			return modularity(edges, func(v Vertex) ID { return labels[v] })
		}
		best := math.Inf(-1)
		for id := range used + 1 {
			labels[v] = id
			best = max(best, try(v+1, max(used, id+1)))
		}
		return best
	}
	return try(0, 0)
}

func TestSmallWeightedGraphsComeCloseToTheOptimum(t *testing.T) {
	const graphs = 400
	exact, worst, total := 0, 0.0, 0.0
	for seed := range uint64(graphs) {
		random := rand.New(rand.NewPCG(seed, 2))
		vertices := 4 + random.IntN(4)
		edges := shuffled(random, clique(0, vertices))
		edges = edges[:vertices-1+random.IntN(len(edges)-vertices+2)]
		for i := range edges {
			edges[i].weight = float32(math.Pow(10, float64(seed%5)*random.Float64()))
		}
		w := clustered(t, testOptions(), edges, 1+random.IntN(len(edges)))
		requireNobodyAlone(t, w)
		gap := optimum(edges, vertices) - modularity(edges, w.g.ClusterOf)
		worst, total = max(worst, gap), total+gap
		if gap < 1e-6 {
			exact++
		}
	}
	t.Logf("%d of %d exact; modularity falls short by %.4f on average and %.4f at most", exact, graphs, total/graphs, worst)
	require.Greater(t, exact, graphs*3/4)
	require.Less(t, total/graphs, 0.003)
	require.Less(t, worst, 0.15) // one edge of a graph this small
}

func TestNoStepLeavesAVertexAlone(t *testing.T) {
	for seed := range uint64(30) {
		w, random := newTwin(t, testOptions()), rand.New(rand.NewPCG(seed, 3))
		for range 40 {
			shake(w, random, 80, 10, 0.35)
			w.link(Vertex(random.IntN(80)), Vertex(random.IntN(80)), float32(math.Pow(10, 8*random.Float64()-4)))
			w.settle()
			requireNobodyAlone(t, w)
		}
		w.check()
	}
}

func TestHeavyPairsLeaveEveryoneElseAsTheyWere(t *testing.T) {
	const groups, size = 12, 50
	edges := planted(rand.New(rand.NewPCG(4, 0)), groups, size, 10, 0.2)
	ends := map[string]func(i Vertex) (a, b Vertex){
		"strangers":               func(i Vertex) (a, b Vertex) { return 1000 + 2*i, 1001 + 2*i },
		"a star of strangers":     func(i Vertex) (a, b Vertex) { return 1000, 1001 + i },
		"a member and a stranger": func(i Vertex) (a, b Vertex) { return 29 * i, 1000 + i },
		"members of one group":    func(i Vertex) (a, b Vertex) { return size * (i % groups), size*(i%groups) + 1 + i },
		"members of two groups":   func(i Vertex) (a, b Vertex) { return 29 * i, (29*i + 201) % (groups * size) },
	}
	weights := map[string]func(i Vertex) (weight float32, repeats int){
		"a weight of 1e6": func(Vertex) (float32, int) { return 1e6, 1 },
		"graded weights":  func(i Vertex) (float32, int) { return float32(int(1e9) >> i), 1 },
		"900 repeats":     func(Vertex) (float32, int) { return 1, 900 },
	}
	for who, ends := range ends {
		for how, weight := range weights {
			for _, pairs := range []Vertex{1, 3, 20} {
				t.Run(fmt.Sprint(pairs, " of ", who, " with ", how), func(t *testing.T) {
					var heavy []testEdge
					involved := map[Vertex]bool{}
					for i := range pairs {
						a, b := ends(i)
						weight, repeats := weight(i)
						heavy = append(heavy, slices.Repeat([]testEdge{{a, b, weight}}, repeats)...)
						involved[a], involved[b] = true, true
					}
					for _, order := range [][]testEdge{slices.Concat(heavy, edges), slices.Concat(edges, heavy)} {
						w := clustered(t, testOptions(), order, 30)
						matches, clusters := map[[2]int]bool{}, map[ID]bool{}
						for v := range Vertex(groups * size) {
							if !involved[v] {
								matches[[2]int{int(v / size), int(w.members[v])}], clusters[w.members[v]] = true, true
							}
						}
						require.Len(t, matches, groups, "a group was divided")
						require.Len(t, clusters, groups, "groups were fused")
						for _, e := range heavy {
							w.must(w.members[e.a] == w.members[e.b], "%v is cut", e)
						}
					}
				})
			}
		}
	}
}

func TestAHeavyTailIsCountedInFull(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	edges := planted(random, 10, 100, 8, 0.2)
	for i := range edges {
		edges[i].weight = float32(math.Exp(1.5 * random.NormFloat64()))
	}
	w := clustered(t, testOptions(), edges, 20)
	degrees := map[Vertex]float64{}
	for _, e := range edges {
		degrees[e.a] += float64(e.weight)
		degrees[e.b] += float64(e.weight)
	}
	for v, degree := range degrees {
		require.InEpsilon(t, degree, w.g.Degree(v), 1e-5)
	}
}

func TestAnEstimatedResolutionKeepsDenseGroupsWhole(t *testing.T) {
	const groups, size, first = 300, 10, 3000
	options := testOptions()
	options.Resolution = 0
	for name, group := range map[string][]testEdge{
		"50 to 20": biclique(first, 50, 20), "300 to 5": biclique(first, 300, 5), "15 to 15": biclique(first, 15, 15),
		"40 to 40": biclique(first, 40, 40), "a star": biclique(first, 1, 1000), "a clique": clique(first, 60),
	} {
		random := rand.New(rand.NewPCG(6, 0))
		background, members := planted(random, groups, size, 3, 0.1), group[len(group)-1]
		count := int(max(members.a, members.b)) - first + 1
		for v := 0; v < count && name != "a star"; v++ {
			background = append(background, testEdge{Vertex(first + v), Vertex(random.IntN(first)), 1})
		}
		mixed := shuffled(random, slices.Concat(background, group))
		for order, edges := range [][]testEdge{slices.Concat(group, background), slices.Concat(background, group), mixed} {
			for _, steps := range []int{1, 30} {
				w, together := clustered(t, options, edges, steps), 0
				for v := range Vertex(count) {
					if w.members[first+v] == w.members[first] {
						together++
					}
				}
				if together < count || w.sizes()[w.members[first]] > count+2*size || w.g.Clusters() < groups*3/4 {
					t.Errorf("%s, order %d, %d steps: %d of %d together, in a cluster of %d, among %d clusters",
						name, order, steps, together, count, w.sizes()[w.members[first]], w.g.Clusters())
				}
			}
		}
	}
}

func TestAnEstimatedResolutionFindsABicliqueOfEstablishedVertices(t *testing.T) {
	const groups, size = 2000, 6
	options := testOptions()
	options.Resolution = 0
	for seed, sides := range [][2]int{{50, 20}, {20, 20}, {200, 15}} {
		random := rand.New(rand.NewPCG(uint64(seed), 8))
		background, ring, members := planted(random, groups, size, 2, 0.1), biclique(0, sides[0], sides[1]), random.Perm(groups*size)
		for i, e := range ring {
			ring[i].a, ring[i].b = Vertex(members[e.a]), Vertex(members[e.b])
		}
		for _, steps := range []int{1, 30} {
			w := clustered(t, options, slices.Concat(background, ring), steps)
			counts := map[ID]int{}
			for _, v := range members[:sides[0]+sides[1]] {
				counts[w.members[Vertex(v)]]++
			}
			// A few may be more at home in their old groups.
			require.Greater(t, slices.Max(slices.Collect(maps.Values(counts))), (sides[0]+sides[1])*3/4, "biclique of %v in %d steps", sides, steps)
			require.Greater(t, w.g.Clusters(), groups/2)
		}
	}
}

func TestALargeClusterIsRefinedOverSeveralStepsWhileItChanges(t *testing.T) {
	const size = 10_000
	random := rand.New(rand.NewPCG(7, 0))
	edges, labels := planted(random, 2, size, 15, 0.1), slices.Repeat([]ID{1}, 2*size)
	w := newTwin(t, testOptions())
	w.edges, w.used[1] = edges, true
	for v := range Vertex(2 * size) {
		w.members[v] = 1
	}
	w.g = Restore(testOptions(), Saved{Checkpoint: Checkpoint{NextID: 2, Resolution: 1, Unsettled: true}, Labels: labels}, w.relink)
	steps := 0
	for ; w.g.Clusters() < 2 && steps < 500; steps++ {
		w.link(Vertex(random.IntN(size)), Vertex(2*size+steps), 1)
		w.unlink(random.IntN(len(edges)))
		w.settle()
	}
	require.Greater(t, steps, 4)
	w.feed(nil, 1)
	w.g.mustBeSound()
	requireGroups(t, w, 2, size)
}
