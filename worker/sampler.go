package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/input"
	"shoal/internal/wire"
)

// sampler is one stay in the samplers' group. It works in rounds: poll, decode,
// send. A round is sent only after the one before it has landed whole, for a
// block that landed after a failed one would hide the gap. On any failure the
// next sampler starts from the committed offsets.
type sampler struct {
	w      *Worker
	client *kgo.Client
	// sendCtx outlasts a stop, so that the last round can land.
	sendCtx context.Context
	// readers holds the idle ones, of one for each core.
	readers chan *reader
	notices notices
	memory  *fetchMemory

	mu       sync.Mutex // held by a round, or by a rebalance
	sources  map[inputPartition]*source
	producer producer
	sending  flight
	// Offsets have a flight of their own, since a rebalance holds it up until
	// every member has answered or timed out. It alone writes committed.
	committing flight
	committed  map[string]map[int32]kgo.EpochOffset
}

type inputPartition struct {
	topic  string
	number int32
}

const (
	// metadataAge is how soon a partition added to the input is noticed.
	metadataAge = 5 * time.Second
	// smallRound is the number of records below which a sampler lets more gather.
	smallRound = 4096
)

func (w *Worker) sample(ctx context.Context) error {
	select {
	case <-w.board.loaded:
	case <-ctx.Done():
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	sendCtx, stopSending := outlast(ctx)
	defer stopSending()
	defer stop()
	memory, err := newFetchMemory(w.config.maxBatchBytes)
	if err != nil {
		return fatal(err)
	}
	s := &sampler{w: w, memory: memory, sendCtx: sendCtx, sources: map[inputPartition]*source{}, readers: make(chan *reader, runtime.GOMAXPROCS(0))}
	for range cap(s.readers) {
		r, err := newReader(w)
		if err != nil {
			return fatal(err)
		}
		s.readers <- r
	}
	s.mu.Lock()
	client, closeClient, err := w.newClient(ctx, s.options()...)
	s.client, s.producer.client = client, client
	s.mu.Unlock()
	if err != nil {
		return err
	}
	err = s.run(ctx)
	stop()
	closeClient() // which revokes, and so commits
	w.sampling.Store(false)
	return err
}

func (s *sampler) options() []kgo.Opt {
	return append(s.w.groupOptions(s.w.config.Name.SamplerGroup(), s.w.config.Inputs...),
		// Otherwise records polled before a rebalance could be taken for the ones after it.
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, _ map[string][]int32) {
			s.w.noteMember(client, s.w.config.Name.SamplerGroup())
			s.w.sampling.Store(true)
		}),
		kgo.AdjustFetchOffsetsFn(s.assign),
		kgo.OnPartitionsRevoked(s.revoke),
		kgo.OnPartitionsLost(s.lose),
		kgo.MetadataMaxAge(metadataAge),
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.FetchMaxPartitionBytes(512<<10),
		kgo.WithDecompressor(s.memory),
		kgo.WithPools(s.memory),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(wire.LargeBatchBytes),
	)
}

func (s *sampler) run(ctx context.Context) error {
	interval := s.w.config.CommitInterval
	for {
		began := time.Now()
		fetches, err := poll(ctx, s.client, interval/2)
		if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
			return truncated(wire.TopicPartition{Topic: loss.Topic, Partition: loss.Partition}, loss.ConsumedTo, loss.ResetTo)
		} else if err != nil {
			return err
		}
		s.memory.polled()
		records := fetches.NumRecords()
		if err := s.round(ctx, fetches, records == 0); err != nil {
			return err
		}
		s.client.AllowRebalance()
		if records < smallRound {
			pause(ctx, interval/5-time.Since(began))
		}
	}
}

func (s *sampler) round(ctx context.Context, fetches kgo.Fetches, quiet bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.decode(ctx, fetches); err != nil {
		// A source may have stopped in mid-record, so nothing more of it is sent.
		clear(s.sources)
		return err
	}
	return s.send(quiet)
}

// decode works on the fetched partitions side by side.
func (s *sampler) decode(ctx context.Context, fetches kgo.Fetches) error {
	work := map[*source][]*kgo.Record{}
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for _, fetched := range topic.Partitions {
				from := s.sources[inputPartition{topic.Topic, fetched.Partition}]
				if batch, ok := errors.AsType[*kgo.ErrDecompressTooLarge](fetched.Err); ok && from != nil {
					s.skipBatch(from, batch)
				}
				if len(fetched.Records) == 0 {
					continue
				}
				if from == nil || fetched.Records[0].Offset < from.next || topic.TopicID != from.ID && topic.TopicID != [16]byte{} {
					return fmt.Errorf("%s partition %d is not where it was: it may have been recreated", topic.Topic, fetched.Partition)
				}
				if work[from] == nil {
					work[from] = fetched.Records
				} else {
					work[from] = slices.Concat(work[from], fetched.Records)
				}
			}
		}
	}
	outcomes := make(chan error, len(work))
	for from, records := range work {
		r := <-s.readers
		go func() {
			err := r.read(ctx, from, records)
			s.notices.add(r.takeTally(s.w.metrics))
			s.readers <- r
			outcomes <- err
		}()
	}
	var err error
	for range work {
		err = errors.Join(err, <-outcomes)
	}
	s.notices.tell(s.w)
	return err
}

// skipBatch rejects a batch that is too large to read. Its records stay in the
// input, and the rejected topic says where.
func (s *sampler) skipBatch(from *source, batch *kgo.ErrDecompressTooLarge) {
	r := <-s.readers
	r.reject(from, &kgo.Record{Topic: from.Topic, Partition: from.Partition, Offset: batch.Offset}, &input.Rejection{
		Reason:  input.ReasonLimit,
		Message: fmt.Sprintf("the batch of offsets %d to %d decompresses to more than %d MiB", batch.Offset, batch.NextOffset-1, s.w.config.maxBatchBytes>>20),
	})
	r.tally.records++
	s.notices.add(r.takeTally(s.w.metrics))
	s.readers <- r
	from.next, from.epoch = batch.NextOffset, batch.Epoch
	s.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{from.Topic: {from.Partition: {Epoch: from.epoch, Offset: from.next}}})
}

// send starts the round's records on their way. Now and then, and whenever the
// input is quiet, every owner hears from a source.
func (s *sampler) send(quiet bool) error {
	if err := s.commitLanded(); err != nil {
		return err
	}
	var records []*kgo.Record
	for _, from := range s.sources {
		if quiet || time.Since(from.reportedAt) >= s.w.config.backlogInterval() {
			from.report()
		}
		records = append(records, from.drain()...)
	}
	if len(records) == 0 {
		return nil
	}
	return s.sending.start(func() error {
		for _, record := range records {
			s.producer.addRecord(s.sendCtx, record)
		}
		return s.producer.flush(s.sendCtx)
	})
}

// commitLanded waits for the last round to land, and starts to commit the
// offsets that every owner has been sent. A later round repeats a refused commit.
func (s *sampler) commitLanded() error {
	if err := s.sending.wait(); err != nil || s.committing.underWay() {
		return err
	}
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, from := range s.sources {
		if from.reported.Offset < 0 {
			continue
		}
		if offsets[from.Topic] == nil {
			offsets[from.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[from.Topic][from.Partition] = from.reported
	}
	if maps.EqualFunc(offsets, s.committed, maps.Equal) {
		return nil
	}
	return s.committing.start(func() error {
		if err := commitOffsets(s.sendCtx, s.client, offsets); err == nil {
			s.committed = offsets
		} else if isFatal(err) {
			return err
		}
		return nil
	})
}
