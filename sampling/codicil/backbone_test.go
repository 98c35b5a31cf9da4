package codicil

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// edges reads "ab cd" as two edges of weight 1, with vertices named by letter.
func edges(pairs string) (list []Edge) {
	for pair := range strings.FieldsSeq(pairs) {
		list = append(list, Edge{Vertex(pair[0] - 'a'), Vertex(pair[1] - 'a'), 1})
	}
	return list
}

func keys(v Vector) (letters string) {
	for _, e := range v {
		letters += string(rune('a' + e.Key))
	}
	return letters
}

// Three who talk of the sea and three of the hills, with a stray link from c to d:
//
//	a         e
//	| > c - d <
//	b         f
var (
	seaAndHills = []string{"sea fish", "sea fish boat", "sea boat", "hill rock", "hill rock path", "rock path"}
	strayLink   = edges("ab ac bc cd de df")
)

func TestBackboneStepByStep(t *testing.T) {
	const a, b, c, d, e, f = 0, 1, 2, 3, 4, 5
	corpus := corpusOf(Weighting{}, seaAndHills...)
	p := Paper{Neighbors: 1, Alpha: 0.5, Jaccard: true, ZeroOne: true}

	// 1. Among 6 vertices, a word said three times weighs ln 3 and one said twice
	// ln 4. So cos(f,e) = √((ln²3 + ln²4) / (ln²3 + 2 ln²4)) = 0.787, which beats
	// cos(f,d) = ln²3 / (ln²3 + ln²4) = 0.386.
	nearest := corpus.NewSearcher().Nearest(f, 2)
	require.InDelta(t, 0.386, nearest.at(d), 1e-3)
	require.InDelta(t, 0.787, nearest.at(e), 1e-3)

	// 2. Every other vertex's nearest is linked to it already, so the union gains only ef.
	linked := Adjacency(6, strayLink)
	union := Adjacency(6, append(p.contentEdges(linked, corpus.Corpus, Serial), strayLink...))
	for v, want := range []string{"bc", "ac", "abd", "cef", "df", "de"} {
		require.Equal(t, want, keys(union[v]))
	}

	// 3. Of the neighbours of either, c shares 1/4 with a, 1/4 with b and none
	// with d. Of the words it shares 1/3, 2/3 and none. Both are scaled to [0,1].
	var s selector
	byContent := p.similarity(corpus.vectors, Serial)
	s.link = p.normalize(p.similarity(linked, Serial)(0, c, union[c], nil))
	s.content = p.normalize(byContent(0, c, union[c], nil))
	require.InDeltaSlice(t, []float64{1, 1, 0}, s.link, 1e-9)
	require.InDeltaSlice(t, []float64{0.5, 1, 0}, s.content, 1e-9)
	// As z-scores, the latter have mean 1/3 and standard deviation 1/3.
	require.InDeltaSlice(t, []float64{0, 1, -1}, Paper{}.normalize(byContent(0, c, union[c], nil)), 1e-9)

	// 4. The blend is 0.75, 1 and 0, and c keeps ⌈√3⌉ = 2 edges.
	kept := s.keep(c, union[c], linked[c], p.Alpha)
	require.InDeltaSlice(t, []float64{0.75, 1, 0}, s.link, 1e-9)
	require.ElementsMatch(t, []Vertex{a, b}, []Vertex{kept[0].Key, kept[1].Key})

	// 5. For its words d drops c too, and the others keep both their edges.
	require.Equal(t, edges("ab ac bc de df ef"), Backbone(strayLink, corpus, p, Serial))
}

func TestEveryVariantCutsTheStrayLink(t *testing.T) {
	corpus := corpusOf(Weighting{}, seaAndHills...)
	for bits := range 8 {
		p := Paper{Neighbors: 1, Alpha: 0.1, Jaccard: bits&1 > 0, Estimate: bits&2 > 0, ZeroOne: bits&4 > 0}
		require.Equal(t, edges("ab ac bc de df ef"), Backbone(strayLink, corpus, p, Serial), "%+v", p)
	}
}

func TestHopsLimitTheSearch(t *testing.T) {
	corpus := corpusOf(Weighting{}, "sea boat net", "sea", "sea boat", "sea boat net")
	path, s := Adjacency(4, edges("ab bc cd")), corpus.NewSearcher()
	require.Equal(t, "b", keys(s.nearestWithin(0, 1, path, 1)))
	require.Equal(t, "c", keys(s.nearestWithin(0, 1, path, 2)))
	require.Equal(t, "d", keys(s.Nearest(0, 1)))
}

func TestTwoHopsThroughAHubAreBounded(t *testing.T) {
	const leaves = 10_000
	var star []Edge
	for leaf := range Vertex(leaves) {
		star = append(star, Edge{leaves, leaf, 1})
	}
	s := corpusOf(Weighting{}, slices.Repeat([]string{"the"}, leaves)...).NewSearcher()
	require.Len(t, s.nearestWithin(0, 5, Adjacency(leaves+1, star), 2), 5)
	require.LessOrEqual(t, len(s.touched), 1+leastEffort*pathsPerNeighbor)
}

func TestAlphaAndWeightsDecideWhatIsKept(t *testing.T) {
	neighbors := func(weights ...float32) (v Vector) {
		for key, weight := range weights {
			v = append(v, Entry{uint32(key), weight})
		}
		return v
	}
	keep := func(alpha float64, linked Vector) string {
		s := selector{link: []float64{1, 0.8, 0.2, 0}, content: []float64{0, 0.3, 0.9, 1}}
		kept := s.keep(9, linked, linked, alpha)
		kept.sort()
		return keys(kept)
	}
	require.Equal(t, "ab", keep(0.9, neighbors(1, 1, 1, 1)))
	require.Equal(t, "cd", keep(0.1, neighbors(1, 1, 1, 1)))
	require.Equal(t, "ac", keep(0.9, neighbors(1, 1, 5, 1)))
}

func TestEdgesAreScoredByPlainCounts(t *testing.T) {
	counts := corpusOf(Weighting{}, "sea sea sea boat boat boat boat", "sea").termCounts(0)
	require.Equal(t, Vector{{0, 0.6}, {1, 0.8}}, counts)
}

func TestRepeatedLinksAddUp(t *testing.T) {
	require.Equal(t, []Vector{{{1, 2}, {2, 1}}, {{0, 2}}, {{0, 1}}}, Adjacency(3, edges("ac ab ba")))
}
