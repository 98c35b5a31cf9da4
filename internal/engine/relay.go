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

// edit links two vertices, or unlinks them if its weight is negative. If it
// has an age it is a vote instead, or with weight 0 takes one back.
type edit struct {
	a, b   cluster.Vertex
	weight float32
	age    int32
}

const noAge = -1

func (r *relay) Link(a, b cluster.Vertex, weight float32)   { r.add(edit{a, b, weight, noAge}) }
func (r *relay) Unlink(a, b cluster.Vertex, weight float32) { r.add(edit{a, b, -weight, noAge}) }
func (r *relay) Vote(a, b cluster.Vertex, weight float32, age int) {
	r.add(edit{a, b, weight, int32(age)})
}
func (r *relay) Unvote(a, b cluster.Vertex) { r.add(edit{a, b, 0, 0}) }

func (r *relay) add(e edit) {
	r.filling = append(r.filling, e)
	if len(r.filling) < r.size {
		return
	}
	r.rest()
	edits := r.filling
	r.filling, r.carried = r.carried[:0], edits
	r.carrier.Go(func() { carry(r.graph, edits) })
}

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
		switch {
		case e.age != noAge:
			graph.Vote(e.a, e.b, e.weight, int(e.age))
		case e.weight > 0:
			graph.Link(e.a, e.b, e.weight)
		default:
			graph.Unlink(e.a, e.b, -e.weight)
		}
	}
	graph.Flush()
}
