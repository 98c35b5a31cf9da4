package cluster

import (
	"fmt"
	"math"
)

// mustBeSound recounts what a settled Graph keeps up incrementally, and panics at a difference.
func (g *Graph) mustBeSound() {
	p, links, placed := &g.partition, 0, 0
	for s, members := range p.members {
		roots := 0
		for position, v := range members {
			must(p.label[v] == slot(s) && int(p.vertices[v].position) == position, "place of vertex", int(v))
			b := g.forest.branches[v]
			if b.rank == 0 {
				roots++
			}
			hangs := b.rank == 0
			for _, link := range g.store.of(v) {
				hangs = hangs || link.To == b.parent && p.label[b.parent] == slot(s) && g.forest.branches[b.parent].rank < b.rank
			}
			must(hangs && len(g.store.of(v)) > 0, "parent of vertex", int(v))
			links += len(g.store.of(v))
		}
		must(roots == min(1, len(members)) && g.forest.rooted.Has(slot(s)) == (roots == 1), "root of slot", s)
		must(int(p.loads[s].Size) == len(members) && p.hasRoom(slot(s), 0), "size of slot", s)
		placed += len(members)
	}
	must(links == g.store.links, "count of links", links)
	must(placed == p.placed, "count of vertices", placed)
	if o, ok := g.method.(*optimiser); ok {
		o.null.mustBeSound()
	}
}

func (n *nullModel) mustBeSound() {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*n.volume }
	total := 0.0
	for s, members := range n.partition.members {
		volume := 0.0
		for _, v := range members {
			degree := n.degree(v)
			must(near(degree, n.partition.vertices[v].degree), "degree of vertex", int(v))
			volume += degree
		}
		must(near(volume, n.partition.loads[s].Volume), "volume of slot", s)
		total += volume
	}
	must(near(total, n.volume), "total volume", int(total))
}

func must(holds bool, what string, which int) {
	if !holds {
		panic(fmt.Sprintf("cluster: wrong %s %d", what, which))
	}
}
