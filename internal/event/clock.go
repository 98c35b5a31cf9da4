package event

import (
	"math"
	"time"
)

// MaxLead is how far ahead of the wall clock an event's time may be.
const MaxLead = 24 * time.Hour

// NoTime is the reading of a Clock that has not seen enough events.
const NoTime = math.MinInt64

// Clock follows the time of one ordered source of records. It never goes back,
// and believes a leap forward only once three records in a row have made it,
// so that a stray timestamp cannot expire a window.
type Clock struct {
	now      int64
	maxLeap  int64
	previous [2]int64
}

// NewClock returns a clock for a graph with the given window, or with none.
func NewClock(window time.Duration) Clock {
	leap := time.Hour
	if window > 0 {
		leap = window / 16
	}
	return Clock{now: NoTime, maxLeap: leap.Microseconds(), previous: [2]int64{NoTime, NoTime}}
}

// Observe takes one record's time in Unix microseconds.
func (c *Clock) Observe(micros int64) {
	c.now = max(c.now, min(micros, c.previous[0], c.previous[1]))
	if c.now != NoTime && micros > c.now && micros-c.now <= c.maxLeap {
		c.now = micros
	}
	c.previous = [2]int64{micros, c.previous[0]}
}

// Reach moves the clock on to a time that another clock has believed.
func (c *Clock) Reach(micros int64) { c.now = max(c.now, micros) }

// Now returns the source's time in Unix microseconds, or NoTime.
func (c *Clock) Now() int64 { return c.now }
