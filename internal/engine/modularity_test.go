package engine

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestModularityIsExactOnSmallGraphsAndCloseOnLargeOnesWithHubs(t *testing.T) {
	for count, tolerance := range map[int]float64{3000: 1e-9, 100_000: 0.02} {
		d, g := newDriver(t, nil), newGroups(1, count/300, 60, 0.3)
		var pairs [][2]string
		for i, r := range g.edges(count) {
			if i%7 == 0 {
				r.src = []string{"hub", "other hub"}[g.random.IntN(2)]
			}
			d.send(r)
			pairs = append(pairs, [2]string{r.src, r.dsts[0]})
		}
		d.commit()
		require.InDelta(t, modularityOf(pairs, d.members), d.Stats().Modularity, tolerance)
	}
}
