package owner

import (
	"cmp"
	"slices"
)

// Nobody stands for the worker of a partition that has none.
const Nobody = -1

// Place returns a worker for each partition, given the bytes that each partition needs, its present
// worker, and each worker's [Budget.Capacity]. Counting partitions alone could put two large graphs
// on one worker, where one would wait while another worker had room.
//
// A partition stays where it is if it fits there and that worker has no more than an even
// number. Any other goes where it fits, if it does anywhere, and else where it is most likely to.
func Place(needs []int64, present []int, capacities []int64) []int {
	p := placement{free: slices.Clone(capacities), counts: make([]int, len(capacities))}
	p.even, p.extra = len(needs)/len(capacities), len(needs)%len(capacities)
	placed, largestFirst := make([]int, len(needs)), make([]int, len(needs))
	for partition := range needs {
		placed[partition], largestFirst[partition] = Nobody, partition
	}
	slices.SortStableFunc(largestFirst, func(a, b int) int { return cmp.Compare(needs[b], needs[a]) })

	for _, partition := range largestFirst {
		if worker := present[partition]; worker != Nobody && needs[partition] <= p.free[worker] && p.isDue(worker) {
			placed[partition] = p.give(worker, needs[partition])
		}
	}
	for _, partition := range largestFirst {
		if placed[partition] != Nobody {
			continue
		}
		need, best := needs[partition], 0
		merits := func(worker int) []int64 {
			fits := need <= p.free[worker]
			return []int64{one(fits), one(fits && p.isDue(worker)), one(need <= capacities[worker]), one(worker == present[partition]), p.free[worker], -int64(p.counts[worker])}
		}
		for worker := range capacities {
			if slices.Compare(merits(worker), merits(best)) > 0 {
				best = worker
			}
		}
		placed[partition] = p.give(best, need)
	}
	return placed
}

type placement struct {
	free   []int64
	counts []int
	// Each worker is due even partitions, and extra more of them are due one more.
	even, extra int
}

func (p *placement) isDue(worker int) bool {
	return p.counts[worker] < p.even || p.counts[worker] == p.even && p.extra > 0
}

// give counts no bytes for a partition that does not fit, since that waits.
func (p *placement) give(worker int, need int64) int {
	if p.counts[worker] == p.even {
		p.extra--
	}
	p.counts[worker]++
	if need <= p.free[worker] {
		p.free[worker] -= need
	}
	return worker
}

func one(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
