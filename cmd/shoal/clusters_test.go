package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// rows returns a weighted edge for each number below count.
func rows(count int, edge func(i int) (src, dst any, weight float64)) string {
	var text strings.Builder
	for i := range count {
		if src, dst, weight := edge(i); src != dst {
			fmt.Fprintf(&text, "%v,%v,%g\n", src, dst, weight)
		}
	}
	return text.String()
}

// plantedRows links vertices mostly within groups of consecutive numbers.
func plantedRows(groups, size, edgesPerVertex int) string {
	random := rand.New(rand.NewPCG(1, 0))
	return rows(groups*size*edgesPerVertex, func(int) (src, dst any, weight float64) {
		a, b := random.IntN(groups*size), random.IntN(groups*size)
		if random.IntN(5) > 0 {
			b = a/size*size + b%size
		}
		return a, b, 1
	})
}

// clustersOf runs 'shoal cluster', and returns each vertex's cluster and each cluster's size.
func clustersOf(t *testing.T, rows string, flags ...string) (clusterOf map[string]string, sizes map[string]int) {
	path := tempFile(t, "edges.csv", "src,dst,weight\n"+rows)
	out, _, err := invoke(t.Context(), "", append([]string{"cluster", path}, flags...)...)
	require.NoError(t, err)
	clusterOf, sizes = map[string]string{}, map[string]int{}
	for line := range strings.Lines(out) {
		vertex, cluster, _ := strings.Cut(strings.TrimSpace(line), "\t")
		clusterOf[vertex] = cluster
		sizes[cluster]++
	}
	return clusterOf, sizes
}

func TestOnlyThePatentMethodHasACapByDefault(t *testing.T) {
	fans := rows(25_000, func(i int) (src, dst any, weight float64) { return i, "star", 1 })
	_, sizes := clustersOf(t, fans)
	require.Len(t, sizes, 1)

	for want, flag := range map[int]string{10_000: "--method=patent", 500: "--max-cluster-size=500"} {
		clusterOf, sizes := clustersOf(t, fans, flag, "--min-threshold=1")
		require.InDelta(t, 0.9*float64(want), sizes[clusterOf["star"]], 0.1*float64(want), flag)
	}
}

func TestACliqueIsOneCluster(t *testing.T) {
	const size = 320
	_, sizes := clustersOf(t, rows(size*size, func(i int) (src, dst any, weight float64) { return i / size, max(i/size, i%size), 1 }))
	require.Len(t, sizes, 1)
}

func TestALightVertexAmongHeavyOnesIsNotAlone(t *testing.T) {
	clusterOf, sizes := clustersOf(t, "ana,cal,20\nhal,lou,1\nana,hal,1000\nhal,kit,5\ndov,lou,1\nana,ivy,5000\nana,lou,5\nbea,dov,1000\n")
	require.Greater(t, sizes[clusterOf["lou"]], 1)
}

func TestHeavyPairsChangeNobodyElsesCluster(t *testing.T) {
	const groups, size = 20, 50
	planted := plantedRows(groups, size, 12)
	heavy := func(pairs, repeats int, weight float64) string {
		return rows(pairs*repeats, func(i int) (_, _ any, _ float64) { return fmt.Sprint("a", i%pairs), fmt.Sprint("b", i%pairs), weight })
	}
	for name, heavy := range map[string]string{"one by weight": heavy(1, 1, 1e6), "20 by weight": heavy(20, 1, 1e6), "20 by repeats": heavy(20, 4000, 1)} {
		for _, text := range []string{heavy + planted, planted + heavy} {
			clusterOf, sizes := clustersOf(t, text)
			for v := range groups * size {
				cluster := clusterOf[fmt.Sprint(v)]
				require.Equal(t, clusterOf[fmt.Sprint(v/size*size)], cluster, name)
				require.Equal(t, size, sizes[cluster], name)
			}
		}
	}
}

func TestAutoResolutionKeepsABicliqueTogether(t *testing.T) {
	ring := rows(50*20, func(i int) (src, dst any, weight float64) {
		return fmt.Sprint("fan", i/20), fmt.Sprint("idol", i%20), 1
	})
	clusterOf, sizes := clustersOf(t, plantedRows(1000, 8, 2)+ring, "--resolution=auto")
	require.Equal(t, 70, sizes[clusterOf["fan0"]])
	require.Greater(t, len(sizes), 500)
}
