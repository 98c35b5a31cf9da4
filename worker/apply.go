package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/topics"
)

// lane is one origin's blocks in a round.
type lane struct {
	blocks []*topics.Block
	// from is the first new offset in the first block, once that is admitted.
	from     int64
	admitted bool
	time     int64 // of the last event applied
	turns    int
}

// earlier orders lanes by time. Those that tie, as in a burst without times of
// its own, alternate.
func earlier(a, b *lane) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.turns, b.turns))
}

// apply hands what is new in a round's blocks to the engines, and reports
// whether one of them took a step.
//
// The origins take turns by event time. Otherwise a burst would reach the graph
// one partition at a time, with edges of its end before others of its start.
func (o *owner) apply(ctx context.Context, records []*kgo.Record) (stepped bool, _ error) {
	if len(records) == 0 {
		return false, nil
	}
	lanes, err := sortIntoLanes(records)
	if err != nil {
		return false, err
	}
	// Without the ends, time stands still for a round.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	ends, _ := topics.EndOffsets(brief, o.w.admin, o.w.config.Inputs...)
	cancel()

	// Each turn takes a look at every origin, so turns grow longer as a round does.
	longest := max(128, 16*len(ends))
	for turn := 0; len(lanes) > 0; turn++ {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		next := slices.MinFunc(lanes, earlier)
		steppedNow, err := o.takeTurn(next, min(4+turn*longest/2048, longest))
		if err != nil {
			return false, err
		}
		stepped = stepped || steppedNow
		o.behind = o.marks.advance(ends) > backlogRecords
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.blocks) == 0 })
	}
	o.position, o.dirty = records[len(records)-1].Offset+1, true
	return stepped, nil
}

func sortIntoLanes(records []*kgo.Record) (lanes []*lane, _ error) {
	byOrigin := map[topics.Origin]*lane{}
	for _, record := range records {
		if record.Attrs.IsControl() {
			continue
		}
		block, err := topics.ParseBlock(record.Value)
		if err != nil {
			return nil, err
		}
		l := byOrigin[block.Origin]
		if l == nil {
			l = &lane{time: event.NoTime}
			byOrigin[block.Origin], lanes = l, append(lanes, l)
		}
		l.blocks = append(l.blocks, block)
	}
	return lanes, nil
}

// takeTurn applies about so many events of a lane's first block.
func (o *owner) takeTurn(l *lane, events int) (stepped bool, err error) {
	block := l.blocks[0]
	l.turns++
	if !l.admitted {
		if l.from, err = o.admit(block); err != nil {
			return false, err
		}
		l.admitted = true
	}
	for events > 0 && !block.Done() {
		var name []byte
		if name, o.batch, err = block.Read(o.batch[:0], l.from, events); err != nil {
			return false, err
		}
		if len(o.batch) == 0 {
			continue
		}
		g := o.graph(name)
		stepped = stepped || len(o.batch) >= g.engine.StepRoom()
		g.advanceTime(o.marks.time)
		g.engine.Apply(o.batch)
		g.dirty, events = true, events-len(o.batch)
		// The block's clock has ignored stray timestamps, so it caps the events' times.
		l.time = min(o.batch[len(o.batch)-1].Time, block.Time)
	}
	if block.Done() {
		o.marks.move(block.Origin, block.Next, block.Time)
		l.blocks, l.admitted = l.blocks[1:], false
	} else {
		o.marks.move(block.Origin, l.from, l.time)
	}
	return stepped, nil
}

// admit returns the first offset of a block that is new.
func (o *owner) admit(block *topics.Block) (from int64, _ error) {
	from, loss := o.marks.admit(block)
	if loss != nil {
		return from, o.meetLoss(loss)
	}
	if from > block.From {
		o.w.metrics.repeatedBlocks.Inc()
	}
	return from, nil
}
