package engine

import (
	"slices"

	"shoal/cluster"
)

// journalBuckets divides a journal by vertex, so that a lookup reads a small
// part of it while writing stays a plain append.
const journalBuckets = 256

func bucketOf(v cluster.Vertex) int { return int(v % journalBuckets) }

// formerLink is a link as it was before a change. Weight 0 means absent.
type formerLink struct {
	from cluster.Vertex
	cluster.Link
}

type formerName struct {
	vertex cluster.Vertex
	name   string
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
	links [journalBuckets][]formerLink
	names [journalBuckets][]formerName

	placements []placement
	all, major changeTail
	mergers    []merger
	summary    Summary
}

func (j *journal) relink(a, b cluster.Vertex, was float32) {
	if j == nil {
		return
	}
	at := &j.links[bucketOf(a)]
	*at = append(*at, formerLink{a, cluster.Link{To: b, Weight: was}})
	at = &j.links[bucketOf(b)]
	*at = append(*at, formerLink{b, cluster.Link{To: a, Weight: was}})
}

// release notes that v's number may now go to another vertex.
func (j *journal) release(v cluster.Vertex, name string) {
	if j != nil {
		j.names[bucketOf(v)] = append(j.names[bucketOf(v)], formerName{v, name})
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
	for b := range journalBuckets {
		j.links[b], j.names[b] = emptied(j.links[b]), emptied(j.names[b])
	}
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
	former := map[cluster.Vertex][]cluster.Link{}
	for _, j := range v.journals {
		for _, link := range j.links[bucketOf(vertices[0])] {
			if v.marks.has(link.from) {
				former[link.from] = append(former[link.from], link.Link)
			}
		}
	}
	for _, x := range vertices {
		v.marks.remove(x)
	}
	for _, x := range vertices {
		visit(x, v.undo(v.engine.graph.Links(x), former[x]))
	}
}

// undo takes changes back. The oldest record of each link holds its committed weight.
func (v *View) undo(live, former []cluster.Link) []cluster.Link {
	if len(former) == 0 {
		return live
	}
	links := v.undone[:0]
	for _, link := range former {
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
	for _, link := range former {
		v.marks.remove(link.To)
	}
	v.undone = links
	return links
}

// formerNameOf returns the name that x had at the last commit, if it has lost it since.
func (v *View) formerNameOf(x cluster.Vertex) (string, bool) {
	for _, j := range v.journals {
		names := j.names[bucketOf(x)]
		if i := slices.IndexFunc(names, func(n formerName) bool { return n.vertex == x }); i >= 0 {
			return names[i].name, true
		}
	}
	return "", false
}

// nameOf returns the name of a committed vertex.
func (v *View) nameOf(x cluster.Vertex) string {
	if name, lost := v.formerNameOf(x); lost {
		return name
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
		for b := range j.names {
			for _, former := range j.names[b] {
				if former.name == name && bears(former.vertex) {
					return former.vertex, true
				}
			}
		}
	}
	return 0, false
}
