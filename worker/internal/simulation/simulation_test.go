// Package simulation runs the sampler's and the owner's state machines against
// a model of Kafka, with a simulated clock and disk, under random faults. A run
// follows from its seed alone.
package simulation

import (
	"errors"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	faultCount = flag.Int("faults", 1000, "faults that TestSimulation injects in all")
	firstSeed  = flag.Uint64("seed", 1, "seed of TestSimulation's first run")
)

const faultsPerRun = 50

func TestSimulation(t *testing.T) {
	struck, runs, sampled := map[string]int{}, 0, 0
	for ; runs*faultsPerRun < *faultCount; runs++ {
		seed := *firstSeed + uint64(runs)
		w := newWorld(seed, "")
		require.NoError(t, w.run(faultsPerRun), "replay it with: make simulate SEED=%d FAULTS=%d", seed, faultsPerRun)
		for name, count := range w.faults {
			struck[name] += count
		}
		for _, graph := range w.readControl().Graphs {
			if graph.Threshold < 1 {
				sampled++
				break
			}
		}
	}
	t.Logf("%d faults in %d runs, of which %d ended with a threshold below 1", runs*faultsPerRun, runs, sampled)
	for _, name := range slices.Sorted(maps.Keys(struck)) {
		t.Logf("%7d %s", struck[name], name)
	}
}

func TestSeedReplaysExactly(t *testing.T) {
	digest := func(seed uint64) uint64 {
		w := newWorld(seed, "")
		require.NoError(t, w.run(faultsPerRun))
		return w.digest()
	}
	seen := map[uint64]bool{}
	for seed := range uint64(6) {
		first := digest(seed)
		require.Equal(t, first, digest(seed), "seed %d", seed)
		require.NotContains(t, seen, first)
		seen[first] = true
	}
}

func TestJudgeNoticesEachMissingSafeguard(t *testing.T) {
	for without, verdict := range map[safeguard]string{fencing: "a gap or repeat", duplicateCheck: "retained edges", barrier: "a gap or repeat"} {
		t.Run(string(without), func(t *testing.T) {
			for seed := range uint64(200) {
				if err := newWorld(seed, without).run(faultsPerRun); errors.Is(err, errViolation) && strings.Contains(err.Error(), verdict) {
					t.Logf("seed %d: %v", seed, err)
					require.NoError(t, newWorld(seed, "").run(faultsPerRun), "the same seed with the safeguard")
					return
				}
			}
			t.Fatal("no run broke a guarantee")
		})
	}
}
