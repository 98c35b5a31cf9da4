package event

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestClock(t *testing.T) {
	for name, c := range map[string]struct {
		seconds []int64
		want    int64
	}{
		"follows small steps at once":       {[]int64{1, 2, 3, 4, 9}, 9},
		"never goes back":                   {[]int64{7, 8, 9, 2, 1, 3}, 9},
		"ignores a stray":                   {[]int64{1, 2, 3, 9999, 4}, 4},
		"ignores two strays in a row":       {[]int64{1, 2, 3, 9999, 9999}, 3},
		"ignores a stray that comes first":  {[]int64{9999, 1, 2, 3}, 3},
		"believes a leap that three repeat": {[]int64{1, 2, 3, 9997, 9998, 9999}, 9999},
	} {
		clock := NewClock(160 * time.Second)
		require.EqualValues(t, NoTime, clock.Now())
		for _, s := range c.seconds {
			clock.Observe(s * 1e6)
		}
		require.Equal(t, c.want*1e6, clock.Now(), name)
	}
}
