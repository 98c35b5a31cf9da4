// Package cluster keeps the communities of a changing graph.
//
// The caller links and unlinks vertices, then calls Settle, which repairs the
// clusters near what changed and reports the difference. After every Settle
// each cluster is connected and within the size cap.
//
// The package does no I/O and has no clock, goroutine or global randomness:
// the same calls and seed give the same changes.
package cluster

import (
	"iter"
	"math/rand/v2"

	"shoal/internal/flat"
)

// Vertex is a small number that the caller assigns. A vertex belongs to a
// cluster for as long as it has a link.
type Vertex uint32

// ID names a cluster in public. IDs count from 1 and are never reused.
type ID uint64

// Options configure a Graph.
type Options struct {
	// MaxSize caps the vertices in a cluster.
	MaxSize int
	// Resolution scales modularity's null model. Zero estimates it from the graph.
	Resolution float64
	// Patent selects the claims' rule: clusters merge when more than MergeEdges
	// edges join them, and part only when they fall apart.
	Patent     bool
	MergeEdges int
	Seed       uint64
	// MaxPending is how many links and unlinks may wait to be carried out together.
	MaxPending int
	// Parallel, if set, calls work once or several times at once, and waits for all.
	// Together the calls read about so many links. No result depends on it.
	Parallel func(links int, work func())
	// Pause, if set, is called between small pieces of a long Settle. It may
	// read links, but labels are in flux.
	Pause func()
	// Relink, if set, is told a pair's weight just before it changes; 0 if the pair is new.
	Relink func(a, b Vertex, was float32)
}

// slot indexes the per-cluster arrays. Slots are reused, and which ID a slot
// carries is decided only when a step is published.
type slot = uint32

const nowhere slot = 0

type vertex struct {
	degree float64
	seat   uint32 // index in its cluster's members
	was    slot   // its slot when the step began; valid while in Graph.moved
}

type cluster struct {
	members []Vertex
	rooted  bool // its spanning tree has a root

	id            ID // as last published
	publishedSize int32
	heir          int32 // while publishing, 1 + its index in publisher.slots
}

// Graph is an undirected, weighted graph and its clustering.
type Graph struct {
	options Options

	// Indexed by Vertex. What is read of neighbours stands apart, to stay in cache.
	vertices []vertex
	label    []slot
	slack    []float32
	tree     []branch

	// Indexed by slot.
	clusters []cluster
	loads    []load
	dirt     []float64 // weight that came, went or moved since the last refinement; −Inf while due
	free     []slot

	adjacency adjacency
	repeats   map[pair]repeat // only pairs linked more than once
	between   map[pair]int    // edges per pair of slots; the patent method only

	volume   float64 // twice the total weight
	links    int     // twice the linked pairs
	placed   int     // vertices in clusters
	heaviest pair    // the pair seen with the most repeats
	peak     int     // that many

	objective  objective
	resolution float64
	modularity float64 // roughly
	schedule   schedule
	hurried    bool

	pending  []edit   // not yet carried out
	restless []Vertex // to be looked at again
	orphans  []Vertex // lost their parent
	loose    []Vertex // outside every tree
	bare     []Vertex // lost their last link
	moved    []Vertex // changed slot in this step
	isMoved  flat.Bits
	departed []Vertex

	nextID ID
	random *rand.Rand

	editSorter flat.Sorter[Link]
	warmth     uint32 // receives the loads that only warm the cache
	*scratch          // during Settle only
}

// New returns an empty graph.
func New(options Options) *Graph {
	g := &Graph{
		options:    options,
		clusters:   make([]cluster, 1),
		dirt:       make([]float64, 1),
		loads:      make([]load, 1),
		adjacency:  adjacency{hubs: map[Vertex]*flat.Table{}},
		repeats:    map[pair]repeat{},
		resolution: options.Resolution,
		nextID:     1,
		random:     rand.New(rand.NewPCG(options.Seed, 0)),
	}
	if options.Patent {
		g.between = map[pair]int{}
	}
	if options.Resolution == 0 {
		g.resolution = 1
	}
	if options.Parallel == nil {
		g.options.Parallel = func(_ int, work func()) { work() }
	}
	if options.Pause == nil {
		g.options.Pause = func() {}
	}
	return g
}

// Vertices returns how many vertices are in clusters.
func (g *Graph) Vertices() int { return g.placed }

// Clusters returns how many clusters there are.
func (g *Graph) Clusters() int { return len(g.clusters) - 1 - len(g.free) }

// Resolution returns the resolution in use, given or estimated.
func (g *Graph) Resolution() float64 { return g.resolution }

// ClusterOf returns the cluster of v, or 0. It is valid after Settle.
func (g *Graph) ClusterOf(v Vertex) ID {
	if int(v) >= len(g.label) {
		return 0
	}
	return g.clusters[g.label[v]].id
}

// All yields each cluster and its members, which must not be kept or changed.
// It is valid after Settle.
func (g *Graph) All() iter.Seq2[ID, []Vertex] {
	return func(yield func(ID, []Vertex) bool) {
		for i := range g.clusters {
			if c := &g.clusters[i]; len(c.members) > 0 && !yield(c.id, c.members) {
				return
			}
		}
	}
}

func (g *Graph) grow(count int) {
	if count > len(g.vertices) {
		g.vertices = flat.Extend(g.vertices, count)
		g.adjacency.grow(count)
		g.label = flat.Extend(g.label, count)
		g.slack = flat.Extend(g.slack, count)
		g.tree = flat.Extend(g.tree, count)
	}
}

func (g *Graph) newSlot() slot {
	if last := len(g.free) - 1; last >= 0 {
		s := g.free[last]
		g.free = g.free[:last]
		return s
	}
	g.clusters = flat.Extend(g.clusters, len(g.clusters)+1)
	g.loads = flat.Extend(g.loads, len(g.clusters))
	g.dirt = flat.Extend(g.dirt, len(g.clusters))
	return slot(len(g.clusters) - 1)
}

// relabel moves v to another slot, or from or to nowhere, and keeps the totals.
// Trees and neighbours are the caller's concern.
func (g *Graph) relabel(v Vertex, to slot) {
	x, from := &g.vertices[v], g.label[v]
	if g.isMoved.Add(uint32(v)) {
		x.was = from
		g.moved = append(g.moved, v)
	}
	if g.between != nil {
		g.shiftBetween(v, from, to)
	}
	if from != nowhere {
		g.unseat(x, from)
	}
	g.label[v] = to
	if to != nowhere {
		c := &g.clusters[to]
		x.seat = uint32(len(c.members))
		c.members = append(c.members, v)
		g.loads[to].add(load{x.degree, 1})
		g.placed++
	}
}

func (g *Graph) unseat(x *vertex, from slot) {
	c := &g.clusters[from]
	last := c.members[len(c.members)-1]
	c.members[x.seat], g.vertices[last].seat = last, x.seat
	c.members = shrunk(c.members[:len(c.members)-1])
	g.loads[from].remove(load{x.degree, 1})
	g.placed--
	if len(c.members) == 0 {
		g.loads[from], g.dirt[from] = load{}, min(g.dirt[from], 0)
		g.free = append(g.free, from)
	}
}

// shrunk gives back the memory of a list that has lost most of its entries.
func shrunk[T any](list []T) []T {
	if cap(list) > 8 && 4*len(list) < cap(list) {
		return append(make([]T, 0, 2*len(list)), list...)
	}
	return list
}
