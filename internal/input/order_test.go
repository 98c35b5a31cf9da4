package input

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
)

func byTime(a, b event.Event) int { return cmp.Compare(a.Time, b.Time) }

// A file means its records in order of time, and then of line. Once placed, they must mean that in any order of arrival.
func TestOrderSurvivesAnyArrival(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(prefix string) []byte { return fmt.Append(nil, prefix, random.IntN(3)) }
		var file []event.Event
		var clock int64
		for range 30 {
			e := []event.Event{
				{Src: pick("a"), Dst: pick("b")},
				{Src: pick("a"), Dst: pick("b"), ID: pick("id")},
				{Op: event.RemovePair, Src: pick("a"), Dst: pick("b")},
				{Op: event.RemoveID, ID: pick("id")},
				{Op: event.Erase, Src: pick("b")},
			}[random.IntN(5)]
			switch seed % 3 {
			case 0: // sorted, in whole seconds
				clock += random.Int64N(4) / 3 * 1e6
			case 1: // sorted, and so dense that moved records meet the next ones
				clock += random.Int64N(2)
			case 2: // unsorted
				if clock = random.Int64N(3) * 1e6; e.Op == event.Add && e.ID != nil {
					e.ID = fmt.Append(e.ID, "-", len(file))
				}
			}
			e.Time = clock
			file = append(file, e)
		}
		var order Order
		arrived := slices.Clone(file)
		for i := range arrived {
			arrived[i].Time = order.Place(&arrived[i], arrived[i].Time)
			require.InDelta(t, file[i].Time, arrived[i].Time, float64(i))
		}
		random.Shuffle(len(arrived), func(i, j int) { arrived[i], arrived[j] = arrived[j], arrived[i] })
		var want, got liveEdges
		want.apply(slices.SortedStableFunc(slices.Values(file), byTime))
		got.apply(slices.SortedStableFunc(slices.Values(arrived), byTime))
		require.Equal(t, want.counts(), got.counts(), "seed %d", seed)
	}
}

func TestOrderLeavesHarmlessTiesAlone(t *testing.T) {
	var order Order
	for i, micros := range []int64{5, 5, 3, 9, 5} {
		require.Equal(t, micros, order.Place(&event.Event{ID: fmt.Append(nil, i)}, micros))
	}
	require.EqualValues(t, 10, order.Place(&event.Event{Op: event.Erase}, 10))
}
