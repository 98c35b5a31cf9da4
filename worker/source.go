package worker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/wire"
	"shoal/sampling"
)

// blockBytes is the size at which a block ends, between two records.
const blockBytes = 256 << 10

// source is an input partition in a sampler's hands. To each owner it sends a
// chain of blocks, each beginning where the last one ended.
type source struct {
	wire.TopicPartition
	sampled string // the topic that blocks go to
	// stream names the source for tags. It leaves out the topic's ID, so that
	// the same input gives the same sample in another deployment.
	stream  uint64
	clock   event.Clock
	tickers tickers

	next  int64 // offset
	epoch int32 // of the record before next

	chains []chain // by owner
	// reported is the offset that every chain has reached.
	reported   kgo.EpochOffset
	reportedAt time.Time
	outbox     []*kgo.Record
}

type chain struct {
	block wire.BlockWriter
	from  int64
}

func newSource(w *Worker, origin wire.TopicPartition, at kgo.EpochOffset) *source {
	s := &source{
		TopicPartition: origin,
		sampled:        w.config.Name.Sampled(),
		stream:         sampling.KeyOf([]byte(origin.Topic)) + uint64(origin.Partition),
		clock:          event.NewClock(w.config.Engine.Window),
		tickers:        tickers{window: w.config.Engine.Window, byRoute: map[*route]*ticker{}},
		next:           at.Offset,
		epoch:          at.Epoch,
		chains:         make([]chain, w.deployment.Owners()),
		// The first report tells the owners where the source begins.
		reported: kgo.EpochOffset{Offset: -1},
	}
	for i := range s.chains {
		s.chains[i].from = at.Offset
	}
	return s
}

// add puts an event in an owner's block, and reports whether that is now full.
func (s *source) add(owner int32, offset int64, e *event.Event) (full bool) {
	block := &s.chains[owner].block
	block.Add(offset, e)
	return block.Len() >= blockBytes
}

// cut ends an owner's block at the source's next offset.
func (s *source) cut(owner int32) {
	c := &s.chains[owner]
	value := c.block.Finish(nil, c.from, wire.Position{TopicPartition: s.TopicPartition, Next: s.next, Time: s.clock.Now()})
	s.outbox = append(s.outbox, &kgo.Record{Topic: s.sampled, Partition: owner, Value: value})
	c.from = s.next
}

// report brings every chain up to date, even with an empty block: owners need
// the offset and the time of records that held nothing for them.
func (s *source) report() {
	if s.reported.Offset == s.next {
		return
	}
	for owner := range s.chains {
		if s.chains[owner].from < s.next || s.reported.Offset < 0 {
			s.cut(int32(owner))
		}
	}
	s.reported, s.reportedAt = kgo.EpochOffset{Epoch: s.epoch, Offset: s.next}, time.Now()
}

// drain returns all that is ready to be sent.
func (s *source) drain() (records []*kgo.Record) {
	for owner := range s.chains {
		if s.chains[owner].block.Len() > 0 {
			s.cut(int32(owner))
		}
	}
	records, s.outbox = s.outbox, nil
	return records
}
