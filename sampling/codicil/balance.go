package codicil

import (
	"math"
	"slices"
)

// Links describes a graph's own edges.
type Links struct {
	// Edges counts repeats, and Vertices includes those with text only.
	Edges, Vertices int
	// Changes counts the edges that have come or gone.
	Changes uint64
}

const (
	surveySize = 1 << 14
	// surveyShare of the links must change before they are measured again.
	surveyShare = 0.1
	// unitTolerance is how far the picks' weight may be off before a sweep.
	unitTolerance = 0.15
	// leastTrust keeps a vertex that has nothing but text in a cluster.
	leastTrust = 1.0 / 64
)

// review begins a sweep if the corpus has moved on, or if the picks have become
// too light or too heavy beside the links.
func (l *Layer) review() {
	p, links := &l.progress, l.host.Links()
	if l.authorCount == 0 {
		*p = Progress{}
		return
	}
	sweep := p.Unit == 0 || float64(p.Drift) > refreshShare*float64(l.entries)
	if !sweep && float64(links.Changes-l.measured) <= surveyShare*float64(links.Edges) {
		return
	}
	l.measured = links.Changes
	sample := l.host.SampleLinks(surveySize)
	strength := typicalWeight(sample) * max(1, 2*float64(links.Edges)/float64(links.Vertices))
	share := l.fusion.Weight
	if share == 0 {
		share = l.trust(sample)
	}
	// The floor keeps the noise in a low trust from setting off sweeps.
	if sweep || math.Abs(share*strength-p.Unit) > unitTolerance*max(p.Unit, strength/2) {
		p.Unit, p.Drift, p.Left = share*strength, 0, uint32(len(l.authors))
		l.round++
	}
}

// typicalWeight is the mean weight, with the top hundredth clipped so that one
// huge edge does not make all text count for more.
func typicalWeight(sample []Edge) float64 {
	if len(sample) == 0 {
		return 1
	}
	weights := make([]float32, len(sample))
	for i, e := range sample {
		weights[i] = e.Weight
	}
	ceiling, sum := quantile(weights, 0.99), 0.0
	for _, weight := range weights {
		sum += float64(min(weight, ceiling))
	}
	return sum / float64(len(weights))
}

// trust measures, without labels, whether text says anything about communities.
// It is 1 − c², where c is the share that chance explains of the links whose ends
// are very alike in text: near 0 for random text, and near 1 when the two agree.
//
// Chance is the same links with their ends shuffled, and very alike is as alike
// as the top 2% of those, or more of them where 2% would be too few to count on.
func (c *Corpus) trust(sample []Edge) float64 {
	const (
		leastTail, greatestTail, tailLinks = 0.02, 0.25, 100
		leastPairs, mostShuffles           = 4096, 8
		// Text is believed until there are enough links to doubt it.
		prior = 4
	)
	sample = slices.DeleteFunc(sample, func(e Edge) bool { return len(c.Vector(e.A)) == 0 || len(c.Vector(e.B)) == 0 })
	n := len(sample)
	var shuffled []float32
	for i := range max(n, min(leastPairs, mostShuffles*n)) {
		if a, b := sample[i%n].A, sample[mix(uint64(i))%uint64(n)].B; a != b {
			shuffled = append(shuffled, float32(cosine(c.Vector(a), c.Vector(b))))
		}
	}
	if len(shuffled) == 0 {
		return 1
	}
	tail := min(max(leastTail, tailLinks/float64(n)), greatestTail)
	bar := max(quantile(shuffled, 1-tail), math.SmallestNonzeroFloat32)
	below, _ := slices.BinarySearch(shuffled, bar)
	expected, observed := float64(n)*(1-float64(below)/float64(len(shuffled))), prior
	for _, e := range sample {
		observed += oneIf(float32(cosine(c.Vector(e.A), c.Vector(e.B))) >= bar)
	}
	chance := expected / float64(observed)
	return max(leastTrust, 1-chance*chance)
}

// quantile sorts values.
func quantile(values []float32, q float64) float32 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}
