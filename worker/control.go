package worker

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/kafka"
	"shoal/internal/retry"
	"shoal/internal/wire"
	"shoal/worker/internal/sampler"
)

// control is the worker's live copy of the control topic.
type control struct {
	graphs *sampler.Graphs
	// loaded is closed once the copy has first caught up.
	loaded chan struct{}

	mu     sync.Mutex
	folded *wire.Control
}

// await reports whether the copy has caught up before ctx ends.
func (c *control) await(ctx context.Context) bool {
	select {
	case <-c.loaded:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// read calls visit with the copy held still.
func (c *control) read(visit func(*wire.Control)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	visit(c.folded)
}

func (w *Worker) followControl(ctx context.Context) error {
	c := w.control
	folded, err := kafka.ReadControl(ctx, w.admin, w.config.Name)
	if err != nil {
		return err
	}
	c.read(func(*wire.Control) { c.folded = folded })
	c.graphs.Follow(folded)
	if !closed(c.loaded) {
		close(c.loaded)
	}
	client, closeClient, err := w.newClient(ctx,
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{w.config.Name.Thresholds(): {0: kgo.NewOffset().At(folded.Next)}}))
	if err != nil {
		return err
	}
	defer closeClient()
	for err == nil && retry.Sleep(ctx, w.config.CommitInterval) == nil {
		var fetches kgo.Fetches
		fetches, err = poll(ctx, client, time.Minute)
		c.mu.Lock()
		for record := range fetches.RecordsAll() {
			if err == nil {
				err = folded.Apply(record.Offset, record.Key, record.Value)
			}
		}
		c.mu.Unlock()
	}
	return err
}
