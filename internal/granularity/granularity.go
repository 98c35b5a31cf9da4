// Package granularity cuts a finished graph into a requested number of clusters.
package granularity

import (
	"context"
	"math"
	"math/rand/v2"

	"shoal/cluster"
)

const (
	// The resolution rises, at most maxProbes times, until there are surplus
	// sizeable clusters for each one wanted.
	maxProbes = 10
	surplus   = 4
	// dustShare is the share of a wanted cluster's mean size below which one is not sizeable.
	dustShare = 0.05

	// Swaps and sweeps of annealing are bounded in number, and in number times links.
	maxSwaps, swapEffort          = 200, 2_000_000
	maxAnnealing, annealingEffort = 100, 20_000_000
)

// Fit returns the cluster of each vertex below count, or 0, for about k clusters
// of at most maxSize vertices. Parts of the graph that no edge joins stay apart.
// It raises the resolution of g, and calls settle to bring g to rest.
//
// No resolution need give exactly k clusters, and merging greedily down to k keeps
// its early mistakes. So Fit clusters ever more finely, contracts the vertices that
// were never parted, and searches that small graph for the best modularity with k.
// Annealing then settles the borders in the whole graph.
func Fit(ctx context.Context, g *cluster.Graph, count, k, maxSize int, settle func()) ([]cluster.ID, error) {
	whole := wholeGraph(g, count)
	var probes []labels
	var start labels
	var resolution float64
	for most := 0; ; {
		probes = append(probes, labelsOf(g, count))
		found := sizeable(g, k)
		// Start from the coarsest clustering that has enough, and judge by the
		// resolution that would have given about k.
		if start == nil || most < k && found > most {
			start, resolution = probes[len(probes)-1], g.Resolution()*math.Sqrt(min(1, float64(k)/float64(found)))
		}
		if most = max(most, found); found >= surplus*k || len(probes) == maxProbes || g.Clusters() == g.Vertices() {
			break
		}
		g.SetResolution(g.Resolution() * min(8, max(2, float64(k)/float64(max(1, found)))))
		if settle(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}

	atoms := intersection(probes)
	for i := range probes {
		probes[i] = probes[i].ofGroups(atoms)
	}
	coarse := newPartition(whole.contract(atoms), start.ofGroups(atoms), resolution, maxSize)
	coarse.reduce(k)
	coarse.polish()
	random := rand.New(rand.NewPCG(1, 0))
	coarse = improve(coarse, probes, random)

	fine := newPartition(whole, coarse.label.ofMembers(atoms), resolution, maxSize)
	fine.anneal(min(maxAnnealing, annealingEffort/max(1, whole.linkCount())), random)
	fine.polish()
	ids := make([]cluster.ID, count)
	for v, label := range intersection([]labels{fine.label}) {
		ids[v] = cluster.ID(label + 1)
	}
	return ids, ctx.Err()
}

func sizeable(g *cluster.Graph, k int) (count int) {
	for _, members := range g.All() {
		if float64(len(members)) >= dustShare*float64(g.Vertices())/float64(k) {
			count++
		}
	}
	return count
}

// improve tries swaps that keep the number of parts: a cluster seen in some probe
// becomes a part, and the two parts that lose least merge.
func improve(best *partition, probes []labels, random *rand.Rand) *partition {
	nodes, quality := len(best.label), best.modularity()
	for range min(maxSwaps, nodes, swapEffort/max(1, best.linkCount())) {
		p, probe := best.clone(), probes[random.IntN(len(probes))]
		if !p.splitOff(probe, probe[random.IntN(nodes)]) {
			continue
		}
		p.polish()
		if !p.mergeBestPair() {
			continue
		}
		p.polish()
		if q := p.modularity(); q > quality {
			best, quality = newPartition(p.graph, intersection([]labels{p.label}), p.resolution, p.maxSize), q
		}
	}
	return best
}
