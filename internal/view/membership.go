package view

import (
	"cmp"

	"shoal/cluster"
	"shoal/internal/flat"
)

// slot indexes membership.clusters. It is half the size of an ID, and dense.
type slot uint32

const noSlot slot = 0

// membership is the committed membership.
type membership struct {
	vertices []slot
	clusters []ClusterSize
	byID     map[uint64]slot
	free     []slot
	count    int // vertices in clusters
}

func newMembership() membership {
	return membership{clusters: make([]ClusterSize, 1), byID: map[uint64]slot{}}
}

func (s *membership) of(v cluster.Vertex) slot {
	if int(v) >= len(s.vertices) {
		return noSlot
	}
	return s.vertices[v]
}

// place puts v into a cluster, or with ID 0 into none.
func (s *membership) place(v cluster.Vertex, id uint64) {
	if int(v) >= len(s.vertices) {
		s.vertices = flat.Extend(s.vertices, int(v)+1)
	}
	if old := s.vertices[v]; old != noSlot {
		s.count--
		s.clusters[old].Size--
		if s.clusters[old].Size == 0 {
			delete(s.byID, s.clusters[old].ID)
			s.free = append(s.free, old)
		}
	}
	s.vertices[v] = noSlot
	if id != 0 {
		s.vertices[v] = s.slotFor(id)
		s.clusters[s.vertices[v]].Size++
		s.count++
	}
}

func (s *membership) slotFor(id uint64) slot {
	at, ok := s.byID[id]
	if ok {
		return at
	}
	if last := len(s.free) - 1; last >= 0 {
		at, s.free = s.free[last], s.free[:last]
	} else {
		at, s.clusters = slot(len(s.clusters)), append(s.clusters, ClusterSize{})
	}
	s.byID[id], s.clusters[at].ID = at, id
	return at
}

func largerFirst(a, b ClusterSize) int {
	if a.Size != b.Size {
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Compare(a.ID, b.ID)
}

// largest returns the clusters that follow after, which may be zero.
func (s *membership) largest(after ClusterSize, limit int) []ClusterSize {
	best := newShortlist(limit, largerFirst)
	for _, c := range s.clusters {
		if c.Size > 0 && (after.Size == 0 || largerFirst(after, c) < 0) {
			best.offer(c)
		}
	}
	return best.sorted()
}
