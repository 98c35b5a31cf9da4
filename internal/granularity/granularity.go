// Package granularity cuts a finished graph into a requested number of clusters.
package granularity

import (
	"cmp"
	"context"
	"math"
	"slices"

	"shoal/cluster"
)

const (
	// probes bounds the resolutions tried.
	probes = 14
	// dustShare is the share of a wanted cluster's mean size below which one
	// does not count towards the number.
	dustShare = 0.05
	// sweeps bounds the passes of vertex moves over a candidate.
	sweeps = 8
)

// Fit returns the cluster of each vertex below count, or 0, for about k clusters
// of at most maxSize vertices. Parts of the graph that no edge joins stay apart.
// It changes the resolution of g, and calls settle to bring g to rest.
//
// It looks for the resolution that gives k sizeable clusters. Each clustering on
// the way that has at least k is reduced to k, and the one with the highest
// modularity wins. Merging alone would keep the mistakes of a fine clustering,
// and the resolution alone may skip k or spend it on crumbs.
func Fit(ctx context.Context, g *cluster.Graph, count, k, maxSize int, settle func()) ([]cluster.ID, error) {
	var best *partition
	low, high, resolution := 0.0, math.Inf(1), g.Resolution()
	for probe := 1; ctx.Err() == nil; probe++ {
		p := newPartition(g, count, maxSize)
		found := p.sizeable(k)
		if found >= k {
			high = resolution
		} else {
			low = resolution
		}
		last := found == k || probe == probes || high < 1.05*low
		if found >= k || last && best == nil {
			p.reduce(k)
			p.polish(max(1, resolution))
			if best == nil || p.modularity() > best.modularity() {
				best = p
			}
		}
		if last {
			return best.ids(), nil
		}
		if resolution = math.Sqrt(low * high); low == 0 || math.IsInf(high, 1) {
			// The number of clusters grows roughly in step with the resolution.
			step := min(8, max(1.25, float64(max(found, k))/float64(max(1, min(found, k)))))
			if resolution = low * step; low == 0 {
				resolution = high / step
			}
		}
		g.SetResolution(resolution)
		settle()
	}
	return nil, ctx.Err()
}

// partition is a copy of a graph's clusters, numbered from 0.
type partition struct {
	graph   *cluster.Graph
	maxSize int
	label   []int32 // by vertex; -1 for none
	degree  []float64
	parts   []part
	volume  float64

	toward  []float64 // by part; zero between calls of choose
	reached []int32
}

type part struct {
	members []cluster.Vertex // kept up until polish
	size    int
	volume  float64
}

func newPartition(g *cluster.Graph, count, maxSize int) *partition {
	p := &partition{graph: g, maxSize: maxSize, label: slices.Repeat([]int32{-1}, count), degree: make([]float64, count)}
	for _, members := range g.All() {
		next := part{members: slices.Clone(members), size: len(members)}
		for _, v := range members {
			p.label[v] = int32(len(p.parts))
			for _, link := range g.Links(v) {
				p.degree[v] += float64(link.Weight)
			}
			next.volume += p.degree[v]
		}
		p.parts, p.volume = append(p.parts, next), p.volume+next.volume
	}
	p.toward = make([]float64, len(p.parts))
	return p
}

func (p *partition) sizeable(k int) (count int) {
	for _, part := range p.parts {
		if float64(part.size) >= dustShare*float64(p.graph.Vertices())/float64(k) {
			count++
		}
	}
	return count
}

// reduce merges all but the k largest parts, smallest first, each into the
// neighbour with which modularity loses least.
func (p *partition) reduce(k int) {
	order := make([]int32, len(p.parts))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(p.parts[a].size, p.parts[b].size) })
	for _, from := range order[:max(0, len(order)-k)] {
		group := p.parts[from]
		if to, _ := p.choose(group.members, from, group.volume, 1); to != from {
			p.move(group.members, from, to, group.volume)
			p.parts[to].members, p.parts[from].members = append(p.parts[to].members, group.members...), nil
		}
	}
}

// polish moves single vertices between the parts, and empties none.
func (p *partition) polish(resolution float64) {
	for range sweeps {
		moves := 0
		for v, from := range p.label {
			if from < 0 || p.parts[from].size == 1 {
				continue
			}
			vertex := []cluster.Vertex{cluster.Vertex(v)}
			if to, gain := p.choose(vertex, from, p.degree[v], resolution); gain > 0 {
				p.move(vertex, from, to, p.degree[v])
				moves++
			}
		}
		if moves <= len(p.label)/1000 {
			return
		}
	}
}

// choose returns the best neighbouring part with room for a group, and what it
// gains over staying. Without such a part it returns from.
func (p *partition) choose(group []cluster.Vertex, from int32, volume, resolution float64) (to int32, gain float64) {
	for _, v := range group {
		for _, link := range p.graph.Links(v) {
			other := p.label[link.To]
			if p.toward[other] == 0 {
				p.reached = append(p.reached, other)
			}
			p.toward[other] += float64(link.Weight)
		}
	}
	chance := resolution * volume / p.volume
	stay := p.toward[from] - chance*(p.parts[from].volume-volume)
	to, gain = from, math.Inf(-1)
	for _, other := range p.reached {
		lead := p.toward[other] - chance*p.parts[other].volume - stay
		if other != from && lead > gain && p.parts[other].size+len(group) <= p.maxSize {
			to, gain = other, lead
		}
		p.toward[other] = 0
	}
	p.reached = p.reached[:0]
	return to, gain
}

func (p *partition) move(group []cluster.Vertex, from, to int32, volume float64) {
	for _, v := range group {
		p.label[v] = to
	}
	p.parts[from].size -= len(group)
	p.parts[from].volume -= volume
	p.parts[to].size += len(group)
	p.parts[to].volume += volume
}

func (p *partition) modularity() float64 {
	q := 0.0
	for v, label := range p.label {
		for _, link := range p.graph.Links(cluster.Vertex(v)) {
			if p.label[link.To] == label {
				q += float64(link.Weight) / p.volume
			}
		}
	}
	for _, part := range p.parts {
		q -= part.volume * part.volume / (p.volume * p.volume)
	}
	return q
}

// ids numbers the parts from 1, in order of their first vertex.
func (p *partition) ids() []cluster.ID {
	ids, numbers, next := make([]cluster.ID, len(p.label)), make([]cluster.ID, len(p.parts)), cluster.ID(1)
	for v, label := range p.label {
		if label < 0 {
			continue
		}
		if numbers[label] == 0 {
			numbers[label] = next
			next++
		}
		ids[v] = numbers[label]
	}
	return ids
}
