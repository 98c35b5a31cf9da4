package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"shoal/internal/event"
	"shoal/internal/wire"
)

// lane is one origin's blocks in a round.
type lane struct {
	blocks []*wire.Block
	// next is the offset that they lead to.
	next int64
	// from is the first new offset in the first block, once that is admitted.
	from     int64
	admitted bool
	time     int64 // of the last event applied
	// bytes is the size of the blocks' events, and read how much of it is done.
	bytes, read int
}

// earlier orders lanes by time. Those that tie, as in a burst without times of
// its own, advance in proportion to their lengths.
func earlier(a, b *lane) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(int64(a.read)*int64(b.bytes), int64(b.read)*int64(a.bytes)))
}

// apply hands what is new in a round's blocks to the engines.
//
// The origins take turns by event time. Otherwise a burst would reach the graph
// one partition at a time, with edges of its end before others of its start.
func (o *owner) apply(ctx context.Context, in *intake) error {
	if in.ends != nil {
		o.backlog = o.marks.advance(in.ends)
	}
	// Each turn takes a look at every origin, so turns grow longer as a round does.
	longest := max(128, 16*len(in.ends))
	for turn, lanes := 0, in.lanes; len(lanes) > 0; turn++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		next := slices.MinFunc(lanes, earlier)
		if err := o.takeTurn(next, min(4+turn*longest/2048, longest)); err != nil {
			return err
		}
		o.marks.advance(in.ends)
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.blocks) == 0 })
	}
	o.emptyQueue()
	if in.ends != nil {
		o.backlog = o.marks.advance(in.ends)
		if time.Since(o.reviewedAt) >= reviewIntervals*o.w.config.backlogInterval() {
			o.marks.review(in.ends)
			o.reviewedAt = time.Now()
		}
	}
	o.position = max(o.position, in.next)
	o.dirty = o.dirty || in.next > 0 || in.ends != nil
	return nil
}

// reviewIntervals is how long a clock stands still, in intervals between
// reports, before it is taken to have stopped.
const reviewIntervals = 5

// takeTurn applies about so many events of a lane's first block.
func (o *owner) takeTurn(l *lane, events int) (err error) {
	block := l.blocks[0]
	unread := block.Unread()
	if !l.admitted {
		if l.from, err = o.admit(block); err != nil {
			return err
		}
		l.admitted = true
	}
	for events > 0 && !block.Done() {
		var name []byte
		if name, o.batch, err = block.Read(o.batch[:0], l.from, events); err != nil {
			return err
		}
		if len(o.batch) == 0 {
			continue
		}
		events -= len(o.batch)
		// The block's clock has ignored stray timestamps, so it caps the events' times.
		l.time = min(o.batch[len(o.batch)-1].Time, block.Time)
		o.deliver(o.graph(name), o.batch)
	}
	if l.read += unread - block.Unread(); block.Done() {
		o.marks.move(block.TopicPartition, block.Next, block.Time)
		l.blocks, l.admitted = l.blocks[1:], false
	} else {
		o.marks.move(block.TopicPartition, l.from, l.time)
	}
	return nil
}

// With more graphs than fewGraphs, events wait in a queue of up to queueEvents
// and are applied graph by graph. One at a time, each would find its graph gone
// from the processor's cache.
const (
	fewGraphs   = 16
	queueEvents = 64 << 10
)

// queue holds events within a round, while the blocks that they borrow from last.
type queue struct {
	events []event.Event
	graphs []*graph // those with events in it
}

func (o *owner) deliver(g *graph, events []event.Event) {
	// Time must not pass events that are still waiting.
	if len(g.queued) == 0 {
		g.engine.AdvanceTime(o.marks.time)
	}
	if len(o.graphs) <= fewGraphs {
		o.applyTo(g, events)
		return
	}
	q := &o.queue
	if len(g.queued) == 0 {
		q.graphs = append(q.graphs, g)
	}
	for i := range events {
		g.queued = append(g.queued, int32(len(q.events)+i))
	}
	if q.events = append(q.events, events...); len(q.events) >= queueEvents {
		o.emptyQueue()
	}
}

func (o *owner) emptyQueue() {
	q := &o.queue
	for _, g := range q.graphs {
		o.batch = o.batch[:0]
		for _, i := range g.queued {
			o.batch = append(o.batch, q.events[i])
		}
		o.applyTo(g, o.batch)
		g.queued = nil
	}
	clear(q.events)
	q.events, q.graphs = q.events[:0], q.graphs[:0]
}

func (o *owner) applyTo(g *graph, events []event.Event) {
	o.stepped = o.stepped || len(events) >= g.engine.StepRoom()
	g.engine.Expect(int(o.backlog))
	o.unsent -= g.engine.Unsaved()
	g.engine.Apply(events)
	o.unsent += g.engine.Unsaved()
	g.dirty, o.applied = true, o.applied+len(events)
}

// admit returns the first offset of a block that is new.
func (o *owner) admit(block *wire.Block) (from int64, _ error) {
	from, loss := o.marks.admit(block)
	if loss != nil {
		return from, o.meetLoss(loss)
	}
	if from > block.From {
		o.w.metrics.repeatedBlocks.Inc()
	}
	return from, nil
}
