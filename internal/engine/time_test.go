package engine

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
)

const hour = int64(time.Hour / time.Microsecond)

func withWindow(s *Settings) { s.Window = time.Hour }

func shifted(records []record, by int64) []record {
	for i := range records {
		records[i].time += by
	}
	return records
}

func TestAFewWrongClocksLoseNoEdge(t *testing.T) {
	for _, wrong := range []int{1, 3, 20} {
		for _, before := range []int{0, 500} {
			d, g := newDriver(t, withWindow), newGroups(1, 4, 50, 0.1)
			d.send(slices.Concat(g.edges(before), shifted(g.edges(wrong), 2*hour))...)
			d.restart()
			d.send(g.edges(500)...)
			d.Finish()
			require.Equal(t, before+wrong+500, d.Stats().Retained, "%d wrong after %d", wrong, before)
			require.Equal(t, g.now, d.Stats().Time)
		}
	}
}

func TestAWeekendIsFollowed(t *testing.T) {
	d, g := newDriver(t, withWindow), newGroups(1, 4, 50, 0.1)
	d.send(slices.Concat(g.edges(2000), shifted(g.edges(100), 60*hour), g.edges(7))...)
	d.Finish()
	require.Equal(t, 100, d.Stats().Retained)
	require.EqualValues(t, 7, d.Stats().TooOld)
}

func TestErasureBeatsAnEdgeDatedAheadUnlessItLags(t *testing.T) {
	for lag, left := range map[int64]int{0: 0, hour / 2: 2} {
		d, g := newDriver(t, func(s *Settings) { s.Content = true }), newGroups(1, 4, 50, 0.1)
		d.send(g.edges(200)...)
		d.send(edge(g.now, 1000, 1), edge(g.now+hour, 2, 1000))
		d.Apply([]event.Event{{Src: []byte("1000"), Text: []byte("later"), Time: g.now + hour}})
		d.send(g.edges(5)...)
		d.send(record{op: event.Erase, time: g.now - lag, src: "1000"})
		d.restart()
		d.Finish()
		require.Equal(t, []int{205 + left, left / 2}, []int{d.Stats().Retained, d.Stats().Texts})
	}
}

func TestSilentGraphExpiresAndABackfillResumes(t *testing.T) {
	d, g := newDriver(t, withWindow), newGroups(1, 4, 50, 0.1)
	d.send(g.edges(500)...)
	d.Elapse(59 * time.Minute)
	d.restart()
	d.Finish()
	require.Equal(t, 500, d.Stats().Retained)
	d.Elapse(2 * time.Minute)
	d.Finish()
	require.True(t, d.Empty())
	d.send(g.edges(10)...)
	d.Finish()
	require.Equal(t, 10, d.Stats().Retained)
}

func TestDroppedGraphReturnsWithNewIDs(t *testing.T) {
	d, g := newDriver(t, func(s *Settings) { s.Content, s.MaxEdges = true, 400 }), newGroups(1, 4, 50, 0.1)
	d.send(append(g.edges(1000), record{op: event.Erase, time: hour, src: "1"})...)
	d.Apply([]event.Event{{Src: []byte("author"), Text: []byte("secret")}})
	d.commit()
	last := slices.Max(slices.Collect(maps.Values(d.members)))
	d.Drop()
	d.restart()
	require.Empty(t, d.members)
	require.False(t, d.stores("author") || d.stores("secret"))
	d.send(edge(1, 1, 2))
	d.commit()
	require.Greater(t, d.members["1"], last)
}
