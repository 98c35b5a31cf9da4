package cluster

import "slices"

// countEdge counts an edge that came or, with a negative weight, went. If more
// than MergeEdges then join two clusters that fit the cap, they merge (claims 4 and 8).
func (g *Graph) countEdge(a, b Vertex, weight float32) {
	small, large := g.label[a], g.label[b]
	if weight < 0 {
		g.countBetween(small, large, -1)
		return
	}
	if g.countBetween(small, large, 1) <= g.options.MergeEdges ||
		int(g.loads[small].size+g.loads[large].size) > g.options.MaxSize {
		return
	}
	if g.loads[small].size > g.loads[large].size {
		small, large = large, small
	}
	members := slices.Clone(g.clusters[small].members)
	for _, v := range members {
		g.relabel(v, large)
	}
	for _, v := range members {
		g.uproot(v, small)
	}
}

// countBetween adds to the edges between two clusters (claim 2) and returns the sum.
func (g *Graph) countBetween(a, b slot, edges int) int {
	if a == b {
		return 0
	}
	key := pairOf(a, b)
	edges += g.between[key]
	if g.between[key] = edges; edges == 0 {
		delete(g.between, key)
	}
	return edges
}

// shiftBetween carries the edges of v from one cluster's counts to another's.
func (g *Graph) shiftBetween(v Vertex, from, to slot) {
	for _, link := range g.adjacency.of(v) {
		edges, other := g.Edges(v, link.To), g.label[link.To]
		g.countBetween(from, other, -edges)
		g.countBetween(to, other, edges)
	}
}
