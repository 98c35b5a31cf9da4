package worker

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/kafka"
	"shoal/internal/wire"
	"shoal/sampling"
)

// board is the worker's live copy of the thresholds topic.
type board struct {
	deployment *kafka.Deployment
	maxGraphs  int
	// loaded is closed once the copy has first caught up.
	loaded chan struct{}

	mu     sync.RWMutex
	folded *wire.Control
	routes map[string]*route
}

// route is where a graph's events go, and how many of them.
type route struct {
	partition     int32
	thresholdBits atomic.Uint64
}

func (r *route) threshold() sampling.Threshold {
	return sampling.Threshold(math.Float64frombits(r.thresholdBits.Load()))
}

func newBoard(deployment *kafka.Deployment, maxGraphs int) *board {
	return &board{deployment: deployment, maxGraphs: maxGraphs, loaded: make(chan struct{}),
		folded: wire.NewControl(), routes: map[string]*route{}}
}

// route returns nil for a graph that would be one too many. Samplers admit
// graphs on their own, so together they may go a little past the limit.
func (b *board) route(graph string) *route {
	graph = cmp.Or(graph, event.DefaultGraph)
	b.mu.RLock()
	known, full := b.routes[graph], len(b.routes) >= b.maxGraphs
	b.mu.RUnlock()
	if known != nil || full {
		return known
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.routes) >= b.maxGraphs {
		return b.routes[graph]
	}
	return b.admit(graph)
}

func (b *board) admit(graph string) *route {
	if b.routes[graph] == nil {
		r := &route{partition: kafka.PartitionOf(graph, b.deployment.Owners())}
		r.thresholdBits.Store(math.Float64bits(1))
		b.routes[graph] = r
	}
	return b.routes[graph]
}

func (b *board) post(graph wire.GraphStatus) {
	b.admit(graph.Name).thresholdBits.Store(math.Float64bits(graph.Threshold))
}

func (b *board) replace(folded *wire.Control) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.folded, folded.OnGraph = folded, b.post
	for _, graph := range folded.Graphs {
		b.post(graph)
	}
	if !closed(b.loaded) {
		close(b.loaded)
	}
}

func (b *board) apply(fetches kgo.Fetches) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for record := range fetches.RecordsAll() {
		if err := b.folded.Apply(record.Offset, record.Key, record.Value); err != nil {
			return err
		}
	}
	return nil
}

// view calls read with the board held still.
func (b *board) view(read func(*wire.Control)) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	read(b.folded)
}

func (w *Worker) followBoard(ctx context.Context) error {
	folded, err := kafka.ReadControl(ctx, w.admin, w.config.Name)
	if err != nil {
		return err
	}
	from := map[string]map[int32]kgo.Offset{w.config.Name.Thresholds(): {0: kgo.NewOffset().At(folded.Next)}}
	w.board.replace(folded)
	client, closeClient, err := w.newClient(ctx, kgo.ConsumePartitions(from))
	if err != nil {
		return err
	}
	defer closeClient()
	for pause(ctx, w.config.CommitInterval) {
		fetches, err := poll(ctx, client, time.Minute)
		if err != nil {
			return err
		}
		if err := w.board.apply(fetches); err != nil {
			return err
		}
	}
	return nil
}
