package cluster

import "slices"

const (
	// A vertex is scattered if no cluster holds this share of its weight.
	scatteredShare = 0.25
	// A twin of a vertex is linked to most of twinProbes of its neighbours.
	twinProbes = 5
	leastTwins = 4
)

// gatherTwins starts a cluster for a dense biclique whose members sit in many clusters.
// At a high resolution no move or merge leads there: each member has only an edge or two
// to any cluster. So if a neighbour of the scattered vertex v links mostly to twins of v,
// they all join v, and the other side of the biclique follows by ordinary moves.
func (m *mover) gatherTwins(v Vertex) (moved bool) {
	p, links := m.partition, m.store.cells(v)
	var twins []Vertex
	others := 0
	// Newest links first, since the search gives up as soon as the twins are too few.
	for _, candidate := range slices.Backward(m.store.cells(links[len(links)/2].neighbour())) {
		shared := 0
		for probe := range twinProbes {
			if m.store.edgesBetween(candidate.neighbour(), links[(2*probe+1)*len(links)/(2*twinProbes)].neighbour()) > 0 {
				shared++
			}
		}
		m.budget -= len(links)
		if shared >= twinProbes-1 && m.store.degree(candidate.neighbour()) <= 2*len(links) {
			twins = append(twins, candidate.neighbour())
			continue
		}
		others++
		if others > 2+len(twins)/3 {
			return false
		}
	}
	to := p.label[v]
	if len(twins) < leastTwins || !p.hasRoom(to, len(twins)) {
		return false
	}
	for _, twin := range twins {
		if from := p.label[twin]; from != to {
			p.move(twin, to)
			m.announce(twin, from)
		}
	}
	return true
}
