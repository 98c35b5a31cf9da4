package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTwoGroupsGrowingTogetherGiveOneMerge(t *testing.T) {
	for seed := range uint64(4) {
		for _, burst := range []int{20, 1 << 20} {
			t.Run(fmt.Sprintf("seed %d in bursts of %d", seed, burst), func(t *testing.T) {
				d, g := newDriver(t, nil), newGroups(seed, 20, 100, 0.05)
				records := g.edges(16_000)
				apart := int64(len(records))
				for range 1000 {
					g.now++
					records = append(records, edge(g.now, g.random.IntN(100), 100+g.random.IntN(100)))
				}
				d.FollowEvents()
				d.Expect(int(seed%2) * 2 * hurryBacklog)
				d.send(records[:apart-2000]...)
				for part := range slices.Chunk(records[apart-2000:], burst) {
					d.send(part...)
					d.Step()
				}
				d.Finish()

				late := slices.DeleteFunc(d.changes, func(c Change) bool { return c.Kind != Merge || c.Time <= apart })
				require.Len(t, late, 1)
				require.GreaterOrEqual(t, late[0].FromSize, 80)
				require.Equal(t, []uint64{late[0].Into, late[0].Into}, []uint64{d.folded["0"], d.folded["100"]})
				require.Equal(t, 19, d.Stats().Clusters)
			})
		}
	}
}

func TestThresholdFallsWhileClustersCrowdTheCapAndRisesAfter(t *testing.T) {
	for _, patent := range []bool{false, true} {
		d := newDriver(t, func(s *Settings) {
			s.MaxClusterSize, s.Patent, s.MinThreshold, s.Window = 100, patent, 0.6, 20*time.Millisecond
		})
		d.FollowEvents()
		g := newGroups(1, 3, 95, 0)
		d.send(g.edges(20_000)...)
		require.Less(t, d.Stats().Threshold, 0.9, "patent: %t", patent)
		require.GreaterOrEqual(t, d.Stats().Threshold, 0.6)
		require.NotZero(t, d.Stats().Resampled)

		g.count, g.size, g.rename = 12, 25, func(v int) int { return 1000 + v }
		d.send(g.edges(40_000)...)
		require.EqualValues(t, 1, d.Stats().Threshold, "patent: %t", patent)
	}
}

func TestCrowdingDoesNotThinASparseGraph(t *testing.T) {
	d := newDriver(t, func(s *Settings) { s.MaxClusterSize = 100 })
	d.send(newGroups(1, 5, 95, 0).edges(4000)...)
	require.Greater(t, d.census().Crowded, 0.5)
	require.EqualValues(t, 1, d.Stats().Threshold)
}

func TestBudgetHoldsAfterEveryBatch(t *testing.T) {
	d, g := newDriver(t, func(s *Settings) { s.MaxEdges = 5000 }), newGroups(1, 8, 50, 0.1)
	for range 100 {
		d.send(g.edges(500)...)
		require.LessOrEqual(t, d.Stats().Retained, 5000)
	}
	d.Finish()
	stats := d.Stats()
	require.InDelta(t, 0.095, stats.Threshold, 0.01)
	require.EqualValues(t, 50_000, stats.Kept+stats.Discarded)
	require.EqualValues(t, stats.Retained, stats.Kept-stats.Resampled)
	require.Greater(t, g.fScore(d.folded), 0.98)

	d.LimitEdges(1000)
	d.Finish()
	require.InDelta(t, 950, d.Stats().Retained, 50)
}

func TestOnePairRepeatedWithoutEndPushesNobodyOut(t *testing.T) {
	for _, twoCores := range []bool{false, true} {
		d, g := newDriver(t, func(s *Settings) { s.MaxEdges = 10_000 }), newGroups(1, 8, 50, 0.1)
		flood := slices.Repeat([]record{edge(1, 0, 60)}, 30_000)
		stop := func() {}
		if twoCores {
			stop = d.UseSecondCore()
		}
		d.send(slices.Concat(flood, g.edges(8000), flood)...)
		stop()
		d.Finish()
		require.EqualValues(t, 1, d.Stats().Threshold)
		require.InDelta(t, 8000+10_000/50, d.Stats().Retained, 10_000/20)
		require.Greater(t, g.fScore(d.folded), 0.98)
	}
}

func TestOnlyABacklogThatDwarfsALargeGraphLengthensItsSteps(t *testing.T) {
	d, g := newDriver(t, nil), newGroups(1, 2, 200, 0.1)
	stepFor := func(backlog int) int {
		d.Expect(backlog)
		d.Step()
		return d.StepRoom()
	}
	d.send(g.edges(1000)...)
	require.Equal(t, stepFor(0), stepFor(9_000_000))
	d.send(g.edges(SmallGraph)...)
	require.Equal(t, stepFor(0), stepFor(4*SmallGraph))
	require.Equal(t, 3_000_000, stepFor(4_000_000))
	require.Equal(t, maxStep, stepFor(900_000_000))

	d.LimitEdges(4 * SmallGraph)
	require.Equal(t, stepFor(0), stepFor(9_000_000), "without room to grow")
	d.settings.Window = time.Hour
	d.restart()
	require.Equal(t, stepFor(0), stepFor(9_000_000), "with a window")
}

func TestLongMemberListsGoOnInFurtherChanges(t *testing.T) {
	for _, padding := range []int{0, 1000} {
		d, fans := newDriver(t, nil), record{src: "star"}
		for i := range 2500 {
			fans.dsts = append(fans.dsts, strings.Repeat("\x01", padding)+strconv.Itoa(i))
		}
		d.send(fans)
		d.commit()
		require.Len(t, d.folded, 2501)
		for _, c := range d.changes {
			require.LessOrEqual(t, len(c.Members), maxMembers)
			require.Less(t, len(c.AppendJSON(nil, "default")), 500_000)
		}
	}
}

func TestChangesAsJSON(t *testing.T) {
	const head = `"graph":"eu","seq":812,"time":"2026-03-01T12:00:00.5Z"`
	c := Change{Seq: 812, Time: 1772366400_500000, From: 42, Into: 17, FromSize: 12, Size: 130, Edges: 9, Threshold: 0.5, Members: []string{"a\"\n", "7"}}
	for kind, want := range map[Kind]string{
		Merge: `"from":42,"into":17,"from_size":12,"size":130,"edges":9,"threshold":0.5`,
		Join:  `"into":17,"members":["a\"\n","7"]`,
		Split: `"from":42,"into":17,"members":["a\"\n","7"]`,
		Leave: `"from":42,"members":["a\"\n","7"]`,
	} {
		c.Kind = kind
		got := c.AppendJSON(nil, "eu")
		require.True(t, json.Valid(got))
		require.JSONEq(t, fmt.Sprintf(`{"type":%q,%s,%s}`, kind, head, want), string(got))
	}
}

func TestNamesWhoseKeysCollideStayApart(t *testing.T) {
	n := newNames()
	first, second := []byte("a long name"), []byte("another long name")
	a := n.add(first)
	n.byKey.Put(n.keyOf(second), uint32(a)) // as if both had one hash
	require.Equal(t, noVertex, n.find(second))
	b := n.add(second)
	require.Equal(t, []any{a, b}, []any{n.find(first), n.find(second)})
	n.remove(b)
	require.Equal(t, []any{a, noVertex}, []any{n.find(first), n.find(second)})
}
