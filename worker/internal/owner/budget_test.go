package owner

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBudgetsShareIsTheLargestThatFits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		b, sizes, share := NewBudget(100+random.IntN(2000)), []int{}, 0
		for partition := range int32(3) {
			retained := make([]int, 1+random.IntN(4))
			for i := range retained {
				retained[i] = 4 * random.IntN(1<<random.IntN(9))
			}
			sizes, share = append(sizes, retained...), b.share(partition, retained)
		}
		// What the graphs would take under a given share.
		wanted := func(share int) (total int) {
			for _, size := range sizes {
				total += min(size*5/4, share)
			}
			return total
		}
		require.LessOrEqual(t, wanted(share), b.limit)
		if wanted(1<<30) > b.limit {
			require.Greater(t, wanted(share+1), b.limit)
		}
	}
}
