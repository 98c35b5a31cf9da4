package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/wire"
	"shoal/sampling"
)

// reader turns a source's records into blocks. One goroutine uses it at a time.
type reader struct {
	w       *Worker
	decoder *input.Decoder
	tagger  sampling.Tagger
	content bool

	record input.Record
	events []event.Event
	routes []*route // of each event
	// graph and route are the last ones looked up.
	graph string
	route *route

	tally tally
	skips input.Skips // as of the last tally
}

func newReader(w *Worker) (*reader, error) {
	options := w.config.Input
	log := w.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	options.Registry.Waiting = func(err error) { log.Warn().Err(err).Msg("waiting for the schema registry") }
	decoder, err := input.NewDecoder(options)
	return &reader{w: w, decoder: decoder, tagger: sampling.Tagger{Seed: w.config.Engine.Seed}, content: w.config.Engine.Content}, err
}

// read recycles the records.
func (r *reader) read(ctx context.Context, from *source, records []*kgo.Record) error {
	for _, record := range records {
		from.next, from.epoch = record.Offset+1, record.LeaderEpoch
		if !record.Attrs.IsControl() {
			r.tally.records++
			if err := r.decode(ctx, record); err == nil {
				r.forward(from, record.Offset)
			} else if rejection, ok := errors.AsType[*input.Rejection](err); ok {
				r.reject(from, record, rejection)
			} else {
				return err
			}
		}
		record.Recycle()
	}
	return nil
}

// decode fills events and routes.
func (r *reader) decode(ctx context.Context, record *kgo.Record) (err error) {
	in := &r.record
	in.Key, in.Value, in.Topic, in.Time, in.Headers = record.Key, record.Value, record.Topic, record.Timestamp.UnixMicro(), in.Headers[:0]
	for _, header := range record.Headers {
		in.Headers = append(in.Headers, input.Header(header))
	}
	if r.events, err = r.decoder.Decode(ctx, in, r.events[:0]); err != nil {
		return err
	}
	r.routes = r.routes[:0]
	for i := range r.events {
		if graph := r.events[i].Graph; r.route == nil || graph != r.graph {
			if r.graph, r.route = graph, r.w.board.route(graph); r.route == nil {
				return &input.Rejection{Reason: input.ReasonLimit,
					Message: fmt.Sprintf("the graph %q would be one more than --max-graphs, which is %d", graph, r.w.config.MaxGraphs)}
			}
		}
		r.routes = append(r.routes, r.route)
	}
	return nil
}

// forward adds the record's surviving events to their owners' blocks.
func (r *reader) forward(from *source, offset int64) {
	if len(r.events) == 0 {
		return
	}
	from.clock.Observe(r.events[0].Time, r.events[0].Src)
	r.tally.events += int64(len(r.events))
	inRun, full := false, false
	for i := range r.events {
		e, to := &r.events[i], r.routes[i]
		e.Stamp(r.tagger, from.stream, offset, i)
		if !r.content {
			e.Text = nil
		}
		threshold := to.threshold()
		if from.tickers.window > 0 && threshold < 1 && !e.Continues {
			if now, due := from.tickers.observe(to, e); due {
				full = from.add(to.partition, offset, new(event.Tick(e.Graph, now))) || full
			}
		}
		// The first of a run to survive begins it.
		inRun = inRun && e.Continues
		if !threshold.Keeps(e.Tag) && r.onlyAnEdge(e) {
			r.tally.discarded++
			continue
		}
		e.Continues, inRun = inRun, true
		full = from.add(to.partition, offset, e) || full
	}
	for owner := 0; full && owner < len(from.chains); owner++ {
		if from.chains[owner].block.Len() >= blockBytes {
			from.cut(int32(owner))
		}
	}
}

// onlyAnEdge reports whether an event does nothing if its edge is not sampled.
// With content, a record with an ID may replace an earlier one's text by none.
func (r *reader) onlyAnEdge(e *event.Event) bool {
	replacesText := r.content && e.Key != 0 && !e.Continues
	return e.Op == event.Add && len(e.Dst) > 0 && len(e.Text) == 0 && !replacesText
}

// rejectedBytes leaves room in a batch for Shoal's own headers.
const rejectedBytes = wire.LargeBatchBytes - 64<<10

// reject copies a record to the rejected topic. One that is too large for it
// keeps only the beginning of its key and value.
func (r *reader) reject(from *source, record *kgo.Record, why *input.Rejection) {
	header := func(key, value string) kgo.RecordHeader { return kgo.RecordHeader{Key: key, Value: []byte(value)} }
	copied := &kgo.Record{Topic: r.w.config.Name.Rejected(), Headers: []kgo.RecordHeader{
		header(wire.HeaderReason, why.Reason),
		header(wire.HeaderError, why.Message),
		header(wire.HeaderTopic, record.Topic),
		header(wire.HeaderPartition, strconv.Itoa(int(record.Partition))),
		header(wire.HeaderOffset, strconv.FormatInt(record.Offset, 10)),
	}}
	const headerFraming, kept = 10, 64 << 10
	key, value, size := record.Key, record.Value, len(record.Key)+len(record.Value)
	for _, own := range record.Headers {
		size += len(own.Key) + len(own.Value)
	}
	if size+headerFraming*len(record.Headers) > rejectedBytes {
		key, value = key[:min(len(key), kept)], value[:min(len(value), kept)]
		copied.Headers = append(copied.Headers, header(wire.HeaderTruncated, strconv.Itoa(size)))
	} else {
		for _, own := range record.Headers {
			copied.Headers = append(copied.Headers, kgo.RecordHeader{Key: own.Key, Value: bytes.Clone(own.Value)})
		}
	}
	copied.Key, copied.Value = bytes.Clone(key), bytes.Clone(value)
	from.outbox = append(from.outbox, copied)

	r.w.metrics.rejected.WithLabelValues(why.Reason).Inc()
	r.tally.rejected++
	r.tally.last = rejectedRecord{from.TopicPartition, record.Offset, *why}
}

// takeTally moves the reader's counts to the metrics, and returns them.
func (r *reader) takeTally(m *metrics) tally {
	t, skips := r.tally, r.decoder.Skipped().Sub(r.skips)
	r.tally, r.skips = tally{}, r.decoder.Skipped()
	t.unmapped = skips.Unmapped
	m.records.Add(float64(t.records))
	m.events.Add(float64(t.events))
	m.discarded.WithLabelValues("sampler").Add(float64(t.discarded))
	m.skipped.WithLabelValues("tombstone").Add(float64(skips.Tombstones))
	m.skipped.WithLabelValues("self_loop").Add(float64(skips.SelfLoops))
	m.skipped.WithLabelValues("non_positive_weight").Add(float64(skips.NonPositive))
	m.skipped.WithLabelValues("empty_text").Add(float64(skips.EmptyTexts))
	m.skipped.WithLabelValues("unmapped").Add(float64(t.unmapped))
	return t
}
