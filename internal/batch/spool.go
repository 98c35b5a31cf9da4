package batch

import (
	"context"
	"math"
	"sync/atomic"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/memory"
	"shoal/internal/wire"
)

const (
	// A block ends with the record that takes it to either size, so where it
	// ends does not depend on how the file was saved or how fast it comes.
	spoolBlockEvents = 4096
	spoolBlockBytes  = 96 << 10
	spoolBlocks      = 1024

	// At first the reader may be spoolBytes ahead, while the graph is still small. From then on
	// it has leastSpoolBytes, or spoolBytesPerEdge for each retained edge if that is more.
	spoolBytes        = 64 << 20
	leastSpoolBytes   = 8 << 20
	spoolBytesPerEdge = 2
)

// spool is to a file what the sampled topic is to a worker. It lets the reader
// run millions of events ahead, and so tells the engine of its backlog.
type spool struct {
	blocks chan []byte
	// backlog receives the expected number of events, once the spool is full or closed.
	backlog chan int

	// The reader waits while held is above room, and tries again when a block has been taken.
	limit      int64
	held, room atomic.Int64
	taken      chan struct{}

	writer          wire.BlockWriter
	inBlock, events int
	sent            int
	sentBytes       int64
	told            bool
}

func spoolLimit(limit memory.Limit) int64 { return min(spoolBytes, limit.Bytes()/16) }

func newSpool(limit memory.Limit) *spool {
	s := &spool{blocks: make(chan []byte, spoolBlocks), backlog: make(chan int, 1), taken: make(chan struct{}, 1)}
	s.limit = spoolLimit(limit)
	s.room.Store(min(s.limit, leastSpoolBytes))
	return s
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
	for s.told && s.held.Load() > s.room.Load() && ctx.Err() == nil {
		select {
		case <-s.taken:
		case <-ctx.Done():
		}
	}
	block := s.writer.Finish(nil, 0, wire.Position{})
	s.held.Add(int64(len(block)))
	select {
	case s.blocks <- block:
	case <-ctx.Done():
	}
	s.events, s.inBlock = s.events+s.inBlock, 0
	s.sent, s.sentBytes = s.sent+1, s.sentBytes+int64(len(block))
	if s.sent == spoolBlocks || s.sentBytes >= s.limit {
		s.tell(2 * s.events) // a file that fills the spool is taken to be twice as long
	}
}

func (s *spool) tell(backlog int) {
	if !s.told {
		s.backlog <- backlog
		s.told = true
	}
}

func (s *spool) close(ctx context.Context) {
	s.send(ctx)
	s.tell(s.events)
	close(s.blocks)
}

// take makes room for a block that has been read, beside a graph of so many edges.
func (s *spool) take(block []byte, retained int) {
	s.held.Add(-int64(len(block)))
	s.room.Store(min(s.limit, max(leastSpoolBytes, spoolBytesPerEdge*int64(retained))))
	select {
	case s.taken <- struct{}{}:
	default:
	}
}

// play applies the events until the spool is closed, and reports how many as it goes.
// The engine learns of the backlog if it may take that in large steps.
func (s *spool) play(ctx context.Context, e *engine.Engine, largeSteps bool, report func(applied int)) error {
	defer e.UseSecondCore()()
	var events []event.Event
	applied, told := 0, !largeSteps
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
		s.take(value, e.Retained())
		applied += len(events)
		report(applied)
	}
	return context.Cause(ctx)
}
