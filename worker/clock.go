package worker

import (
	"slices"
	"time"

	"shoal/internal/event"
	"shoal/state"
)

// The stream's time comes from the records of all graphs. So that one graph's
// timestamps cannot expire another's edges, a graph's time stops at a clock of
// its own, which follows only its records.

// advanceTime brings the graph up to the stream's time, as far as its clock allows.
func (g *graph) advanceTime(stream int64) {
	if now := min(stream, g.clock.Now()); now > g.time {
		g.time = now
		g.engine.AdvanceTime(now)
	}
}

// observe moves the graph's clock, and returns the events without their ticks.
func (g *graph) observe(events []event.Event) []event.Event {
	ticks := false
	for i := range events {
		if e := &events[i]; isTick(e) {
			g.clock.Reach(e.Time)
			g.dirty, ticks = true, true
		} else if !e.Continues {
			g.clock.Observe(e.Time)
		}
	}
	if !ticks {
		return events
	}
	return slices.DeleteFunc(events, func(e event.Event) bool { return isTick(&e) })
}

// loadClock falls back on the engine's time, since a graph without a window stores no clock.
func (g *graph) loadClock(read state.BlockSource) error {
	now := g.engine.Stats().Time
	if g.storesClock {
		if value, ok := read(state.ClockKey); ok {
			var err error
			if now, err = state.DecodeClock(value); err != nil {
				return err
			}
		}
	}
	g.clock.Reach(now)
	return nil
}

// A tick is an event with nothing but a graph and a time. It stands in for the
// records that a sampler discards, or a low threshold would stop the graph's
// clock, and with it the expiry that lets the threshold recover.
func isTick(e *event.Event) bool { return len(e.Src) == 0 && e.Op == event.Add && e.Key == 0 }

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
func (ts *tickers) observe(graph *route, micros int64) (now int64, due bool) {
	if ts.last == nil || ts.last.route != graph {
		if ts.last = ts.byRoute[graph]; ts.last == nil {
			ts.last = &ticker{route: graph, clock: event.NewClock(ts.window), due: event.NoTime}
			ts.byRoute[graph] = ts.last
		}
	}
	t := ts.last
	t.clock.Observe(micros)
	if now = t.clock.Now(); now <= t.due {
		return now, false
	}
	t.due = now + ts.window.Microseconds()/ticksPerWindow
	return now, true
}
