package cluster

import "shoal/internal/flat"

const (
	// groupSweeps is how often the nodes of a level choose their group.
	groupSweeps = 2
	// maxVisits bounds how often, on average, they choose their home.
	maxVisits = 8
)

// region is a copy of one cluster on which a refinement is worked out, in the
// manner of Leiden (Traag, Waltman and van Eck, 2019) with the rest of the graph
// held still. Its nodes start as single vertices and are grouped level by level.
// At each level a node may take a new home: a neighbouring cluster (a move, or
// for the whole a merge) or one of its own (a split).
type region struct {
	members []Vertex
	node    []uint32 // member → its node on the current level
	level   level
	spare   level

	// Homes are the clusters in sight, numbered from 1, and the new ones.
	slots  []slot   // home → slot, or nowhere for a new one
	loads  []load   // by home
	homeOf []uint32 // slot → home, or 0

	tally  tally
	group  []uint32 // node → group
	groups []load
	order  []uint32
	queued []bool
	first  []uint32
}

// ownHome is the cluster being refined.
const ownHome = 1

// memberMark turns a label into a member's index while a region is copied, so
// that one look-up tells inner links from outer ones and resolves either.
const memberMark = 1 << 31

// refine regroups one cluster and returns how many links that took.
func (g *Graph) refine(s slot) int {
	r := &g.region
	effort := g.copyRegion(s)
	for {
		r.rehome(&g.objective)
		groups := r.gather(&g.objective, g.random)
		if groups == len(r.level.nodes) {
			break
		}
		r.coarsen(groups)
	}
	g.adoptRegion(s)
	return effort
}

func (g *Graph) copyRegion(s slot) (links int) {
	r := &g.region
	r.members = append(r.members[:0], g.clusters[s].members...)
	r.node = flat.Reset(r.node, len(r.members))
	r.homeOf = flat.Extend(r.homeOf, len(g.clusters))
	r.slots, r.loads = append(r.slots[:0], nowhere, s), append(r.loads[:0], load{}, g.loads[s])
	for i, v := range r.members {
		g.label[v], r.node[i] = memberMark|slot(i), uint32(i)
	}
	l := &r.level
	l.reset()
	for i, v := range r.members {
		g.warmAhead(r.members, i)
		x := &g.vertices[v]
		n := l.open(load{x.degree, 1}, ownHome)
		for _, link := range g.adjacency.of(v) {
			label := g.label[link.To]
			if label >= memberMark {
				l.inner = append(l.inner, arc{label - memberMark, link.Weight})
				continue
			}
			if r.homeOf[label] == 0 {
				r.homeOf[label] = r.newHome(label, g.loads[label])
			}
			l.outer = append(l.outer, arc{r.homeOf[label], link.Weight})
		}
		l.close(n)
		links += len(g.adjacency.of(v))
	}
	for _, v := range r.members {
		g.label[v] = s
	}
	for _, other := range r.slots {
		r.homeOf[other] = 0
	}
	return links
}

func (r *region) newHome(s slot, l load) uint32 {
	r.slots, r.loads = append(r.slots, s), append(r.loads, l)
	return uint32(len(r.slots) - 1)
}

// adoptRegion moves the members to the homes that the region found for them.
func (g *Graph) adoptRegion(s slot) {
	r := &g.region
	leavers := r.members[:0]
	for i, v := range r.members {
		home := r.level.home[r.node[i]]
		if home == ownHome {
			continue
		}
		if r.slots[home] == nowhere {
			r.slots[home] = g.newSlot()
		}
		g.relabel(v, r.slots[home])
		leavers = append(leavers, v)
	}
	// Only now, or those who move together would press each other.
	for _, v := range leavers {
		g.announce(v, s)
	}
}

// rehome moves nodes to better homes until none is left to move.
func (r *region) rehome(o *objective) {
	l := &r.level
	r.queued = flat.Reset(r.queued, len(l.nodes))
	r.order = r.order[:0]
	for i := range l.nodes {
		r.order, r.queued[i] = append(r.order, uint32(i)), true
	}
	for at := 0; at < min(len(r.order), maxVisits*len(l.nodes)); at++ {
		i := r.order[at]
		r.queued[i] = false
		n, from := &l.nodes[i], l.home[i]
		r.tally.fit(len(r.loads))
		for _, a := range l.innerOf(n) {
			r.tally.add(l.home[a.to], a.weight)
		}
		for _, a := range l.outerOf(n) {
			r.tally.add(a.to, a.weight)
		}
		to, net := o.decide(&r.tally, r.loads, from, n.load)
		if net <= 0 {
			continue
		}
		if to == nowhere {
			to = r.newHome(nowhere, load{})
		}
		r.loads[from].remove(n.load)
		r.loads[to].add(n.load)
		l.home[i] = to
		for _, a := range l.innerOf(n) {
			if !r.queued[a.to] && l.home[a.to] != to {
				r.order, r.queued[a.to] = append(r.order, a.to), true
			}
		}
	}
}
