package engine

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
)

func randomRecords(random *rand.Rand, count int) (records []record) {
	name := func() string { return "vertex number " + strconv.Itoa(random.IntN(14)) }
	for time := range int64(count) {
		r := record{time: time, src: name()}
		switch n := random.IntN(100); {
		case n < 2:
			r.op = event.Erase
		case n < 12:
			r.op, r.id, r.src = event.RemoveID, strconv.Itoa(random.IntN(60)), ""
		case n < 30:
			r.op, r.dsts = event.RemovePair, []string{name()}
		default:
			if n < 70 {
				r.id = strconv.Itoa(random.IntN(60))
			}
			for range random.IntN(4) {
				if dst := name(); dst != r.src {
					r.dsts = append(r.dsts, dst)
				}
			}
		}
		records = append(records, r)
	}
	return records
}

// inTimeOrder applies the records to a plain list of edges.
func inTimeOrder(records []record) map[Edge]int {
	var live []record
	for _, r := range records {
		live = slices.DeleteFunc(live, func(e record) bool {
			return r.id != "" && e.id == r.id ||
				r.op == event.RemovePair && e.src == r.src && e.dsts[0] == r.dsts[0] ||
				r.op == event.Erase && (e.src == r.src || e.dsts[0] == r.src)
		})
		for i := 0; r.op == event.Add && i < len(r.dsts); i++ {
			live = append(live, record{id: r.id, src: r.src, dsts: r.dsts[i:]})
		}
	}
	counts := map[Edge]int{}
	for _, e := range live {
		counts[Edge{e.src, e.dsts[0], 1}]++
	}
	return counts
}

func TestLaggingPartitionsAndRestartsLeaveTheEdgesOfTimeOrder(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		records := randomRecords(random, 300)
		lags, arrival := []int64{0, random.Int64N(20), random.Int64N(400)}, map[int64]int64{}
		for _, r := range records {
			arrival[r.time] = r.time + lags[random.IntN(len(lags))]
		}
		scattered := slices.SortedStableFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(arrival[a.time], arrival[b.time]) })

		d := newDriver(t, func(s *Settings) { s.Step = 1 + random.IntN(60) })
		for part := range slices.Chunk(scattered, 37) {
			if d.send(part...); random.IntN(3) == 0 {
				d.restart()
			}
		}
		d.Finish()
		d.commit()
		require.Equal(t, inTimeOrder(records), d.retained(), "seed %d", seed)
	}
}

func TestEqualTimesGoByArrival(t *testing.T) {
	d := newDriver(t, nil)
	follow := record{id: "f", src: "ada", dsts: []string{"bo"}}
	d.send(follow, follow, edge(0, 1, 2), edge(0, 1, 2), edge(0, 2, 1))
	require.Equal(t, 4, d.Stats().Retained, "a redelivery adds nothing, a repeat does")
	d.send(record{op: event.RemoveID, id: "f"}, record{op: event.RemovePair, src: "1", dsts: []string{"2"}})
	require.Equal(t, map[Edge]int{{"2", "1", 1}: 1}, d.retained())
	d.send(follow, edge(0, 1, 2))
	require.Equal(t, 3, d.Stats().Retained)
}

func TestRemovingTheUnknownIsCounted(t *testing.T) {
	d := newDriver(t, nil)
	d.send(edge(1, 1, 2), record{op: event.RemoveID, time: 2, id: "x"}, record{op: event.Erase, time: 2, src: "x"},
		record{op: event.RemovePair, time: 2, src: "2", dsts: []string{"1"}})
	require.EqualValues(t, 3, d.Stats().UnknownRemovals)
	require.Equal(t, 1, d.Stats().Retained)
}

func TestErasingAHubIsSpreadOverCommitsAndSurvivesARestart(t *testing.T) {
	const hub, fans = "a-celebrity-to-erase", 3 * sweepBase
	d := newDriver(t, func(s *Settings) { s.Step = 20_000 })
	for first := 0; first < fans; first += 1024 {
		star := record{time: 1, src: hub}
		for fan := range 1024 {
			star.dsts = append(star.dsts, strconv.Itoa((first+fan)%3000))
		}
		d.send(star)
	}
	d.send(edge(1, 1, 2))
	d.commit()
	require.True(t, d.stores(hub))

	d.send(record{op: event.Erase, time: 2, src: hub})
	d.restart()
	require.Greater(t, d.Stats().Retained, fans/2)
	d.Finish()
	d.restart()
	require.Equal(t, 1, d.Stats().Retained)
	require.Len(t, d.members, 2)
	require.False(t, d.stores(hub))
}

func TestReshuffledGroupsAreFoundOnceTheWindowHasPassed(t *testing.T) {
	d, g := newDriver(t, func(s *Settings) { s.Window = 15 * time.Millisecond }), newGroups(1, 15, 100, 0.2)
	d.send(g.edges(15_000)...)
	shuffled := g.random.Perm(1500)
	g.rename = func(v int) int { return shuffled[v] }
	require.Less(t, g.fScore(d.folded), 0.3)
	d.send(g.edges(15_000)...)
	require.Greater(t, g.fScore(d.folded), 0.99)
}

func TestWindowEmptiesTheGraphAndTheThresholdRecovers(t *testing.T) {
	d := newDriver(t, func(s *Settings) { s.Window, s.MaxEdges = time.Second, 1000 })
	d.send(newGroups(1, 4, 50, 0.1).edges(10_000)...)
	d.tick(10_000)
	d.restart()
	require.Less(t, d.Stats().Threshold, 0.11)

	d.tick(2e6)
	d.Finish()
	d.restart()
	require.Equal(t, Stats{Threshold: 1, Resolution: 1, Seq: uint64(len(d.changes)), Time: 2e6}, d.Stats())
	require.Len(t, d.blocks, 1, "only the header is left")

	d.send(edge(0.9e6, 1, 2), edge(1.5e6, 3, 4))
	require.Equal(t, map[Edge]int{{"3", "4", 1}: 1}, d.retained(), "a late edge counts while it is inside the window")
}

func TestMemoryAndDiskLevelOffWhileVerticesAreReplaced(t *testing.T) {
	const window = 10_000
	d, g := newDriver(t, func(s *Settings) { s.Window = window * time.Microsecond }), newGroups(1, 20, 50, 0.1)
	d.emit = nil
	// Each seat gets a new occupant twice a window, at a moment of its own.
	g.rename = func(v int) int { return v + 1000*int((g.now+int64(v)*37)/(window/2)) }
	var heap, disk [10]int
	for i := range heap {
		for range 10 {
			d.send(g.edges(window / 10)...)
			d.Save(d)
			disk[i] = max(disk[i], d.storedBytes())
		}
		runtime.GC()
		runtime.GC() // the second empties the pools
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		heap[i] = int(memory.HeapAlloc)
	}
	t.Logf("bytes by window: heap %d, stored %d", heap, disk)
	require.Less(t, slices.Max(disk[5:]), slices.Max(disk[:5])*11/10)
	require.Less(t, slices.Max(heap[5:]), slices.Max(heap[:5])*11/10)
}

func TestRemovalMakesRoomInAFloodedPairAtOnce(t *testing.T) {
	d := newDriver(t, func(s *Settings) { s.MaxEdges, s.Step = 3200, 1000 })
	for range 64 {
		d.send(edge(1, 1, 2))
	}
	d.Finish()
	d.send(edge(1, 1, 2))
	require.Equal(t, 64, d.Stats().Retained)
	d.send(record{op: event.RemovePair, time: 2, src: "1", dsts: []string{"2"}}, edge(3, 1, 2))
	d.Finish()
	require.Equal(t, 1, d.Stats().Retained)
}
