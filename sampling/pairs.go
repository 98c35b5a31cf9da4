package sampling

import (
	"maps"
	"slices"
)

// The index of pairs is begun at the first removal by pair or erasure, and Sweep
// builds it a segment at a time. Until it is whole, each removal also waits for
// the segments that it lacks.

// PendingRemoval is a removal by pair that some segments have yet to see.
type PendingRemoval struct {
	Src, Dst uint32
	Until    int64
	// Found is set once it has dropped an edge.
	Found bool
}

// maxPending bounds the pending removals, which are stored in one block.
const maxPending = 30_000

// RemovePair drops the edges from src to dst that are no later than until. If
// there are none, the sample's listener hears of it, now or during a later Sweep.
func (s *Sample) RemovePair(src, dst uint32, until int64) {
	s.beginPairIndex()
	pair := pairOf(src, dst)
	found := s.removeAll(s.withPair(pair), until, Unpaired) > 0
	if s.unindexed == 0 {
		if !found {
			s.listener.Unmatched(src, dst)
		}
		return
	}
	if earlier, ok := s.pending[pair]; ok {
		until, found = max(until, earlier.Until), found || earlier.Found
	}
	s.pending[pair] = PendingRemoval{src, dst, until, found}
	s.indexSome(1 + len(s.segments)/maxPending)
}

// Pending returns the removals that wait for the index. They must be stored with the log.
func (s *Sample) Pending() (removals []PendingRemoval) {
	for _, pair := range slices.Sorted(maps.Keys(s.pending)) {
		removals = append(removals, s.pending[pair])
	}
	return removals
}

// Resume takes up stored removals, once the log is restored.
func (s *Sample) Resume(removals []PendingRemoval) {
	for _, r := range removals {
		s.pending[pairOf(r.Src, r.Dst)] = r
	}
	if len(removals) > 0 {
		s.beginPairIndex()
	}
}

func (s *Sample) beginPairIndex() {
	if s.indexingPairs {
		return
	}
	s.indexingPairs = true
	for _, segment := range s.segments {
		if segment != nil {
			s.unindexed++
		}
	}
	if s.tail != 0 {
		s.indexSegment(s.tail - 1)
	}
}

// indexSome indexes the pairs of up to count more segments.
func (s *Sample) indexSome(count int) {
	for ; count > 0 && s.unindexed > 0; s.indexCursor++ {
		if segment := s.segments[s.indexCursor]; segment != nil && !segment.pairsIndexed {
			s.indexSegment(s.indexCursor)
			count--
		}
	}
}

func (s *Sample) indexSegment(index int) {
	segment := s.segments[index]
	for i := range segment.Len() {
		at, pair := position(index*SegmentSize+i), segment.pair(i)
		s.byPair.add(pair, at/runSize)
		if r, ok := s.pending[pair]; ok && segment.Live(i) && s.removeAll([]position{at}, r.Until, Unpaired) > 0 {
			r.Found = true
			s.pending[pair] = r
		}
	}
	segment.pairsIndexed, s.entries = true, s.entries+segment.Len()
	s.unindexed--
	if s.unindexed > 0 {
		return
	}
	for _, r := range s.Pending() {
		if !r.Found {
			s.listener.Unmatched(r.Src, r.Dst)
		}
	}
	s.pending = map[uint64]PendingRemoval{}
}

// spare keeps a pending removal from taking an edge that arrives after it with the
// same time. After a restart the two could not be told apart, so the index is finished now.
func (s *Sample) spare(e *Edge) {
	if r, ok := s.pending[pairOf(e.Src, e.Dst)]; ok && e.Time <= r.Until {
		s.indexSome(s.unindexed)
	}
}
