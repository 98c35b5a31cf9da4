package engine

import (
	"cmp"
	"slices"

	"shoal/cluster"
	"shoal/internal/flat"
)

// seat indexes seating.clusters. It is half the size of an ID, and dense.
type seat uint32

const unseated seat = 0

// seating is the committed membership.
type seating struct {
	vertices []seat
	clusters []ClusterSize
	byID     map[uint64]seat
	free     []seat
}

func newSeating() seating {
	return seating{clusters: make([]ClusterSize, 1), byID: map[uint64]seat{}}
}

func (s *seating) of(v cluster.Vertex) seat {
	if int(v) >= len(s.vertices) {
		return unseated
	}
	return s.vertices[v]
}

// place puts v into a cluster, or with ID 0 into none.
func (s *seating) place(v cluster.Vertex, id uint64) {
	if int(v) >= len(s.vertices) {
		s.vertices = flat.Extend(s.vertices, int(v)+1)
	}
	if old := s.vertices[v]; old != unseated {
		if s.clusters[old].Size--; s.clusters[old].Size == 0 {
			delete(s.byID, s.clusters[old].ID)
			s.free = append(s.free, old)
		}
	}
	s.vertices[v] = unseated
	if id != 0 {
		s.vertices[v] = s.seatFor(id)
		s.clusters[s.vertices[v]].Size++
	}
}

func (s *seating) seatFor(id uint64) seat {
	at, ok := s.byID[id]
	if ok {
		return at
	}
	if last := len(s.free) - 1; last >= 0 {
		at, s.free = s.free[last], s.free[:last]
	} else {
		at, s.clusters = seat(len(s.clusters)), append(s.clusters, ClusterSize{})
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
func (s *seating) largest(after ClusterSize, limit int) []ClusterSize {
	best := newShortlist(limit, largerFirst)
	for _, c := range s.clusters {
		if c.Size > 0 && (after.Size == 0 || largerFirst(after, c) < 0) {
			best.offer(c)
		}
	}
	return best.sorted()
}

// shortlist keeps the first few of many items in an order, in linear time.
type shortlist[T any] struct {
	limit   int
	compare func(a, b T) int
	items   []T
	cut     bool // items[limit-1] is the one to beat
}

func newShortlist[T any](limit int, compare func(a, b T) int) *shortlist[T] {
	return &shortlist[T]{limit: limit, compare: compare, items: []T{}}
}

func (s *shortlist[T]) offer(item T) {
	if s.cut && s.compare(item, s.items[s.limit-1]) >= 0 {
		return
	}
	if s.items = append(s.items, item); len(s.items) == 2*s.limit {
		s.items, s.cut = s.sorted(), true
	}
}

func (s *shortlist[T]) sorted() []T {
	slices.SortFunc(s.items, s.compare)
	return s.items[:min(len(s.items), s.limit)]
}
