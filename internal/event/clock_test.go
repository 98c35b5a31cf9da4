package event

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type stamp struct {
	second  int64
	account int
}

// run is count records a second apart, from so many accounts in turn.
func run(from int64, count, accounts int) (stamps []stamp) {
	for i := range count {
		stamps = append(stamps, stamp{from + int64(i), i % accounts})
	}
	return stamps
}

func TestClock(t *testing.T) {
	const hour, weekend = 3600, 200_000
	busy := run(0, 2000, 500)
	random, skewed := rand.New(rand.NewPCG(1, 0)), run(0, 20_000, 500)
	for i := range skewed[:15_000] {
		if i > 10 && random.IntN(50) == 0 {
			skewed[i].second += random.Int64N(2 * hour)
		}
	}
	mixed := run(weekend, 600, 300)
	for i := 0; i < 590; i += 4 {
		mixed[i].second = 1999
	}
	for name, c := range map[string]struct {
		stamps []stamp
		want   int64
	}{
		"small steps":                      {busy, 1999},
		"late records":                     {slices.Concat(busy, run(-weekend, 5000, 900)), 1999},
		"three wrong clocks":               {slices.Concat(busy, run(2*hour, 3, 3)), 1999},
		"twenty wrong clocks":              {slices.Concat(busy, run(2*hour, 20, 20)), 1999},
		"a flood from three wrong clocks":  {slices.Concat(busy, run(2*hour, 3000, 3)), 1999},
		"three in a small graph":           {slices.Concat(run(0, 45, 9), run(2*hour, 3, 3)), 44},
		"wrong clocks come first":          {slices.Concat(run(2*hour, 10, 10), busy), 1999},
		"scattered errors of every size":   {skewed, 19_999},
		"a weekend":                        {slices.Concat(busy, run(weekend, 100, 100)), weekend + 99},
		"a weekend with stragglers":        {slices.Concat(busy, mixed), weekend + 599},
		"a weekend in a tiny graph":        {slices.Concat(run(0, 3, 3), run(weekend, 4, 4)), weekend + 3},
		"one account is left after a gap":  {slices.Concat(busy, run(weekend, 2*hour, 1)), weekend + 2*hour - 1},
		"one stray record that came first": {slices.Concat(run(weekend, 1, 1), run(0, 4, 4)), 3},
	} {
		for _, restart := range []bool{false, true} {
			clock, latest := NewClock(time.Hour), int64(NoTime)
			for i, s := range c.stamps {
				if restart && i == len(busy) {
					state := clock.State()
					clock = NewClock(time.Hour)
					clock.Restore(state)
				}
				clock.Observe(s.second*1e6, fmt.Append(nil, s.account))
				if !clock.Young() {
					latest = max(latest, clock.Now())
				}
			}
			require.Equal(t, c.want*1e6, clock.Now(), name)
			require.LessOrEqual(t, latest, c.want*1e6, name)
		}
	}
}
