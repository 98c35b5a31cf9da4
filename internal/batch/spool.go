package batch

import (
	"context"
	"math"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/wire"
)

const (
	// A block ends with the record that takes it to either size, so where it
	// ends does not depend on how the file was saved or how fast it comes.
	spoolBlockEvents = 4096
	spoolBlockBytes  = 96 << 10
	spoolBlocks      = 1024
)

// spool is to a file what the sampled topic is to a worker. It lets the reader
// run millions of events ahead, and so tells the engine of its backlog.
type spool struct {
	blocks chan []byte
	// backlog receives the number of events in the first spoolBlocks blocks.
	backlog chan int

	writer          wire.BlockWriter
	inBlock, events int
	sent            int
}

func newSpool() *spool {
	return &spool{blocks: make(chan []byte, spoolBlocks), backlog: make(chan int, 1)}
}

// add takes a stamped event.
func (s *spool) add(ctx context.Context, ev *event.Event) {
	if !ev.Continues && (s.inBlock >= spoolBlockEvents || s.writer.Len() >= spoolBlockBytes) {
		s.send(ctx)
	}
	s.writer.Add(0, ev)
	s.inBlock++
}

func (s *spool) send(ctx context.Context) {
	select {
	case s.blocks <- s.writer.Finish(nil, 0, wire.Position{}):
	case <-ctx.Done():
	}
	s.events, s.inBlock = s.events+s.inBlock, 0
	s.sent++
	if s.sent == spoolBlocks {
		s.backlog <- s.events
	}
}

func (s *spool) close(ctx context.Context) {
	s.send(ctx)
	if s.sent < spoolBlocks {
		s.backlog <- s.events
	}
	close(s.blocks)
}

// play applies the events until the spool is closed, and reports how many as it goes.
func (s *spool) play(ctx context.Context, e *engine.Engine, report func(applied int)) error {
	defer e.UseSecondCore()()
	var events []event.Event
	applied, told := 0, false
	for value := range s.blocks {
		block, err := wire.ParseBlock(value)
		if err != nil {
			return err
		}
		if _, events, err = block.Read(events[:0], 0, math.MaxInt); err != nil {
			return err
		}
		// A small graph's steps do not depend on the backlog, so until then the reader has time to get ahead.
		if !told && applied+len(events) >= engine.SmallGraph {
			e.Expect(<-s.backlog - applied)
			told = true
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		e.Apply(events)
		applied += len(events)
		report(applied)
	}
	return context.Cause(ctx)
}
