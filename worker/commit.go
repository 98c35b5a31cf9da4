package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/wire"
)

// commit is the content of one transaction.
type commit struct {
	graphs []*savedGraph
	held   int
	// state ends with the checkpoint.
	state    []wire.StateRecord
	progress wire.Progress
	// These are for the tenure, once the commit has landed.
	position, stateBytes, texts, words int64
}

// commit saves the graphs that have changed and starts their transaction.
func (o *owner) commit(ctx context.Context) error {
	c := &commit{position: o.position, held: len(o.graphs)}
	o.busy, o.retained = o.untimed, 0
	for _, g := range o.graphs {
		if g.dirty {
			saved := g.save()
			c.graphs, c.state = append(c.graphs, saved), append(c.state, saved.blocks...)
		}
		o.busy = o.busy || g.engine.Busy()
		stats := g.engine.Stats()
		o.retained += stats.Retained
		c.texts, c.words = c.texts+int64(stats.Texts), c.words+int64(stats.Words)
	}
	for _, record := range c.state {
		o.ledger.Record(record.Key, record.Value)
	}
	marks := slices.Clone(o.marks.list)
	checkpoint := wire.Checkpoint{Offset: o.position, Time: o.marks.time, Digest: o.ledger.Digest(), Positions: marks}
	c.state = append(c.state, wire.StateRecord{Key: wire.CheckpointKey, Value: checkpoint.Encode()})
	c.progress = wire.Progress{Partition: o.partition, Busy: o.busy, Inputs: o.w.config.Inputs, Positions: marks}
	c.stateBytes = o.ledger.Bytes()

	o.dirty, o.applied, o.unsent, o.committedAt = false, 0, 0, time.Now()
	if len(c.graphs) > 0 && o.sizesDueAt.IsZero() {
		o.sizesDueAt = time.Now().Add(idleRound)
	}
	return o.committing.start(func() error {
		err := o.land(ctx, c)
		if err != nil {
			o.w.metrics.commitFailures.Inc()
			o.fail(err)
		}
		return err
	})
}

// land runs the transaction. Only then does the store get the same records, so
// it never holds what was aborted.
func (o *owner) land(ctx context.Context, c *commit) error {
	began, name := time.Now(), o.w.config.Name
	blocks, checkpoint := c.state[:len(c.state)-1], c.state[len(c.state)-1]
	err := o.transact(ctx, func(ctx context.Context) {
		for _, g := range c.graphs {
			o.produceOutput(ctx, g)
		}
		for _, record := range blocks {
			o.produceState(ctx, record)
		}
		// An open transaction holds up the board for all owners, so it comes late.
		// Progress is last on it, since readers may see only the start of a transaction.
		for _, g := range c.graphs {
			key, value := g.status.Encode()
			o.producer.add(ctx, name.Thresholds(), 0, key, value)
		}
		key, value := c.progress.Encode()
		o.producer.add(ctx, name.Thresholds(), 0, key, value)
		o.produceState(ctx, checkpoint)
	})
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	o.landed(c, time.Since(began))
	return fatal(o.w.store.Apply(o.partition, c.state, o.producer.lastOffset+1))
}

func (o *owner) landed(c *commit, took time.Duration) {
	o.committed.Store(c.position)
	o.stateBytes.Store(c.stateBytes)
	o.texts.Store(c.texts)
	o.words.Store(c.words)
	o.w.metrics.commitSeconds.Observe(took.Seconds())
	for _, g := range c.graphs {
		o.w.metrics.count(g)
		g.view.Apply(g.commit, c.held)
		o.views.show(g.graph)
	}
}

// transact commits what produce adds to the producer. After an error nobody
// knows whether it did, and the owner must not be used again.
func (o *owner) transact(ctx context.Context, produce func(context.Context)) error {
	ctx, stop := outlast(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, o.w.config.TransactionTimeout)
	defer cancel()
	if _, _, err := o.client.ProducerID(ctx); err != nil {
		return fmt.Errorf("start a transaction: %w", err)
	}
	if err := o.client.BeginTransaction(); err != nil {
		return err
	}
	produce(ctx)
	if err := o.producer.flush(ctx); err != nil {
		return err
	}
	return o.client.EndTransaction(ctx, kgo.TryCommit)
}

func (o *owner) produceState(ctx context.Context, record wire.StateRecord) {
	o.producer.add(ctx, o.w.config.Name.State(), o.partition, []byte(record.Key), record.Value)
}

func (o *owner) produceOutput(ctx context.Context, g *savedGraph) {
	p, d, key := &o.producer, o.w.deployment, []byte(g.name)
	changes, merges, members := d.Name.Changes(), d.Name.Merges(), d.Name.Members()

	partition := d.Partition(merges, g.name)
	for _, change := range g.commit.Changes {
		if change.Type == event.Merge {
			p.add(ctx, merges, partition, key, p.scratch.keep(change.AppendJSON(p.scratch.spare())))
		}
	}
	partition = d.Partition(changes, g.name)
	for _, change := range g.commit.Changes {
		p.add(ctx, changes, partition, key, p.scratch.keep(change.AppendJSON(p.scratch.spare())))
	}
	partition = d.Partition(members, g.name)
	for member := range g.commit.Members {
		key := p.scratch.keep(member.AppendKey(p.scratch.spare()))
		var value []byte
		if member.Cluster != 0 {
			value = p.scratch.keep(member.AppendJSON(p.scratch.spare()))
		}
		p.add(ctx, members, partition, key, value)
	}
}
