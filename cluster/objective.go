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
	chance  float64 // resolution / 2m
	price   float64 // per squared member above soft
	soft    int32
	maxSize int32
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

// choice is the best place for a vertex or group other than where it is.
type choice struct {
	to     uint32  // nowhere means on its own
	lead   float64 // gain over staying; negative if staying is better
	stakes float64 // its weight to both places
}

// beats reports whether the move clears a margin. The margin is a share of the
// weight at stake, not of the degree: a split or merge of two dense groups turns
// on a few edges, and a margin on their degree would freeze early mistakes.
func (c choice) beats(margin float64) bool { return c.lead > margin*c.stakes+1e-12*c.stakes }

// choose weighs a node's links, summed by cluster in t, and empties t.
func (o *objective) choose(t *tally, loads []load, own uint32, node load) choice {
	rest := loads[own]
	rest.remove(node)
	inside, stay := t.weight[own], 0.0
	if rest.size > 0 {
		stay = inside - o.cost(node, rest)
	}
	t.weight[own] = 0
	var to uint32
	var gain, outside float64
	for _, c := range t.keys() {
		weight := t.weight[c]
		t.weight[c] = 0
		if weight > gain && loads[c].size+node.size <= o.maxSize {
			if g := weight - o.cost(node, loads[c]); g > gain {
				to, gain, outside = c, g, weight
			}
		}
	}
	t.count = 0
	return choice{to, gain - stay, inside + outside}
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
