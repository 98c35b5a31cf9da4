package cluster

import (
	"maps"
	"slices"
)

const (
	// Modularity reads about modularityLinks links, and linksPerVertex at most of any one vertex of a larger graph.
	modularityLinks = 32 << 10
	linksPerVertex  = 256
)

// Modularity returns that of the links at resolution 1. For a graph with more than
// 16,000 of them it is an estimate from evenly spread vertices. It is valid after Settle.
func (g *Graph) Modularity() float64 {
	label, stride := g.partition.label, 1+g.store.links/modularityLinks
	stride = min(stride, 1+len(label)/sampleVertices)
	volumes, inside, total := map[slot]float64{}, 0.0, 0.0
	for v := 0; v < len(label); v += stride {
		links, skip, degree := g.store.of(Vertex(v)), 1, 0.0
		if g.store.links > modularityLinks {
			skip += links.Len() / linksPerVertex
		}
		for i := 0; i < links.Len(); i += skip {
			u, weight := links.At(i)
			degree += float64(weight) * float64(skip)
			if label[u] == label[v] {
				inside += float64(weight) * float64(skip)
			}
		}
		volumes[label[v]] += degree
		total += degree
	}
	if total == 0 {
		return 0
	}
	for _, volume := range slices.Sorted(maps.Values(volumes)) {
		inside -= volume * volume / total
	}
	return inside / total
}
