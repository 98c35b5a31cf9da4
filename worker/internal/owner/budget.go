package owner

import (
	"fmt"
	"slices"
	"sync"

	"shoal/internal/memory"
)

// Budget shares a worker's memory, and its limit on retained edges, among its graphs.
// Small graphs keep all they have, and the large ones get equal shares of the rest.
type Budget struct {
	edges, bytes int64

	mu         sync.Mutex
	partitions map[int32]*holding
	// overdraft is how far the graphs that were taken over went beyond bytes.
	overdraft int64
}

// holding is what one partition takes.
type holding struct {
	// edges and bytes are what each graph asks for.
	edges, bytes []int64
	// used is what the graphs take now, and views what their readers do.
	used, views int64
}

// usage is what a graph takes.
type usage struct {
	edges, bytes int64
	sampled      bool
}

// share is the most that any one graph may take.
type share struct{ edges, bytes int64 }

// leastGraphBytes keeps a crowd of graphs from leaving each of them nothing.
const leastGraphBytes = 256 << 10

// NewBudget returns a budget for all of a worker's owners to share.
func NewBudget(edges, bytes int64) *Budget {
	return &Budget{edges: edges, bytes: bytes, partitions: map[int32]*holding{}}
}

// TooSmallError says that a worker has no room for a partition's stored graphs.
type TooSmallError struct {
	// Needed is the --memory that would hold them beside the worker's other graphs.
	Needed memory.Limit
	// Alone is set if they would not fit even without those.
	Alone bool
}

func (e *TooSmallError) Error() string {
	return fmt.Sprintf("this worker needs --memory %s or more to take the partition's graphs over, and has left them whole", &e.Needed)
}

// Reserve sets memory aside for a partition that is about to be taken over, until [Budget.Release].
// Sharing would cut graphs that do not fit, and dropped edges never come back, so it refuses those.
// It overdraws a little instead, or a worker with one sampled graph could take on no other.
func (b *Budget) Reserve(partition int32, bytes int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.partitions, partition)
	most, total := b.bytes+b.bytes/16, min(b.used(), b.bytes+b.overdraft)+bytes
	if total > most && bytes > 0 {
		return &TooSmallError{Needed: memory.Needed(total), Alone: bytes > most}
	}
	b.overdraft = max(b.overdraft, total-b.bytes)
	b.partitions[partition] = &holding{bytes: []int64{bytes}, used: bytes}
	return nil
}

// Release gives back all that a partition has taken.
func (b *Budget) Release(partition int32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.partitions, partition)
	b.overdraft = min(b.overdraft, max(0, b.used()-b.bytes))
}

// SetViews notes the memory that the readers of a partition's graphs take.
func (b *Budget) SetViews(partition int32, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.of(partition).views = bytes
}

// Used returns the bytes that graphs and their readers take, and the most that they may.
func (b *Budget) Used() (used, limit int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used(), b.bytes
}

func (b *Budget) used() (bytes int64) {
	for _, h := range b.partitions {
		bytes += h.used + h.views
	}
	return bytes
}

func (b *Budget) of(partition int32) *holding {
	if b.partitions[partition] == nil {
		b.partitions[partition] = new(holding)
	}
	return b.partitions[partition]
}

// need returns what the partition's next owner has to reserve. It leaves out what is about
// to be cut anyway, so that a worker always has room for what it held before a restart.
func (b *Budget) need(partition int32) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	h := b.of(partition)
	return int64(float64(h.used+h.views) * min(1, float64(b.bytes)/float64(max(1, b.used()))))
}

// divide notes what a partition's graphs take, and returns what any one graph now may.
func (b *Budget) divide(partition int32, graphs []usage) share {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := b.of(partition)
	own.edges, own.bytes, own.used = own.edges[:0], own.bytes[:0], 0
	for _, g := range graphs {
		own.used += g.bytes
		// A graph just cut to below its share still counts as wanting it.
		if g.sampled {
			g.edges, g.bytes = g.edges+g.edges/4, g.bytes+g.bytes/4
		}
		own.edges, own.bytes = append(own.edges, g.edges), append(own.bytes, g.bytes)
	}
	var edges, bytes []int64
	free := b.bytes + b.overdraft
	for _, h := range b.partitions {
		edges, bytes, free = append(edges, h.edges...), append(bytes, h.bytes...), free-h.views
	}
	return share{edges: max(1, fairShare(b.edges, edges)), bytes: max(min(leastGraphBytes, b.bytes), fairShare(free, bytes))}
}

// fairShare returns the max-min fair share of a limit. If all demands fit, any one may grow by what is left.
func fairShare(limit int64, demands []int64) int64 {
	var total, largest int64
	for _, demand := range demands {
		total, largest = total+demand, max(largest, demand)
	}
	if total <= limit || len(demands) == 0 {
		return limit - total + largest
	}
	slices.Sort(demands)
	for len(demands) > 1 && demands[0] <= limit/int64(len(demands)) {
		limit, demands = limit-demands[0], demands[1:]
	}
	return limit / int64(len(demands))
}
