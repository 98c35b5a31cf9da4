package worker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/kafka"
	"shoal/internal/wire"
)

// intake is the blocks of one round.
type intake struct {
	lanes    []*lane
	byOrigin map[wire.TopicPartition]*lane
	// bytes is the size of the blocks, and eventBytes that of their events.
	bytes, eventBytes int
	// next follows the last record in the sampled topic, or is 0 if none came.
	next int64
	// ends are the input's, listed after the last block came. They are nil if that failed.
	ends wire.Offsets
}

func newIntake() *intake { return &intake{byOrigin: map[wire.TopicPartition]*lane{}} }

func (in *intake) add(record *kgo.Record) error {
	if in.next = record.Offset + 1; record.Attrs.IsControl() {
		return nil
	}
	block, err := wire.ParseBlock(record.Value)
	if err != nil {
		return err
	}
	l := in.byOrigin[block.TopicPartition]
	if l == nil {
		l = &lane{time: event.NoTime}
		in.byOrigin[block.TopicPartition], in.lanes = l, append(in.lanes, l)
	}
	l.blocks, l.next = append(l.blocks, block), max(l.next, block.Next)
	l.bytes += block.Unread()
	in.bytes, in.eventBytes = in.bytes+len(record.Value), in.eventBytes+block.Unread()
	return nil
}

// gather collects blocks until a round is due. After a silence that is at once.
func (o *owner) gather(ctx context.Context) (*intake, error) {
	in := newIntake()
	for in.bytes < roundBytes {
		var wait time.Duration
		switch {
		case in.next > 0, o.dirty:
			wait = o.w.config.CommitInterval
		case !o.busy:
			wait = idleRound
		}
		wait -= time.Since(o.roundAt)
		if wait <= 0 && in.next > 0 {
			break
		}
		if came, err := o.fetch(ctx, in, wait); err != nil {
			return nil, err
		} else if !came {
			break
		}
	}
	if in.eventBytes > max(burstBytes, 2*o.lastEventBytes) && in.bytes < roundBytes {
		if err := o.awaitBurst(ctx, in); err != nil {
			return nil, err
		}
	}
	if o.lastEventBytes = in.eventBytes; in.next > 0 || o.untimed {
		o.listEnds(ctx, in)
	}
	return in, nil
}

func (o *owner) fetch(ctx context.Context, in *intake, wait time.Duration) (came bool, _ error) {
	fetches, err := poll(ctx, o.client, wait)
	if err != nil {
		return false, err
	}
	for record := range fetches.RecordsAll() {
		if err := in.add(record); err != nil {
			return false, err
		}
	}
	return fetches.NumRecords() > 0, nil
}

// listEnds does not wait long, for the round can go on without them.
func (o *owner) listEnds(ctx context.Context, in *intake) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Second, o.w.config.CommitInterval))
	defer cancel()
	var err error
	in.ends, err = kafka.EndOffsets(ctx, o.w.admin, o.w.config.Inputs...)
	o.untimed = err != nil
}

const (
	// burstBytes is the least that counts as a burst: about one step of a small graph.
	burstBytes = 384
	// producerSkew allows for a producer that writes one partition after another.
	producerSkew = 20 * time.Millisecond
)

// awaitBurst waits a little for the rest of a burst that has begun to arrive:
// first for the producer, then for the samplers. The partitions that come first
// hold edges of its end. Applied before the others' early edges, they would merge
// groups that then split and merge again.
func (o *owner) awaitBurst(ctx context.Context, in *intake) error {
	config := &o.w.config
	pause(ctx, producerSkew)
	o.listEnds(ctx, in)
	deadline := time.Now().Add(min(3*config.CommitInterval, config.backlogInterval()))
	for in.bytes < roundBytes && o.awaits(in) && time.Now().Before(deadline) {
		if _, err := o.fetch(ctx, in, time.Until(deadline)); err != nil {
			return err
		}
	}
	return nil
}

// awaits reports whether the input has records that are neither applied nor in the intake.
func (o *owner) awaits(in *intake) bool {
	for origin, end := range in.ends {
		if l := in.byOrigin[origin]; o.marks.of(origin).Next < end && (l == nil || l.next < end) {
			return true
		}
	}
	return false
}
