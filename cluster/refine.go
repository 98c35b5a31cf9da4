package cluster

import (
	"math"
	"math/rand/v2"

	"shoal/internal/flat"
)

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
	members []Vertex // the cluster's own list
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

	source rand.PCG
	random *rand.Rand
	ahead  []Vertex
	warmth uint32
}

func newRegion() *region {
	r := new(region)
	r.random = rand.New(&r.source)
	return r
}

// ownHome is the cluster being refined.
const ownHome = 1

// planAll fills in plans. It changes nothing in the graph.
func (r *region) planAll(g *Graph, plans []plan) {
	for i := range plans {
		if i%warmBatch == 0 {
			r.warmSmall(g, plans[i:min(i+warmBatch, len(plans))])
		}
		p := &plans[i]
		r.source.Seed(p.seed, 0)
		p.effort = r.copyCluster(g, p.own)
		r.regroup(&g.objective)
		r.listDepartures(p)
	}
}

// finestGrain is the most by which regroup raises the resolution.
const finestGrain = 8

// regroup offers ever larger groups a new home. At the true resolution they would
// leap from a handful of vertices to the whole cluster. So they form at a higher
// one, drawn at random and halved whenever they stop growing, and a third or a
// half of the cluster gets its turn too.
func (r *region) regroup(o *objective) {
	fine := *o
	fine.chance *= math.Pow(finestGrain, r.random.Float64())
	for {
		r.rehome(o)
		groups := r.gather(&fine)
		for ; groups == len(r.level.nodes); groups = r.gather(&fine) {
			if groups == 1 || fine.chance <= o.chance {
				return
			}
			fine.chance = max(o.chance, fine.chance/2)
		}
		r.coarsen(groups)
	}
}

// warmSmall pulls in the clusters that have too few members for their own cache misses to overlap.
func (r *region) warmSmall(g *Graph, plans []plan) {
	r.ahead = r.ahead[:0]
	for i := range plans {
		if members := g.clusters[plans[i].own].members; len(members) < warmBatch {
			r.ahead = append(r.ahead, members...)
		}
	}
	r.warmth += g.warmLinks(r.ahead)
	for _, v := range r.ahead {
		for _, link := range g.adjacency.of(v) {
			r.warmth += g.label[link.To]
		}
	}
}

func (r *region) copyCluster(g *Graph, s slot) (links int) {
	r.members = g.clusters[s].members
	r.node = flat.Reset(r.node, len(r.members))
	r.homeOf = flat.Extend(r.homeOf, len(g.clusters))
	r.slots, r.loads = append(r.slots[:0], nowhere, s), append(r.loads[:0], load{}, g.loads[s])
	l := &r.level
	l.reset()
	for i, v := range r.members {
		r.node[i] = uint32(i)
		r.warmth += g.vertices[v].seat
	}
	for i, v := range r.members {
		if i%warmBatch == 0 {
			r.warmth += g.warmLinks(r.members[i:min(i+warmBatch, len(r.members))])
		}
		n := l.open(load{g.vertices[v].degree, 1}, ownHome)
		for _, link := range g.adjacency.of(v) {
			label := g.label[link.To]
			if label == s {
				l.inner = append(l.inner, arc{g.vertices[link.To].seat, link.Weight})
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
	for _, other := range r.slots {
		r.homeOf[other] = 0
	}
	return links
}

func (r *region) newHome(s slot, l load) uint32 {
	r.slots, r.loads = append(r.slots, s), append(r.loads, l)
	return uint32(len(r.slots) - 1)
}

// listDepartures puts in the plan the members for whom the region found another home.
func (r *region) listDepartures(p *plan) {
	p.departures, p.newClusters = p.departures[:0], 0
	for i, v := range r.members {
		home := r.level.home[r.node[i]]
		if home == ownHome {
			continue
		}
		if r.slots[home] == nowhere {
			r.slots[home] = newCluster + p.newClusters
			p.newClusters++
		}
		p.departures = append(p.departures, departure{v, r.slots[home]})
	}
	r.members = nil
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
