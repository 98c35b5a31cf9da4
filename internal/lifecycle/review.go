package lifecycle

import (
	"slices"

	"shoal/cluster"
	"shoal/internal/event"
	"shoal/internal/flat"
)

// review is the working memory of one comparison.
type review struct {
	*Tracker
	Moment

	volume      float64 // see shareOf
	byCluster   []*clusterParts
	byCommunity []communityParts
	members     [][]cluster.Vertex // see allMembers
	earlier     map[Subject]Candidate
	weights     flat.Accumulator // by community
	firstFree   int              // no earlier slot of Communities is free

	events    []event.Lifecycle
	concerned int // members of the groups in those events
	reads     int // of links, so far
}

// readsPerList is about how many links can be read in the time that it takes to find a list of them.
const readsPerList = 8

func (r *review) neighbours(v cluster.Vertex) cluster.Neighbours {
	links := r.Graph.Neighbours(v)
	r.reads += readsPerList + links.Len()
	return links
}

func (r *review) run() {
	r.earlier = make(map[Subject]Candidate, len(r.Candidates))
	for _, c := range r.Candidates {
		r.earlier[c.Subject] = c
	}
	r.Candidates, r.unfinished = nil, false
	r.dropLostContacts()
	r.divide()
	// A copy, since events fill free slots with communities that have no parts yet.
	for c, community := range slices.Clone(r.Communities) {
		switch {
		case community.Cluster == 0:
		case r.byCommunity[c].main == nil:
			r.considerDeath(uint32(c))
		default:
			r.considerSplit(uint32(c))
			r.considerOffshoots(uint32(c))
		}
	}
	for _, k := range r.byCluster {
		if k.host == nil {
			r.considerBirth(k)
		} else {
			r.considerMerge(k)
		}
	}
	r.follow()
	r.drawContacts()
}
