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
	// A sample under roomyFill of its budget does not wait for that: the budget was raised, or the traffic is gone.
	roomyFill = 0.25
	// fallFactor is one step down for crowded clusters.
	fallFactor = 0.9
	// reviewShare is how much of the sample must come or go between reviews,
	// and minReviewEdges the least in edges.
	reviewShare    = 0.1
	minReviewEdges = 64
	// cutTags is how many tags a cut looks at. It then misses its aim by about 0.1% of the sample.
	cutTags = 1 << 16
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

// ReviewDue reports whether enough has changed since the last Review.
func (s *Sample) ReviewDue() bool {
	return float64(s.turnover) >= max(minReviewEdges, reviewShare*float64(s.live)) && !s.Resampling()
}

// Review lowers the threshold if most clusters are crowded, and otherwise raises
// it as far as the budget has room (claim 6). A rise brings nothing back and so
// favours recent edges; it therefore keeps pace with the sample's turnover.
func (s *Sample) Review(census Census, budget int) {
	turns := min(1, float64(s.turnover)/2/float64(max(s.live, 1)))
	s.turnover = 0
	if census.Crowded > 0.5 {
		s.lower(max(s.threshold*fallFactor, census.Floor))
	} else if room := riseFill * float64(budget) / float64(s.live); room > 1 {
		s.threshold = (s.threshold * Threshold(math.Pow(min(room, maxRise), turns))).rounded()
	}
}

// Recover raises the threshold at once, up to ceiling, if the sample is far below
// its budget. That of an empty sample returns to 1.
func (s *Sample) Recover(budget int, ceiling Threshold) {
	if s.live == 0 {
		s.threshold = 1
	} else if s.threshold < ceiling && float64(s.live) < roomyFill*float64(budget) && !s.Resampling() {
		s.threshold = min(ceiling, s.threshold*Threshold(riseFill*float64(budget)/float64(s.live))).rounded()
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
	var tags []Tag
	for e := range s.Spread(cutTags) {
		tags = append(tags, e.Tag)
	}
	slices.Sort(tags)
	first := int(math.Ceil(budgetFill*float64(budget)) * float64(len(tags)) / float64(s.live))
	return first < len(tags) && s.lower(Threshold(tags[first])/tagRange)
}

func (s *Sample) lower(to Threshold) bool {
	to = max(to, lowestThreshold).rounded()
	if to >= s.threshold {
		return false
	}
	s.threshold = to
	s.Recheck()
	return true
}
