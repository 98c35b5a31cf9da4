package cluster

import "shoal/internal/flat"

// SoftShare is the share of the size cap from which a cluster counts as crowded.
const SoftShare = 0.8

// load is how much of the graph a vertex, group or cluster holds.
type load struct {
	volume float64 // summed degree
	size   int32
}

func (l *load) add(other load)    { l.volume += other.volume; l.size += other.size }
func (l *load) remove(other load) { l.volume -= other.volume; l.size -= other.size }

// objective is modularity, less a price on crowding, in units of edge weight.
// Putting A and B together gains
//
//	weight(A,B) − resolution × vol(A) × vol(B) / 2m − crowding(A,B)
//
// which is the patent's merge rule with the count that chance predicts.
type objective struct {
	chance     float64 // resolution / 2m
	price      float64 // per squared member above soft
	meanDegree float64
	tollScale  float64
	soft       int32
	maxSize    int32
}

// cost is what putting a and b together must earn in weight to break even.
func (o *objective) cost(a, b load) float64 {
	cost := o.chance * a.volume * b.volume
	if over := float64(a.size + b.size - o.soft); over > 0 {
		overA, overB := float64(max(0, a.size-o.soft)), float64(max(0, b.size-o.soft))
		cost += o.price * (over*over - overA*overA - overB*overB)
	}
	return cost
}

// A move or merge must gain more than a toll on the vertices whose cluster ID it
// changes: renaming 1% of all vertices has to raise modularity by twice the toll,
// in percent of itself. That about halves churn. A split is free: merges made
// while the graph was sparse turn on an edge or two, and a toll would keep them for ever.
const (
	vertexToll = 0.045
	groupToll  = 0.013
	// A light vertex counts for at most this many times its own degree, or it could never move.
	maxTollDegrees = 10
	// noise is the share of a node's degree below which a gain may be rounding.
	noise = 1e-9
)

// choice compares where a vertex or group is with the best other cluster. Both
// gains are against standing alone.
type choice struct {
	to         uint32 // nowhere if no other cluster gains
	gain, stay float64
}

// upheaval weighs the vertices that get another cluster ID if node goes from one
// cluster to another. The larger side keeps its ID, so they may be the others.
func (o *objective) upheaval(node, from, to load) float64 {
	renamed := min(node.size, from.size-node.size+to.size)
	return o.tollScale * min(float64(renamed)*o.meanDegree, maxTollDegrees*node.volume)
}

// decide returns the best change for a node, nowhere for standing alone, and its
// gain after the toll. It is worth making if that is positive.
func (o *objective) decide(t *tally, loads []load, own uint32, node load) (to uint32, net float64) {
	c, toll := o.choose(t, loads, own, node), groupToll
	if node.size == 1 {
		toll = vertexToll
	}
	leaving := -c.stay - noise*node.volume
	if joining := c.gain - toll*o.upheaval(node, loads[own], loads[c.to]); joining > 0 {
		return c.to, leaving + joining
	}
	return nowhere, leaving
}

// choose weighs a node's links, summed by cluster in t, and empties t.
func (o *objective) choose(t *tally, loads []load, own uint32, node load) choice {
	rest := loads[own]
	rest.remove(node)
	stay := 0.0
	if rest.size > 0 {
		stay = t.weight[own] - o.cost(node, rest)
	}
	t.weight[own] = 0
	var to uint32
	var gain float64
	for _, c := range t.keys() {
		weight := t.weight[c]
		t.weight[c] = 0
		if weight > gain && loads[c].size+node.size <= o.maxSize {
			if g := weight - o.cost(node, loads[c]); g > gain {
				to, gain = c, g
			}
		}
	}
	t.count = 0
	return choice{to, gain, stay}
}

// tally sums positive weights by key and lists the keys it has seen.
// Whoever reads it zeroes those weights and count.
type tally struct {
	weight []float64
	seen   []uint32
	count  int
}

// fit makes room for keys below limit.
func (t *tally) fit(limit int) {
	t.weight = flat.Extend(t.weight, limit)
	t.seen = flat.Extend(t.seen, limit+1)
}

func (t *tally) add(key uint32, weight float32) {
	// Written so that it compiles without a branch, which would be unpredictable.
	sum, fresh := t.weight[key], 0
	if sum <= 0 {
		fresh = 1
	}
	t.seen[t.count] = key
	t.count += fresh
	t.weight[key] = sum + float64(weight)
}

func (t *tally) keys() []uint32 { return t.seen[:t.count] }
