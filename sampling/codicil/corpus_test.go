package codicil

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// corpusOf indexes one text for each vertex.
func corpusOf(weighting Weighting, texts ...string) *Layer {
	l := NewLayer(Fusion{Neighbors: 1, Weighting: weighting}, &ledger{held: map[Vertex]bool{}})
	for v, text := range texts {
		l.say(Vertex(v), 0, 0, text)
	}
	l.Index()
	return l
}

// topicTexts gives each vertex 24 words: half from a Zipf law over the whole
// vocabulary, and half from the 40 words of its group of 100. Groups draw their
// words from the same vocabulary, so they overlap more as the corpus grows.
func topicTexts(vertices int, seed uint64) []string {
	const vocabulary = 50_000
	random := rand.New(rand.NewPCG(seed, 0))
	common := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	texts := make([]string, vertices)
	for v := range texts {
		var text []byte
		for range 12 {
			topical := mix(uint64(v%(vertices/100))*40+random.Uint64N(40)) % vocabulary
			text = fmt.Appendf(text, "w%d w%d ", common.Uint64(), topical)
		}
		texts[v] = string(text)
	}
	return texts
}

func wordsOf(text string) (words []string) {
	c := newCutter()
	for word := range c.words([]byte(text)) {
		words = append(words, string(word))
	}
	return words
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Don't panic, it's 3.14!":      "don't panic it's 3.14",
		"#GoLang,#go_1 (#2026) # @Ada": "#golang #go_1 #2026 @ada",
		"#Été ＃東京 #حرية":               "#été #東京 #حرية",
		"lang=EN age=30 1=a a = b":     "lang=en age=30 1=a a b",
		"Straße STRASSE ΟΔΟΣ οδος":     "strasse strasse οδοσ οδοσ",
		"cafe\u0301 café ﬁn Ｆｕｌｌ":      "café café fin full",
		"#नमस्ते दुनिया":               "#नमस्ते दुनिया",
		"a\tb\r\nc\u00a0d … 🙂":         "a b c d",
		"東京":                           "東 京",
	} {
		require.Equal(t, want, strings.Join(wordsOf(text), " "), text)
	}
}

func FuzzWords(f *testing.F) {
	f.Add("#Été a=b \xff\xfe " + strings.Repeat("é", 40))
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range wordsOf(text) {
			require.NotEmpty(t, word)
			require.LessOrEqual(t, len(word), MaxWordBytes)
			require.True(t, utf8.ValidString(word) || !utf8.ValidString(text))
		}
	})
}

func TestReadBoundsTheTermsOfAText(t *testing.T) {
	var text []byte
	for i := range 2 * MaxTextTerms {
		text = fmt.Appendf(text, "w%d ", i)
	}
	c := NewCorpus(Weighting{})
	bag := c.Read(append(text, "w0"...))
	require.Len(t, bag, MaxTextTerms)
	require.Equal(t, MaxTextTerms, c.Words())
	require.EqualValues(t, 2, bag[0].N)
	c.Forget(bag)
	require.Zero(t, c.Words())
}

func TestWeights(t *testing.T) {
	texts := []string{"sea sea sea sea fish boat", "sea boat", "sea"}
	weights := func(w Weighting) map[string]float64 {
		c, byWord := corpusOf(w, texts...), map[string]float64{}
		for _, e := range c.Vector(0) {
			byWord[c.Word(e.Key)] = float64(e.Weight)
		}
		return byWord
	}
	unit := func(sea, fish, boat float64) map[string]float64 {
		length := math.Sqrt(sea*sea + fish*fish + boat*boat)
		return map[string]float64{"sea": sea / length, "fish": fish / length, "boat": boat / length}
	}
	sea, fish, boat := math.Log(1+3.0/6), math.Log(1+3.0/1), math.Log(1+3.0/2)
	require.InDeltaMapValues(t, unit(2*sea, fish, boat), weights(Weighting{}), 1e-6)
	require.InDeltaMapValues(t, unit(2*math.Sqrt(sea), math.Sqrt(fish), math.Sqrt(boat)), weights(Weighting{SoftIDF: true}), 1e-6)
	top := unit(0, fish, boat)
	delete(top, "sea")
	require.InDeltaMapValues(t, top, weights(Weighting{TopTerms: 2}), 1e-6)
}

func TestRankingMatchesASort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var r ranking
	for trial := range 500 {
		r.reset(uint32(trial))
		weights := make([]float32, random.IntN(200))
		for key := range weights {
			weights[key] = float32(random.IntN(20))
			r.add(uint32(key), weights[key])
		}
		n := random.IntN(220)
		got := []float32{}
		for _, e := range r.best(n, nil) {
			require.Equal(t, weights[e.Key], e.Weight)
			got = append(got, e.Weight)
		}
		slices.Sort(got)
		slices.Sort(weights)
		require.Equal(t, weights[max(0, len(weights)-n):], got)
	}
}

// kthCosine compares v with everyone.
func kthCosine(c *Corpus, v Vertex, k int) float64 {
	var cosines []float64
	for u, vector := range c.vectors {
		if Vertex(u) != v {
			cosines = append(cosines, cosine(c.Vector(v), vector))
		}
	}
	slices.SortFunc(cosines, func(a, b float64) int { return cmp.Compare(b, a) })
	return cosines[k-1]
}

// recall returns the share of the true top k that s finds for some vertices.
func recall(s *Searcher, k, queries int) float64 {
	found := 0
	for i := range queries {
		v := Vertex(mix(uint64(i)) % uint64(len(s.corpus.vectors)))
		bar := kthCosine(s.corpus, v, k)
		for _, e := range s.Nearest(v, k) {
			found += oneIf(e.Key != v && cosine(s.corpus.Vector(v), s.corpus.Vector(e.Key)) >= bar-1e-6)
		}
	}
	return float64(found) / float64(k*queries)
}

func TestSearchFindsTheNearest(t *testing.T) {
	s := corpusOf(Weighting{SoftIDF: true}, topicTexts(5000, 1)...).NewSearcher()
	require.GreaterOrEqual(t, recall(s, 50, 30), 0.95)
	s.Exact = true
	require.Equal(t, 1.0, recall(s, 50, 30))
}

func TestATermThatEveryoneSharesCostsLittleAndMakesNoHub(t *testing.T) {
	const vertices, k = 20_000, 10
	s := corpusOf(Weighting{}, slices.Repeat([]string{"the"}, vertices)...).NewSearcher()
	picked := make([]int, vertices)
	for v := range Vertex(300) {
		nearest := s.Nearest(v, k)
		require.Len(t, nearest, k)
		require.LessOrEqual(t, len(s.touched), leastEffort*postingsPerNeighbor)
		for _, e := range nearest {
			picked[e.Key]++
		}
	}
	require.Less(t, slices.Max(picked), 8)
}

// BenchmarkSearch also reports the share of the true top 50 that is found.
func BenchmarkSearch(b *testing.B) {
	for _, vertices := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(vertices), func(b *testing.B) {
			s := corpusOf(Weighting{SoftIDF: true}, topicTexts(vertices, 1)...).NewSearcher()
			for v := 0; b.Loop(); v++ {
				s.Nearest(Vertex(mix(uint64(v))%uint64(vertices)), 50)
			}
			b.ReportMetric(recall(s, 50, 40), "recall")
		})
	}
}

// randomPair returns two vectors of length 1 that share some of their keys.
func randomPair(random *rand.Rand, share float64) (a, b Vector) {
	for key := range uint32(60) {
		e := Entry{key*1000 + random.Uint32N(1000), 0.1 + random.Float32()}
		switch {
		case random.Float64() < share:
			a, b = append(a, e), append(b, e)
		case key%2 == 0:
			a = append(a, e)
		default:
			b = append(b, e)
		}
	}
	a.normalize()
	b.normalize()
	return a, b
}

func TestOverlapMatchesAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for trial := range 200 {
		a, b := randomPair(random, 0.5)
		if trial%2 == 0 {
			a = a[trial%20:][:2]
		}
		weights, shared, dot := map[uint32]float32{}, 0, 0.0
		for _, e := range a {
			weights[e.Key] = e.Weight
		}
		for _, e := range b {
			shared += oneIf(weights[e.Key] > 0)
			dot += float64(weights[e.Key]) * float64(e.Weight)
		}
		require.InDelta(t, dot, cosine(b, a), 1e-9)
		require.InDelta(t, float64(shared)/float64(len(a)+len(b)-shared), jaccard(a, b), 1e-9)
	}
}

// Each error, divided by its predicted standard error, should have mean 0 and variance 1.
func TestEstimatorsHaveTheirKnownError(t *testing.T) {
	const trials = 1000
	planes := newHyperplanes(1)
	for name, standardized := range map[string]func(a, b Vector) float64{
		"min-hash": func(a, b Vector) float64 {
			x, y, exact := newMinHash(a, 1), newMinHash(b, 1), jaccard(a, b)
			return (x.jaccard(&y) - exact) / math.Sqrt(exact*(1-exact)/minHashes)
		},
		"projection": func(a, b Vector) float64 {
			x, y, angle := planes.project(a), planes.project(b), math.Acos(cosine(a, b))
			return (math.Acos(x.cosine(&y)) - angle) / math.Sqrt(angle*(math.Pi-angle)/projections)
		},
	} {
		random := rand.New(rand.NewPCG(3, 0))
		var sum, squares float64
		for range trials {
			z := standardized(randomPair(random, 0.2+0.6*random.Float64()))
			sum, squares = sum+z, squares+z*z
		}
		t.Logf("%s: mean %.3f, variance %.3f", name, sum/trials, squares/trials)
		require.InDelta(t, 0, sum/trials, 4/math.Sqrt(trials), name)
		require.InDelta(t, 1, squares/trials, 4*math.Sqrt(2.0/trials), name)
	}
}

func TestEmptyVectorsAreLikeNothing(t *testing.T) {
	hash, sides := newMinHash(nil, 1), newHyperplanes(1).project(nil)
	require.Zero(t, hash.jaccard(&hash))
	require.Zero(t, sides.cosine(&sides))
	require.Zero(t, jaccard(nil, nil))
}

func jaccard(a, b Vector) float64 {
	return Paper{Jaccard: true}.similarity([]Vector{a, b}, Serial)(0, 0, Vector{{Key: 1}}, nil)[0]
}
