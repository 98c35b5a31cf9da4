package cluster

import (
	"slices"

	"shoal/internal/flat"
)

// Kind says what a Change did.
type Kind uint8

// The kinds of change.
const (
	Merge Kind = iota // all of From goes into Into, and From ends
	Join              // new vertices enter Into, which may be new
	Move              // Members go from From to Into
	Split             // Members go from From to the new Into
	Leave             // Members have no link left
)

func (k Kind) String() string { return [...]string{"merge", "join", "move", "split", "leave"}[k] }

// Change is one difference between two steps' clusterings. Applied in order,
// a step's changes turn the old membership into the new.
type Change struct {
	Kind       Kind
	From, Into ID
	Members    []Vertex
	Size       int // of Into after a merge
}

// flow is the vertices that began a step in one slot and ended it in another, or the same.
type flow struct {
	from, to int32 // indexes in publisher.slots
	count    int32
	start    int32 // in publisher.vertices; -1 for those who stayed
	kind     Kind
	silent   bool // the flow carries its cluster's ID with it
}

// succession is what happens to a slot's ID in one step.
type succession struct {
	slot       slot
	oldID      ID
	newID      ID
	oldSize    int32
	left       int32 // old members now elsewhere
	size       int32 // members announced so far
	mainSeen   bool  // the largest flow out of it has been considered
	bequeathed bool  // oldID lives on
}

// publisher holds the scratch space of publish.
type publisher struct {
	sorter   flat.Sorter[uint32]
	sorted   []flat.Keyed[uint32] // vertices by old slot, then flows by size
	routes   []uint64             // new slot and vertex
	vertices []Vertex
	flows    []flow
	slots    []succession // index 0 is nowhere
	stayers  []Vertex
	change   Change
}

// publish works out the step's changes from where each vertex began and ended
// it. How it got there does not matter: a cluster that drained into another one
// vertex at a time has merged.
func (g *Graph) publish(emit func(*Change)) {
	if len(g.moved) == 0 {
		return
	}
	p := &g.publisher
	g.collectFlows()
	p.passOnIDs()
	for _, phase := range [...]Kind{Leave, Move, Merge, Join} {
		for i := range p.flows {
			if f := &p.flows[i]; f.kind == phase && !f.silent {
				g.emitFlow(f, emit)
			}
		}
	}
	for _, v := range g.moved {
		g.isMoved.Remove(uint32(v))
	}
	g.moved = g.moved[:0]
	for _, s := range p.slots {
		c := &g.clusters[s.slot]
		c.id, c.publishedSize, c.heir = s.newID, int32(len(c.members)), 0
	}
}

func (g *Graph) collectFlows() {
	p := &g.publisher
	p.sorted, p.vertices, p.flows, p.slots = p.sorted[:0], p.vertices[:0], p.flows[:0], p.slots[:0]
	for _, v := range g.inOrder(g.moved) {
		if g.vertices[v].was == g.label[v] {
			g.isMoved.Remove(uint32(v))
		} else {
			p.sorted = append(p.sorted, flat.Keyed[uint32]{Key: g.vertices[v].was, Value: uint32(v)})
		}
	}
	g.options.Pause()
	p.sorted = p.sorter.Sort(p.sorted)
	g.involve(nowhere)
	for start, end := 0, 0; start < len(p.sorted); start = end {
		from := p.sorted[start].Key
		for p.routes = p.routes[:0]; end < len(p.sorted) && p.sorted[end].Key == from; end++ {
			v := p.sorted[end].Value
			p.routes = append(p.routes, uint64(g.label[v])<<32|uint64(v))
		}
		g.addFlows(g.involve(from), p.routes)
	}
	for i, s := range p.slots {
		if stayed := s.oldSize - s.left; stayed > 0 {
			p.flows = append(p.flows, flow{from: int32(i), to: int32(i), count: stayed, start: -1})
		}
	}
	g.options.Pause()
}

// addFlows groups the vertices that left one slot by where they went.
func (g *Graph) addFlows(from int32, moves []uint64) {
	p := &g.publisher
	slices.Sort(moves)
	p.slots[from].left = int32(len(moves))
	for i, m := range moves {
		if i == 0 || m>>32 != moves[i-1]>>32 {
			p.flows = append(p.flows, flow{from: from, to: g.involve(slot(m >> 32)), start: int32(len(p.vertices))})
		}
		p.flows[len(p.flows)-1].count++
		p.vertices = append(p.vertices, Vertex(m))
	}
	g.options.Pause()
}

func (g *Graph) involve(s slot) int32 {
	c, p := &g.clusters[s], &g.publisher
	if c.heir == 0 {
		p.slots = append(p.slots, succession{slot: s, oldID: c.id, oldSize: c.publishedSize})
		c.heir = int32(len(p.slots))
	}
	return c.heir - 1
}

// passOnIDs lets the largest flows carry their IDs along,
// and names the kind of every other flow. If a cluster's main body joins a larger
// one, its ID stays with a remnant of a quarter or more, and else ends in a merge.
func (p *publisher) passOnIDs() {
	p.rankFlows()
	for _, ranked := range p.sorted {
		f := &p.flows[ranked.Value]
		from, to := &p.slots[f.from], &p.slots[f.to]
		switch {
		case from.slot == nowhere:
			f.kind = Join
		case to.slot == nowhere:
			f.kind = Leave
		default:
			main := !from.mainSeen
			if f.kind, from.mainSeen = Move, true; main {
				f.kind = Merge
			}
			if !from.bequeathed && to.newID == 0 && (main || 4*f.count >= from.oldSize) {
				from.bequeathed, f.silent = true, true
				to.newID, to.size = from.oldID, f.count
			}
		}
	}
	for i := range p.flows {
		if f := &p.flows[i]; f.kind == Merge && p.slots[f.from].bequeathed {
			f.kind = Move
		}
	}
}

// rankFlows lists the flows' indexes in sorted, largest first.
func (p *publisher) rankFlows() {
	largest := int32(0)
	for i := range p.flows {
		largest = max(largest, p.flows[i].count)
	}
	p.sorted = p.sorted[:0]
	// Those who stayed are listed last, and win ties.
	for i, f := range slices.Backward(p.flows) {
		p.sorted = append(p.sorted, flat.Keyed[uint32]{Key: uint32(largest - f.count), Value: uint32(i)})
	}
	p.sorted = p.sorter.Sort(p.sorted)
}

func (g *Graph) emitFlow(f *flow, emit func(*Change)) {
	p := &g.publisher
	from, to := &p.slots[f.from], &p.slots[f.to]
	kind := f.kind
	if to.newID == 0 && kind != Leave {
		to.newID = g.nextID
		g.nextID++
		if kind == Move {
			kind = Split
		}
	}
	to.size += f.count
	p.change = Change{Kind: kind, From: from.oldID, Into: to.newID, Members: g.membersOf(f), Size: int(to.size)}
	g.options.Pause()
	emit(&p.change)
}

func (g *Graph) membersOf(f *flow) []Vertex {
	p := &g.publisher
	if f.start >= 0 {
		return p.vertices[f.start : f.start+f.count]
	}
	p.stayers = p.stayers[:0]
	for _, v := range g.clusters[p.slots[f.to].slot].members {
		if !g.isMoved.Has(uint32(v)) {
			p.stayers = append(p.stayers, v)
		}
	}
	return p.stayers
}

// Joining returns how many edges tie the members of a merge to the rest of the
// merged cluster as it stands at the end of the step. Call it from emit.
func (g *Graph) Joining(merge *Change) (edges int) {
	home := g.label[merge.Members[0]]
	for _, v := range merge.Members {
		g.label[v] = nowhere
	}
	for _, v := range merge.Members {
		for _, link := range g.adjacency.of(v) {
			if g.label[link.To] == home {
				edges += g.Edges(v, link.To)
			}
		}
	}
	for _, v := range merge.Members {
		g.label[v] = home
	}
	return edges
}
