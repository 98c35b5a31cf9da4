package engine

import (
	"shoal/cluster"
	"shoal/sampling/codicil"
)

const (
	journalBuckets = 256 // a power of two
	// fewRecords is the most that a history keeps in one list. A worker may
	// have thousands of quiet graphs, which should not pay for buckets.
	fewRecords = 1024
)

func bucketOf(v cluster.Vertex) int { return int(v % journalBuckets) }

// former is what a vertex had before a change.
type former[T any] struct {
	vertex cluster.Vertex
	was    T
}

// records is a list that grows in chunks, as doubling would leave millions of
// records twice their room.
type records[T any] struct {
	last []former[T]
	full [][]former[T]
}

const maxChunk = 512

func (r *records[T]) add(record former[T]) {
	if len(r.last) == cap(r.last) {
		if r.last != nil {
			r.full = append(r.full, r.last)
		}
		r.last = make([]former[T], 0, min(4+2*len(r.last), maxChunk))
	}
	r.last = append(r.last, record)
}

func (r *records[T]) all(yield func(former[T]) bool) {
	for i := range len(r.full) + 1 {
		chunk := r.last
		if i < len(r.full) {
			chunk = r.full[i]
		}
		for _, record := range chunk {
			if !yield(record) {
				return
			}
		}
	}
}

// history is divided by vertex, so that a lookup reads a small part of it
// while writing stays a plain append.
type history[T any] struct {
	lists []records[T] // one, or journalBuckets
	count int
}

func (h *history[T]) add(v cluster.Vertex, was T) {
	switch h.count {
	case 0:
		h.lists = make([]records[T], 1)
	case fewRecords:
		few := h.lists[0]
		h.lists = make([]records[T], journalBuckets)
		for record := range few.all {
			h.around(record.vertex).add(record)
		}
	}
	h.count++
	h.around(v).add(former[T]{v, was})
}

// around returns a list that has all records of v's bucket, oldest first.
func (h *history[T]) around(v cluster.Vertex) *records[T] {
	if h.lists == nil {
		return &records[T]{}
	}
	return &h.lists[int(v)&(len(h.lists)-1)]
}

type placement struct {
	vertex  cluster.Vertex
	cluster uint64
}

// journal is what the engine did between two Saves. Links, names and texts are
// kept as they were, to see through the live graph to the committed one. The
// rest is kept as it will be, to apply when the commit lands.
//
// An engine that is not shared has a nil journal, which records nothing.
type journal struct {
	links history[cluster.Link] // weight 0 means absent
	names history[string]
	texts codicil.Journal

	placements []placement
	all, major changeTail
	mergers    []merger
	keep       int // recent changes
	summary    Summary
}

func (j *journal) relink(a, b cluster.Vertex, was float32) {
	if j != nil {
		j.links.add(a, cluster.Link{To: b, Weight: was})
		j.links.add(b, cluster.Link{To: a, Weight: was})
	}
}

// release notes that v's number may now go to another vertex.
func (j *journal) release(v cluster.Vertex, name string) {
	if j != nil {
		j.names.add(v, name)
	}
}

func (j *journal) place(v cluster.Vertex, id cluster.ID) {
	if j != nil {
		j.placements = append(j.placements, placement{v, uint64(id)})
	}
}

func (j *journal) record(c *Change) {
	j.all.add(c)
	if isMajor(c.Kind) {
		j.major.add(c)
	}
	if c.Kind == Merge {
		j.mergers = append(j.mergers, merger{c.From, c.Into})
	}
}

// vertexSet is a bit for each vertex number.
type vertexSet []uint64

func (s vertexSet) has(v cluster.Vertex) bool {
	return int(v/64) < len(s) && s[v/64]&(1<<(v%64)) != 0
}

func (s *vertexSet) add(v cluster.Vertex) {
	if missing := int(v/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[v/64] |= 1 << (v % 64)
}

func (s vertexSet) remove(v cluster.Vertex) { s[v/64] &^= 1 << (v % 64) }

// eachLinks calls visit with the committed links of some vertices of one
// bucket. The links are valid during the call.
func (v *View) eachLinks(vertices []cluster.Vertex, visit func(cluster.Vertex, []cluster.Link)) {
	if len(vertices) == 0 {
		return
	}
	for _, x := range vertices {
		v.marks.add(x)
	}
	changed := map[cluster.Vertex][]cluster.Link{}
	for _, j := range v.journals {
		for r := range j.links.around(vertices[0]).all {
			if v.marks.has(r.vertex) {
				changed[r.vertex] = append(changed[r.vertex], r.was)
			}
		}
	}
	for _, x := range vertices {
		v.marks.remove(x)
	}
	for _, x := range vertices {
		visit(x, v.undo(v.engine.graph.Links(x), changed[x]))
	}
}

// undo takes changes back. The oldest record of each link holds its committed weight.
func (v *View) undo(live, changed []cluster.Link) []cluster.Link {
	if len(changed) == 0 {
		return live
	}
	links := v.undone[:0]
	for _, link := range changed {
		if !v.marks.has(link.To) && link.Weight > 0 {
			links = append(links, link)
		}
		v.marks.add(link.To)
	}
	for _, link := range live {
		if !v.marks.has(link.To) {
			links = append(links, link)
		}
	}
	for _, link := range changed {
		v.marks.remove(link.To)
	}
	v.undone = links
	return links
}

// nameOf returns the name of a committed vertex.
func (v *View) nameOf(x cluster.Vertex) string {
	for _, j := range v.journals {
		for r := range j.names.around(x).all {
			if r.vertex == x {
				return r.was
			}
		}
	}
	return v.engine.names.of(x)
}

// numberOf finds a committed vertex, though it may have left or come back
// under another number since.
func (v *View) numberOf(name string) (cluster.Vertex, bool) {
	bears := func(x cluster.Vertex) bool { return v.seats.of(x) != unseated && v.nameOf(x) == name }
	if x := v.engine.names.find([]byte(name)); bears(x) {
		return x, true
	}
	for _, j := range v.journals {
		for _, list := range j.names.lists {
			for r := range list.all {
				if r.was == name && bears(r.vertex) {
					return r.vertex, true
				}
			}
		}
	}
	return 0, false
}
