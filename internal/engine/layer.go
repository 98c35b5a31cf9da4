package engine

import (
	"shoal/cluster"
	"shoal/internal/event"
	"shoal/internal/snapshot"
)

// A layer draws further evidence from a graph's events, beside the retained edges,
// and adds it to the graph as links. A feature that is off has no layer.
type layer interface {
	// add sees the first event of each record that adds, sampled or not. It
	// reports whether it holds a later version of the record.
	add(ev *event.Event, src cluster.Vertex) (outdated bool)
	// removeRecord reports whether the layer held anything of the record.
	removeRecord(ev *event.Event) bool
	// erase forgets what a vertex did up to until, or is dated after ahead.
	erase(v cluster.Vertex, until, ahead int64)

	// step does one bounded portion of deferred work, before the clusters are updated.
	step(events int)
	busy() bool
	// holds reports whether the layer needs a vertex to keep its number. When that
	// ends, the layer adds the vertex to Engine.unheld.
	holds(v cluster.Vertex) bool

	// links lists what the layer has added to the graph, and linksAround estimates one vertex's part.
	links(link func(a, b cluster.Vertex, weight float32))
	linksAround(v cluster.Vertex) int
	// size is the layer's memory, counted in retained edges.
	size() int
	report(stats *Stats)

	// save writes the blocks that changed, and share gives readers what they need.
	save(sink snapshot.BlockSink, header *snapshot.Header)
	share(commit *Commit)
}

// release frees the number and name of each vertex that is in no cluster and no layer.
func (e *Engine) release(vertices []cluster.Vertex) {
	for _, v := range vertices {
		if int(v) >= e.names.list.Len() || e.names.of(v) == "" || e.graph.ClusterOf(v) != 0 || e.held(v) {
			continue
		}
		e.sample.Forget(uint32(v))
		e.unsaved.named(v)
		e.names.remove(v)
	}
}

func (e *Engine) held(v cluster.Vertex) bool {
	for _, l := range e.layers {
		if l.holds(v) {
			return true
		}
	}
	return false
}
