package snapshot

import (
	"math"

	"shoal/internal/event"
	"shoal/sampling"
)

// This file reads what format version 1 stored in another way than today's.

// readRows reads a piece of a segment, in which each edge's fields stood together.
func readRows(r *blockReader, segment *sampling.Segment) {
	const hasWeights, hasKeys = 1, 2
	count, columns := r.count(sampling.SegmentSize-segment.Len()), r.count(hasWeights|hasKeys)
	e := sampling.Edge{Weight: 1}
	for range count {
		e.Src, e.Dst = uint32(r.count(math.MaxInt32)), uint32(r.count(math.MaxInt32))
		e.Time += r.varint()
		e.Tag = sampling.Tag(r.uint32())
		if columns&hasWeights != 0 {
			e.Weight = math.Float32frombits(r.uint32())
		}
		if columns&hasKeys != 0 {
			e.Key = r.uint64()
		}
		segment.Append(e)
	}
	r.require(count > 0)
}

// loadClockBlock reads the clock of version 1, which a graph with a window kept in a block of its own.
func (l *Layout) loadClockBlock(read BlockSource, h *Header) error {
	latest := h.Clock.Now
	h.Clock = event.SettledClock(h.StreamTime)
	h.Clock.Last = latest
	_, l.hasClockBlock = read(clockKey)
	if !l.hasClockBlock {
		return nil
	}
	r := openBlock(read, clockKey)
	h.Clock.Now = r.varint()
	return r.close()
}
