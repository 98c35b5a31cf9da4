package view

import (
	"cmp"
	"strconv"

	"shoal/cluster"
	"shoal/internal/flat"
)

// listLength is the length of an answer's lists of ties and leading members.
const listLength = 10

// ties sums weights by cluster.
type ties map[slot]weights

func (t ties) add(there slot, w weights) { t[there] = t[there].plus(w, 1) }

func (t ties) volume() (volume float64) {
	for _, w := range t {
		volume += w.sum()
	}
	return volume
}

// tiesOf returns what a vertex is tied to at a level.
func (s *state) tiesOf(level int, x cluster.Vertex) ties {
	t := ties{}
	for to, weight := range s.neighbours(x).All {
		t.add(s.levels[level].of(to), s.byKind(x, to, weight))
	}
	for there, weight := range s.votes(level, x) {
		t.add(there, weights{votes: weight})
	}
	return t
}

// heaviest returns the limit clusters with the most weight, leaving one out.
func (t ties) heaviest(m *membership, except slot, limit int) []Tie {
	best := flat.NewShortlist(limit, func(a, b slot) int {
		return cmp.Or(cmp.Compare(t[b].sum(), t[a].sum()), cmp.Compare(m.clusters[a].ID, m.clusters[b].ID))
	})
	for there := range t {
		if there != except && there != noSlot {
			best.Offer(there)
		}
	}
	list := []Tie{}
	for _, there := range best.Sorted() {
		c, w := m.clusters[there], t[there]
		list = append(list, Tie{c.ID, c.Size, shown(w.sum()), shown(w.edges), shown(w.text), shown(w.votes)})
	}
	return list
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return shown(part / whole)
}

// shown rounds a weight to the precision at which links are kept, so that 0.1
// does not come back as 0.10000000149.
func shown(weight float64) float64 {
	var digits [16]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], weight, 'g', 7, 64)), 64)
	return rounded
}

// weighted is a vertex with a weight to rank it by.
type weighted struct {
	vertex cluster.Vertex
	weight float64
}

func heavierFirst(a, b weighted) int {
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return cmp.Compare(a.vertex, b.vertex)
}

// bestConnected returns the limit vertices with the most neighbours, best first.
func (s *state) bestConnected(vertices []cluster.Vertex, limit int) (chosen []cluster.Vertex) {
	best := flat.NewShortlist(limit, heavierFirst)
	for _, x := range vertices {
		best.Offer(weighted{x, float64(s.degree(x))})
	}
	for _, w := range best.Sorted() {
		chosen = append(chosen, w.vertex)
	}
	return chosen
}
