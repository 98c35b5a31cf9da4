package granularity

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"shoal/cluster"
)

const (
	// maxSweeps bounds the passes of one polish.
	maxSweeps = 8
	// heat is the first temperature of annealing, as a share of a node's degree.
	// It frees the nodes at the borders and leaves the parts standing.
	heat = 0.1
)

// partition puts a graph's nodes in parts.
type partition struct {
	*graph
	resolution float64
	maxSize    int
	label      labels
	parts      []load
	tally      *tally
}

func newPartition(g *graph, label labels, resolution float64, maxSize int) *partition {
	p := &partition{graph: g, resolution: resolution, maxSize: maxSize, label: label, parts: make([]load, label.count())}
	for node, part := range label {
		if part != none {
			p.parts[part].add(g.loads[node], 1)
		}
	}
	p.tally = &tally{weight: make([]float64, len(p.parts)+1)} // one more for splitOff
	return p
}

func (p *partition) clone() *partition {
	twin := *p
	twin.label, twin.parts = slices.Clone(p.label), slices.Clone(p.parts)
	return &twin
}

func (p *partition) move(to int32, nodes ...cluster.Vertex) {
	for _, node := range nodes {
		p.parts[p.label[node]].add(p.loads[node], -1)
		p.parts[to].add(p.loads[node], 1)
		p.label[node] = to
	}
}

// choose returns the best neighbouring part with room for one node, or for all of
// a part, and the weight that moving there gains. Without one it returns none.
func (p *partition) choose(nodes ...cluster.Vertex) (to int32, gain float64) {
	var moving load
	for _, node := range nodes {
		moving.add(p.loads[node], 1)
		p.tally.add(p.links[node], p.label)
	}
	from, chance, stay := p.label[nodes[0]], p.resolution*moving.volume/p.volume, 0.0
	if p.parts[from].size > moving.size {
		stay = p.tally.weight[from] - chance*(p.parts[from].volume-moving.volume)
	}
	to, gain = none, math.Inf(-1)
	for _, other := range p.tally.reached {
		lead := p.tally.weight[other] - chance*p.parts[other].volume - stay
		if other != from && lead > gain && p.parts[other].size+moving.size <= p.maxSize {
			to, gain = other, lead
		}
	}
	p.tally.reset()
	return to, gain
}

// reduce merges all but the k largest parts, smallest first, each into its best neighbour.
func (p *partition) reduce(k int) {
	members := p.label.members()
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.parts[a].size, p.parts[b].size) })
	for _, from := range order[:max(0, len(order)-k)] {
		if to, _ := p.choose(members[from]...); to != none {
			p.move(to, members[from]...)
			members[to] = append(members[to], members[from]...)
		}
	}
}

// polish moves single nodes between the parts, and empties none.
func (p *partition) polish() {
	for range maxSweeps {
		moves := 0
		for node, from := range p.label {
			if from == none || p.parts[from].size == p.loads[node].size {
				continue
			}
			if to, gain := p.choose(cluster.Vertex(node)); gain > 0 {
				p.move(to, cluster.Vertex(node))
				moves++
			}
		}
		if moves <= len(p.label)/200 {
			return
		}
	}
}

// anneal moves each node to a neighbouring part drawn by its gain, in sweeps
// that grow colder. The borders between parts can thus drift to better places
// than single improving moves would reach.
func (p *partition) anneal(sweeps int, random *rand.Rand) {
	var odds []float64
	for sweep := range sweeps {
		temperature := heat * float64(sweeps-sweep) / float64(sweeps)
		for node, from := range p.label {
			own := p.loads[node]
			if from == none || p.parts[from].size == own.size {
				continue
			}
			p.parts[from].add(own, -1)
			p.tally.add(p.links[node], p.label)
			odds = odds[:0]
			sum := 0.0
			for _, part := range p.tally.reached {
				if p.parts[part].size+own.size <= p.maxSize {
					gain := p.tally.weight[part]/own.volume - p.resolution*p.parts[part].volume/p.volume
					sum += math.Exp(min(gain/temperature, 700))
				}
				odds = append(odds, sum)
			}
			if sum > 0 {
				drawn, _ := slices.BinarySearch(odds, sum*(1-random.Float64()))
				p.label[node] = p.tally.reached[drawn]
			}
			p.parts[p.label[node]].add(own, 1)
			p.tally.reset()
		}
	}
}

// splitOff makes a new part of one group of another labelling. It reports false,
// and leaves p of no use, if that empties a part.
func (p *partition) splitOff(other labels, group int32) bool {
	p.parts = append(p.parts, load{})
	for node, from := range p.label {
		if other[node] == group {
			if p.move(int32(len(p.parts)-1), cluster.Vertex(node)); p.parts[from].size == 0 {
				return false
			}
		}
	}
	return true
}

// mergeBestPair reports whether any two parts could merge.
func (p *partition) mergeBestPair() bool {
	var leavers []cluster.Vertex
	into, best := int32(none), math.Inf(-1)
	for _, nodes := range p.label.members() {
		if len(nodes) > 0 {
			if to, gain := p.choose(nodes...); gain > best {
				leavers, into, best = nodes, to, gain
			}
		}
	}
	p.move(into, leavers...)
	return into != none
}

// modularity leaves out the edges within nodes, which no partition can cut.
func (p *partition) modularity() float64 {
	q := 0.0
	for node, links := range p.links {
		for _, link := range links {
			if p.label[link.To] == p.label[node] {
				q += float64(link.Weight)
			}
		}
	}
	for _, part := range p.parts {
		q -= p.resolution * part.volume * part.volume / p.volume
	}
	return q / p.volume
}
