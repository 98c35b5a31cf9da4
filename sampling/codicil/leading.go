package codicil

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// leadingEffort bounds the terms that LeadingTerms reads.
const leadingEffort = 1 << 17

// LeadingTerms returns up to n words that set a group apart, best first. A word
// scores p × log(p/q) for its share p of what the group says and q of what
// everyone says. Of a large group only the first members count.
func (l *Layer) LeadingTerms(members iter.Seq[Vertex], n int) []string {
	read := 0
	for v := range members {
		if l.Speaks(v) {
			l.countPosts(v)
			if read += int(l.authors[v].entries); read >= leadingEffort {
				break
			}
		}
	}
	bag, total := l.counted(), 0.0
	for _, count := range bag {
		total += float64(count.N)
	}
	l.ranking.reset(0)
	for _, count := range bag {
		p, q := float64(count.N)/total, float64(l.terms[count.Term].total)/float64(l.total)
		if p > q {
			l.ranking.add(count.Term, float32(p*math.Log(p/q)))
		}
	}
	best := l.ranking.best(n, nil)
	slices.SortFunc(best, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(l.Word(a.Key), l.Word(b.Key)))
	})
	words := make([]string, len(best))
	for i, e := range best {
		words[i] = l.Word(e.Key)
	}
	return words
}
