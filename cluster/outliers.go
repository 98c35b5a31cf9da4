package cluster

import "math"

// outliers keeps a few very heavy pairs out of the null model. Counted in full, they
// would inflate 2m until everyone else gained by merging, and repel their own neighbours.
//
// The reference is the weight that only a few pairs exceed. A pair far above it is an
// outlier: it binds its ends with all its weight, but adds only the reference to their
// degrees. A heavy tail without such a gap is left as it is.
type outliers struct {
	links     [256]int32 // by the binary exponent of their weight
	reference int        // such an exponent, or 0 while the graph is too small to have outliers
}

const (
	// outlierGap is how many doublings above the reference the outliers begin.
	outlierGap = 4
	// In a graph with fewer pairs than this, no weight is unusual.
	leastPairs = 64
)

// few returns how many of a graph's pairs can be outliers.
func few(pairs int) int { return min(pairs/4, 32+int(math.Sqrt(float64(pairs)))) }

func exponent(weight float32) int { return int(uint8(math.Float32bits(weight) >> 23)) }

// observe notes a change in a link's weight. Exponent 0 takes the absent links, and is never read.
func (o *outliers) observe(was, now float32) {
	o.links[exponent(was)]--
	o.links[exponent(now)]++
}

// counted returns what a link of this weight adds to a degree.
func (o *outliers) counted(weight float32) float64 {
	if exponent(weight) >= o.reference+outlierGap && o.reference > 0 {
		weight = math.Float32frombits(uint32(o.reference) << 23)
	}
	return float64(weight)
}

// review finds the reference anew, and reports whether that changes any degree. Since
// the caller must then recount, a single doubling or halving is followed only if exact is set.
func (o *outliers) review(pairs int, exact bool) (changed bool) {
	reference, heaviest := 0, 0
	for e, above, limit := len(o.links)-1, 0, 2*few(pairs); e > 0 && reference == 0; e-- {
		above += int(o.links[e])
		if above > 0 {
			heaviest = max(heaviest, e)
		}
		if above > limit {
			reference = e
		}
	}
	if pairs < leastPairs {
		reference = 0
	}
	old := o.reference
	if reference == old || !exact && max(reference-old, old-reference) == 1 {
		return false
	}
	o.reference = reference
	return old > 0 && heaviest >= old+outlierGap || reference > 0 && heaviest >= reference+outlierGap
}
