package cluster

import (
	"sync"

	"shoal/internal/flat"
)

// scratch is working memory that carries nothing from one step to the next.
// It is pooled so that thousands of small graphs do not each keep their own.
type scratch struct {
	reached   []Vertex
	round     []Vertex
	ordering  flat.Bits
	tally     tally
	region    *region
	batch     []slot
	plans     []plan
	founded   []slot
	touched   flat.Bits // slots that the batch has changed
	publisher publisher
}

var scratchPool = sync.Pool{New: func() any { return &scratch{region: newRegion()} }}

func (g *Graph) borrowScratch() { g.scratch = scratchPool.Get().(*scratch) }

func (g *Graph) returnScratch() {
	scratchPool.Put(g.scratch)
	g.scratch = nil
}

// Settle ends a step: it repairs the clusters and calls emit for each change
// since the last one. The Change is reused between calls.
func (g *Graph) Settle(emit func(*Change)) {
	g.borrowScratch()
	defer g.returnScratch()
	g.Flush()
	g.dismissBare()
	if !g.options.Patent && g.links > 0 {
		g.audit()
		g.setObjective()
		g.moveVertices()
		g.refineDue()
	}
	g.mendTrees()
	g.publish(emit)
	if g.schedule.edits = 0; g.links == 0 {
		g.forgetWork()
	}
}

// Unsettled reports whether Settle has work to do even if nothing else changes.
func (g *Graph) Unsettled() bool {
	return g.Unpublished() || len(g.schedule.due) > 0 && g.schedule.idleEffort > 0
}

// Unpublished reports whether links or labels have changed since the last Settle.
func (g *Graph) Unpublished() bool {
	return len(g.pending) > 0 || g.schedule.edits > 0 || len(g.moved) > 0
}

// Departed returns the vertices that the last Settle found without a link.
func (g *Graph) Departed() []Vertex { return g.departed }

func (g *Graph) dismissBare() {
	g.departed = g.departed[:0]
	for _, v := range g.bare {
		if x := &g.vertices[v]; len(g.adjacency.of(v)) == 0 && g.label[v] != nowhere {
			g.uproot(v, g.label[v])
			g.relabel(v, nowhere)
			x.degree = 0
			g.departed = append(g.departed, v)
		}
	}
	g.bare = g.bare[:0]
}

func (g *Graph) forgetWork() {
	clear(g.dirt)
	g.schedule, g.restless = schedule{}, nil
}
