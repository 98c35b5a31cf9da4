package cluster

import (
	"sync"

	"shoal/internal/flat"
	"shoal/internal/leiden"
)

// plan is what refining one cluster would change.
type plan struct {
	own  slot
	seed uint64

	links       int
	moves       []move
	newClusters slot
}

type move struct {
	vertex Vertex
	to     slot // or newCluster plus a number below the plan's newClusters
}

const newCluster slot = 1 << 31

// region is a copy of one cluster for a leiden.Search. Its nodes are the members,
// and its communities the cluster itself and those that it has links to.
type region struct {
	search      leiden.Search
	members     []Vertex
	slots       []slot   // by community
	communityOf []uint32 // by slot; all zero between copies
}

const ownCommunity = 1

// Regions are pooled so that thousands of small graphs do not each keep their own.
var regionPool = sync.Pool{New: func() any { return new(region) }}

func (r *region) planAll(s *store, p *partition, o *leiden.Objective, plans []plan) {
	for i := range plans {
		if i%prefetchBatch == 0 {
			r.prefetchSmall(s, p, plans[i:min(i+prefetchBatch, len(plans))])
		}
		r.start(s, p, o, &plans[i])
		for more := true; more; {
			more = r.search.Advance()
		}
		r.finish(&plans[i])
	}
}

// prefetchSmall loads the clusters that have too few members for their own cache misses to overlap.
func (r *region) prefetchSmall(s *store, p *partition, plans []plan) {
	r.members = r.members[:0]
	for i := range plans {
		if members := p.members[plans[i].own]; len(members) < prefetchBatch {
			r.members = append(r.members, members...)
		}
	}
	sum := uint32(0)
	for i, v := range r.members {
		s.prefetch(r.members, i)
		for _, link := range s.of(v) {
			sum += p.label[link.To]
		}
	}
	keepLoads(sum)
}

// start copies the plan's cluster and begins the search.
func (r *region) start(s *store, p *partition, o *leiden.Objective, plan *plan) {
	g, sum := &r.search.Partition, uint32(0)
	g.Reset()
	g.Loads = append(g.Loads[:0], leiden.Load{}, p.loads[plan.own])
	r.slots = append(r.slots[:0], nowhere, plan.own)
	r.members = append(r.members[:0], p.members[plan.own]...)
	r.communityOf = flat.Extend(r.communityOf, len(p.loads))
	for _, v := range r.members {
		sum += p.vertices[v].position
	}
	keepLoads(sum)
	for i, v := range r.members {
		s.prefetch(r.members, i)
		for _, link := range s.of(v) {
			other := p.label[link.To]
			if other == plan.own {
				g.Inner = append(g.Inner, leiden.Arc{To: p.vertices[link.To].position, Weight: link.Weight})
				continue
			}
			if r.communityOf[other] == leiden.None {
				r.communityOf[other] = g.AddCommunity(p.loads[other])
				r.slots = append(r.slots, other)
			}
			g.Outer = append(g.Outer, leiden.Arc{To: r.communityOf[other], Weight: link.Weight})
		}
		g.AddNode(p.loadOf(v), ownCommunity)
	}
	for _, other := range r.slots {
		r.communityOf[other] = leiden.None
	}
	plan.links = len(g.Inner) + len(g.Outer)
	r.search.Start(*o, plan.seed)
}

// finish puts in the plan the members for whom the search found another community.
func (r *region) finish(plan *plan) {
	plan.moves, plan.newClusters = plan.moves[:0], slot(len(r.search.Loads)-len(r.slots))
	for i := range plan.newClusters {
		r.slots = append(r.slots, newCluster+i)
	}
	for i, v := range r.members {
		if community := r.search.CommunityOf(i); community != ownCommunity {
			plan.moves = append(plan.moves, move{v, r.slots[community]})
		}
	}
}
