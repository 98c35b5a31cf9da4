package worker

import (
	"fmt"
	"math"
	"slices"

	"shoal/internal/event"
	"shoal/internal/wire"
)

// marks say how much of each origin an owner has applied. They make the
// samplers' at-least-once into exactly-once, and give the stream its time.
type marks struct {
	list  []wire.Position
	index map[wire.TopicPartition]int
	// time never goes back. It is in Unix microseconds, or event.NoTime.
	time int64
	// reviewed holds each origin's end and clock at the last review.
	reviewed []wire.Position
}

func restoreMarks(time int64, list []wire.Position) marks {
	m := marks{list: list, index: map[wire.TopicPartition]int{}, time: time}
	for i, mark := range list {
		m.index[mark.TopicPartition] = i
	}
	return m
}

// of returns an origin's mark, which is blank until the origin is heard from.
func (m *marks) of(origin wire.TopicPartition) wire.Position {
	if i, known := m.index[origin]; known {
		return m.list[i]
	}
	return wire.Position{Time: event.NoTime}
}

// admit returns the first offset of the block that is new. Its error describes
// records that were lost before the block.
func (m *marks) admit(block *wire.Block) (from int64, loss error) {
	if i, known := m.index[block.TopicPartition]; known {
		next := m.list[i].Next
		if block.From > next {
			loss = fmt.Errorf("offsets %d to %d of %s never reached Shoal, because retention deleted them first or the samplers' offsets were moved",
				next, block.From-1, block.TopicPartition)
		}
		return next, loss
	}
	if m.recreated(block.TopicPartition) {
		loss = fmt.Errorf("the input topic %s was deleted and recreated, and records of the old one may never have been read", block.Topic)
	}
	return block.From, loss
}

// recreated reports whether the origin's topic is known, but not by this ID.
func (m *marks) recreated(origin wire.TopicPartition) bool {
	named := func(mark wire.Position) bool { return mark.Topic == origin.Topic }
	same := func(mark wire.Position) bool { return named(mark) && mark.ID == origin.ID }
	return slices.ContainsFunc(m.list, named) && !slices.ContainsFunc(m.list, same)
}

// move brings an origin's mark forward.
func (m *marks) move(origin wire.TopicPartition, next, time int64) {
	i, known := m.index[origin]
	if !known {
		m.index[origin], m.list = len(m.list), append(m.list, wire.Position{TopicPartition: origin, Next: next, Time: time})
		return
	}
	mark := &m.list[i]
	mark.Next, mark.Time = max(mark.Next, next), max(mark.Time, time)
}

// advance moves time to the least clock among the origins that have records
// still to come, or with none to the greatest. Otherwise a partition that runs
// ahead would expire the edges of one that lags, or an idle one stop the time.
//
// The ends must have been listed after the applied blocks were fetched.
// It returns the number of offsets still to come.
func (m *marks) advance(ends wire.Offsets) (behind int64) {
	least, greatest := int64(math.MaxInt64), int64(event.NoTime)
	for origin, end := range ends {
		mark := m.of(origin)
		if greatest = max(greatest, mark.Time); mark.Next < end {
			least = min(least, mark.Time)
			behind += end - mark.Next
		}
	}
	m.time = max(m.time, min(least, greatest))
	return behind
}

// review lets time pass an origin that always has records to come, none of which
// moves its clock: a busy topic that the mapping gives nothing for, say. It waits
// until all is applied that the input held at the last review, and goes no further
// than the clocks had then.
func (m *marks) review(ends wire.Offsets) {
	least, greatest := int64(math.MaxInt64), int64(event.NoTime)
	for _, then := range m.reviewed {
		now := m.of(then.TopicPartition)
		if now.Next < then.Next {
			return
		}
		if greatest = max(greatest, then.Time); now.Time > then.Time {
			least = min(least, now.Time)
		}
	}
	m.time, m.reviewed = max(m.time, min(least, greatest)), m.reviewed[:0]
	for origin, end := range ends {
		m.reviewed = append(m.reviewed, wire.Position{TopicPartition: origin, Next: end, Time: m.of(origin).Time})
	}
}
