package engine

import (
	"slices"

	"shoal/cluster"
	"shoal/sampling"
)

const (
	// A step is a small share of a small graph, so that a burst cannot hide a
	// merge. Its share grows with the graph, where small steps cost the most.
	minStep       = 32
	maxStep       = 4 << 20
	minStepShare  = 1.0 / 32
	maxStepShare  = 1.0 / 2
	fullStepEdges = 512_000 // the size of graph at which the share is greatest

	// hurryBacklog is the backlog from which small graphs too put off most refinement.
	hurryBacklog = 1_000_000

	// A backlog of dwarfing times the graph will overturn its clusters anyway, so
	// one step takes most of it.
	dwarfing     = 8
	backlogShare = 0.75

	// A step may drop sweepBase edges, and two more for each event in it.
	sweepBase = 16 << 10

	// denseNeighbours is the median of distinct neighbours below which a sample
	// is too thin to be thinned further for the sake of cluster sizes.
	denseNeighbours = 32
)

// SmallGraph is the number of edges below which steps stay small, whatever the backlog.
const SmallGraph = fullStepEdges / 4

// StepRoom returns how many events Apply takes before it steps.
func (e *Engine) StepRoom() int { return e.stepRoom }

// Expect says about how many events are waiting to be applied.
func (e *Engine) Expect(events int) { e.backlog = events }

func (e *Engine) stepSize() int {
	if e.settings.Step > 0 {
		return e.settings.Step
	}
	edges := float64(e.sample.Len())
	// A graph that forgets is not dwarfed, and whole communities would come and go unseen.
	growth := float64(min(e.backlog, e.budget-e.sample.Len()))
	if edges >= SmallGraph && growth > dwarfing*edges && e.settings.Window == 0 {
		return min(int(backlogShare*growth), maxStep)
	}
	share := min(max(maxStepShare*edges*edges/fullStepEdges/fullStepEdges, minStepShare), maxStepShare)
	return min(max(int(share*edges), minStep), maxStep)
}

// Busy reports whether Step has work to do, even if no more events come.
func (e *Engine) Busy() bool {
	return e.stepEvents > 0 || e.sample.Sweeping() || e.graph.Unsettled() || e.sample.Len() > e.budget || e.content.busy()
}

// Step brings the clusters up to date and emits their changes. It also does one
// bounded portion of re-sampling, expiry, erasure and refinement.
func (e *Engine) Step() {
	limit := sweepBase + 2*e.stepEvents
	e.holdBudget(limit)
	e.sweep(limit)
	// A pending erasure is rebuilt from its removal after a restart, so that has to stay.
	if !e.sample.Erasing() || e.removals.Len() > sampling.MaxRemovals {
		for e.sample.Erasing() {
			e.sweep(limit)
		}
		e.removals.Trim(e.sample.Horizon(), e.streamTime)
	}
	e.flush()
	e.content.step(e.stepEvents)
	e.graph.Hurry(e.backlog >= hurryBacklog)
	e.graph.Settle(e.publish)
	for _, v := range e.graph.Departed() {
		if !e.content.holds(v) {
			e.release(v)
		}
	}
	e.content.releaseSilent()
	if e.sample.ReviewDue() {
		e.sample.Review(e.census(), e.budget)
	}
	e.stepEvents, e.stepRoom = 0, e.stepSize()
}

// Finish steps until nothing is left to do.
func (e *Engine) Finish() {
	for e.Busy() {
		e.Step()
	}
}

func (e *Engine) sweep(limit int) {
	for ; limit > 0 && (e.sample.Sweeping() || e.sample.Erasing()); limit -= sampling.SegmentSize {
		e.sample.Sweep(sampling.SegmentSize)
		e.pause()
	}
}

// holdBudget drops about limit edges at most from a sample that is over its budget.
// What is due to go anyway goes before the threshold is cut.
func (e *Engine) holdBudget(limit int) {
	for goal := max(e.budget, e.sample.Len()-limit); e.sample.Len() > goal; e.pause() {
		if !e.sample.Sweeping() && !e.sample.Cut(e.budget) {
			return
		}
		e.sample.Sweep(1)
	}
}

// census measures the clusters for the threshold (claims 5 and 6). The patent
// counts crowded clusters. The refined method counts the vertices in them, since
// a swarm of tiny clusters would otherwise pin the threshold at 1.
func (e *Engine) census() sampling.Census {
	census := sampling.Census{Floor: sampling.Threshold(e.settings.MinThreshold)}
	soft := cluster.SoftShare * float64(e.settings.MaxClusterSize)
	var clusters, vertices float64
	for size := range e.ClusterSizes() {
		if float64(size) >= soft {
			clusters, vertices = clusters+1, vertices+float64(size)
		}
	}
	if e.settings.Patent {
		census.Crowded = clusters / float64(max(1, e.graph.Clusters()))
	} else if census.Crowded = vertices / float64(max(1, e.graph.Vertices())); census.Crowded > 0.5 {
		census.Floor = max(census.Floor, e.Threshold()*denseNeighbours/sampling.Threshold(e.medianNeighbours()))
	}
	return census
}

// medianNeighbours estimates from evenly spread vertices.
func (e *Engine) medianNeighbours() int {
	counts := []int{1}
	for v := 0; v < e.names.list.Len(); v += 1 + e.names.list.Len()/4096 {
		if links := e.graph.Links(cluster.Vertex(v)); len(links) > 0 {
			counts = append(counts, max(1, len(links)-e.content.picksAround(cluster.Vertex(v))))
		}
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}
