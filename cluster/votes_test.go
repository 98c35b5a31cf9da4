package cluster

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func settleFully(g *Graph) {
	for g.Unsettled() {
		g.Settle(func(*Change) {})
	}
}

// tiesOf sums the votes of v by cluster.
func tiesOf(g *Graph, v Vertex) map[ID]float64 {
	ties := map[ID]float64{}
	for id, weight := range g.Ties(v) {
		ties[id] += float64(weight)
	}
	return ties
}

func linkAll(g *Graph, edges []testEdge) {
	for _, e := range edges {
		g.Link(e.a, e.b, e.weight)
	}
}

// While nothing has faded, a ballot is the plain sum of a vertex's discarded edges
// by cluster, less the stray ones. If they all go to one cluster, none is stray.
func TestABallotIsTheSumOfDiscardedEdgesByCluster(t *testing.T) {
	const size, voter = 40, VoteSlots * 40
	for seed := range uint64(20) {
		g, random := New(testOptions()), rand.New(rand.NewPCG(seed, 0))
		for group := range VoteSlots {
			linkAll(g, clique(group*size, size))
		}
		settleFully(g)
		want, groups := map[ID]float64{}, 1+random.IntN(VoteSlots)
		for range 1 + random.IntN(60) {
			u, weight := Vertex(random.IntN(groups*size)), float32(1+random.IntN(3))
			g.Vote(voter, u, weight, 0)
			want[g.ClusterOf(u)] += float64(weight)
			if random.IntN(3) == 0 {
				settleFully(g)
			}
		}
		settleFully(g)
		got := tiesOf(g, voter)
		for id, weight := range got {
			require.LessOrEqual(t, weight, want[id])
		}
		if groups == 1 {
			require.Equal(t, want, got)
		}
		require.GreaterOrEqual(t, got[g.ClusterOf(voter)], slices.Max(slices.Collect(maps.Values(got)))-3)
		require.Greater(t, want[g.ClusterOf(voter)], slices.Max(slices.Collect(maps.Values(want)))/2)
	}
}

func TestVotesFollowAMerge(t *testing.T) {
	const size, voter = 20, 1000
	g := New(testOptions())
	for group := range 12 {
		linkAll(g, clique(group*size, size))
	}
	for u := range Vertex(size) {
		g.Vote(voter, u, 1, 0)
	}
	settleFully(g)
	require.NotEqual(t, g.ClusterOf(0), g.ClusterOf(size))
	for a := range Vertex(size) {
		for b := range Vertex(size) {
			g.Link(a, size+b, 1)
		}
	}
	settleFully(g)
	require.Equal(t, g.ClusterOf(0), g.ClusterOf(size))
	require.Equal(t, map[ID]float64{g.ClusterOf(size): size}, tiesOf(g, voter))
}

func TestAVoteEndsWithItsEpochsOrWhenTakenBack(t *testing.T) {
	g := New(testOptions())
	linkAll(g, clique(0, 5))
	g.Vote(0, 10, 1, 0)
	g.Vote(1, 11, 1, 2)
	g.Vote(2, 12, 7, 0)
	g.Unvote(12, 2)
	g.Unvote(500, 2)
	for epoch := range VoteEpochs + 2 {
		settleFully(g)
		require.Equal(t, epoch <= VoteEpochs, g.ClusterOf(10) != 0, "epoch %d", epoch)
		require.Equal(t, epoch <= VoteEpochs-2, g.ClusterOf(11) != 0, "epoch %d", epoch)
		require.Zero(t, g.ClusterOf(12))
		g.AgeVotes(1)
	}
	require.Zero(t, g.Votes())
}

func TestAVoteCastJustAfterALongGapOutlivesTheOldOnes(t *testing.T) {
	for gap := VoteEpochs + 1; gap < 20; gap++ {
		g := New(testOptions())
		g.Vote(0, 1, 1, 0)
		g.AgeVotes(gap)
		g.Vote(2, 3, 1, 0)
		settleFully(g)
		require.Equal(t, []bool{false, true}, []bool{g.ClusterOf(0) != 0, g.ClusterOf(2) != 0})
	}
}

func TestANumberIsNotReusableWhileAVoteNamesIt(t *testing.T) {
	g := New(testOptions())
	linkAll(g, clique(0, 100))
	g.Vote(0, 100, 1, 0)
	g.Vote(1, 2, 1, 0)
	settleFully(g)
	g.DropVotes(100)
	g.Settle(func(*Change) {})
	require.Equal(t, []Vertex{100}, g.Departed())
	g.Retire(100)
	require.Empty(t, g.Reusable())
	require.Empty(t, tiesOf(g, 0))
	g.AgeVotes(1)
	settleFully(g)
	require.Equal(t, []Vertex{100}, g.Reusable())
	require.Equal(t, Ballot{}, g.Ballot(0))
}

func TestAnyMixOfLinksVotesAndRestartsStaysSound(t *testing.T) {
	for seed := range uint64(60) {
		random, options := rand.New(rand.NewPCG(seed, 5)), testOptions()
		options.MaxSize = random.IntN(2) * (2 + random.IntN(30))
		w, vertices, spread := newTwin(t, options), 4<<random.IntN(7), float64(random.IntN(3)*15)
		for range 30 {
			for range random.IntN(200) {
				a := Vertex(random.IntN(vertices) * random.IntN(2)) // half of the edges make a star
				b, weight := Vertex(random.IntN(vertices)), float32(math.Pow(10, spread*(random.Float64()-0.5)))
				switch kind := random.IntN(20); {
				case a == b:
				case kind < 3:
					w.link(a, b, weight)
				case kind < 5 && len(w.edges) > 0:
					w.unlink(random.IntN(len(w.edges)))
				case kind < 7:
					w.g.Unvote(a, b)
				case kind < 8:
					w.g.DropVotes(b)
				default:
					w.g.Vote(a, b, weight, random.IntN(VoteEpochs+2))
				}
			}
			w.g.AgeVotes(random.IntN(3) * random.IntN(3))
			w.settle()
			w.g.mustBeSound()
			if random.IntN(5) == 0 {
				w.restart(options)
			}
		}
		// Without the votes, all that holds of a graph that never had any holds again.
		w.g.AgeVotes(VoteEpochs + 1)
		w.feed(nil, 1)
		w.check()
	}
}
