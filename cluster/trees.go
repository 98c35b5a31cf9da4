package cluster

import "math"

// branch is a vertex's place in its cluster's spanning tree (claim 3). Its other
// links inside the cluster are the edges from which a broken tree is mended.
//
// INVARIANT: a parent is a neighbour in the same cluster with a lower rank, so
// following parents always ends at the root, whose rank is 0.
type branch struct {
	parent Vertex
	rank   uint32
}

const (
	noParent  = Vertex(math.MaxUint32)
	looseRank = math.MaxUint32
)

func (g *Graph) orphan(v Vertex) {
	g.tree[v].parent = noParent
	g.orphans = append(g.orphans, v)
}

func (g *Graph) loosen(v Vertex) {
	g.tree[v] = branch{noParent, looseRank}
	g.loose = append(g.loose, v)
}

// uproot takes v out of the tree of the cluster that it was in, and orphans its children.
func (g *Graph) uproot(v Vertex, from slot) {
	switch g.tree[v].rank {
	case looseRank:
		return
	case 0:
		g.clusters[from].rooted = false
	}
	g.loosen(v)
	for _, link := range g.adjacency.of(v) {
		if g.label[link.To] == from && g.tree[link.To].parent == v {
			g.orphan(link.To)
		}
	}
}

// mendTrees hangs every loose vertex back into its cluster's tree. What cannot
// be reached from the root splits off, so that each cluster is connected.
func (g *Graph) mendTrees() {
	// An orphan that finds a parent of lower rank keeps its whole subtree in place.
	g.orphans = g.inOrder(g.orphans)
	for i := 0; i < len(g.orphans); i++ {
		g.warmAhead(g.orphans, i)
		v := g.orphans[i]
		if b := &g.tree[v]; b.rank != looseRank && b.parent == noParent {
			if parent, rank := g.lowestNeighbour(v); rank < b.rank {
				b.parent = parent
			} else {
				g.uproot(v, g.label[v])
			}
		}
	}
	g.orphans = g.orphans[:0]

	g.loose = g.inOrder(g.loose)
	stranded := g.loose[:0]
	for i, v := range g.loose {
		g.warmAhead(g.loose, i)
		if !g.hang(v) && g.label[v] != nowhere {
			stranded = append(stranded, v)
		}
	}
	// Some were only waiting for a loose neighbour. The rest are cut off.
	for i, v := range stranded {
		g.warmAhead(stranded, i)
		if g.tree[v].rank == looseRank && g.hang(v) {
			g.spread(v)
		}
	}
	for i, v := range stranded {
		g.warmAhead(stranded, i)
		if g.tree[v].rank == looseRank {
			g.plant(v)
		}
	}
	g.loose = g.loose[:0]
}

// hang gives a loose vertex the parent nearest the root, which keeps subtrees small.
func (g *Graph) hang(v Vertex) bool {
	parent, rank := g.lowestNeighbour(v)
	if rank == looseRank {
		return false
	}
	g.tree[v] = branch{parent, rank + 1}
	return true
}

func (g *Graph) lowestNeighbour(v Vertex) (lowest Vertex, rank uint32) {
	home := g.label[v]
	lowest, rank = noParent, looseRank
	for _, link := range g.adjacency.of(v) {
		if g.label[link.To] == home && g.tree[link.To].rank < rank {
			lowest, rank = link.To, g.tree[link.To].rank
		}
	}
	return lowest, rank
}

// spread hangs below v every loose vertex of its cluster that it can reach,
// breadth first, and returns them with v.
func (g *Graph) spread(v Vertex) []Vertex {
	home := g.label[v]
	g.reached = append(g.reached[:0], v)
	for i, warmed := 0, 0; i < len(g.reached); i++ {
		if i == warmed {
			warmed = min(i+warmBatch, len(g.reached))
			g.warm(g.reached[i:warmed])
		}
		parent := g.reached[i]
		for _, link := range g.adjacency.of(parent) {
			if g.label[link.To] == home && g.tree[link.To].rank == looseRank {
				g.tree[link.To] = branch{parent, g.tree[parent].rank + 1}
				g.reached = append(g.reached, link.To)
			}
		}
	}
	return g.reached
}

// plant makes v the root of a new tree: its cluster's if that has none, else a new cluster's.
func (g *Graph) plant(v Vertex) {
	g.tree[v] = branch{noParent, 0}
	part, home := g.spread(v), g.label[v]
	if g.clusters[home].rooted {
		rest := home
		home = g.newSlot()
		for _, member := range part {
			g.relabel(member, home)
		}
		g.soil(home, g.loads[home].volume)
		g.soil(rest, g.loads[home].volume)
	}
	g.clusters[home].rooted = true
}
