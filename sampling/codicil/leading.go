package codicil

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Journal notes how a Layer's text changes, so that LeadingTerms can see what
// it was. Terms and vertices go by number: the sums come out right even where a
// number has changed hands since.
type Journal struct {
	total int64 // occurrences of all terms, at the start
	terms []formerTerm
	posts []postChange
}

// formerTerm is a term before its first change in a journal.
type formerTerm struct {
	number uint32
	total  int64
	word   string
}

type postChange struct {
	vertex  Vertex
	dropped bool
	bag     Bag
}

// Record ends the current journal, and begins an empty one in j.
func (l *Layer) Record(j *Journal) {
	*j = Journal{total: l.total}
	l.journal = j
	l.journals++
}

// noteTerm is called before a term's count changes.
func (c *Corpus) noteTerm(number uint32) {
	if t := &c.terms[number]; t.noted != c.journals {
		t.noted = c.journals
		c.journal.terms = append(c.journal.terms, formerTerm{number, t.total, t.word})
	}
}

func (j *Journal) notePost(post Post, dropped bool) {
	if j != nil {
		j.posts = append(j.posts, postChange{post.Vertex, dropped, post.Bag})
	}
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
//
// It answers as of the start of the journals, which are the latest ones, oldest first.
func (l *Layer) LeadingTerms(members []Vertex, n int, since ...*Journal) []string {
	l.countFormerPosts(members, since)
	terms, everyone := l.formerTerms(since)
	bag, total := l.counted(), 0.0
	for _, count := range bag {
		total += float64(count.N)
	}
	type scored struct {
		word  string
		score float64
	}
	var best []scored
	for i, count := range bag {
		p, q := float64(count.N)/total, float64(terms[i].total)/float64(everyone)
		if rest := float64(terms[i].total-int64(count.N)) / (float64(everyone) - total); p > leastLift*rest {
			s := scored{terms[i].word, p * math.Log(p/q)}
			at, _ := slices.BinarySearchFunc(best, s, func(a, b scored) int {
				return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.word, b.word))
			})
			best = slices.Insert(best, at, s)
			best = best[:min(n, len(best))]
		}
	}
	words := make([]string, len(best))
	for i, s := range best {
		words[i] = s.word
	}
	return words
}

// countFormerPosts counts the members' posts, and takes back those that came or went.
func (l *Layer) countFormerPosts(members []Vertex, since []*Journal) {
	changes := make(map[Vertex][]postChange, len(members))
	for _, v := range members {
		changes[v] = nil
	}
	for _, j := range since {
		for _, change := range j.posts {
			if list, member := changes[change.vertex]; member {
				changes[change.vertex] = append(list, change)
			}
		}
	}
	for read := 0; len(members) > 0 && read < leadingEffort; members = members[1:] {
		v := members[0]
		if l.Speaks(v) {
			l.countPosts(v)
			read += int(l.authors[v].entries)
		}
		for _, change := range changes[v] {
			sign := 2*oneIf(change.dropped) - 1
			read += sign * len(change.bag)
			for _, count := range change.bag {
				l.count(Count{count.Term, uint32(sign) * count.N})
			}
		}
	}
}

// formerTerms returns what each term of the bag being counted was, and the total of all terms.
func (c *Corpus) formerTerms(since []*Journal) (terms []formerTerm, total int64) {
	terms, total = make([]formerTerm, len(c.bag)), c.total
	for i, count := range c.bag {
		terms[i] = formerTerm{count.Term, c.terms[count.Term].total, c.terms[count.Term].word}
	}
	// Backwards, so that the oldest note of a term stays.
	for _, j := range slices.Backward(since) {
		for _, was := range slices.Backward(j.terms) {
			if place := c.terms[was.number].place; place > 0 {
				terms[place-1] = was
			}
		}
		total = j.total
	}
	return terms, total
}
