package cluster

import "math"

// floodRepeats is the fewest repeats at which one pair can count as a flood.
const floodRepeats = 1000

// SetResolution changes the resolution, or with 0 has it estimated, and makes every cluster due.
func (g *Graph) SetResolution(resolution float64) {
	if g.options.Resolution = resolution; resolution > 0 {
		g.resolution = resolution
	}
	g.soilAll(1)
}

func (g *Graph) setObjective() {
	// One pair repeated without end would inflate 2m until everyone else paid to
	// merge. It counts for at most a quarter as much as the rest of the graph.
	volume := g.volume
	if flood := g.repeats[g.heaviest]; flood.edges >= floodRepeats && g.links > 2 {
		volume = min(volume, 1.25*max(volume-2*flood.weight, 1e-9*volume))
	}
	maxSize := min(g.options.MaxSize, math.MaxInt32/2)
	soft := int(SoftShare * float64(maxSize))
	// At the cap, one more member costs the mean weight of a link.
	g.objective = objective{
		chance:     g.resolution / volume,
		price:      volume / float64(g.links) / float64(2*(maxSize-soft)),
		meanDegree: volume / float64(g.placed),
		soft:       int32(soft),
		maxSize:    int32(maxSize),
	}
}

// estimateResolution finds the resolution at which modularity is the likelihood
// of a planted partition with today's rates of edges inside and between clusters
// (Newman, Phys. Rev. E 94, 052315).
func (g *Graph) estimateResolution() {
	var inside, expected float64
	for v := range g.vertices {
		if v%1024 == 0 {
			g.options.Pause()
		}
		for _, link := range g.adjacency.of(Vertex(v)) {
			if g.label[link.To] == g.label[v] {
				inside += float64(link.Weight)
			}
		}
	}
	for _, l := range g.loads {
		expected += l.volume * l.volume / g.volume
	}
	in, out := inside/expected, (g.volume-inside)/(g.volume-expected)
	if out > 0 && in > out {
		g.resolution = (in - out) / math.Log(in/out)
	}
}
