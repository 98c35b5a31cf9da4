package sampling

import (
	"math"

	"shoal/internal/flat"
)

// Reason says why an edge left the sample.
type Reason uint8

// The reasons.
const (
	Resampled Reason = iota // its tag is not below a lowered threshold
	Expired                 // it is older than the window
	Removed                 // by its record's ID or replacement
	Unpaired                // by a removal of its pair
	Erased                  // with one of its ends
)

// Sample is the retained edges of one graph and the rules that they must meet.
// A change of rule takes effect on new edges at once, and on retained ones as
// Sweep reaches them.
type Sample struct {
	Log
	drop      func(e Edge, key uint64, why Reason)
	threshold Threshold
	horizon   int64 // edges before this time are expired

	erasures  uint64 // how many there have been
	erasing   map[uint32]erasure
	isErasing flat.Bits // the keys of erasing, quicker to ask

	cursor   int
	unswept  int // segments to look at before all are known to meet the rules
	lap      int // how many segments there were when unswept was last right
	turnover int // edges that came or went since the threshold was last reviewed
}

// NewSample returns an empty sample, which calls drop for each edge that leaves it.
func NewSample(threshold Threshold, drop func(e Edge, key uint64, why Reason)) *Sample {
	return &Sample{drop: drop, threshold: threshold, horizon: math.MinInt64, erasing: map[uint32]erasure{}}
}

// Threshold returns the share of new edges that are retained.
func (s *Sample) Threshold() Threshold { return s.threshold }

// Horizon returns the time before which edges are expired.
func (s *Sample) Horizon() int64 { return s.horizon }

// Insert retains an edge that the threshold keeps (claim 7). Key is its hashed record ID, or 0.
func (s *Sample) Insert(e Edge, key uint64) {
	s.append(e, key, s.erasures)
	s.turnover++
}

// TimeOf returns the time of the record with this key, if any of its edges is retained.
func (s *Sample) TimeOf(key uint64) (int64, bool) {
	at, ok := s.byKey.heads.Get(key)
	if !ok {
		return 0, false
	}
	e, _ := s.at(at)
	return e.Time, true
}

// Warm pulls a key's index entry into the cache. See flat.Table.Warm.
func (l *Log) Warm(key uint64) uint32 { return l.byKey.heads.Warm(key) }

// RemoveKey drops a record's edges unless they are later than until, and returns how many went.
func (s *Sample) RemoveKey(key uint64, until int64) int {
	return s.removeChain(&s.byKey, key, until, Removed)
}

// RemovePair drops the edges from src to dst that are no later than until, and returns how many went.
func (s *Sample) RemovePair(src, dst uint32, until int64) int {
	return s.removeChain(s.pairs(), pairKey(src, dst), until, Unpaired)
}

func (s *Sample) removeChain(index *chains, key uint64, until int64, why Reason) (removed int) {
	for at := range index.of(key) {
		if e, _ := s.at(at); e.Time <= until {
			s.evict(at, why)
			removed++
			if s.wasteful(s.segments[at/SegmentSize]) {
				s.Recheck()
			}
		}
	}
	return removed
}

func (s *Sample) evict(at position, why Reason) {
	e, key := s.kill(at)
	if why != Resampled {
		s.turnover++
	}
	s.drop(e, key, why)
}

// Expire has Sweep drop the edges before horizon. An earlier horizon than the last brings nothing back.
func (s *Sample) Expire(horizon int64) {
	if horizon > s.horizon {
		s.Recheck()
	}
	s.horizon = horizon
}
