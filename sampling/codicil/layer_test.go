package codicil

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// ledger is a Host that counts every pick it is given.
type ledger struct {
	t     *testing.T
	picks map[Edge]int
	held  map[Vertex]bool
	links []Edge
}

func newLayer(t *testing.T, fusion Fusion, links []Edge) (*Layer, *ledger) {
	host := &ledger{t, map[Edge]int{}, map[Vertex]bool{}, links}
	fusion.Weighting.SoftIDF = true
	return NewLayer(fusion, host), host
}

func (h *ledger) Link(a, b Vertex, weight float32) {
	require.True(h.t, h.held[a] && h.held[b] && a != b && weight > 0)
	h.picks[Edge{a, b, weight}]++
}

func (h *ledger) Unlink(a, b Vertex, weight float32) {
	require.Equal(h.t, 1, h.picks[Edge{a, b, weight}])
	delete(h.picks, Edge{a, b, weight})
}

func (h *ledger) Neighbors(v Vertex) iter.Seq[Vertex] {
	var neighbors []Vertex
	for e := range h.picks {
		if e.A == v || e.B == v {
			neighbors = append(neighbors, e.A+e.B-v)
		}
	}
	slices.Sort(neighbors)
	return slices.Values(slices.Compact(neighbors))
}

func (h *ledger) Links() Links {
	return Links{len(h.links), len(h.held), uint64(len(h.links))}
}

func (h *ledger) SampleLinks(int) []Edge { return slices.Clone(h.links) }
func (h *ledger) Release(v Vertex)       { require.True(h.t, h.held[v]); delete(h.held, v) }
func (h *ledger) PostChanged(uint32)     {}
func (h *ledger) AuthorChanged(Vertex)   {}

func (l *Layer) say(v Vertex, key uint64, time int64, text string) {
	l.host.(*ledger).held[v] = true
	l.Insert(Post{v, key, time, l.Read([]byte(text))})
}

func (l *Layer) drain() {
	for l.Step(100, Serial); l.Backlog() > 0; {
		l.Step(100, Serial)
	}
}

// requireRecount derives from the posts and picks everything that the layer keeps running.
func requireRecount(t *testing.T, l *Layer, host *ledger) {
	totals, authorCount, entries := map[string]int64{}, map[Vertex]bool{}, 0
	for _, post := range l.Posts() {
		for _, count := range post.Bag {
			totals[l.Word(count.Term)] += int64(count.N)
			authorCount[post.Vertex] = true
			entries++
		}
	}
	require.Equal(t, authorCount, host.held)
	require.Equal(t, [2]int{len(authorCount), entries}, [2]int{l.authorCount, l.entries})

	indexed, picks := map[Edge]int{}, map[Edge]int{}
	for word, term := range l.numbers {
		require.Equal(t, totals[word], l.terms[term].total)
		require.True(t, totals[word] > 0 || len(l.postings[term]) > 0)
		for _, e := range l.postings[term] {
			indexed[Edge{e.Key, term, e.Weight}]++
		}
	}
	for v := range Vertex(len(l.authors)) {
		require.Equal(t, authorCount[v], len(l.Vector(v)) > 0)
		for _, e := range l.Vector(v) {
			indexed[Edge{v, e.Key, e.Weight}]--
		}
		for _, e := range l.Author(v).Picks {
			require.True(t, authorCount[v] && authorCount[e.Key])
			picks[Edge{v, e.Key, e.Weight}]++
		}
	}
	maps.DeleteFunc(indexed, func(_ Edge, count int) bool { return count == 0 })
	require.Empty(t, indexed)
	require.Equal(t, picks, host.picks)
}

func TestLayerAgreesWithARecount(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		l, host := newLayer(t, Fusion{Neighbors: 4, Weighting: Weighting{TopTerms: 5}}, nil)
		for now := range int64(1200) {
			v, key := Vertex(random.IntN(40)), random.Uint64N(150)
			switch random.IntN(12) {
			case 0:
				l.Erase(v, now-20, now)
			case 1:
				l.Remove(key, now)
			case 2:
				if oldest, found := l.Oldest(); found {
					for _, post := range l.Posts() {
						require.True(t, post.Bag == nil || post.Time >= oldest)
					}
					l.DropOldest()
				}
			case 3:
				l.Step(random.IntN(10), Serial)
				requireRecount(t, l, host)
			default:
				l.Remove(key, now)
				l.say(v, key, now-random.Int64N(50), fmt.Sprintf("g%d w%d w%d", v%4, random.IntN(30), random.IntN(300)))
			}
		}

		l.progress.Unit = 0 // sets off a sweep
		l.drain()
		for v := range host.held {
			picks := l.Author(v).Picks
			require.True(t, len(picks) == 4 || kthCosine(l.Corpus, v, len(picks)+1) == 0)
			for _, e := range picks {
				require.GreaterOrEqual(t, cosine(l.Vector(v), l.Vector(e.Key)), kthCosine(l.Corpus, v, len(picks))-1e-6)
			}
		}

		for _, found := l.Oldest(); found; _, found = l.Oldest() {
			l.DropOldest()
		}
		l.drain()
		requireRecount(t, l, host)
		require.Zero(t, l.Size())
	}
}

func TestEarlyVerticesPickLaterOnes(t *testing.T) {
	l, _ := newLayer(t, Fusion{Neighbors: 1}, nil)
	l.say(0, 0, 0, "sea fish boat")
	l.say(1, 0, 0, "sea hill")
	l.drain()
	require.Equal(t, "b", keys(l.Author(0).Picks))
	l.say(2, 0, 0, "sea fish boat")
	l.drain()
	require.Equal(t, "c", keys(l.Author(0).Picks))
}

func TestAVertexThatChangesTheSubjectIsDropped(t *testing.T) {
	l, _ := newLayer(t, Fusion{Neighbors: 20}, nil)
	for v := range Vertex(20) {
		l.say(v, uint64(v)+1, 0, []string{"the sea boat tide", "the hill boot path"}[v%2]+fmt.Sprint(" ", v))
	}
	l.drain()
	l.Remove(1, 0)
	l.say(0, 1, 0, "the hill boot path")
	l.drain()
	require.Len(t, l.Author(2).Picks, 18)
	require.Zero(t, l.Author(2).Picks.at(0))
}

func TestAVertexKeepsOnlyItsLatestTerms(t *testing.T) {
	l, _ := newLayer(t, Fusion{Neighbors: 1}, nil)
	for i := range int64(MaxVertexTerms) {
		l.say(0, 0, i, fmt.Sprintf("a%d b%d", i, i))
	}
	l.drain()
	oldest, _ := l.Oldest()
	require.EqualValues(t, MaxVertexTerms/2, oldest)
	require.Equal(t, MaxVertexTerms, l.Words())
}

func TestTextWeighsAsMuchAsItAgreesWithTheLinks(t *testing.T) {
	const vertices, groups, degree = 1000, 10, 8
	random := rand.New(rand.NewPCG(1, 0))
	var links []Edge
	for i := range Vertex(vertices * degree / 2) {
		v := i % vertices
		links = append(links, Edge{v, (v + groups*(1+random.Uint32N(vertices/groups-1))) % vertices, 3})
	}
	links[0].Weight = 1e9
	weight := func(fusion Fusion, texts []string) float64 {
		l, _ := newLayer(t, fusion, links)
		for v, text := range texts {
			l.say(Vertex(v), 0, 0, text)
		}
		l.Step(0, Serial)
		return l.Progress().Unit / (3 * degree)
	}
	texts := topicTexts(vertices, 1)
	require.Greater(t, weight(Fusion{Neighbors: 5}, texts), 0.85)
	random.Shuffle(vertices, func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	require.Less(t, weight(Fusion{Neighbors: 5}, texts), 0.4)
	require.Less(t, weight(Fusion{Neighbors: 5}, slices.Repeat([]string{"hello"}, vertices)), 0.05)
	require.InDelta(t, 2, weight(Fusion{Neighbors: 5, Weight: 2}, texts), 1e-9)
}

func TestLeadingTermsSetAGroupApart(t *testing.T) {
	var texts Texts
	l, _ := newLayer(t, Fusion{Neighbors: 1}, nil)
	for v, text := range []string{"the sea the #sail", "the sea", "the hill", "the the rock"} {
		l.say(Vertex(v), 0, 0, text)
	}
	texts.Apply(l.Changes())
	require.Equal(t, []string{"sea", "#sail"}, texts.LeadingTerms([]Vertex{0, 1, 99}, 5))
	l.say(0, 0, 0, "the the the")
	texts.Apply(l.Changes())
	require.Equal(t, []string{"sea", "#sail"}, texts.LeadingTerms([]Vertex{0, 1}, 5), "a word that all use is no mark, though it is used a little more")
}
