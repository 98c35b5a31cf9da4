package codicil

import (
	"cmp"
	"math"
	"slices"
)

// Edge is an undirected edge.
type Edge struct {
	A, B   Vertex
	Weight float32
}

// Paper holds the choices that the paper leaves open.
type Paper struct {
	// Neighbors is k, the number of content neighbours of each vertex.
	Neighbors int
	// Hops limits the search for them to one or two links. Zero searches everywhere.
	Hops int
	// ExactSearch lifts the bound on that search.
	ExactSearch bool
	// Alpha is the share of link similarity in an edge's score.
	Alpha float64
	// Jaccard compares sets of neighbours and terms, in place of their cosine.
	Jaccard bool
	// Estimate uses min-hashes for Jaccard, and random projections for cosine.
	Estimate bool
	// ZeroOne scales each vertex's similarities to [0,1], in place of z-scores.
	ZeroOne bool
	Seed    uint64
}

// Backbone returns the paper's sparsified graph, in order and with weights of 1.
//
// Each vertex scores its edges in the union of links and content neighbours by
// α × link similarity + (1−α) × content similarity, both normalised over those
// edges, and keeps the best ⌈√d⌉ of d. An edge stays if either end keeps it.
// TF-IDF finds the content neighbours, and plain term counts score the edges.
// The texts must be indexed.
func Backbone(links []Edge, texts *Layer, p Paper, spread Spread) []Edge {
	n := len(texts.vectors)
	for _, e := range links {
		n = max(n, int(e.A)+1, int(e.B)+1)
	}
	linked := Adjacency(n, links)
	union := Adjacency(n, p.contentEdges(linked, texts.Corpus, spread), links)

	neighborhoods, counts := make([]Vector, n), make([]Vector, n)
	for v := range n {
		neighborhoods[v], counts[v] = slices.Clone(linked[v]), texts.termCounts(Vertex(v))
		neighborhoods[v].normalize()
	}
	byLinks, byContent := p.similarity(neighborhoods, spread), p.similarity(counts, spread)

	kept, selectors := make([]Vector, n), make([]selector, spread.Workers)
	spread.Run(n, func(worker, v int) {
		s := &selectors[worker]
		s.link = p.normalize(byLinks(worker, Vertex(v), union[v], s.link[:0]))
		s.content = p.normalize(byContent(worker, Vertex(v), union[v], s.content[:0]))
		kept[v] = s.keep(Vertex(v), union[v], linked[v], p.Alpha)
	})
	edges := edgesOf(kept)
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B)) })
	return slices.Compact(edges)
}

// termCounts returns how often v uses each term of its vector, scaled to length 1.
func (l *Layer) termCounts(v Vertex) Vector {
	counts := slices.Clone(l.Vector(v))
	if len(counts) > 0 {
		l.countPosts(v)
		for i, e := range counts {
			counts[i].Weight = float32(l.bag[l.terms[e.Key].place-1].N)
		}
		l.counted()
		counts.normalize()
	}
	return counts
}

func (p Paper) contentEdges(linked []Vector, corpus *Corpus, spread Spread) []Edge {
	nearest, searchers := make([]Vector, len(linked)), make([]Searcher, spread.Workers)
	for i := range searchers {
		searchers[i] = Searcher{corpus: corpus, Exact: p.ExactSearch}
	}
	spread.Run(len(linked), func(worker, v int) {
		if p.Hops == 0 {
			nearest[v] = searchers[worker].Nearest(Vertex(v), p.Neighbors)
		} else {
			nearest[v] = searchers[worker].nearestWithin(Vertex(v), p.Neighbors, linked, p.Hops)
		}
	})
	return edgesOf(nearest)
}

// edgesOf returns an edge of weight 1, lower end first, for each vertex's choices.
func edgesOf(choices []Vector) []Edge {
	count := 0
	for _, chosen := range choices {
		count += len(chosen)
	}
	edges := make([]Edge, 0, count)
	for v, chosen := range choices {
		for _, e := range chosen {
			edges = append(edges, Edge{min(Vertex(v), e.Key), max(Vertex(v), e.Key), 1})
		}
	}
	return edges
}

// Adjacency returns each vertex's neighbours. The weights of repeated edges add up.
func Adjacency(n int, edges ...[]Edge) []Vector {
	degrees, ends := make([]int, n), 0
	for _, part := range edges {
		for _, e := range part {
			degrees[e.A]++
			degrees[e.B]++
		}
		ends += 2 * len(part)
	}
	lists := func() []Vector {
		lists, entries := make([]Vector, n), make(Vector, ends)
		for v, degree := range degrees {
			lists[v], entries = entries[:0:degree], entries[degree:]
		}
		return lists
	}
	unsorted, sorted := lists(), lists()
	for _, part := range edges {
		for _, e := range part {
			unsorted[e.A] = append(unsorted[e.A], Entry{e.B, e.Weight})
			unsorted[e.B] = append(unsorted[e.B], Entry{e.A, e.Weight})
		}
	}
	// The lists are symmetric, so transposing them sorts them.
	for v, list := range unsorted {
		for _, e := range list {
			if row := sorted[e.Key]; len(row) > 0 && row[len(row)-1].Key == Vertex(v) {
				row[len(row)-1].Weight += e.Weight
			} else {
				sorted[e.Key] = append(row, Entry{Vertex(v), e.Weight})
			}
		}
	}
	return sorted
}

// normalize brings a vertex's similarities to a common scale.
// When all are equal they say nothing, and become 0.
func (p Paper) normalize(scores []float64) []float64 {
	if len(scores) == 0 {
		return scores
	}
	sum := 0.0
	for _, score := range scores {
		sum += score
	}
	origin := slices.Min(scores)
	unit := slices.Max(scores) - origin
	// Weights have 24 bits, so a smaller spread is rounding.
	if unit < 1e-6 {
		clear(scores)
		return scores
	}
	if !p.ZeroOne {
		origin, unit = sum/float64(len(scores)), 0
		for _, score := range scores {
			unit += (score - origin) * (score - origin)
		}
		unit = math.Sqrt(unit / float64(len(scores)-1))
	}
	for i, score := range scores {
		scores[i] = (score - origin) / unit
	}
	return scores
}

// selector holds one vertex's normalised similarities, in the order of its edges.
type selector struct {
	link, content []float64
	ranking       ranking
}

// keep returns the best ⌈√d⌉ of a vertex's d edges.
//
// A link's score is multiplied by its weight, relative to the vertex's mean.
// Scores are first shifted above zero, so that more weight always helps.
func (s *selector) keep(v Vertex, union, linked Vector, alpha float64) Vector {
	least := 0.0
	for i := range union {
		s.link[i] = alpha*s.link[i] + (1-alpha)*s.content[i]
		least = min(least, s.link[i])
	}
	const margin = 1e-3
	meanWeight := linked.sum() / float64(len(linked))
	s.ranking.reset(v)
	for i, e := range union {
		score := s.link[i] - least + margin
		if len(linked) > 0 && linked[0].Key == e.Key {
			score *= float64(linked[0].Weight) / meanWeight
			linked = linked[1:]
		}
		s.ranking.add(e.Key, float32(score))
	}
	return s.ranking.best(int(math.Ceil(math.Sqrt(float64(len(union))))), nil)
}
