package owner

import (
	"slices"
	"sync"
)

// Budget shares the worker's limit on retained edges among its graphs. Small
// graphs keep all they have, and the large ones get equal shares of the rest.
type Budget struct {
	limit int

	mu       sync.Mutex
	retained map[int32][]int // by partition
}

// NewBudget returns a budget for all of a worker's owners to share.
func NewBudget(limit int) *Budget { return &Budget{limit: limit, retained: map[int32][]int{}} }

// share notes the sizes of a partition's graphs, and returns the most edges
// that any one graph may now retain.
func (b *Budget) share(partition int32, retained []int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retained[partition] = retained
	var demands []int
	total, largest := 0, 0
	for _, sizes := range b.retained {
		for _, size := range sizes {
			// A graph just cut to below its share still counts as wanting it.
			demand := size + size/4
			demands, total, largest = append(demands, demand), total+demand, max(largest, demand)
		}
	}
	if total <= b.limit {
		return max(1, largest+b.limit-total)
	}
	slices.Sort(demands)
	left := b.limit
	for len(demands) > 1 && demands[0] <= left/len(demands) {
		left, demands = left-demands[0], demands[1:]
	}
	return max(1, left/len(demands))
}
