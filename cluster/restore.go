package cluster

import "slices"

// Checkpoint is what a Graph needs, besides its edges and labels, to carry on.
type Checkpoint struct {
	NextID     ID
	Resolution float64
	Unsettled  bool
}

// Checkpoint is valid after Settle.
func (g *Graph) Checkpoint() Checkpoint { return Checkpoint{g.ids.next, g.Resolution(), g.Unsettled()} }

// Restore rebuilds a graph from each vertex's cluster, or 0, and from its edges,
// which it asks for twice. Trees and totals are derived. Whatever does not fit
// the edges or the options, such as a lower cap, is mended by the next Settle
// and reported as changes.
func Restore(options Options, saved Checkpoint, labels []ID, edges func(link func(a, b Vertex, weight float32))) *Graph {
	g := New(options)
	g.ids.next = saved.NextID
	g.grow(len(labels))
	g.store.load(len(labels), edges)
	g.place(labels)
	g.forest.plant(g.forest.loose, func(part []Vertex, to slot) {
		for _, v := range part {
			g.partition.move(v, to)
		}
	})
	g.forest.loose = nil
	g.method.restored()
	if g.resolution.estimated {
		g.resolution.value = saved.Resolution
	}
	if saved.Unsettled || g.Unpublished() || g.Resolution() != saved.Resolution {
		g.method.reconsider()
	}
	return g
}

// place puts the vertices in their published clusters, and then makes the moves that
// the edges and the cap demand. It cuts a cluster anywhere; refinement finds better cuts later.
func (g *Graph) place(labels []ID) {
	p, slots := &g.partition, map[ID]slot{}
	for v, id := range labels {
		if id == 0 {
			continue
		}
		if slots[id] == nowhere {
			slots[id] = p.newSlot()
		}
		p.move(Vertex(v), slots[id])
		g.ids.restore(slots[id], id)
	}
	p.endStep()
	for v := range Vertex(len(labels)) {
		linked := len(g.store.of(v)) > 0
		switch {
		case p.label[v] == nowhere && !linked:
			continue
		case p.label[v] == nowhere:
			p.move(v, p.newSlot())
		case !linked:
			g.isolated = append(g.isolated, v)
			g.edits++
		}
		g.forest.loosen(v)
	}
	for s := range p.members {
		for len(p.members[s]) > p.maxSize {
			members, to := p.members[s], p.newSlot()
			for _, v := range slices.Clone(members[max(p.maxSize, len(members)-p.maxSize):]) {
				p.move(v, to)
			}
		}
	}
}
