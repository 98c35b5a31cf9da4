package engine

import (
	"maps"
	"slices"

	"shoal/cluster"
)

// modularityEdges is about how many edges of a large graph an estimate of its modularity reads.
const modularityEdges = 8192

// modularity returns that of the retained edges, at resolution 1. It is valid after a step.
func (e *Engine) modularity() float64 {
	volumes, inside, total := map[cluster.ID]float64{}, 0.0, 0.0
	for edge := range e.sample.Spread(modularityEdges) {
		a, b, weight := e.graph.ClusterOf(cluster.Vertex(edge.Src)), e.graph.ClusterOf(cluster.Vertex(edge.Dst)), float64(edge.Weight)
		volumes[a] += weight
		volumes[b] += weight
		total += 2 * weight
		if a == b {
			inside += 2 * weight
		}
	}
	if total == 0 {
		return 0
	}
	// In order, so that rounding is the same in every run.
	for _, volume := range slices.Sorted(maps.Values(volumes)) {
		inside -= volume * volume / total
	}
	return inside / total
}
