package cluster

import "math"

const (
	// floodRepeats is the fewest repeats at which one pair can count as a flood.
	floodRepeats = 1000
	// leastModularity keeps some toll on a graph with no structure.
	leastModularity = 0.2
	// Tolls and the price of crowding are lower while a graph is sparse, and higher
	// once it has more than usualNeighbours to a vertex. A sparse graph needs many small
	// gains to find its shape, and a merge that is put off only renames more vertices later.
	usualNeighbours = 8
	mostDensity     = 1.5
)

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
	density := min(math.Cbrt(float64(g.links)/float64(g.placed)/usualNeighbours), mostDensity)
	// At the cap, one more member costs about the mean weight of a link.
	g.objective = objective{
		chance:     g.resolution / volume,
		price:      density * volume / float64(g.links) / float64(2*(maxSize-soft)),
		meanDegree: volume / float64(g.placed),
		tollScale:  density * g.modularity,
		soft:       int32(soft),
		maxSize:    int32(maxSize),
	}
}

// surveyVertices is about how many vertices are asked when an estimate will do.
const surveyVertices = 1024

// survey updates the modularity that tolls are scaled by and, unless it was
// given, the resolution. The estimate is the resolution at which modularity is the
// likelihood of a planted partition with today's rates of edges inside and between
// clusters (Newman, Phys. Rev. E 94, 052315).
func (g *Graph) survey() {
	stride := 1
	if g.options.Resolution > 0 {
		stride += len(g.vertices) / surveyVertices
	}
	inside, expected := g.insideShare(stride), 0.0
	for _, l := range g.loads {
		expected += l.volume * l.volume / g.volume / g.volume
	}
	g.modularity = min(max(inside-expected, leastModularity), 1)
	if in, out := inside/expected, (1-inside)/(1-expected); g.options.Resolution == 0 && out > 0 && in > out {
		g.resolution = (in - out) / math.Log(in/out)
	}
}

// insideShare returns the share of weight that stays inside clusters, among every stride-th vertex.
func (g *Graph) insideShare(stride int) float64 {
	inside, all := 0.0, math.SmallestNonzeroFloat64
	for v, asked := 0, 0; v < len(g.vertices); v, asked = v+stride, asked+1 {
		if asked%surveyVertices == 0 {
			g.options.Pause()
		}
		for _, link := range g.adjacency.of(Vertex(v)) {
			if all += float64(link.Weight); g.label[link.To] == g.label[v] {
				inside += float64(link.Weight)
			}
		}
	}
	return inside / all
}
