package cluster

import (
	"shoal/internal/flat"
	"shoal/internal/leiden"
)

// A vote for a cluster's anchor says nothing of where inside the cluster its edges went,
// and holds every part in place. So in a graph with votes, one search in splitEvery looks
// only inside the cluster. It takes the links and named votes there for a sample of all the
// weight inside, and scales them up to that.
const splitEvery = 3

// splitEdges is how many edges a part needs for each member to split off. Any sparse
// sample has parts with few edges between them, even that of a clique.
const splitEdges = 1.25

// splitting is what a region keeps for such a search.
type splitting struct {
	arcs  []leiden.Arc // the first level's, which the search overwrites
	ends  []uint32     // of each member's arcs
	parts []part       // by community
}

type part struct{ size, arcs int }

// scale adds the weight of the votes for the cluster's anchor to its inner arcs.
func (s *splitting) scale(inner []leiden.Arc, anchored float64) {
	known := 0.0
	for _, a := range inner {
		known += float64(a.Weight)
	}
	for i := range inner {
		inner[i].Weight = float32(min(float64(inner[i].Weight)*(1+anchored/known), maxVote))
	}
	s.arcs = append(s.arcs[:0], inner...)
}

// finishSplit plans to move out each part that is dense enough. The largest stays, and with it the anchor.
func (r *region) finishSplit(plan *plan) {
	r.parts = flat.Extend(r.parts[:0], len(r.slots))
	start, largest := uint32(0), uint32(ownCommunity)
	for i, end := range r.ends {
		c := r.search.CommunityOf(i)
		r.parts[c].size++
		for _, a := range r.arcs[start:end] {
			if r.search.CommunityOf(int(a.To)) == c {
				r.parts[c].arcs++
			}
		}
		if r.parts[c].size > r.parts[largest].size {
			largest = c
		}
		start = end
	}
	r.slots[ownCommunity] = r.slots[largest]
	for i, v := range r.members {
		if c := r.search.CommunityOf(i); c != largest && float64(r.parts[c].arcs) >= 2*splitEdges*float64(r.parts[c].size) {
			plan.moves = append(plan.moves, move{v, r.slots[c]})
		}
	}
}
