package sampling

import "slices"

// erasure is a vertex's pending erasure.
type erasure struct {
	until  int64
	number uint64 // Sample.erasures when it was asked for
}

// evictionCost is the work of dropping an edge, where looking at one costs 1.
const evictionCost = 32

// Erase has Sweep drop the vertex's edges that are no later than until.
func (s *Sample) Erase(vertex uint32, until int64) {
	if earlier, ok := s.erasing[vertex]; ok {
		until = max(until, earlier.until)
	}
	s.erasures++
	s.erasing[vertex] = erasure{until, s.erasures}
	s.isErasing.Add(vertex)
	s.Recheck()
}

// EraseAhead drops at once the vertex's edges that are dated after now. Few segments have any.
func (s *Sample) EraseAhead(vertex uint32, now int64) {
	for index, segment := range s.segments {
		for i := 0; segment != nil && segment.newest > now && i < len(segment.Edges); i++ {
			if e := &segment.Edges[i]; e.Live() && e.Time > now && (e.Src == vertex || e.Dst == vertex) {
				s.evict(position(index*SegmentSize+i), Erased)
			}
		}
	}
}

// Forget cancels a vertex's erasure. Call it before its number is used again.
func (s *Sample) Forget(vertex uint32) {
	if s.isErasing.Remove(vertex) {
		delete(s.erasing, vertex)
	}
}

// Erasing reports whether an erasure is still to be carried out.
func (s *Sample) Erasing() bool { return len(s.erasing) > 0 }

func (s *Sample) erased(vertex uint32, time int64) bool {
	return s.isErasing.Has(vertex) && time <= s.erasing[vertex].until
}

// Recheck has Sweep look at every segment again, as it must after Restore.
func (s *Sample) Recheck() { s.unswept, s.lap = len(s.segments), len(s.segments) }

// Sweeping reports whether retained edges may still break a rule.
func (s *Sample) Sweeping() bool { return s.unswept > 0 }

// Sweep re-samples, expires and erases retained edges, and gives back the memory
// of dead ones. It works a segment at a time until it has dropped about limit
// edges or done as much work, and the next call carries on from there.
func (s *Sample) Sweep(limit int) {
	for work := limit * evictionCost; work > 0 && s.unswept > 0; {
		// Segments added since the lap began lie on the cursor's way too.
		s.unswept += len(s.segments) - s.lap - 1
		s.lap = len(s.segments)
		if s.cursor++; s.cursor >= len(s.segments) {
			s.cursor = 0
			s.retireErasures()
		}
		segment := s.segments[s.cursor]
		if segment == nil {
			continue
		}
		if s.stale(segment) {
			work -= len(segment.Edges) + evictionCost*s.filter(s.cursor)
		}
		if s.wasteful(segment) {
			work -= evictionCost * (len(segment.Edges) - segment.Dead) / 4
			s.compact(s.cursor)
		}
	}
	if s.unswept > 0 {
		return
	}
	s.retireErasures()
	// A segment passed early in the lap may have become worth copying since.
	if 2*s.dead > s.live && slices.ContainsFunc(s.segments, func(segment *Segment) bool { return segment != nil && s.wasteful(segment) }) {
		s.Recheck()
	}
}

func (s *Sample) stale(segment *Segment) bool {
	return !s.threshold.Keeps(segment.highestTag) || segment.oldest < s.horizon ||
		len(s.erasing) > 0 && segment.erasures < s.erasures
}

// filter drops a segment's edges that break a rule (claims 9 and 10) and returns how many.
func (s *Sample) filter(index int) (dropped int) {
	segment := s.segments[index]
	segment.resetBounds()
	segment.erasures = s.erasures
	for i := range segment.Edges {
		e, why := &segment.Edges[i], Resampled
		switch {
		case !e.Live():
			continue
		case s.erased(e.Src, e.Time) || s.erased(e.Dst, e.Time):
			why = Erased
		case e.Time < s.horizon:
			why = Expired
		case s.threshold.Keeps(e.Tag):
			segment.widenBounds(e)
			continue
		}
		s.evict(position(index*SegmentSize+i), why)
		dropped++
	}
	return dropped
}

// retireErasures forgets the erasures that every segment is clear of.
func (s *Sample) retireErasures() {
	if len(s.erasing) == 0 {
		return
	}
	done := s.erasures
	for _, segment := range s.segments {
		if segment != nil {
			done = min(done, segment.erasures)
		}
	}
	for vertex, e := range s.erasing {
		if e.number <= done {
			s.Forget(vertex)
		}
	}
}
