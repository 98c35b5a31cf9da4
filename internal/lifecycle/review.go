package lifecycle

import (
	"slices"
	"sync"

	"shoal/cluster"
	"shoal/internal/event"
	"shoal/internal/flat"
)

// Kind is what a candidate would be announced as.
type Kind uint8

// The kinds of candidate. A Defection is a split whose one side has gone over to another community.
const (
	Birth Kind = iota
	Merge
	Split
	Defection
	Offshoot
	Death
)

const (
	// defectionLasting is how long a defection must last without growing. Until then
	// it may be the beginning of a merge that happens member by member.
	defectionLasting = 8
	// A defection, or a new group, that has grown by this factor is not the one that was tested.
	defectionGrowth = 1.05
	birthGrowth     = 1.5
)

// Subject identifies a candidate from one review to the next.
type Subject struct {
	Kind      Kind
	Community uint32     // 0 for a birth
	Cluster   cluster.ID // 0 for a death
}

// Candidate is a difference between the clusters and the communities.
type Candidate struct {
	Subject
	// Passed is the result of its last test, at TestedAt and at a size of Size.
	Passed   bool
	TestedAt float64
	Size     int
	// Since is the stream's time of that test, in Unix microseconds.
	Since int64
}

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

	events []event.Lifecycle
}

func (r *review) run() {
	r.earlier = make(map[Subject]Candidate, len(r.Candidates))
	for _, c := range r.Candidates {
		r.earlier[c.Subject] = c
	}
	r.Candidates = nil
	r.dropLostContacts()
	r.divide()
	for c := uint32(1); int(c) < len(r.byCommunity); c++ {
		switch {
		case r.Communities[c].Cluster == 0:
		case r.byCommunity[c].main == nil:
			r.considerDeath(c)
		default:
			r.considerSplit(c)
			r.considerOffshoots(c)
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

// lasted notes a candidate, and tests it if it is new or its last test is a lasting time ago.
// It reports whether the candidate has now passed twice in a row, and when it first did.
func (r *review) lasted(subject Subject, size int, test func() bool) (since int64, ok bool) {
	c, known := r.earlier[subject]
	wait := 1.0
	switch {
	case subject.Kind == Birth || subject.Kind == Offshoot:
		known = known && float64(max(size, c.Size)) <= birthGrowth*float64(min(size, c.Size))
	case subject.Kind == Defection && c.Passed:
		known, wait = float64(size) <= defectionGrowth*float64(c.Size), defectionLasting
	}
	since = c.Since
	if !known || r.Now >= c.TestedAt+wait {
		passed := test()
		ok = passed && known && c.Passed
		if !ok {
			c = Candidate{subject, passed, r.Now, size, r.Time}
		}
	}
	// One that has lasted is noted too, in case another event takes its turn.
	r.Candidates = append(r.Candidates, c)
	r.byCommunity[subject.Community].contested = true
	return since, ok
}

func (r *review) considerBirth(k *clusterParts) {
	if len(k.members) < r.minSize {
		return
	}
	since, ok := r.lasted(Subject{Birth, 0, k.id}, len(k.members), func() bool {
		return r.cohesion(r.survey(k.members)[0]) >= bornCohesion
	})
	if ok {
		r.announceBirth(k, since)
	}
}

// considerOffshoots finds the parts of a community that never had much to do with the rest: clustering
// often joins two groups over an edge or two. One that now has a cluster of its own is a birth, if it is
// new or far from the rest. Otherwise it is followed by itself from now on, and nothing is announced.
func (r *review) considerOffshoots(c uint32) {
	main := r.byCommunity[c].main
	for _, p := range r.byCommunity[c].parts {
		if p == main || p.size < r.minSize {
			continue
		}
		born := false
		since, ok := r.lasted(Subject{Offshoot, c, p.cluster.id}, p.size, func() bool {
			own, rest := r.membersOf(p), r.membersOf(main)
			sides := r.survey(own, rest)
			if wereOne(sides) || r.cohesion(sides[0]) < bornCohesion {
				return false
			}
			newer, couldSplit := r.newer(own, rest), crossing{past: between(sides, 0, 1).past}.shrunk()
			born = p == p.cluster.host && (newer || farApart(sides))
			return born || !newer && !couldSplit
		})
		if !ok || !r.claim(c) {
			continue
		}
		if born {
			r.announceBirth(p.cluster, since)
		} else {
			members := r.membersOf(p)
			r.form(0, p.cluster.id, members, r.leaders(members))
		}
		r.form(c, main.cluster.id, r.membersOf(main), r.leaders(r.membersOf(main)))
	}
}

func (r *review) considerDeath(c uint32) {
	size := r.byCommunity[c].size
	since, ok := r.lasted(Subject{Death, c, 0}, size, func() bool {
		return size < r.leastSize() || r.cohesion(r.survey(r.allMembers(c))[0]) < deadCohesion
	})
	if ok {
		r.announceDeath(c, since)
	}
}

// considerSplit tests each large part of a community against its main one.
func (r *review) considerSplit(c uint32) {
	parts, main := largeOf(r.byCommunity[c].parts), r.byCommunity[c].main
	if len(parts) < 2 || main.size < r.minSize {
		return
	}
	sides := sync.OnceValue(func() []side { return r.survey(r.membersOfEach(parts)...) })
	home, leaving, first := slices.Index(parts, main), []*part{}, r.Time
	for i, p := range parts {
		kind := Defection
		switch host := p.cluster.host; {
		case p == main || p.size < r.minSize || host == nil:
			continue
		case host == p:
			kind = Split
		}
		since, ok := r.lasted(Subject{kind, c, p.cluster.id}, p.size, func() bool {
			s := sides()
			return between(s, i, home).shrunk() && r.cohesion(s[home]) >= splitCohesion &&
				(kind == Defection || r.cohesion(s[i]) >= splitCohesion)
		})
		switch {
		case ok && !r.siblings(c, p.cluster.host.community):
			leaving, first = append(leaving, p), min(first, since)
		case ok && r.claim(c, p.cluster.host.community):
			r.assign(r.membersOf(p), p.cluster.host.community)
			return
		}
	}
	if len(leaving) > 0 {
		r.announceSplit(main, leaving, first)
	}
}

// siblings reports whether one split formed two communities. Members who go from one to the other complete it.
func (r *review) siblings(a, b uint32) bool {
	return a != b && r.Communities[a].Split != 0 && r.Communities[a].Split == r.Communities[b].Split
}

// considerMerge tests each large part of a cluster against the one that it has most weight to.
func (r *review) considerMerge(k *clusterParts) {
	parts := largeOf(k.parts)
	if len(parts) < 2 {
		return
	}
	sides := sync.OnceValue(func() []side { return r.survey(r.membersOfEach(parts)...) })
	merging, first := make([]bool, len(parts)), r.Time
	for i, p := range parts {
		if p == k.host {
			continue
		}
		since, ok := r.lasted(Subject{Merge, p.community, k.id}, p.size, func() bool {
			partner := closest(sides(), i)
			return partner >= 0 && between(sides(), i, partner).grown() && r.separable(p) && r.separable(parts[partner])
		})
		if ok {
			merging[i], merging[closest(sides(), i)], first = true, true, min(first, since)
		}
	}
	r.byCommunity[k.host.community].contested = true
	var merged []*part
	for i, p := range parts {
		if merging[i] {
			merged = append(merged, p)
		}
	}
	if len(merged) > 0 {
		r.announceMerge(merged, first)
	}
}

// closest returns the other side that one has most weight to, or -1.
func closest(sides []side, to int) int {
	best, most := -1, 0.0
	for other, c := range sides[to].toward {
		if other >= 0 && other != to && (c.weight > most || c.weight == most && other < best) {
			best, most = other, c.weight
		}
	}
	return best
}

// separable reports whether a part can merge by itself: it stands for its community, or never
// had much to do with the rest of it. In a large graph, one cluster often holds several such groups.
func (r *review) separable(p *part) bool {
	main := r.byCommunity[p.community].main
	if main == nil || main == p {
		return main == p
	}
	return !wereOne(r.survey(r.membersOf(p), r.membersOf(main)))
}
