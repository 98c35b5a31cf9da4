package engine

import (
	"shoal/cluster"
	"shoal/internal/event"
	"shoal/sampling"
)

// batchSize is how many events have their names looked up together. On a large
// graph each look-up is a cache miss, and a batch's misses overlap.
const batchSize = 64

type batch struct {
	keys   []uint64
	ends   []cluster.Vertex // two per event, noVertex where the name is not known yet
	warmth uint32           // receives the loads that only warm the cache
}

// Apply takes stamped events, in which no record is cut short, and steps when a step is due.
func (e *Engine) Apply(events []event.Event) {
	for len(events) > 0 {
		count := min(len(events), batchSize, e.stepRoom)
		for count < len(events) && events[count].Continues {
			count++
		}
		e.applyBatch(events[:count])
		events = events[count:]
		e.stepEvents, e.backlog = e.stepEvents+count, e.backlog-count
		if e.stepRoom -= count; e.stepRoom <= 0 {
			e.Step()
		}
		e.pause()
	}
}

// UseSecondCore has Apply keep two cores busy. Until stop is called the engine
// may be used for Apply and Expect only, and it must not be shared.
func (e *Engine) UseSecondCore() (stop func()) {
	// Text reaches the graph by a way of its own.
	if e.content == nil {
		e.linker = &relay{graph: e.graph, size: min(e.maxPending()/2, relayEdits), peak: e.graph.PeakRepeats()}
	}
	return func() {
		e.flush()
		e.linker = e.graph
	}
}

func (e *Engine) applyBatch(events []event.Event) {
	ends := e.lookUp(events)
	for i := range events {
		ev, src, dst := &events[i], ends[2*i], ends[2*i+1]
		if !ev.Continues {
			e.observe(ev.Time)
		}
		switch ev.Op {
		case event.Add:
			e.add(ev, src, dst)
		case event.RemoveID:
			e.removeRecord(ev)
		case event.RemovePair:
			e.removePair(ev)
		case event.Erase:
			e.erase(ev)
		}
	}
	// Re-sampling outpaces arrivals, so the sample is over budget only if the budget was lowered.
	e.holdBudget(2 * len(events))
}

// lookUp finds the known ends of the edges that the threshold keeps.
func (e *Engine) lookUp(events []event.Event) []cluster.Vertex {
	b, threshold := &e.batch, e.Threshold()
	b.keys, b.ends = b.keys[:0], b.ends[:0]
	for i := range events {
		if ev := &events[i]; threshold.Keeps(ev.Tag) || ev.Op != event.Add {
			b.keys = append(b.keys, e.names.keyOf(ev.Src), e.names.keyOf(ev.Dst))
			if ev.Key != 0 {
				b.warmth += e.sample.Warm(ev.Key)
			}
		} else {
			b.keys = append(b.keys, 0, 0) // the key of no name
		}
	}
	for _, key := range b.keys {
		b.warmth += e.names.byKey.Warm(key)
	}
	for _, key := range b.keys {
		b.ends = append(b.ends, e.names.candidate(key))
	}
	for i, v := range b.ends {
		if b.keys[i] >= longKey && v != noVertex {
			b.warmth += uint32(e.names.of(v)[0])
		}
	}
	for i := range events {
		b.ends[2*i] = e.names.confirm(events[i].Src, b.ends[2*i])
		b.ends[2*i+1] = e.names.confirm(events[i].Dst, b.ends[2*i+1])
	}
	return b.ends
}

func (e *Engine) observe(time int64) {
	e.latestTime = max(e.latestTime, time)
	if e.clock != nil {
		e.clock.Observe(time)
		e.AdvanceTime(e.clock.Now())
	}
}

// add inserts or discards an edge (claim 7), after what it replaces has gone.
func (e *Engine) add(ev *event.Event, src, dst cluster.Vertex) {
	if !ev.Continues {
		e.outdated = ev.Key != 0 && !e.replace(ev)
		if e.content != nil {
			e.content.add(ev, src)
		}
	}
	switch {
	case len(ev.Dst) == 0:
		e.supersede(ev.Key, ev.Time)
	case !e.Threshold().Keeps(ev.Tag):
		e.stats.Discarded++
	case e.outdated || ev.Time < e.sample.Horizon():
		e.stats.Ignored++
	case e.removedSince(ev) || e.flooding(src, dst):
		e.stats.Ignored++
		e.supersede(ev.Key, ev.Time)
	default:
		e.stats.Kept++
		e.retain(ev, e.intern(ev.Src, src), e.intern(ev.Dst, dst))
	}
}

// intern returns the name's vertex, which lookUp may have found already.
func (e *Engine) intern(name []byte, v cluster.Vertex) cluster.Vertex {
	if v != noVertex {
		return v
	}
	if v = e.names.find(name); v == noVertex {
		v = e.names.add(name)
		e.unsaved.named(v)
	}
	return v
}

// release frees the number and name of a vertex that nothing refers to.
func (e *Engine) release(v cluster.Vertex) {
	e.sample.Forget(uint32(v))
	e.unsaved.named(v)
	e.journal.release(v, e.names.of(v))
	e.names.remove(v)
}

// flooding reports whether a pair holds its whole share of the budget, a fiftieth.
func (e *Engine) flooding(src, dst cluster.Vertex) bool {
	share := max(64, e.budget/50)
	if e.linker.PeakRepeats() < share || e.linker.Edges(src, dst) < share {
		return false
	}
	if e.unlinking { // the graph may still count edges that have left
		e.flush()
	}
	return e.linker.Edges(src, dst) >= share
}

// replace removes what an earlier record with the same ID added. It returns
// false if a later record or removal has made this one void.
func (e *Engine) replace(ev *event.Event) bool {
	if e.removals.AnySince(ev.Time) && e.removals.Time(ev.Key) > ev.Time {
		return false
	}
	time, retained := e.sample.TimeOf(ev.Key)
	if retained && time <= ev.Time {
		e.sample.RemoveKey(ev.Key, ev.Time)
	}
	return !retained || time <= ev.Time
}

// supersede keeps older versions of a record out when its own edge is not there to do so.
func (e *Engine) supersede(key uint64, time int64) {
	if key != 0 {
		e.removals.Remember(sampling.OfRecord, key, time)
	}
}

// removedSince reports whether a removal or erasure has overtaken the edge.
// At equal times the later arrival wins, except against an erasure.
func (e *Engine) removedSince(ev *event.Event) bool {
	return e.removals.AnySince(ev.Time) &&
		(e.removals.Time(sampling.PairKey(ev.Src, ev.Dst)) > ev.Time || e.erasedSince(ev.Src, ev.Time) || e.erasedSince(ev.Dst, ev.Time))
}

func (e *Engine) erasedSince(name []byte, time int64) bool {
	return e.removals.Time(sampling.VertexKey(name)) >= time
}

func (e *Engine) removeRecord(ev *event.Event) {
	e.supersede(ev.Key, ev.Time)
	if hadText := e.content.remove(ev); e.sample.RemoveKey(ev.Key, ev.Time) == 0 && !hadText {
		e.stats.UnknownRemovals++
	}
}

func (e *Engine) removePair(ev *event.Event) {
	e.removals.Remember(sampling.OfPair, sampling.PairKey(ev.Src, ev.Dst), ev.Time)
	src, dst := e.names.find(ev.Src), e.names.find(ev.Dst)
	if src == noVertex || dst == noVertex || e.sample.RemovePair(uint32(src), uint32(dst), ev.Time) == 0 {
		e.stats.UnknownRemovals++
	}
}

func (e *Engine) erase(ev *event.Event) {
	e.removals.Remember(sampling.OfVertex, sampling.VertexKey(ev.Src), ev.Time)
	if v := e.names.find(ev.Src); v != noVertex {
		e.sample.Erase(uint32(v), ev.Time)
		e.content.erase(v, ev.Time)
	} else {
		e.stats.UnknownRemovals++
	}
}
