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

// Restore rebuilds a graph from each vertex's cluster, or 0, and from the edges
// that relink adds with Link. Trees and totals are derived. Whatever does not fit
// the edges or the options, such as a lower cap, is mended by the next Settle
// and reported as changes.
func Restore(options Options, saved Checkpoint, labels []ID, relink func(*Graph)) *Graph {
	g := New(options)
	g.nextID = saved.NextID
	g.seatAll(labels)

	// Old edges must not be taken for news, least of all by the patent's merge rule.
	g.between = nil
	relink(g)
	g.Flush()
	for number := range Vertex(len(g.adjacency.pages)) {
		g.adjacency.trim(number)
	}
	g.forgetWork()
	g.schedule.fit(g.links)
	clear(g.slack)
	if options.Patent {
		g.recountBetween()
	}
	for v := range g.vertices {
		if g.label[v] != nowhere && len(g.adjacency.of(Vertex(v))) == 0 {
			g.bare = append(g.bare, Vertex(v))
			g.schedule.edits++
		}
	}
	g.enforceCap()
	g.plantAll()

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

func (g *Graph) seatAll(labels []ID) {
	g.grow(len(labels))
	slots := map[ID]slot{}
	for v, id := range labels {
		if id == 0 {
			continue
		}
		s, known := slots[id]
		if !known {
			s = g.newSlot()
			slots[id], g.clusters[s].id = s, id
		}
		g.enter(Vertex(v), s)
		g.isMoved.Remove(uint32(v))
		g.clusters[s].publishedSize++
	}
	g.moved = nil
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
	g.loose = nil
}

// Reserve makes room for the given number of links at each vertex, so that
// restoring a large graph does not copy its lists as they grow.
func (g *Graph) Reserve(links []uint32) {
	g.grow(len(links))
	g.adjacency.reserve(links)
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
