package cluster

import (
	"math"

	"shoal/internal/flat"
)

// Link is one neighbour of a vertex, with the summed weight of the edges to it.
type Link struct {
	To     Vertex
	Weight float32
}

// pair is two vertices or two slots, in no order.
type pair uint64

func pairOf[T ~uint32](a, b T) pair { return pair(min(a, b))<<32 | pair(max(a, b)) }

// repeat keeps a pair's sum in double precision, so that removing a heavy edge
// leaves the light ones their weight.
type repeat struct {
	edges  int
	weight float64
}

// scanLimit is the longest list of links that is searched without an index.
const scanLimit = 192

// Links returns the neighbours of v. The slice is valid until the next change.
func (g *Graph) Links(v Vertex) []Link {
	if int(v) >= len(g.vertices) {
		return nil
	}
	return g.vertices[v].links
}

// Edges returns how many edges join two neighbours.
func (g *Graph) Edges(a, b Vertex) int { return max(1, g.repeats[pairOf(a, b)].edges) }

// Weight returns the total weight of the edges.
func (g *Graph) Weight() float64 { return g.volume / 2 }

// PeakRepeats returns a number that no pair's Edges exceeds.
func (g *Graph) PeakRepeats() int { return g.peak }

// Warm pulls the vertices and their links into the cache. Done for a batch
// before linking it, the misses overlap instead of following one another.
func (g *Graph) Warm(batch []Vertex) {
	warmth := g.warmth
	for _, v := range batch {
		warmth += g.vertices[v].seat + g.label[v] + math.Float32bits(g.slack[v])
	}
	for _, v := range batch {
		if links := g.vertices[v].links; len(links) > 0 {
			warmth += uint32(links[0].To + links[len(links)/2].To + links[len(links)-1].To)
		}
	}
	g.warmth = warmth
}

// Link adds an edge of positive weight between two different vertices.
func (g *Graph) Link(a, b Vertex, weight float32) {
	g.Grow(int(max(a, b)) + 1)
	if g.label[a] == nowhere || g.label[b] == nowhere {
		g.admit(a, b)
	}
	if len(g.vertices[a].links) > len(g.vertices[b].links) {
		a, b = b, a
	}
	if at := g.find(a, b); at < 0 {
		g.relinking(a, b, 0)
		g.attach(a, Link{b, weight})
		g.attach(b, Link{a, weight})
		g.pairs++
		g.account(a, b, float64(weight))
	} else {
		g.addRepeat(a, b, at, weight)
	}
	if g.between != nil {
		g.mergeIfJoined(a, b)
	}
}

// Unlink takes back an edge that Link added.
func (g *Graph) Unlink(a, b Vertex, weight float32) {
	if g.between != nil {
		g.countBetween(g.label[a], g.label[b], -1)
	}
	key, at := pairOf(a, b), g.find(a, b)
	if r, repeated := g.repeats[key]; repeated {
		r = repeat{r.edges - 1, max(r.weight-float64(weight), math.SmallestNonzeroFloat32)}
		if g.repeats[key] = r; r.edges == 1 {
			delete(g.repeats, key)
		}
		g.reweigh(a, b, at, float32(r.weight))
		return
	}
	was := g.vertices[a].links[at].Weight
	g.relinking(a, b, was)
	g.account(a, b, -float64(was))
	g.detach(a, at)
	g.detach(b, g.find(b, a))
	if g.pairs--; g.pairs == 0 {
		g.volume = 0
	}
}

// admit gives the new ends of an edge a cluster. The patent's rule cannot
// merge on a single edge, so there a new vertex joins the other end if that has room.
func (g *Graph) admit(a, b Vertex) {
	if g.label[a] == nowhere {
		a, b = b, a
	}
	if g.label[a] == nowhere {
		g.enter(a, g.newSlot())
	}
	if home := g.label[a]; g.options.Patent && int(g.loads[home].size) < g.options.MaxSize {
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

func (g *Graph) addRepeat(a, b Vertex, at int, weight float32) {
	key := pairOf(a, b)
	r, repeated := g.repeats[key]
	if !repeated {
		r = repeat{1, float64(g.vertices[a].links[at].Weight)}
	}
	r = repeat{r.edges + 1, r.weight + float64(weight)}
	g.repeats[key] = r
	if r.edges > g.peak || r.edges >= floodRepeats && r.edges > g.repeats[g.heaviest].edges {
		g.heaviest, g.peak = key, max(g.peak, r.edges)
	}
	g.reweigh(a, b, at, float32(r.weight))
}

func (g *Graph) reweigh(a, b Vertex, at int, weight float32) {
	link := &g.vertices[a].links[at]
	g.relinking(a, b, link.Weight)
	g.account(a, b, float64(weight)-float64(link.Weight))
	link.Weight = weight
	g.vertices[b].links[g.find(b, a)].Weight = weight
}

func (g *Graph) relinking(a, b Vertex, was float32) {
	if g.options.Relink != nil {
		g.options.Relink(a, b, was)
	}
}

// account books a change in the weight between a and b, and marks what it may have unsettled.
func (g *Graph) account(a, b Vertex, change float64) {
	size := math.Abs(change)
	g.edits++
	g.volume += 2 * change
	g.drift += 2 * size
	together := g.label[a] == g.label[b]
	for _, v := range [2]Vertex{a, b} {
		g.vertices[v].degree += change
		g.loads[g.label[v]].volume += change
		g.soil(g.label[v], size)
		if together == (change > 0) {
			g.slack[v] += float32(size / 2)
		} else {
			g.press(v, float32(size))
		}
	}
}

// find returns the index of b among the links of a, or -1.
func (g *Graph) find(a, b Vertex) int {
	x := &g.vertices[a]
	if len(x.links) <= scanLimit {
		for i, link := range x.links {
			if link.To == b {
				return i
			}
		}
		return -1
	}
	if !x.hub {
		index := &flat.Table{}
		for i, link := range x.links {
			index.Put(uint64(link.To), uint32(i))
		}
		x.hub, g.hubs[a] = true, index
	}
	if at, ok := g.hubs[a].Get(uint64(b)); ok {
		return int(at)
	}
	return -1
}

func (g *Graph) attach(v Vertex, link Link) {
	x := &g.vertices[v]
	if x.hub {
		g.hubs[v].Put(uint64(link.To), uint32(len(x.links)))
	}
	if count := len(x.links); count == cap(x.links) {
		x.links = append(make([]Link, 0, count+max(4, count/8*4)), x.links...)
	}
	x.links = append(x.links, link)
}

func (g *Graph) detach(v Vertex, at int) {
	x := &g.vertices[v]
	gone, last := x.links[at].To, x.links[len(x.links)-1]
	x.links[at] = last
	x.links = shrunk(x.links[:len(x.links)-1])
	switch {
	case x.hub && len(x.links) < scanLimit/2:
		x.hub = false
		delete(g.hubs, v)
	case x.hub:
		index := g.hubs[v]
		index.Put(uint64(last.To), uint32(at))
		index.Delete(uint64(gone))
	case len(x.links) == 0:
		g.bare = append(g.bare, v)
	}
	if g.tree[v].parent == gone {
		g.orphan(v)
	}
}
