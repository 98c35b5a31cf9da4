package sampling

import (
	"math"
	"slices"
)

const (
	// budgetFill is the share of the edge budget that a cut leaves, so that cuts are rare.
	budgetFill = 0.95
	// riseFill is the share of the budget that a rise aims at. It stays short of
	// budgetFill, or rises and cuts would chase each other.
	riseFill = 0.85
	// maxRise bounds the factor by which the threshold rises while the sample turns over once.
	maxRise = 3
	// fallFactor is one step down for crowded clusters.
	fallFactor = 0.9
	// reviewShare is how much of the sample must come or go between reviews,
	// and minReviewEdges the least in edges.
	reviewShare    = 0.1
	minReviewEdges = 64
	// lowestThreshold still keeps one tag.
	lowestThreshold Threshold = 1.0 / tagRange
)

// Census is what the threshold needs to know of the clusters.
type Census struct {
	// Crowded is the share of clusters, or of vertices in clusters, whose size
	// is between the soft limit and the cap.
	Crowded float64
	// Floor is the least that crowding may bring the threshold to.
	Floor Threshold
}

// ReviewDue reports whether enough has changed since the last Review. An empty
// sample is always due, since nothing else would raise its threshold.
func (s *Sample) ReviewDue() bool {
	if s.live == 0 {
		return s.threshold < 1
	}
	return float64(s.turnover) >= max(minReviewEdges, reviewShare*float64(s.live)) && !s.Resampling()
}

// Review lowers the threshold if most clusters are crowded, and otherwise raises
// it as far as the budget has room (claim 6). A rise brings nothing back and so
// favours recent edges; it therefore keeps pace with the sample's turnover.
func (s *Sample) Review(census Census, budget int) {
	turns := min(1, float64(s.turnover)/2/float64(max(s.live, 1)))
	s.turnover = 0
	switch room := riseFill * float64(budget) / float64(s.live); {
	case s.live == 0:
		s.threshold = 1
	case census.Crowded > 0.5:
		s.lower(max(s.threshold*fallFactor, census.Floor))
	case room > 1:
		s.threshold = min(1, s.threshold*Threshold(math.Pow(min(room, maxRise), turns)))
	}
}

// Resampling reports whether edges from before the last fall are still to be re-sampled.
func (s *Sample) Resampling() bool {
	return s.Sweeping() && slices.ContainsFunc(s.segments, func(segment *Segment) bool {
		return segment != nil && !s.threshold.Keeps(segment.highestTag)
	})
}

// Cut lowers the threshold to where the retained tags say that the sample will fit the budget.
// It returns false if the threshold can go no lower.
func (s *Sample) Cut(budget int) bool {
	var counts [4096]int32
	width := float64(s.threshold) * tagRange / float64(len(counts))
	for e := range s.All() {
		if bin := int(float64(e.Tag) / width); bin < len(counts) {
			counts[bin]++
		}
	}
	bins, room := 0, int32(math.Ceil(budgetFill*float64(budget)))
	for ; bins < len(counts) && counts[bins] <= room; bins++ {
		room -= counts[bins]
	}
	// If even the first bin overflows, the next cut looks closer.
	return s.lower(s.threshold * Threshold(max(bins, 1)) / Threshold(len(counts)))
}

func (s *Sample) lower(to Threshold) bool {
	if to = max(to, lowestThreshold); to >= s.threshold {
		return false
	}
	s.threshold = to
	s.Recheck()
	return true
}
