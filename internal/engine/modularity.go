package engine

import (
	"maps"
	"slices"

	"shoal/cluster"
)

const (
	// modularityEdges is about how many edges of a large graph an estimate of its modularity reads.
	modularityEdges = 8192
	// An estimate stands until one edge or vertex in so many has changed, which moves it less than its own error.
	modularityShare = 256
)

// estimateAge is what has happened to a graph since its modularity was estimated.
type estimateAge struct {
	changed float64 // the share of its edges and vertices
	edits   uint64  // edges that came or went in all, as counted in changed
}

// renewModularity brings Stats.Modularity up to date. It is valid after a step.
func (e *Engine) renewModularity(moved int) {
	edits := e.stats.edits()
	e.estimate.changed += float64(edits-e.estimate.edits)/float64(e.sample.Len()+1) + float64(moved)/float64(e.graph.Vertices()+1)
	e.estimate.edits = edits
	if e.sample.Len() < 2*modularityEdges || e.estimate.changed*modularityShare >= 1 {
		e.stats.Modularity, e.estimate.changed = e.modularity(), 0
	}
}

// modularity returns that of the retained edges, at resolution 1.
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
