package cluster

import "math"

var (
	// vertexMargin is the lead that a vertex needs to move. It about halves churn.
	vertexMargin = knob("VM", 0.02)
	// minSlack is the share of its degree that must change before a vertex is
	// looked at again, which makes the work constant per edge, even for a hub.
	minSlack = knob("MS", 0.1)
)

// warmBatch is how many vertices are pulled into the cache together.
const warmBatch = 32

// press uses up some of the lead that v's cluster has over the next best.
func (g *Graph) press(v Vertex, weight float32) {
	if g.slack[v] -= weight; g.slack[v] < 0 {
		g.slack[v] = float32(math.Inf(1)) // queued once, however hard it is pressed
		if !g.options.Patent {
			g.restless = append(g.restless, v)
		}
	}
}

// warmAhead, called for each index of a queue, warms it a batch at a time.
func (g *Graph) warmAhead(queue []Vertex, at int) {
	if at%warmBatch == 0 {
		g.options.Pause()
		g.Warm(queue[at:min(at+warmBatch, len(queue))])
	}
}

// moveVertices looks again at each vertex whose slack has run out.
func (g *Graph) moveVertices() {
	for i := 0; i < len(g.restless); i++ {
		g.warmAhead(g.restless, i)
		g.revisit(g.restless[i])
	}
	g.restless = g.restless[:0]
}

func (g *Graph) revisit(v Vertex) {
	x, from := &g.vertices[v], g.label[v]
	if from == nowhere {
		return
	}
	g.tally.fit(len(g.clusters))
	for _, link := range x.links {
		g.tally.add(g.label[link.To], link.Weight)
	}
	best := g.objective.choose(&g.tally, g.loads, from, load{x.degree, 1})
	g.slack[v] = float32(max(-best.lead, minSlack*x.degree))
	if !best.beats(vertexMargin) {
		return
	}
	if best.to == nowhere {
		best.to = g.newSlot()
	}
	g.relabel(v, best.to)
	g.announce(v, from)
}

// announce tells a relabelled vertex's old tree, its neighbours and both clusters.
func (g *Graph) announce(v Vertex, from slot) {
	g.uproot(v, from)
	x, to := &g.vertices[v], g.label[v]
	for _, link := range x.links {
		switch g.label[link.To] {
		case to:
		case from:
			g.press(link.To, 2*link.Weight)
		default:
			g.press(link.To, link.Weight)
		}
	}
	g.soil(from, x.degree/2)
	g.soil(to, x.degree/2)
}
