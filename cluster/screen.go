package cluster

import (
	"math"
	"slices"
	"sync"

	"shoal/internal/flat"
)

// A long round is screened, a batch at a time: several cores find the vertices that would move, and
// give the others their slack. Only the former are then visited, in order, as in a short round.
const (
	leastScreened = 1024
	mostScreened  = 16 << 10
	// screenedShare keeps a batch to one vertex in so many, so that few are screened just before a neighbour moves.
	screenedShare = 32
	// screenJob is how many vertices a core takes at a time.
	screenJob = 256
)

// screening is what one job found.
type screening struct {
	movers []Vertex
	to     []slot // where each would go
	links  int
}

var weightsPool = sync.Pool{New: func() any { return new(flat.Accumulator) }}

// visitScreened is visitAll for a long batch.
func (m *mover) visitScreened(batch []Vertex) (moved bool) {
	jobs := (len(batch) + screenJob - 1) / screenJob
	if len(m.screenings) < jobs {
		m.screenings = flat.Extend(m.screenings, jobs)
	}
	m.parallel.each(jobs, len(batch)*m.ties()/m.partition.placed, func(job int) {
		m.screen(batch[job*screenJob:min((job+1)*screenJob, len(batch))], &m.screenings[job])
	})
	for _, s := range m.screenings[:jobs] {
		m.weights.Fit(len(m.partition.loads))
		m.budget -= s.links
		for start := 0; start < len(s.movers); start += prefetchBatch {
			end := min(start+prefetchBatch, len(s.movers))
			m.prefetchMoves(s.movers[start:end], s.to[start:end])
			for _, v := range s.movers[start:end] {
				moved = m.visit(v) || moved
			}
		}
	}
	return moved
}

// screen changes nothing but the slack of its own vertices.
func (m *mover) screen(vertices []Vertex, result *screening) {
	weights := weightsPool.Get().(*flat.Accumulator)
	defer weightsPool.Put(weights)
	weights.Fit(len(m.partition.loads))
	s := screening{movers: result.movers[:0], to: result.to[:0]}
	for batch := range slices.Chunk(vertices, prefetchBatch) {
		m.prefetchChoices(batch, weights)
		for _, v := range batch {
			if c := m.choose(v, weights); c.moves || c.scattered {
				s.movers, s.to = append(s.movers, v), append(s.to, c.to)
			} else {
				m.slack[v], s.links = c.slack, s.links+c.links
			}
		}
	}
	*result = s
}

// prefetchChoices loads what choose will read: links, the neighbours' labels, and their clusters' sums.
func (m *mover) prefetchChoices(batch []Vertex, weights *flat.Accumulator) {
	var buffer [prefetchLinks]Vertex
	label, loads, sum := m.partition.label, m.partition.loads, uint32(0)
	neighbours := m.partition.prefetchLabels(m.store, batch, buffer[:0])
	for _, u := range neighbours {
		sum += uint32(loads[label[u]].Size) + weights.Warm(label[u])
	}
	keepLoads(sum)
}

// prefetchMoves loads what it takes to weigh some vertices again and to move them.
func (m *mover) prefetchMoves(batch []Vertex, to []slot) {
	var buffer [prefetchLinks]Vertex
	p, sum := m.partition, uint32(0)
	for _, u := range p.prefetchLabels(m.store, batch, buffer[:0]) {
		sum += uint32(p.loads[p.label[u]].Size) + m.weights.Warm(p.label[u]) + math.Float32bits(m.slack[u])
	}
	for i, v := range batch {
		sum += uint32(len(p.members[p.label[v]])+len(p.members[to[i]])) + p.vertices[v].position
	}
	for i, v := range batch {
		if from := p.members[p.label[v]]; len(from) > 0 {
			sum += uint32(from[p.vertices[v].position]) + p.vertices[from[len(from)-1]].position
		}
		if into := p.members[to[i]]; len(into) > 0 {
			sum += uint32(into[len(into)-1])
		}
	}
	keepLoads(sum)
}
