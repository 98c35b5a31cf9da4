package engine

import "shoal/cluster"

const (
	journalBuckets = 256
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

// history is divided by vertex, so that a lookup reads a small part of it
// while writing stays a plain append.
type history[T any] struct {
	few     []former[T]
	buckets *[journalBuckets][]former[T]
}

func (h *history[T]) add(v cluster.Vertex, was T) {
	if h.buckets != nil {
		h.buckets[bucketOf(v)] = append(h.buckets[bucketOf(v)], former[T]{v, was})
	} else if h.few = append(h.few, former[T]{v, was}); len(h.few) > fewRecords {
		records := h.few
		h.few, h.buckets = nil, new([journalBuckets][]former[T])
		for _, r := range records {
			h.add(r.vertex, r.was)
		}
	}
}

// around returns a list that has all records of v's bucket, oldest first.
func (h *history[T]) around(v cluster.Vertex) []former[T] {
	if h.buckets != nil {
		return h.buckets[bucketOf(v)]
	}
	return h.few
}

func (h *history[T]) lists() [][]former[T] {
	if h.buckets != nil {
		return h.buckets[:]
	}
	return [][]former[T]{h.few}
}

func (h *history[T]) reset() {
	records, lists := 0, h.lists()
	for i, list := range lists {
		records, lists[i] = records+len(list), emptied(list)
	}
	if records <= fewRecords {
		*h = history[T]{}
	}
}

type placement struct {
	vertex  cluster.Vertex
	cluster uint64
}

// journal is what the engine did between two Saves. Links and names are kept
// as they were, to see through the live graph to the committed one. The rest
// is kept as it will be, to apply when the commit lands.
//
// An engine that is not shared has a nil journal, which records nothing.
type journal struct {
	links history[cluster.Link] // weight 0 means absent
	names history[string]

	placements []placement
	all, major changeTail
	mergers    []merger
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
	if c.Kind == Merge || c.Kind == Split {
		j.major.add(c)
	}
	if c.Kind == Merge {
		j.mergers = append(j.mergers, merger{c.From, c.Into})
	}
}

func (j *journal) reset() {
	j.links.reset()
	j.names.reset()
	j.placements, j.mergers = emptied(j.placements), emptied(j.mergers)
	j.all, j.major = changeTail{}, changeTail{} // their memory has gone to the readers
}

// emptied keeps a list's memory for reuse, unless a burst left it far too large.
func emptied[T any](list []T) []T {
	if cap(list) > 16*len(list)+64 {
		return nil
	}
	clear(list)
	return list[:0]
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
		for _, r := range j.links.around(vertices[0]) {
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
		for _, r := range j.names.around(x) {
			if r.vertex == x {
				return r.was
			}
		}
	}
	return v.engine.names.list[x]
}

// numberOf finds a committed vertex, though it may have left or come back
// under another number since.
func (v *View) numberOf(name string) (cluster.Vertex, bool) {
	bears := func(x cluster.Vertex) bool { return v.seats.of(x) != unseated && v.nameOf(x) == name }
	if x := v.engine.names.find([]byte(name)); bears(x) {
		return x, true
	}
	for _, j := range v.journals {
		for _, list := range j.names.lists() {
			for _, r := range list {
				if r.was == name && bears(r.vertex) {
					return r.vertex, true
				}
			}
		}
	}
	return 0, false
}
