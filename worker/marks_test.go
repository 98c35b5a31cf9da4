package worker

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
	"shoal/internal/wire"
)

func TestStreamTimeIsTheLeastClockOfTheOriginsWithMoreToCome(t *testing.T) {
	fast, slow, empty := wire.TopicPartition{Partition: 0}, wire.TopicPartition{Partition: 1}, wire.TopicPartition{Partition: 2}
	m, ends := restoreMarks(event.NoTime, nil), wire.Offsets{fast: 100, slow: 100, empty: 0}
	for _, step := range []struct {
		why                     string
		origin                  wire.TopicPartition
		next, clock, time, left int64
	}{
		{"an origin not yet heard from holds time back", fast, 50, 900, event.NoTime, 150},
		{"so does one that lags", slow, 10, 100, 100, 140},
		{"even when the other is done", fast, 100, 1000, 100, 90},
		{"a sampler that starts again has no clock yet", slow, 20, event.NoTime, 100, 80},
		{"one that is done holds nothing back", slow, 100, 200, 1000, 0},
	} {
		m.move(step.origin, step.next, step.clock)
		require.Equal(t, step.left, m.advance(ends), step.why)
		require.Equal(t, step.time, m.time, step.why)
	}
	ends[slow]++
	m.advance(ends)
	require.EqualValues(t, 1000, m.time, "time never goes back")
	m.move(fast, 100, 2000)
	m.advance(nil)
	require.EqualValues(t, 1000, m.time, "time stands still while the ends are unknown")
}

func TestBusyOriginWithoutEventsDoesNotStopTime(t *testing.T) {
	live, late, barren := wire.TopicPartition{Partition: 0}, wire.TopicPartition{Partition: 1}, wire.TopicPartition{Partition: 2}
	m := restoreMarks(event.NoTime, nil)
	// Every origin always has ten offsets to come.
	review := func(next, liveClock, lateClock int64) int64 {
		m.move(live, next, liveClock)
		m.move(late, next, lateClock)
		m.move(barren, next, event.NoTime)
		ends := wire.Offsets{live: next + 10, late: next + 10, barren: next + 10}
		m.advance(ends)
		m.review(ends)
		return m.time
	}
	require.EqualValues(t, int64(event.NoTime), review(10, 1000, 100))
	require.EqualValues(t, int64(event.NoTime), review(15, 1500, 150), "its backlog may yet hold events")
	require.EqualValues(t, 200, review(20, 2000, 200), "a clock that moves still counts")
	require.EqualValues(t, 2000, review(30, 3000, 200))
}

func TestMarksTellRepeatsFromLosses(t *testing.T) {
	origin, m := wire.TopicPartition{Topic: "edges", ID: [16]byte{1}}, restoreMarks(event.NoTime, nil)
	admit := func(origin wire.TopicPartition, from int64) (int64, error) {
		return m.admit(&wire.Block{Position: wire.Position{TopicPartition: origin, Next: 100}, From: from})
	}
	from, loss := admit(origin, 7)
	require.NoError(t, loss, "a topic may begin anywhere")
	require.EqualValues(t, 7, from)

	m.move(origin, 20, 0)
	from, loss = admit(origin, 10)
	require.NoError(t, loss)
	require.EqualValues(t, 20, from)
	_, loss = admit(origin, 21)
	require.ErrorContains(t, loss, "offsets 20 to 20")

	origin.Partition++
	_, loss = admit(origin, 0)
	require.NoError(t, loss, "partitions may be added")
	origin.ID[0]++
	_, loss = admit(origin, 0)
	require.ErrorContains(t, loss, "recreated")
}

func TestBudgetsShareIsTheLargestThatFits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		b, sizes, share := newBudget(100+random.IntN(2000)), []int{}, 0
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
