package cluster

import "math"

// minSlack is the share of its degree that must change before a vertex is
// looked at again, which makes the work constant per edge, even for a hub.
const minSlack = 0.1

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

// warmAhead, called for each index of a queue, warms its links a batch at a time.
func (g *Graph) warmAhead(queue []Vertex, at int) {
	if at%warmBatch == 0 {
		g.warm(queue[at:min(at+warmBatch, len(queue))])
	}
}

func (g *Graph) warm(batch []Vertex) {
	g.options.Pause()
	g.warmth += g.warmLinks(batch)
}

// warmLinks returns a number that means nothing. Unless it is kept, the compiler drops the loads.
func (g *Graph) warmLinks(batch []Vertex) (warmth uint32) {
	for _, v := range batch {
		warmth += uint32(len(g.adjacency.of(v))) + g.vertices[v].seat
	}
	for _, v := range batch {
		if links := g.adjacency.of(v); len(links) > 0 {
			warmth += uint32(links[0].To + links[len(links)/3].To + links[len(links)*2/3].To + links[len(links)-1].To)
		}
	}
	return warmth
}

// inOrder sorts a long queue and drops its repeats, so that it walks memory in order.
func (g *Graph) inOrder(queue []Vertex) []Vertex {
	if len(queue) < 1024+len(g.vertices)/64 {
		return queue
	}
	for _, v := range queue {
		g.ordering.Add(uint32(v))
	}
	queue = queue[:0]
	for v, ok := g.ordering.Pop(); ok; v, ok = g.ordering.Pop() {
		queue = append(queue, Vertex(v))
	}
	return queue
}

// maxRounds ends moves that go in a circle. Every move gains in theory, but beside
// weights many orders of magnitude greater, a gain can be rounding in the volumes.
const maxRounds = 1000

// moveVertices looks again at each vertex whose slack has run out.
func (g *Graph) moveVertices() {
	for rounds := 0; len(g.restless) > 0 && rounds < maxRounds; rounds++ {
		g.round, g.restless = g.inOrder(append(g.round[:0], g.restless...)), g.restless[:0]
		for i, v := range g.round {
			g.warmAhead(g.round, i)
			g.revisit(v)
		}
	}
	for _, v := range g.restless {
		g.slack[v] = 0
	}
	g.restless = g.restless[:0]
}

func (g *Graph) revisit(v Vertex) {
	x, from := &g.vertices[v], g.label[v]
	if from == nowhere {
		return
	}
	g.tally.fit(len(g.clusters))
	for _, link := range g.adjacency.of(v) {
		g.tally.add(g.label[link.To], link.Weight)
	}
	to, net := g.objective.decide(&g.tally, g.loads, from, load{x.degree, 1})
	if g.slack[v] = float32(max(-net, minSlack*x.degree)); net <= 0 {
		return
	}
	if to == nowhere {
		to = g.newSlot()
	}
	g.relabel(v, to)
	g.announce(v, from)
}

// announce tells a relabelled vertex's old tree, its neighbours and both clusters.
func (g *Graph) announce(v Vertex, from slot) {
	g.uproot(v, from)
	x, to := &g.vertices[v], g.label[v]
	for _, link := range g.adjacency.of(v) {
		switch g.label[link.To] {
		case to:
		case from:
			g.press(link.To, 2*link.Weight)
		default:
			g.press(link.To, link.Weight)
		}
	}
	// One move often opens the way to another.
	g.soil(from, 2*x.degree)
	g.soil(to, 2*x.degree)
}
