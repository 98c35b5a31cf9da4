package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shoal/internal/kafka"
	"shoal/internal/wire"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"
)

// own takes a partition over and serves it until ctx ends or anything is in doubt.
func (w *Worker) own(ctx context.Context, t *tenure, log zerolog.Logger) error {
	began := time.Now()
	client, closeClient, err := w.newClient(ctx,
		kgo.TransactionalID(w.config.Name.TransactionalID(t.partition)),
		kgo.TransactionTimeout(w.config.TransactionTimeout),
		kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		kgo.FetchMaxPartitionBytes(roundBytes),
	)
	if err != nil {
		return err
	}
	defer closeClient()
	o := newOwner(w, t, client, log)
	defer o.release()

	w.metrics.takeovers.Inc()
	if err := o.takeOver(ctx); err != nil {
		return err
	}
	w.metrics.restoreSeconds.Observe(time.Since(began).Seconds())
	log.Info().Int("graphs", len(o.graphs)).Int64("state_bytes", o.ledger.Bytes()).Int64("position", o.position).
		Dur("took_ms", time.Since(began)).Msg("took over a partition")
	return o.serve(ctx)
}

func (o *owner) takeOver(ctx context.Context) error {
	snapshot, err := o.restore(ctx)
	if err != nil {
		return err
	}
	if err := o.load(ctx, snapshot); err != nil {
		return err
	}
	if err := o.checkPosition(ctx); err != nil {
		return o.unlessFenced(ctx, err)
	}
	o.consume(o.w.config.Name.Sampled(), o.position)
	return nil
}

func (o *owner) consume(topic string, from int64) {
	o.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {o.partition: kgo.NewOffset().At(from)}})
}

// barrier commits a record to the state topic and returns its offset. The
// first one fences the partition's earlier owners and aborts what they left
// open, so that all committed state lies before it.
func (o *owner) barrier(ctx context.Context) (int64, error) {
	err := o.transact(ctx, func(ctx context.Context) {
		o.producer.add(ctx, o.w.config.Name.State(), o.partition, []byte(wire.BarrierKey), []byte{})
	})
	return o.producer.lastOffset, err
}

// unlessFenced lets a fatal finding stand only if the partition is still ours.
// A later owner changes the topics under an earlier one's eyes.
func (o *owner) unlessFenced(ctx context.Context, finding error) error {
	if !isFatal(finding) {
		return finding
	}
	if _, err := o.barrier(ctx); err != nil {
		return err
	}
	return finding
}

// rebuilds bounds the readings of the state topic from its start. One can miss
// a tombstone that compaction removes while it is under way.
const rebuilds = 3

// restore brings the store up to a new barrier, and reads it.
func (o *owner) restore(ctx context.Context) (*wire.Snapshot, error) {
	// An owner that was revoked long ago must not fence its successor.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := o.w.deployment.Verify(ctx, o.w.admin); err != nil {
		return nil, err
	}
	barrier, err := o.barrier(ctx)
	if err != nil {
		return nil, err
	}
	topic := o.w.config.Name.State()
	start, err := o.offsetOf(ctx, kafka.StartOffsets, topic)
	if err != nil {
		return nil, err
	}
	for attempt := 0; attempt <= rebuilds; attempt++ {
		if err := o.catchUp(ctx, start, barrier); err != nil {
			return nil, err
		}
		snapshot, err := o.w.store.Read(o.partition)
		if err == nil && (snapshot.Checkpoint != nil || start == 0) {
			return snapshot, nil
		} else if err != nil && !errors.Is(err, wire.ErrIncomplete) {
			return nil, fatal(err)
		}
		if attempt == 0 {
			o.log.Warn().Msg("the local state does not match its checkpoint, as after a long absence: rebuilding it from the state topic")
		}
		if err := o.w.store.Drop(o.partition); err != nil {
			return nil, fatal(err)
		}
	}
	return nil, o.unlessFenced(ctx, fatal(fmt.Errorf("%s partition %d has lost records, by deletion or under a wrong cleanup policy, "+
		"so its graphs cannot be restored: start afresh with 'shoal reset'", topic, o.partition)))
}

// offsetOf lists the offset of the owner's partition in a topic.
func (o *owner) offsetOf(ctx context.Context, list func(context.Context, *kgo.Client, ...string) (wire.Offsets, error), topic string) (int64, error) {
	offsets, err := list(ctx, o.w.admin, topic)
	if err != nil {
		return 0, err
	}
	origin, ok := findOrigin(offsets, topic, o.partition)
	if !ok {
		return 0, fmt.Errorf("%s has no partition %d", topic, o.partition)
	}
	return offsets[origin], nil
}

const restoreReportEvery = 2 * time.Second

var errFenced = errors.New("another owner has taken the partition")

// catchUp copies the state topic into the store, up to the barrier. An end
// offset would not do: open transactions hide records, and markers may be gone.
func (o *owner) catchUp(ctx context.Context, start, barrier int64) error {
	topic := o.w.config.Name.State()
	from, err := o.w.store.Position(o.partition)
	if err != nil {
		return fatal(err)
	}
	if from > barrier {
		return fatal(fmt.Errorf("the brokers have lost records of %s partition %d: this worker has it up to offset %d, and it ends at %d. "+
			"Start afresh with 'shoal reset', or go on from what is left after 'shoal reset --local --data-dir %s'",
			topic, o.partition, from, barrier, o.w.config.DataDir))
	}
	from = max(from, start)
	o.consume(topic, from)
	defer o.client.RemoveConsumePartitions(map[string][]int32{topic: {o.partition}})
	defer o.restoreLeft.Store(0)

	began, reportedAt, bytes := time.Now(), time.Now(), 0
	for next := from; next <= barrier; {
		o.restoreLeft.Store(barrier + 1 - next)
		if time.Since(reportedAt) >= restoreReportEvery {
			reportedAt = time.Now()
			o.log.Info().Int64("percent", 100*(next-from)/(barrier+1-from)).Int("bytes", bytes).Dur("elapsed_ms", time.Since(began)).
				Msg("restoring from the state topic")
		}
		fetches, err := poll(ctx, o.client, restoreReportEvery)
		if err != nil {
			return err
		}
		var records []wire.StateRecord
		for record := range fetches.RecordsAll() {
			if record.Attrs.IsControl() {
				continue
			}
			if record.Offset > barrier {
				return errFenced
			}
			records, next = append(records, wire.StateRecord{Key: string(record.Key), Value: record.Value}), record.Offset+1
			bytes += len(record.Value)
		}
		if err := o.w.store.Apply(o.partition, records, next); err != nil {
			return fatal(err)
		}
	}
	return nil
}

// load builds the engines.
func (o *owner) load(ctx context.Context, snapshot *wire.Snapshot) error {
	o.ledger = snapshot.Ledger
	if checkpoint := snapshot.Checkpoint; checkpoint != nil {
		o.position, o.marks = checkpoint.Offset, restoreMarks(checkpoint.Time, checkpoint.Positions)
	}
	if size := o.ledger.Bytes(); size > 32<<20 {
		o.log.Info().Int("graphs", len(snapshot.Graphs)).Int64("state_bytes", size).Msg("loading the state into memory")
	}
	for name, blocks := range snapshot.Graphs {
		g, err := loadGraph(ctx, name, o.w.config.Engine, blocks)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fatal(fmt.Errorf("load the graph %q: %w; run the release and settings that wrote it, or start afresh with 'shoal reset'", name, err))
		}
		o.adopt(g)
		delete(snapshot.Graphs, name)
	}
	return nil
}

// checkPosition makes sure that the sampled topic goes on where the state ends.
func (o *owner) checkPosition(ctx context.Context) error {
	topic := o.w.config.Name.Sampled()
	start, err := o.offsetOf(ctx, kafka.StartOffsets, topic)
	if err != nil {
		return err
	}
	end, err := o.offsetOf(ctx, kafka.EndOffsets, topic)
	if err != nil {
		return err
	}
	if o.position > end {
		return truncated(wire.TopicPartition{Topic: topic, Partition: o.partition}, o.position, end)
	}
	if o.position < start {
		loss := fmt.Errorf("retention deleted offsets %d to %d of %s partition %d before its owner had read them", o.position, start-1, topic, o.partition)
		o.position = start
		return o.meetLoss(loss)
	}
	return nil
}

// meetLoss stops the worker, unless the operator has chosen to go on.
func (o *owner) meetLoss(loss error) error {
	if !o.w.config.AcceptLoss {
		return fatal(fmt.Errorf("%w: go on without them by running the workers once with --accept-loss, or start afresh with 'shoal reset'", loss))
	}
	o.w.metrics.losses.Inc()
	o.log.Warn().Err(loss).Msg("going on after a loss, as --accept-loss allows")
	return nil
}
