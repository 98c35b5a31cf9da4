package cluster

import (
	"math"

	"shoal/internal/flat"
)

// forest keeps a spanning tree of each cluster (claim 3), and so knows when one
// falls apart. A broken tree is mended from the cluster's other links.
//
// INVARIANT: a parent is a neighbour in the same cluster with a lower rank, so
// following parents always ends at the root, whose rank is 0.
//
// A graph with votes has no trees, since its clusters need not be connected.
type forest struct {
	store     *store
	partition *partition
	suspended bool // by votes

	branches []branch  // by vertex
	rooted   flat.Bits // slots whose tree has a root
	orphans  []Vertex  // have lost their parent, but still have their subtree
	loose    []Vertex  // are in no tree
	reached  []Vertex
}

type branch struct {
	parent Vertex
	rank   uint32
}

const (
	noParent  = Vertex(math.MaxUint32)
	looseRank = math.MaxUint32
)

func (f *forest) grow(vertices int) {
	if !f.suspended {
		f.branches = flat.Extend(f.branches, vertices)
	}
}

// unlinked notes that v can no longer have this neighbour for its parent.
func (f *forest) unlinked(v, neighbour Vertex) {
	if !f.suspended && f.branches[v].parent == neighbour {
		f.branches[v].parent = noParent
		f.orphans = append(f.orphans, v)
	}
}

// loosen notes that v needs a place in its cluster's tree.
func (f *forest) loosen(v Vertex) {
	if !f.suspended {
		f.branches[v] = branch{noParent, looseRank}
		f.loose = append(f.loose, v)
	}
}

// uproot takes v out of the tree of the cluster that it was in, and orphans its children.
func (f *forest) uproot(v Vertex, from slot) {
	if f.suspended || f.branches[v].rank == looseRank {
		return
	}
	if f.branches[v].rank == 0 {
		f.rooted.Remove(from)
	}
	f.loosen(v)
	for u := range f.store.of(v).All {
		if f.partition.label[u] == from {
			f.unlinked(u, v)
		}
	}
}

// mend hangs every loose vertex back into its cluster's tree. For each part that cannot
// be reached from the root it calls split, which must move the part to the new slot.
func (f *forest) mend(split func(part []Vertex, to slot)) {
	f.followVotes()
	// An orphan that finds a parent of lower rank keeps its whole subtree in place.
	f.orphans = f.store.inOrder(f.orphans)
	for i := 0; i < len(f.orphans); i++ {
		f.store.prefetch(f.orphans, i)
		v := f.orphans[i]
		if b := &f.branches[v]; b.rank != looseRank && b.parent == noParent {
			if parent, rank := f.lowestNeighbour(v); rank < b.rank {
				b.parent = parent
			} else {
				f.uproot(v, f.partition.label[v])
			}
		}
	}
	f.orphans = f.orphans[:0]

	f.loose = f.store.inOrder(f.loose)
	stranded := f.loose[:0]
	for i, v := range f.loose {
		f.store.prefetch(f.loose, i)
		if !f.hang(v) && f.partition.label[v] != nowhere {
			stranded = append(stranded, v)
		}
	}
	// Some were only waiting for a loose neighbour. The rest are cut off.
	for i, v := range stranded {
		f.store.prefetch(stranded, i)
		if f.branches[v].rank == looseRank && f.hang(v) {
			f.spread(v)
		}
	}
	f.plant(stranded, split)
	f.loose = f.loose[:0]
}

// plant grows a tree from each vertex that is still loose: its cluster's if that has none, else a new cluster's.
func (f *forest) plant(vertices []Vertex, split func(part []Vertex, to slot)) {
	for i, v := range vertices {
		f.store.prefetch(vertices, i)
		if f.branches[v].rank != looseRank {
			continue
		}
		f.branches[v].rank = 0
		part := f.spread(v)
		if f.rooted.Has(f.partition.label[v]) {
			split(part, f.partition.newSlot())
		}
		f.rooted.Add(f.partition.label[v])
	}
}

// hang gives a loose vertex the parent nearest the root, which keeps subtrees small.
func (f *forest) hang(v Vertex) bool {
	parent, rank := f.lowestNeighbour(v)
	if rank == looseRank {
		return false
	}
	f.branches[v] = branch{parent, rank + 1}
	return true
}

func (f *forest) lowestNeighbour(v Vertex) (lowest Vertex, rank uint32) {
	label, own := f.partition.label, f.partition.label[v]
	lowest, rank = noParent, looseRank
	for u := range f.store.of(v).All {
		if label[u] == own && f.branches[u].rank < rank {
			lowest, rank = u, f.branches[u].rank
		}
	}
	return lowest, rank
}

// spread hangs below v every loose vertex of its cluster that it can reach,
// breadth first, and returns them with v.
func (f *forest) spread(v Vertex) []Vertex {
	label, own := f.partition.label, f.partition.label[v]
	f.reached = append(f.reached[:0], v)
	for i, prefetched := 0, 0; i < len(f.reached); i++ {
		if i == prefetched {
			prefetched = min(i+prefetchBatch, len(f.reached))
			f.store.prefetch(f.reached[i:], 0)
		}
		parent := f.reached[i]
		for u := range f.store.of(parent).All {
			if label[u] == own && f.branches[u].rank == looseRank {
				f.branches[u] = branch{parent, f.branches[parent].rank + 1}
				f.reached = append(f.reached, u)
			}
		}
	}
	return f.reached
}

// ties counts the links and the votes, which the optimiser reads alike.
func (f *forest) ties() int { return f.store.links + f.partition.votes.count }

// followVotes drops the trees once the graph has votes, and has them grown again when the last has gone.
func (f *forest) followVotes() {
	voting := f.partition.votes.count > 0
	if voting == f.suspended {
		return
	}
	*f = forest{store: f.store, partition: f.partition, suspended: voting}
	f.grow(len(f.partition.label))
	for v := range Vertex(len(f.branches)) {
		f.loosen(v)
	}
}
