package codicil

import (
	"cmp"
	"math"
	"slices"
)

// TextChanges is what changed in a Layer's text between two calls of [Layer.Changes].
type TextChanges struct {
	total int64
	terms map[uint32]termCount
	bags  map[Vertex][]Bag
	picks map[Vertex]Vector
}

type termCount struct {
	word  string
	total int64
}

// Changes returns what has changed since the last call, and at first everything.
func (l *Layer) Changes() *TextChanges {
	changes := &TextChanges{l.total, map[uint32]termCount{}, map[Vertex][]Bag{}, map[Vertex]Vector{}}
	for number := range l.changedTerms.Drain {
		changes.terms[number] = termCount{l.terms[number].word, l.terms[number].total}
	}
	for v := range l.changedAuthors.Drain {
		var bags []Bag
		for _, slot := range l.authors[v].posts {
			bags = append(bags, l.posts.slots[slot].Bag)
		}
		changes.bags[v] = bags
	}
	for v := range l.changedPicks.Drain {
		changes.picks[v] = l.authors[v].picks
	}
	return changes
}

// Texts is a reader's copy of what each vertex has said, and whom it picked. It shares the
// bags and picks with the Layer, which never changes one. The zero value is empty.
type Texts struct {
	total int64 // occurrences of all terms
	terms []termCount
	bags  [][]Bag  // by vertex
	picks []Vector // by vertex
}

// Apply takes the next changes.
func (t *Texts) Apply(changes *TextChanges) {
	t.total = changes.total
	for number, term := range changes.terms {
		t.terms = reach(t.terms, number)
		t.terms[number] = term
	}
	for v, bags := range changes.bags {
		t.bags = reach(t.bags, v)
		t.bags[v] = bags
	}
	for v, picks := range changes.picks {
		t.picks = reach(t.picks, v)
		t.picks[v] = picks
	}
}

// Similarity returns the weight that their picks put between two vertices.
func (t *Texts) Similarity(a, b Vertex) float32 { return t.picked(a, b) + t.picked(b, a) }

func (t *Texts) picked(by, v Vertex) float32 {
	if int(by) >= len(t.picks) {
		return 0
	}
	return t.picks[by].at(v)
}

const (
	// leadingEffort bounds the terms that LeadingTerms reads.
	leadingEffort = 1 << 17
	// leastLift is how much more a group must use a word than the rest do. The
	// commonest words would otherwise lead on a slight excess.
	leastLift = 1.5
)

// LeadingTerms returns up to n words that set a group apart, best first. A word
// scores p × log(p/q) for its share p of what the group says and q of what
// everyone says. Of a large group only the first members count.
func (t *Texts) LeadingTerms(members []Vertex, n int) (words []string) {
	counts, total, read := map[uint32]float64{}, 0.0, 0
	for _, v := range members {
		if int(v) >= len(t.bags) || read >= leadingEffort {
			continue
		}
		for _, count := range slices.Concat(t.bags[v]...) {
			counts[count.Term] += float64(count.N)
			total, read = total+float64(count.N), read+1
		}
	}
	scores := map[string]float64{}
	for number, count := range counts {
		term, everyone := t.terms[number], float64(t.total)
		p, q := count/total, float64(term.total)/everyone
		if rest := (float64(term.total) - count) / (everyone - total); p > leastLift*rest {
			scores[term.word], words = p*math.Log(p/q), append(words, term.word)
		}
	}
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return words[:min(n, len(words))]
}
