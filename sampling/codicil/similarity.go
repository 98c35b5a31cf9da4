package codicil

// similarity appends to scores how alike v is to each of its neighbours.
type similarity func(worker int, v Vertex, neighbors Vector, scores []float64) []float64

// similarity returns the chosen measure on vectors of length 1.
func (p Paper) similarity(vectors []Vector, spread Spread) similarity {
	switch {
	case p.Jaccard && p.Estimate:
		sketches := make([]minHash, len(vectors))
		spread.Run(len(vectors), func(_, v int) { sketches[v] = newMinHash(vectors[v], p.Seed) })
		return estimated(sketches, (*minHash).jaccard)
	case p.Estimate:
		planes, sketches := newHyperplanes(p.Seed), make([]projection, len(vectors))
		spread.Run(len(vectors), func(_, v int) { sketches[v] = planes.project(vectors[v]) })
		return estimated(sketches, (*projection).cosine)
	}
	queries := make([]query, spread.Workers)
	return func(worker int, v Vertex, neighbors Vector, scores []float64) []float64 {
		q := &queries[worker]
		q.load(vectors[v])
		q.warm(vectors, neighbors)
		for _, e := range neighbors {
			shared, score := q.overlap(vectors[e.Key])
			if p.Jaccard {
				score = float64(shared) / float64(max(1, len(vectors[v])+len(vectors[e.Key])-shared))
			}
			scores = append(scores, score)
		}
		return scores
	}
}

func estimated[S any](sketches []S, compare func(a, b *S) float64) similarity {
	return func(_ int, v Vertex, neighbors Vector, scores []float64) []float64 {
		for _, e := range neighbors {
			scores = append(scores, compare(&sketches[v], &sketches[e.Key]))
		}
		return scores
	}
}

// query is a vector that is compared with many others. It is also spread out by
// key, so that a comparison has no branch to mispredict.
type query struct {
	own    Vector
	byKey  []float32 // one longer than any key of own
	warmth uint32    // receives the loads that only warm the cache
}

func (q *query) load(own Vector) {
	for _, e := range q.own {
		q.byKey[e.Key] = 0
	}
	q.own, q.byKey = own, reach(q.byKey, 0)
	for _, e := range own {
		q.byKey = reach(q.byKey, e.Key+1)
		q.byKey[e.Key] = e.Weight
	}
}

// overlap is [overlap] with the loaded vector.
func (q *query) overlap(other Vector) (shared int, dot float64) {
	if len(other) > lopsided*len(q.own) {
		return overlap(q.own, other)
	}
	byKey := q.byKey
	for _, e := range other {
		weight := byKey[min(int(e.Key), len(byKey)-1)]
		shared, dot = shared+oneIf(weight > 0), dot+float64(weight)*float64(e.Weight)
	}
	return shared, dot
}

// warm pulls the candidates' vectors into the cache. In loops this tight the
// misses overlap instead of following one another.
func (q *query) warm(vectors []Vector, candidates Vector) {
	const entriesPerLine = 8
	var warmth uint32
	for _, candidate := range candidates {
		if int(candidate.Key) < len(vectors) {
			warmth += uint32(len(vectors[candidate.Key]))
		}
	}
	for _, candidate := range candidates {
		if int(candidate.Key) < len(vectors) {
			vector := vectors[candidate.Key]
			for i := 0; i < min(len(vector), 8*entriesPerLine); i += entriesPerLine {
				warmth += vector[i].Key
			}
		}
	}
	q.warmth = warmth
}
