package cluster

import (
	"math"

	"shoal/internal/flat"
)

// store holds the edges. Those between one pair of vertices are summed into a
// link, which stands in the list of each end.
type store struct {
	adjacency
	links       int             // twice the linked pairs
	repeats     map[pair]repeat // only pairs with more than one edge
	peakRepeats int
	ordering    flat.Bits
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

func newStore() store {
	return store{adjacency: adjacency{hubs: map[Vertex]*flat.Table{}}, repeats: map[pair]repeat{}}
}

func (s *store) edges(a, b Vertex) int { return max(1, s.repeats[pairOf(a, b)].edges) }

// addEdge adds an edge to the list of v or, if its weight is negative, takes one
// away. It returns the link's old and new weight. The other end must follow with reflect.
func (s *store) addEdge(v Vertex, edge Link) (was, now float32) {
	at := s.find(v, edge.To)
	if at < 0 {
		s.attach(v, edge)
		s.links += 2
		return 0, edge.Weight
	}
	key, was := pairOf(v, edge.To), s.of(v)[at].Weight
	r, repeated := s.repeats[key]
	if !repeated {
		r = repeat{1, float64(was)}
	}
	r.weight = max(r.weight+float64(edge.Weight), math.SmallestNonzeroFloat32)
	if edge.Weight > 0 {
		r.edges++
	} else {
		r.edges--
	}
	switch r.edges {
	case 0:
		r.weight = 0
		s.links -= 2
	case 1:
		delete(s.repeats, key)
	default:
		s.keepRepeat(key, r)
	}
	s.reweigh(v, at, float32(r.weight))
	return was, float32(r.weight)
}

func (s *store) keepRepeat(key pair, r repeat) {
	s.repeats[key], s.peakRepeats = r, max(s.peakRepeats, r.edges)
}

// reflection describes to the other end of a link what addEdge did at v. The weight
// is the new one, negated unless the link is new, which spares a new link the search.
func reflection(v Vertex, was, now float32) Link {
	if was == 0 {
		return Link{v, now}
	}
	return Link{v, -now}
}

// reflect applies a reflection to the list of v, and returns the link's old and new weight.
func (s *store) reflect(v Vertex, r Link) (was, now float32) {
	if r.Weight > 0 {
		s.attach(v, r)
		return 0, r.Weight
	}
	at := s.find(v, r.To)
	was = s.of(v)[at].Weight
	s.reweigh(v, at, -r.Weight)
	return was, -r.Weight
}

// load fills an empty store, which has grown to so many vertices. It asks for the edges twice.
func (s *store) load(vertices int, edges func(link func(a, b Vertex, weight float32))) {
	s.fill(edges)
	// Each list now has an entry for every edge. Fold those to one neighbour into the first.
	firstAt := make([]uint32, vertices) // entries left from another list fail the check below
	var sums []repeat
	for v := range Vertex(vertices) {
		links := s.of(v)
		sums = sums[:0]
		for _, link := range links {
			if at := int(firstAt[link.To]); at < len(sums) && links[at].To == link.To {
				sums[at] = repeat{sums[at].edges + 1, sums[at].weight + float64(link.Weight)}
				continue
			}
			firstAt[link.To], links[len(sums)] = uint32(len(sums)), link
			sums = append(sums, repeat{1, float64(link.Weight)})
		}
		for at, sum := range sums {
			links[at].Weight = float32(sum.weight)
			if sum.edges > 1 {
				s.keepRepeat(pairOf(v, links[at].To), sum)
			}
		}
		s.shorten(v, len(sums))
		s.links += len(sums)
	}
	for _, p := range s.pages {
		p.trim()
	}
}

// inOrder sorts a long queue and drops its repeats, so that it walks memory in order.
func (s *store) inOrder(queue []Vertex) []Vertex {
	if len(queue) < 1024+len(s.pages) {
		return queue
	}
	for _, v := range queue {
		s.ordering.Add(uint32(v))
	}
	queue = queue[:0]
	for v, ok := s.ordering.Pop(); ok; v, ok = s.ordering.Pop() {
		queue = append(queue, Vertex(v))
	}
	return queue
}

// prefetchBatch is how many vertices are loaded together, so that their cache misses overlap.
const prefetchBatch = 32

// prefetch, called for each index of a queue, loads its vertices' links a batch at a time.
func (s *store) prefetch(queue []Vertex, at int) {
	if at%prefetchBatch != 0 {
		return
	}
	batch, sum := queue[at:min(at+prefetchBatch, len(queue))], uint32(0)
	for _, v := range batch {
		sum += uint32(len(s.of(v)))
	}
	for _, v := range batch {
		if links := s.of(v); len(links) > 0 {
			sum += uint32(links[0].To + links[len(links)/3].To + links[len(links)*2/3].To + links[len(links)-1].To)
		}
	}
	keepLoads(sum)
}

// keepLoads stops the compiler from dropping loads that are made only to fill the cache.
//
//go:noinline
func keepLoads(uint32) {}
