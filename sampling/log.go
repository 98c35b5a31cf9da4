package sampling

import (
	"iter"
	"math"
	"slices"
)

// SegmentSize is how many edges a Segment holds when full.
const SegmentSize = 4096

// Edge is one retained event. The caller numbers the vertices.
type Edge struct {
	Time     int64
	Src, Dst uint32
	Tag      Tag
	Weight   float32 // 0 once the edge is dead
}

// Live reports whether the edge is still in the sample.
func (e *Edge) Live() bool { return e.Weight != 0 }

// Segment is a run of edges in arrival order. Edges are only ever appended or
// killed in place, so storage can write just what is new.
type Segment struct {
	// Serial tells this segment from an earlier one in the same place.
	Serial uint64
	Edges  []Edge
	// Keys holds the hashed record IDs. It is shorter than Edges if the last edges have none.
	Keys []uint64
	Dead int

	// Bounds on the live edges, which let a sweep skip the segment.
	highestTag     Tag
	oldest, newest int64
	erasures       uint64 // how many of the sample's erasures it is clear of
}

// Key returns the hashed record ID of the i-th edge, or 0.
func (s *Segment) Key(i int) uint64 {
	if i < len(s.Keys) {
		return s.Keys[i]
	}
	return 0
}

func (s *Segment) resetBounds() { s.highestTag, s.oldest, s.newest = 0, math.MaxInt64, math.MinInt64 }

func (s *Segment) widenBounds(e *Edge) {
	s.highestTag, s.oldest, s.newest = max(s.highestTag, e.Tag), min(s.oldest, e.Time), max(s.newest, e.Time)
}

// position is a segment's index times SegmentSize, plus an edge's index in it.
type position = uint32

// Log holds edges in segments, and finds them by record ID or by directed pair.
type Log struct {
	segments   []*Segment // nil where one was given back
	vacant     []int
	tail       int // 1 + the index of the segment being filled, or 0
	serial     uint64
	live, dead int
	latest     int64 // no edge is later, if there is one

	byKey  chains
	byPair *chains // built on first use: a stream without removals never pays for it
}

// Len returns the number of live edges.
func (l *Log) Len() int { return l.live }

// Segments returns the segments by index, some of them nil. They are read-only.
func (l *Log) Segments() []*Segment { return l.segments }

// All yields each live edge and its key.
func (l *Log) All() iter.Seq2[*Edge, uint64] {
	return func(yield func(*Edge, uint64) bool) {
		for at := range l.positions() {
			if !yield(l.at(at)) {
				return
			}
		}
	}
}

// Restore puts a stored segment back at its index. Indexes must come in rising order.
func (l *Log) Restore(index int, s *Segment) {
	for len(l.segments) < index {
		l.vacant, l.segments = append(l.vacant, len(l.segments)), append(l.segments, nil)
	}
	l.serial++
	l.segments, s.Serial, s.Dead = append(l.segments, s), l.serial, 0
	s.resetBounds()
	for i := range s.Edges {
		if e := &s.Edges[i]; e.Live() {
			s.widenBounds(e)
			l.index(position(index*SegmentSize+i), e, s.Key(i))
			l.live++
		} else {
			s.Dead++
		}
	}
	l.dead += s.Dead
	if len(s.Edges) < SegmentSize {
		l.tail = index + 1
	}
}

func (l *Log) positions() iter.Seq[position] {
	return func(yield func(position) bool) {
		for index, s := range l.segments {
			for i := 0; s != nil && i < len(s.Edges); i++ {
				if s.Edges[i].Live() && !yield(position(index*SegmentSize+i)) {
					return
				}
			}
		}
	}
}

func (l *Log) at(at position) (*Edge, uint64) {
	s, i := l.segments[at/SegmentSize], int(at%SegmentSize)
	return &s.Edges[i], s.Key(i)
}

// append adds an edge that is clear of the given number of erasures.
func (l *Log) append(e Edge, key, erasures uint64) {
	if l.tail == 0 {
		l.openSegment(erasures)
	}
	s := l.segments[l.tail-1]
	l.index(position((l.tail-1)*SegmentSize+len(s.Edges)), &e, key)
	if key != 0 {
		s.Keys = slices.Grow(s.Keys, cap(s.Edges)-len(s.Keys))[:len(s.Edges)]
		s.Keys = append(s.Keys, key)
	}
	s.Edges = append(s.Edges, e)
	s.widenBounds(&e)
	l.live++
	if len(s.Edges) == SegmentSize {
		l.tail = 0
	}
}

func (l *Log) openSegment(erasures uint64) {
	l.serial++
	s := &Segment{Serial: l.serial, erasures: erasures}
	s.resetBounds()
	if l.live >= SegmentSize { // a small graph grows its one segment as it goes
		s.Edges = make([]Edge, 0, SegmentSize)
	}
	if last := len(l.vacant) - 1; last >= 0 {
		l.segments[l.vacant[last]] = s
		l.tail, l.vacant = l.vacant[last]+1, l.vacant[:last]
		return
	}
	l.segments = append(l.segments, s)
	l.tail = len(l.segments)
}

func pairKey(src, dst uint32) uint64 { return uint64(src)<<32 | uint64(dst) }

func (l *Log) index(at position, e *Edge, key uint64) {
	if l.live == 0 || e.Time > l.latest {
		l.latest = e.Time
	}
	if key != 0 {
		l.byKey.add(key, at)
	}
	if l.byPair != nil {
		l.byPair.add(pairKey(e.Src, e.Dst), at)
	}
}

func (l *Log) pairs() *chains {
	if l.byPair == nil {
		l.byPair = &chains{}
		for at := range l.positions() {
			e, _ := l.at(at)
			l.byPair.add(pairKey(e.Src, e.Dst), at)
		}
	}
	return l.byPair
}

// kill takes a live edge out, leaving no trace of its ends, and returns what it was.
func (l *Log) kill(at position) (Edge, uint64) {
	e, key := l.at(at)
	s, was := l.segments[at/SegmentSize], *e
	if key != 0 {
		l.byKey.remove(key, at)
		s.Keys[at%SegmentSize] = 0
	}
	if l.byPair != nil {
		l.byPair.remove(pairKey(e.Src, e.Dst), at)
	}
	*e = Edge{Time: e.Time}
	s.Dead++
	l.live, l.dead = l.live-1, l.dead+1
	return was, key
}

// wasteful reports whether a segment should be given back. Survivors are copied
// only when the log as a whole is short of them, since in a window those of a
// half-dead segment are about to expire anyway.
func (l *Log) wasteful(s *Segment) bool {
	return s.Dead == len(s.Edges) || 2*s.Dead > len(s.Edges) && 2*l.dead > l.live
}

// compact gives a segment back and appends its survivors to the log.
func (l *Log) compact(index int) {
	s := l.segments[index]
	if l.tail == index+1 {
		l.tail = 0
	}
	for i := range s.Edges {
		if s.Edges[i].Live() {
			e, key := l.kill(position(index*SegmentSize + i))
			l.append(e, key, s.erasures)
		}
	}
	l.dead -= s.Dead
	l.segments[index], l.vacant = nil, append(l.vacant, index)
}
