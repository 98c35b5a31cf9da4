package codicil

import (
	"cmp"
	"slices"
)

// Vector returns a vertex's terms as last published, or nothing.
func (c *Corpus) Vector(v Vertex) Vector {
	if int(v) < len(c.vectors) {
		return c.vectors[v]
	}
	return nil
}

// publish replaces a vertex's vector in the index.
func (c *Corpus) publish(v Vertex, vector Vector) {
	c.vectors, c.places = reach(c.vectors, v), reach(c.places, v)
	old, oldPlaces := c.vectors[v], c.places[v]
	places := make([]uint32, len(vector))
	i := 0
	for j, e := range vector {
		for ; i < len(old) && old[i].Key < e.Key; i++ {
			c.unpost(old[i].Key, oldPlaces[i])
		}
		if i < len(old) && old[i].Key == e.Key {
			places[j] = oldPlaces[i]
			c.postings[e.Key][places[j]].Weight = e.Weight
			i++
		} else {
			places[j] = uint32(len(c.postings[e.Key]))
			c.postings[e.Key] = append(c.postings[e.Key], Entry{v, e.Weight})
		}
	}
	for ; i < len(old); i++ {
		c.unpost(old[i].Key, oldPlaces[i])
	}
	c.vectors[v], c.places[v] = vector, places
}

// unpost fills a place in a term's postings with the last of them.
func (c *Corpus) unpost(term, place uint32) {
	list := c.postings[term]
	last := list[len(list)-1]
	list[place] = last
	c.places[last.Key][c.vectors[last.Key].seek(term)] = place
	list = list[:len(list)-1]
	if len(list) < cap(list)/4 {
		list = slices.Clone(list)
	}
	c.postings[term] = list
	c.freeIfUnused(term)
}

// reach extends a slice with zero values until it has index i.
func reach[T any](slice []T, i uint32) []T {
	if missing := int(i) + 1 - len(slice); missing > 0 {
		return append(slice, make([]T, missing)...)
	}
	return slice
}

const (
	// postingsPerNeighbor bounds the index entries that a search reads.
	postingsPerNeighbor = 80
	// stretch is how far it may exceed that to read them all, which spares it the finalists.
	stretch = 3
	// finalistsPerNeighbor bounds the candidates that it compares in full.
	finalistsPerNeighbor = 2
	// pathsPerNeighbor bounds the paths of two links that it follows instead.
	pathsPerNeighbor = 20
	// leastEffort is the k whose bounds apply to every smaller k. A vertex with
	// more terms than k gets the bounds of that many neighbours.
	leastEffort = 50
)

// Searcher finds content neighbours. Several may read one corpus at once.
type Searcher struct {
	corpus *Corpus
	// Exact lifts the bounds on a search, whose cost then follows the corpus.
	Exact bool

	scores    []float32 // by vertex; zero between searches
	query     query
	order     Vector
	touched   []Vertex
	finalists Vector
	ranking   ranking
}

// NewSearcher returns a searcher of c.
func (c *Corpus) NewSearcher() *Searcher { return &Searcher{corpus: c} }

// Nearest returns up to k other vertices with the highest positive cosines to
// v, and those cosines.
//
// It adds up products along the postings of v's rarest terms, which weigh most
// and cost least, until its bound is spent. If terms are left, the leading
// candidates are then compared in full. A term that everyone shares thus costs
// no more than any other.
func (s *Searcher) Nearest(v Vertex, k int) Vector {
	own, postings := s.corpus.Vector(v), s.corpus.postings
	effort := max(k, len(own), leastEffort)
	budget, all := effort*postingsPerNeighbor, 0
	for _, e := range own {
		all += len(postings[e.Key])
	}
	if all <= stretch*budget {
		budget = all
	}
	s.scores, s.touched = reach(s.scores, uint32(len(s.corpus.vectors))), s.touched[:0]
	complete := s.accumulate(v, own, postings, budget)
	s.rankTouched(v)
	if complete {
		return s.winners(k)
	}
	s.finalists = s.ranking.best(effort*finalistsPerNeighbor, s.finalists[:0])
	return s.nearestOf(v, s.finalists, k)
}

// rankTouched ranks the other vertices that have a score, and clears the scores.
func (s *Searcher) rankTouched(v Vertex) {
	s.ranking.reset(v)
	for _, u := range s.touched {
		if u != v {
			s.ranking.add(u, s.scores[u])
		}
		s.scores[u] = 0
	}
}

// accumulate adds to scores the lists that v's entries name, each times its
// entry's weight, and notes the vertices in touched. It takes the lists that
// give most for their length first, and reports whether the budget covered all.
func (s *Searcher) accumulate(v Vertex, entries Vector, lists []Vector, budget int) (complete bool) {
	s.order = append(s.order[:0], entries...)
	slices.SortFunc(s.order, func(a, b Entry) int {
		return cmp.Compare(float32(len(lists[a.Key]))*b.Weight, float32(len(lists[b.Key]))*a.Weight)
	})
	for _, e := range s.order {
		list := lists[e.Key]
		if len(list) > budget && !s.Exact {
			// Each vertex reads a different stretch, which may wrap around.
			head := list[mix(uint64(v))%uint64(len(list)):]
			head = head[:min(budget, len(head))]
			s.addProducts(head, e.Weight)
			s.addProducts(list[:budget-len(head)], e.Weight)
			return false
		}
		s.addProducts(list, e.Weight)
		budget -= len(list)
	}
	return true
}

func (s *Searcher) addProducts(list Vector, weight float32) {
	n := len(s.touched)
	scores, touched := s.scores, slices.Grow(s.touched, len(list))[:n+len(list)]
	for _, e := range list {
		score := scores[e.Key]
		scores[e.Key] = score + weight*e.Weight
		touched[n] = e.Key
		n += oneIf(score == 0)
	}
	s.touched = touched[:n]
}

// nearestOf is Nearest among distinct candidates, whose weights are ignored.
func (s *Searcher) nearestOf(v Vertex, candidates Vector, k int) Vector {
	s.query.load(s.corpus.Vector(v))
	s.query.warm(s.corpus.vectors, candidates)
	s.ranking.reset(v)
	for _, candidate := range candidates {
		if _, dot := s.query.overlap(s.corpus.Vector(candidate.Key)); dot > 0 && candidate.Key != v {
			s.ranking.add(candidate.Key, float32(dot))
		}
	}
	return s.winners(k)
}

func (s *Searcher) winners(k int) Vector {
	winners := s.ranking.best(k, make(Vector, 0, min(k, len(s.ranking.ranks))))
	winners.sort()
	return winners
}

// nearestWithin is Nearest among the vertices one or two links from v. At two
// hops it passes through v's smallest neighbours first, and through hubs only
// as far as its bound allows.
func (s *Searcher) nearestWithin(v Vertex, k int, links []Vector, hops int) Vector {
	s.scores, s.touched = reach(s.scores, uint32(len(links))), s.touched[:0]
	s.addProducts(links[v], 1)
	if hops == 2 {
		s.accumulate(v, links[v], links, max(k, leastEffort)*pathsPerNeighbor)
	}
	s.finalists = s.finalists[:0]
	for _, u := range s.touched {
		s.finalists, s.scores[u] = append(s.finalists, Entry{Key: u}), 0
	}
	return s.nearestOf(v, s.finalists, k)
}
