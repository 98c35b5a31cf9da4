package cluster

import "slices"

// Checkpoint is what a Graph needs, besides its edges and labels, to carry on.
type Checkpoint struct {
	NextID     ID
	Resolution float64
	Unsettled  bool
}

// Checkpoint is valid after Settle.
func (g *Graph) Checkpoint() Checkpoint { return Checkpoint{g.nextID, g.resolution, g.Unsettled()} }

// Restore rebuilds a graph from each vertex's cluster, or 0, and from its edges,
// which it asks for twice. Trees and totals are derived. Whatever does not fit
// the edges or the options, such as a lower cap, is mended by the next Settle
// and reported as changes.
func Restore(options Options, saved Checkpoint, labels []ID, edges func(link func(a, b Vertex, weight float32))) *Graph {
	g := New(options)
	g.nextID = saved.NextID
	g.grow(len(labels))
	g.adjacency.fill(edges)
	g.foldRepeats()
	g.schedule.fit(g.links)
	g.seatAll(labels)
	g.enforceCap()
	g.plantAll()
	if options.Patent {
		g.recountBetween()
	}
	if g.links > 0 {
		g.survey()
	}
	if options.Resolution == 0 {
		g.resolution = saved.Resolution
	}
	if saved.Unsettled || g.resolution != saved.Resolution {
		g.soilAll(1)
	}
	return g
}

// foldRepeats turns each vertex's edges into links, one a neighbour, and sums them.
func (g *Graph) foldRepeats() {
	seenAt := make([]uint32, len(g.vertices)) // stale entries fail the check below
	var sums []repeat
	for v := range Vertex(len(g.vertices)) {
		links := g.adjacency.of(v)
		sums = sums[:0]
		for _, link := range links {
			if at := int(seenAt[link.To]); at < len(sums) && links[at].To == link.To {
				sums[at] = repeat{sums[at].edges + 1, sums[at].weight + float64(link.Weight)}
				continue
			}
			seenAt[link.To], links[len(sums)] = uint32(len(sums)), link
			sums = append(sums, repeat{1, float64(link.Weight)})
		}
		for at, sum := range sums {
			if links[at].Weight = float32(sum.weight); sum.edges > 1 {
				g.keepRepeat(pairOf(v, links[at].To), sum)
			}
			g.vertices[v].degree += float64(links[at].Weight)
		}
		g.adjacency.shorten(v, len(sums))
		g.links, g.volume = g.links+len(sums), g.volume+g.vertices[v].degree
	}
	for _, p := range g.adjacency.pages {
		p.trim()
	}
}

func (g *Graph) seatAll(labels []ID) {
	// The patent's counts are made afterwards, in one pass.
	g.between = nil
	slots := map[ID]slot{}
	for v := range Vertex(len(labels)) {
		id, linked := labels[v], len(g.adjacency.of(v)) > 0
		if id == 0 && !linked {
			continue
		}
		s, known := slots[id]
		if !known {
			s = g.newSlot()
			slots[id], g.clusters[s].id = s, id
		}
		g.relabel(v, s)
		if g.tree[v] = (branch{noParent, looseRank}); id != 0 {
			g.isMoved.Remove(uint32(v))
			g.moved = g.moved[:len(g.moved)-1]
			g.clusters[s].publishedSize++
		}
		if !linked {
			g.bare = append(g.bare, v)
			g.schedule.edits++
		}
	}
}

// plantAll grows the trees of a graph in which every vertex is loose.
func (g *Graph) plantAll() {
	g.borrowScratch()
	defer g.returnScratch()
	for v := range Vertex(len(g.vertices)) {
		if g.label[v] != nowhere && g.tree[v].rank == looseRank {
			g.plant(v)
		}
	}
}

func (g *Graph) recountBetween() {
	g.between = map[pair]int{}
	for v := range g.vertices {
		for _, link := range g.adjacency.of(Vertex(v)) {
			if Vertex(v) < link.To {
				g.countBetween(g.label[v], g.label[link.To], g.Edges(Vertex(v), link.To))
			}
		}
	}
}

// enforceCap cuts oversized clusters anywhere; refinement finds better cuts later.
func (g *Graph) enforceCap() {
	for s := range g.clusters {
		if len(g.clusters[s].members) <= g.options.MaxSize {
			continue
		}
		g.soil(slot(s), g.loads[s].volume)
		for part := range slices.Chunk(slices.Clone(g.clusters[s].members[g.options.MaxSize:]), g.options.MaxSize) {
			home := g.newSlot()
			for _, v := range part {
				g.relabel(v, home)
			}
			g.soil(home, g.loads[home].volume)
		}
	}
}
