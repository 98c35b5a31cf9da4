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
// they go into a new cluster, and with them the neighbours that they share.
func (m *mover) gatherTwins(v Vertex) (moved bool) {
	p, links := m.partition, m.store.cells(v)
	twins := m.linkedToMost(m.store.cells(links[len(links)/2].neighbour()), links, 2*len(links))
	if len(twins) < leastTwins {
		return false
	}
	members := append(m.linkedToMost(links, twins, 2*len(twins)), twins...)
	if len(members) < len(twins)+leastTwins || len(members) > p.maxSize {
		return false
	}
	to, from := p.newSlot(), make([]slot, len(members))
	for i, c := range members {
		from[i] = p.label[c.neighbour()]
		if from[i] != to {
			p.move(c.neighbour(), to)
		}
	}
	for i, c := range members {
		m.announce(c.neighbour(), from[i])
	}
	return true
}

// linkedToMost returns the candidates that have few other links than those to most of the targets.
// It gives up, and returns none, as soon as they seem to be a minority.
func (m *mover) linkedToMost(candidates, targets []cell, maxDegree int) (found []cell) {
	others := 0
	for _, candidate := range slices.Backward(candidates) {
		shared := 0
		for probe := range twinProbes {
			shared += min(1, m.store.edgesBetween(candidate.neighbour(), targets[(2*probe+1)*len(targets)/(2*twinProbes)].neighbour()))
		}
		m.budget -= len(targets)
		if shared >= twinProbes-1 && m.store.degree(candidate.neighbour()) <= maxDegree {
			found = append(found, candidate)
			continue
		}
		others++
		if others > twinProbes+len(found) {
			return nil
		}
	}
	return found
}
