package cluster

import (
	"math"
)

var (
	// refineShare is the share of a cluster's volume that must change before it is refined.
	refineShare = knob("RS", 0.05)
	// auditShare is the share of the whole graph that must change between audits.
	auditShare = knob("AS", 0.05)
	// A step may refine baseEffort links, and effortPerEdit more for each edge
	// that came or went. Clusters left waiting are first in the next step.
	baseEffort    = int(knob("BE", 200_000))
	effortPerEdit = int(knob("EE", 2))
	// crowdPrice is what one more member costs at the cap, in mean link weights.
	crowdPrice = knob("CP", 1)
)

// floodRepeats is the fewest repeats at which one pair can count as a flood.
const floodRepeats = 1000

// Settle ends a step: it repairs the clusters and calls emit for each change
// since the last one. The Change is reused between calls.
func (g *Graph) Settle(emit func(*Change)) {
	g.dismissBare()
	if !g.options.Patent && g.pairs > 0 {
		g.audit()
		g.setObjective()
		g.moveVertices()
		g.refineDue(baseEffort + effortPerEdit*g.edits)
	}
	g.mendTrees()
	g.publish(emit)
	if g.edits = 0; g.pairs == 0 {
		g.forgetWork()
	}
}

// Unsettled reports whether Settle has work to do even if nothing else changes.
func (g *Graph) Unsettled() bool { return g.Unpublished() || len(g.due) > 0 }

// Unpublished reports whether links or labels have changed since the last Settle.
func (g *Graph) Unpublished() bool { return g.edits > 0 || len(g.moved) > 0 }

// Departed returns the vertices that the last Settle found without a link.
func (g *Graph) Departed() []Vertex { return g.departed }

func (g *Graph) dismissBare() {
	g.departed = g.departed[:0]
	for _, v := range g.bare {
		if x := &g.vertices[v]; len(x.links) == 0 && g.label[v] != nowhere {
			g.uproot(v, g.label[v])
			g.relabel(v, nowhere)
			x.links, x.degree = nil, 0
			g.departed = append(g.departed, v)
		}
	}
	g.bare = g.bare[:0]
}

func (g *Graph) forgetWork() {
	for _, s := range g.due {
		g.clusters[s].due = false
	}
	g.due, g.restless = nil, nil
}

// soil notes that some of a cluster's weight has changed.
func (g *Graph) soil(s slot, weight float64) {
	c := &g.clusters[s]
	c.dirt += weight
	if !c.due && c.dirt > refineShare*g.loads[s].volume && !g.options.Patent {
		c.due = true
		g.due = append(g.due, s)
	}
}

// refineDue refines the clusters that were due when it began, until it has
// spent the given number of links.
func (g *Graph) refineDue(effort int) {
	done := 0
	for waiting := len(g.due); done < waiting && effort > 0; done++ {
		g.options.Pause()
		s := g.due[done]
		c := &g.clusters[s]
		c.due, c.dirt = false, 0
		if len(c.members) > 0 {
			effort -= g.refine(s)
			g.moveVertices()
		}
	}
	g.due = g.due[done:]
}

// audit reaches the clusters that no edge has touched. What chance predicts
// for them still shifts as the rest of the graph grows or shrinks.
func (g *Graph) audit() {
	share := g.drift / g.volume
	if share < auditShare {
		return
	}
	g.drift = 0
	if g.options.Resolution == 0 {
		g.estimateResolution()
	}
	g.soilAll(share * knob("AD", 0.25))
}

func (g *Graph) soilAll(share float64) {
	for s, l := range g.loads {
		if l.size > 0 {
			g.soil(slot(s), share*l.volume)
		}
	}
}

// SetResolution changes the resolution, or with 0 has it estimated, and makes every cluster due.
func (g *Graph) SetResolution(resolution float64) {
	if g.options.Resolution = resolution; resolution > 0 {
		g.resolution = resolution
	}
	g.soilAll(1)
}

func (g *Graph) setObjective() {
	// One pair repeated without end would inflate 2m until everyone else paid to
	// merge. It counts for at most a quarter as much as the rest of the graph.
	volume := g.volume
	if flood := g.repeats[g.heaviest]; flood.edges >= floodRepeats && g.pairs > 1 {
		volume = min(volume, 1.25*max(volume-2*flood.weight, 1e-9*volume))
	}
	maxSize := min(g.options.MaxSize, math.MaxInt32/2)
	soft := int(SoftShare * float64(maxSize))
	g.objective = objective{
		chance:  g.resolution / volume,
		price:   crowdPrice * volume / float64(2*g.pairs) / float64(2*(maxSize-soft)),
		soft:    int32(soft),
		maxSize: int32(maxSize),
	}
}

// estimateResolution finds the resolution at which modularity is the likelihood
// of a planted partition with today's rates of edges inside and between clusters
// (Newman, Phys. Rev. E 94, 052315).
func (g *Graph) estimateResolution() {
	var inside, expected float64
	for v := range g.vertices {
		if v%1024 == 0 {
			g.options.Pause()
		}
		for _, link := range g.vertices[v].links {
			if g.label[link.To] == g.label[v] {
				inside += float64(link.Weight)
			}
		}
	}
	for _, l := range g.loads {
		expected += l.volume * l.volume / g.volume
	}
	in, out := inside/expected, (g.volume-inside)/(g.volume-expected)
	if out > 0 && in > out {
		g.resolution = (in - out) / math.Log(in/out)
	}
}
