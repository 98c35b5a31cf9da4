package owner

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLargeGraphsGoWhereThereIsRoom(t *testing.T) {
	needs := []int64{90, 0, 80, 0, 0, 0}
	require.Equal(t, []int{0, 0, 1, 0, 1, 1}, Place(needs, make([]int, 6), []int64{100, 100}), "a worker returns")
	require.Equal(t, []int{0, 0, 0, 1, 1, 1}, Place(needs, make([]int, 6), []int64{200, 10}), "a small one comes")
	require.Equal(t, []int{0, 0, 2, 1, 1, 2}, Place(needs, []int{0, 0, Nobody, 1, 1, 2}, []int64{100, 50, 100}), "one has failed")
}

// rebalance is the cooperative protocol: a partition that is to move is given up first, and placed again.
func rebalance(t *testing.T, needs []int64, present []int, capacities []int64) (rounds int) {
	for moved := true; moved; rounds++ {
		require.Less(t, rounds, 8, "%v on %v never comes to rest", needs, capacities)
		moved = false
		for partition, worker := range Place(needs, present, capacities) {
			if present[partition] != Nobody && present[partition] != worker {
				worker, moved = Nobody, true
			}
			present[partition] = worker
		}
	}
	return rounds
}

func TestPlacementComesToRestAndLeavesNothingWaitingThatFits(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		needs, capacities, ample := make([]int64, 1+random.IntN(12)), make([]int64, 1+random.IntN(5)), seed%3 == 0
		for worker := range capacities {
			capacities[worker] = 20 + random.Int64N(100) + 10_000*one(ample)
		}
		present := make([]int, len(needs))
		for partition := range needs {
			needs[partition], present[partition] = random.Int64N(1<<random.IntN(8)), random.IntN(len(capacities)+1)-1
		}
		rounds := rebalance(t, needs, present, capacities)

		free, counts := slices.Clone(capacities), make([]int, len(capacities))
		for partition, worker := range present {
			free[worker], counts[worker] = free[worker]-needs[partition], counts[worker]+1
		}
		if ample {
			require.LessOrEqual(t, rounds, 2)
			require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), 1)
		}
		// An overfull worker has some partition that fits on no other.
		for worker := range free {
			stuck := false
			for partition := range needs {
				stuck = stuck || present[partition] == worker && needs[partition] > slices.Max(free)
			}
			require.True(t, free[worker] >= 0 || stuck, "seed %d", seed)
		}
	}
}
