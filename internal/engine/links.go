package engine

import (
	"shoal/cluster"
	"shoal/internal/event"
	"shoal/sampling"
)

// retain puts an edge in the sample and in the graph.
func (e *Engine) retain(ev *event.Event, src, dst cluster.Vertex) {
	e.sample.Insert(sampling.Edge{Time: ev.Time, Src: uint32(src), Dst: uint32(dst), Tag: ev.Tag, Weight: ev.Weight}, ev.Key)
	e.graph.Link(src, dst, ev.Weight)
}

// dropped takes an edge that has left the sample out of the graph.
func (e *Engine) dropped(edge sampling.Edge, key uint64, why sampling.Reason) {
	e.graph.Unlink(cluster.Vertex(edge.Src), cluster.Vertex(edge.Dst), edge.Weight)
	switch why {
	case sampling.Resampled:
		e.stats.Resampled++
	case sampling.Expired:
		e.stats.Expired++
	case sampling.Removed:
		e.stats.Removed++
	case sampling.Unpaired, sampling.Erased:
		e.stats.Removed++
		e.supersede(key, edge.Time)
	}
}

// relink puts a loaded sample's edges, and the picks, in the graph.
func (e *Engine) relink(graph *cluster.Graph) {
	ends, weights := make([]cluster.Vertex, 0, 2*batchSize), make([]float32, 0, batchSize)
	flush := func() {
		graph.Warm(ends)
		for i, weight := range weights {
			graph.Link(ends[2*i], ends[2*i+1], weight)
		}
		ends, weights = ends[:0], weights[:0]
	}
	for edge := range e.sample.All() {
		ends = append(ends, cluster.Vertex(edge.Src), cluster.Vertex(edge.Dst))
		if weights = append(weights, edge.Weight); len(weights) == batchSize {
			flush()
		}
	}
	flush()
	e.content.relink(graph)
}
