package cluster

import "shoal/internal/flat"

// edit is a change to the links of the vertex in its key. While it is pending,
// its weight is the edge's, negative for a removal.
type edit = flat.Keyed[Link]

// Link adds an edge of positive weight between two different vertices.
func (g *Graph) Link(a, b Vertex, weight float32) { g.queue(a, b, weight) }

// Unlink takes back an edge that Link added.
func (g *Graph) Unlink(a, b Vertex, weight float32) { g.queue(a, b, -weight) }

func (g *Graph) queue(a, b Vertex, weight float32) {
	// The higher number is the newer vertex as a rule, with the shorter list to search.
	g.pending = append(g.pending, edit{Key: uint32(max(a, b)), Value: Link{min(a, b), weight}})
	if len(g.pending) >= g.maxPending {
		g.Flush()
	}
	g.method.edgeQueued(a, b, weight)
}

// Flush carries out the pending links and unlinks. One at a time, each would
// miss the cache half a dozen times. Sorted by one end and then by the other,
// they are two walks through memory in order.
func (g *Graph) Flush() {
	if len(g.pending) == 0 {
		return
	}
	edits := g.sorter.Sort(g.pending)
	g.grow(int(edits[len(edits)-1].Key) + 1)
	for i, e := range edits {
		g.prefetch(edits, i)
		v, neighbour := Vertex(e.Key), e.Value.To
		if g.partition.label[v] == nowhere || g.partition.label[neighbour] == nowhere {
			g.admit(v, neighbour)
		}
		was, now := g.store.addEdge(v, e.Value)
		g.linkChanged(v, neighbour, was, now)
		edits[i] = edit{Key: uint32(neighbour), Value: reflection(v, was, now)}
	}
	edits = g.sorter.Sort(edits)
	for i, e := range edits {
		g.prefetch(edits, i)
		was, now := g.store.reflect(Vertex(e.Key), e.Value)
		g.linkChanged(Vertex(e.Key), e.Value.To, was, now)
	}
	g.edits += len(edits)
	g.pending = edits[:0]
}

func (g *Graph) grow(vertices int) {
	g.store.grow(vertices)
	g.partition.grow(vertices)
	g.forest.grow(vertices)
}

// prefetch, called for each index of edits, loads what they will touch, a batch at a time.
func (g *Graph) prefetch(edits []edit, at int) {
	if at%(2*prefetchBatch) != 0 {
		return
	}
	p, sum := &g.partition, uint32(0)
	for _, e := range edits[at:min(at+2*prefetchBatch, len(edits))] {
		sum += p.label[e.Value.To] + uint32(p.loads[p.label[e.Key]].Size)
		if links := g.store.of(Vertex(e.Key)); len(links) > 0 {
			sum += uint32(links[len(links)-1].To)
		}
	}
	keepLoads(sum)
}

func (g *Graph) linkChanged(v, neighbour Vertex, was, now float32) {
	g.method.linkChanged(v, neighbour, was, now)
	if now == 0 {
		g.forest.unlinked(v, neighbour)
		if len(g.store.of(v)) == 0 {
			g.isolated = append(g.isolated, v)
		}
	}
}

// admit gives the new ends of an edge a cluster: the other end's, if that has room.
func (g *Graph) admit(a, b Vertex) {
	p := &g.partition
	if p.label[a] == nowhere {
		a, b = b, a
	}
	if p.label[a] == nowhere {
		p.move(a, p.newSlot())
		g.forest.loosen(a)
	}
	into := p.label[a]
	if !p.hasRoom(into, 1) {
		into = p.newSlot()
	}
	p.move(b, into)
	g.forest.loosen(b)
}
