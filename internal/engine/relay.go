package engine

import (
	"sync"

	"shoal/cluster"
)

// relayEdits is how many edits are handed over at a time. Fewer would flush less
// efficiently, and more would leave a core idle for longer at each end of a step.
const relayEdits = 400_000

// relay carries edits to the graph on a second goroutine, while the first looks
// up the names of the next. Nothing else may use the graph before Flush.
type relay struct {
	graph *cluster.Graph
	size  int
	// peak is the graph's PeakRepeats when it was last at rest.
	peak int

	filling, carried []edit
	carrier          sync.WaitGroup
}

// edit links two vertices, or unlinks them if its weight is negative.
type edit struct {
	a, b   cluster.Vertex
	weight float32
}

func (r *relay) Link(a, b cluster.Vertex, weight float32) {
	if r.filling = append(r.filling, edit{a, b, weight}); len(r.filling) < r.size {
		return
	}
	r.rest()
	edits := r.filling
	r.filling, r.carried = r.carried[:0], edits
	r.carrier.Go(func() { carry(r.graph, edits) })
}

func (r *relay) Unlink(a, b cluster.Vertex, weight float32) { r.Link(a, b, -weight) }

func (r *relay) Flush() {
	r.carrier.Wait()
	carry(r.graph, r.filling)
	r.filling, r.peak = r.filling[:0], r.graph.PeakRepeats()
}

func (r *relay) PeakRepeats() int { return r.peak }

func (r *relay) Edges(a, b cluster.Vertex) int {
	r.rest()
	return r.graph.Edges(a, b)
}

func (r *relay) rest() {
	r.carrier.Wait()
	r.peak = r.graph.PeakRepeats()
}

func carry(graph *cluster.Graph, edits []edit) {
	for _, e := range edits {
		if e.weight > 0 {
			graph.Link(e.a, e.b, e.weight)
		} else {
			graph.Unlink(e.a, e.b, -e.weight)
		}
	}
	graph.Flush()
}
