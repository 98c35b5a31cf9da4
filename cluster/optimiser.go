package cluster

import (
	"math"
	"math/rand/v2"

	"shoal/internal/flat"
	"shoal/internal/leiden"
)

// optimiser is the default method. It raises modularity by local repairs: it moves the
// vertices near what changed, and refines the clusters that have changed enough.
type optimiser struct {
	*forest
	null      nullModel
	objective leiden.Objective // of this step
	schedule  schedule
	mover     mover
	refiner   refiner

	// A small graph that has changed much is refined once more when it comes to rest. Its
	// last few edges can decide its shape: a clique has communities until it is complete.
	owesLastPass bool
}

func newOptimiser(f *forest, resolution *resolution, options Options) *optimiser {
	o := &optimiser{forest: f}
	o.null = nullModel{store: f.store, partition: f.partition, resolution: resolution}
	o.schedule = schedule{partition: f.partition}
	o.mover = mover{forest: f, schedule: &o.schedule, objective: &o.objective}
	o.refiner = refiner{mover: &o.mover, parallel: options.Parallel, random: rand.New(rand.NewPCG(options.Seed, 0))}
	return o
}

func (o *optimiser) edgeQueued(_, _ Vertex, _ float32) {}

func (o *optimiser) linkChanged(v, neighbour Vertex, was, now float32) {
	label := o.partition.label
	if len(o.mover.slack) < len(label) {
		o.mover.slack = flat.Extend(o.mover.slack, len(label))
	}
	o.schedule.markDirty(label[v], o.null.reweigh(v, was, now))
	used := float32(math.Abs(float64(now - was)))
	if (label[neighbour] == label[v]) == (now > was) {
		used *= -0.5 // the change favours the cluster that v is in
	}
	o.mover.useSlack(v, used)
	if now == 0 && len(o.store.of(v)) == 0 {
		o.mover.activate(v) // so that it keeps no slack for its return
	}
}

func (o *optimiser) repair(edits int) {
	links := o.store.links
	if links == 0 {
		o.mend(o.splitOff)
		o.forgetWork()
		return
	}
	if edits > 0 {
		o.schedule.fit(links)
	}
	if o.null.stale() {
		// What the null model expects of a cluster shifts as the rest of the graph grows or shrinks.
		o.schedule.markAllDirty(distantShare * o.null.renew())
		o.owesLastPass = links <= smallLinks
	} else if edits == 0 && o.owesLastPass {
		o.null.renew()
		o.schedule.markAllDirty(1)
		o.owesLastPass = false
	}
	o.objective = o.null.objective()
	o.refiner.budget, o.mover.budget = o.schedule.budget(edits, links)
	o.mover.run()
	spent := o.refiner.run()
	o.mend(o.splitOff)
	for o.mover.run() { // a split may have left a vertex alone
		o.mend(o.splitOff)
	}
	if o.mover.budget <= 0 {
		// Beside weights many orders of magnitude greater a gain can be rounding, and moves can go in a circle.
		spent += stepLinks / 4
	}
	if edits == 0 {
		o.schedule.idleLinks -= spent
	}
}

func (o *optimiser) splitOff(part []Vertex, to slot) {
	from := o.partition.label[part[0]]
	for _, v := range part {
		o.partition.move(v, to)
	}
	o.schedule.markDirty(to, o.partition.loads[to].Volume)
	o.schedule.markDirty(from, o.partition.loads[to].Volume)
}

// forgetWork starts an empty graph afresh.
func (o *optimiser) forgetWork() {
	o.null.volume, o.null.changed, o.null.summed = 0, 0, 0
	o.schedule = schedule{partition: o.partition}
	o.mover.slack, o.mover.active, o.refiner.large, o.owesLastPass = nil, nil, nil, false
}

func (o *optimiser) busy() bool {
	waiting := len(o.schedule.due) > 0 || len(o.mover.active) > 0
	return o.owesLastPass || o.refiner.large != nil || waiting && o.schedule.idleLinks > 0
}

func (o *optimiser) restored() {
	o.mover.slack = make([]float32, len(o.partition.label))
	for v := range o.partition.label {
		for _, link := range o.store.of(Vertex(v)) {
			o.null.outliers.observe(0, link.Weight)
		}
	}
	o.null.outliers.review(o.store.links / 2)
	o.null.recount()
	o.schedule.fit(o.store.links)
	if o.store.links > 0 {
		o.null.estimate()
	}
}

func (o *optimiser) reconsider() {
	o.schedule.fit(o.store.links)
	o.schedule.markAllDirty(1)
}
