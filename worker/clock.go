package worker

import (
	"time"

	"shoal/internal/event"
)

// ticksPerWindow bounds both a source's ticks and how late they make expiry.
const ticksPerWindow = 1024

// tickers follow the clocks of one source's sampled graphs.
type tickers struct {
	window  time.Duration
	byRoute map[*route]*ticker
	last    *ticker
}

type ticker struct {
	route *route
	clock event.Clock
	due   int64
}

// observe takes a record's time, and returns that of a tick if one is due.
func (ts *tickers) observe(graph *route, e *event.Event) (now int64, due bool) {
	if ts.last == nil || ts.last.route != graph {
		if ts.last = ts.byRoute[graph]; ts.last == nil {
			ts.last = &ticker{route: graph, clock: event.NewClock(ts.window), due: event.NoTime}
			ts.byRoute[graph] = ts.last
		}
	}
	t := ts.last
	t.clock.Observe(e.Time, e.Src)
	if now = t.clock.Now(); now <= t.due {
		return now, false
	}
	t.due = now + ts.window.Microseconds()/ticksPerWindow
	return now, true
}
