package cluster

import "math"

// How much refinement a graph gets. A small one stays in cache and can afford a
// lot; on a large one the work per edge falls to a constant.
const (
	// A cluster is due when a share of its volume has changed. The share grows
	// from the least to the most, which it reaches at lazyLinks.
	leastRefineShare = 0.02
	mostRefineShare  = 0.5
	lazyLinks        = 4_000_000

	// Each edge that comes or goes pays for refining one link, or for its part of
	// eagerEffort if that is more, but in a hurry for hurriedEffort at most.
	eagerEffort   = 4_000_000
	hurriedEffort = 8

	// Steps without edges refine idleStepEffort links each, until they have
	// covered the graph once and idleBaseEffort besides.
	idleStepEffort = 500_000
	idleBaseEffort = 2_000_000

	// Clusters are refined in batches of about batchLinks. A batch holds one cluster
	// in clustersPerPlan at most, so that its plans seldom touch the same one.
	batchLinks      = 100_000
	clustersPerPlan = 256

	// auditShare is the share of the whole graph that must change between audits,
	// and driftDirt how much of that counts against a cluster that was not touched.
	auditShare = 0.05
	driftDirt  = 0.25

	// maxBooked is how many times its own volume a graph's running totals can add
	// and subtract before their rounding matters.
	maxBooked = 1e8
)

// schedule decides which clusters are refined when. Those for which a step has
// no effort left are first in the next.
type schedule struct {
	due         []slot // oldest first
	refineShare float64
	idleEffort  int     // links left to refine until more edges come
	edits       int     // links and unlinks in this step
	drift       float64 // volume that came or went since the last audit
	booked      float64 // and before that, since the last recount
}

func (s *schedule) fit(links int) {
	s.refineShare = min(max(mostRefineShare*float64(links)/lazyLinks, leastRefineShare), mostRefineShare)
	s.idleEffort = links + idleBaseEffort
}

// soil notes that some of a cluster's weight has changed.
func (g *Graph) soil(s slot, weight float64) {
	if g.dirt[s] += weight; g.dirt[s] > g.schedule.refineShare*g.loads[s].volume && !g.options.Patent {
		g.dirt[s] = math.Inf(-1)
		g.schedule.due = append(g.schedule.due, s)
	}
}

func (g *Graph) soilAll(share float64) {
	g.schedule.fit(g.links)
	for s, l := range g.loads {
		if l.size > 0 {
			g.soil(slot(s), share*l.volume)
		}
	}
}

// Hurry has steps with edges leave more of their refinement to later ones.
func (g *Graph) Hurry(hurried bool) { g.hurried = hurried }

// refineDue refines the clusters that are due now, as far as the step's effort goes.
func (g *Graph) refineDue() {
	s := &g.schedule
	effort := min(idleStepEffort, s.idleEffort)
	if s.edits > 0 {
		perEdit := max(1, eagerEffort/g.links)
		if g.hurried {
			perEdit = min(perEdit, hurriedEffort)
		}
		effort = s.edits * perEdit
	}
	for waiting := len(s.due); waiting > 0 && effort > 0; {
		taken, links := g.takeBatch(s.due[:waiting], min(effort, batchLinks))
		s.due, waiting = s.due[taken:], waiting-taken
		g.options.Pause()
		spent := g.refine(g.batch, links)
		effort, s.idleEffort = effort-spent, s.idleEffort-spent
		g.moveVertices()
	}
	if s.edits > 0 {
		s.fit(g.links)
	}
}

// takeBatch puts the first of the due clusters in g.batch, until they have about so many links.
func (g *Graph) takeBatch(due []slot, limit int) (taken, links int) {
	g.batch = g.batch[:0]
	volume, perLink := 0.0, g.volume/float64(g.links)
	for _, s := range due {
		if taken, g.dirt[s] = taken+1, 0; g.loads[s].size > 0 {
			g.batch, volume = append(g.batch, s), volume+g.loads[s].volume
		}
		if volume >= float64(limit)*perLink || len(g.batch) > g.Clusters()/clustersPerPlan {
			break
		}
	}
	return taken, int(volume / perLink)
}

// audit reaches the clusters that no edge has touched. What chance predicts
// for them still shifts as the rest of the graph grows or shrinks.
func (g *Graph) audit() {
	if g.schedule.booked+g.schedule.drift > maxBooked*g.volume {
		g.recount()
	}
	share := g.schedule.drift / g.volume
	if share < auditShare {
		return
	}
	g.schedule.booked, g.schedule.drift = g.schedule.booked+g.schedule.drift, 0
	g.survey()
	g.soilAll(driftDirt * share)
}

// recount sums the degrees and volumes afresh, and counts that as a change of the
// whole graph. Beside a heavy edge that has gone, light ones were lost in rounding.
func (g *Graph) recount() {
	g.volume = 0
	for s := range g.clusters {
		g.loads[s].volume = 0
		for _, v := range g.clusters[s].members {
			degree := 0.0
			for _, link := range g.adjacency.of(v) {
				degree += float64(link.Weight)
			}
			g.vertices[v].degree = degree
			g.loads[s].volume += degree
		}
		g.volume += g.loads[s].volume
		g.options.Pause()
	}
	g.schedule.booked, g.schedule.drift = 0, g.volume
}
