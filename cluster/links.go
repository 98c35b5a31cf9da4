package cluster

import (
	"math"

	"shoal/internal/flat"
)

// pair is two vertices or two slots, in no order.
type pair uint64

func pairOf[T ~uint32](a, b T) pair { return pair(min(a, b))<<32 | pair(max(a, b)) }

// repeat keeps a pair's sum in double precision, so that removing a heavy edge
// leaves the light ones their weight.
type repeat struct {
	edges  int
	weight float64
}

// edit is a change to the links of the vertex in its key. While it waits, its
// weight is the edge's, negative for a removal.
type edit = flat.Keyed[Link]

// Link adds an edge of positive weight between two different vertices.
func (g *Graph) Link(a, b Vertex, weight float32) { g.queueEdit(a, b, weight) }

// Unlink takes back an edge that Link added.
func (g *Graph) Unlink(a, b Vertex, weight float32) { g.queueEdit(a, b, -weight) }

// Links returns the neighbours of v as of the last Flush or Settle.
// The slice is valid until the next change.
func (g *Graph) Links(v Vertex) []Link {
	if int(v) >= len(g.vertices) {
		return nil
	}
	return g.adjacency.of(v)
}

// Edges returns how many edges join two neighbours, as of the last Flush or Settle.
func (g *Graph) Edges(a, b Vertex) int {
	if len(g.repeats) == 0 {
		return 1
	}
	return max(1, g.repeats[pairOf(a, b)].edges)
}

// PeakRepeats returns a number that no pair's Edges exceeds.
func (g *Graph) PeakRepeats() int { return g.peak }

func (g *Graph) queueEdit(a, b Vertex, weight float32) {
	// The higher number is the newer vertex as a rule, with the shorter list to search.
	g.pending = append(g.pending, edit{Key: uint32(max(a, b)), Value: Link{min(a, b), weight}})
	if g.between != nil {
		g.Flush()
		g.countEdge(a, b, weight)
	} else if len(g.pending) >= g.options.MaxPending {
		g.Flush()
	}
}

// Flush carries out the waiting links and unlinks. One at a time, each would
// miss the cache half a dozen times. Sorted by one end and then by the other,
// they are two walks through memory in order.
func (g *Graph) Flush() {
	if len(g.pending) == 0 {
		return
	}
	edits := g.editSorter.Sort(g.pending)
	g.grow(int(edits[len(edits)-1].Key) + 1)
	for i := range edits {
		g.warmEdits(edits, i)
		edits[i] = g.decide(Vertex(edits[i].Key), edits[i].Value)
	}
	edits = g.editSorter.Sort(edits)
	for i := range edits {
		g.warmEdits(edits, i)
		g.carryOut(Vertex(edits[i].Key), edits[i].Value, -1)
	}
	g.schedule.edits += len(edits)
	g.pending = edits[:0]
}

func (g *Graph) warmEdits(edits []edit, at int) {
	if at%(2*warmBatch) != 0 {
		return
	}
	g.options.Pause()
	warmth, batch := g.warmth, edits[at:min(at+2*warmBatch, len(edits))]
	for _, e := range batch {
		warmth += g.label[e.Value.To] + uint32(g.loads[g.label[e.Key]].size)
		if links := g.adjacency.of(Vertex(e.Key)); len(links) > 0 {
			warmth += uint32(links[len(links)-1].To)
		}
	}
	g.warmth = warmth
}

// decide applies an edit at its first end, v, and returns the order for the other.
func (g *Graph) decide(v Vertex, e Link) edit {
	if g.label[v] == nowhere || g.label[e.To] == nowhere {
		g.admit(v, e.To)
	}
	at, was, order := g.adjacency.find(v, e.To), float32(0), e.Weight
	if at >= 0 {
		was = g.adjacency.of(v)[at].Weight
		order = -g.addRepeat(pairOf(v, e.To), was, e.Weight)
	}
	if g.options.Relink != nil {
		g.options.Relink(v, e.To, was)
	}
	g.carryOut(v, Link{e.To, order}, at)
	return edit{Key: uint32(e.To), Value: Link{v, order}}
}

// addRepeat adds an edge to a linked pair, or takes one away, and returns the weight left.
func (g *Graph) addRepeat(key pair, was, change float32) float32 {
	r, repeated := g.repeats[key]
	if !repeated {
		r = repeat{1, float64(was)}
	}
	if r.weight = max(r.weight+float64(change), math.SmallestNonzeroFloat32); change > 0 {
		r.edges++
	} else {
		r.edges--
	}
	switch r.edges {
	case 0:
		return 0
	case 1:
		delete(g.repeats, key)
	default:
		g.keepRepeat(key, r)
	}
	return float32(r.weight)
}

func (g *Graph) keepRepeat(key pair, r repeat) {
	g.repeats[key], g.peak = r, max(g.peak, r.edges)
	if r.edges >= floodRepeats && key != g.heaviest && r.edges > g.repeats[g.heaviest].edges {
		g.heaviest = key
	}
}

// carryOut changes one of v's links, whose index is at if that is known. A
// positive weight orders a new link, a negative one the new weight of an old
// link, and zero its end.
func (g *Graph) carryOut(v Vertex, order Link, at int) {
	if order.Weight > 0 {
		g.adjacency.attach(v, order)
		g.links++
		g.account(v, order.To, float64(order.Weight))
		return
	}
	if at < 0 {
		at = g.adjacency.find(v, order.To)
	}
	link := &g.adjacency.writable(v)[at]
	g.account(v, order.To, float64(-order.Weight)-float64(link.Weight))
	if link.Weight = -order.Weight; order.Weight < 0 {
		return
	}
	g.adjacency.detach(v, at)
	if g.links--; g.links == 0 {
		g.volume = 0
	}
	if len(g.adjacency.of(v)) == 0 {
		g.bare = append(g.bare, v)
	}
	if g.tree[v].parent == order.To {
		g.orphan(v)
	}
}

// account books a change in v's weight to a neighbour, and marks what it may have unsettled.
func (g *Graph) account(v, neighbour Vertex, change float64) {
	home, size := g.label[v], math.Abs(change)
	g.volume += change
	g.schedule.drift += size
	g.vertices[v].degree += change
	g.loads[home].volume += change
	g.soil(home, size)
	pressure := float32(size)
	if (g.label[neighbour] == home) == (change > 0) {
		pressure *= -0.5 // it favours where v is
	}
	g.press(v, pressure)
}

// admit gives the new ends of an edge a cluster: the other end's, if that has room.
func (g *Graph) admit(a, b Vertex) {
	if g.label[a] == nowhere {
		a, b = b, a
	}
	if g.label[a] == nowhere {
		g.enter(a, g.newSlot())
	}
	if home := g.label[a]; int(g.loads[home].size) < g.options.MaxSize {
		g.enter(b, home)
	} else {
		g.enter(b, g.newSlot())
	}
}

func (g *Graph) enter(v Vertex, home slot) {
	g.relabel(v, home)
	g.slack[v] = 0
	g.loosen(v)
}
