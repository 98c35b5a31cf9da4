package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/view"
)

const (
	// pastChanges is how far back the changes topic is read, in offsets. Merges
	// and splits are a small part of it, and other graphs share the partition.
	pastChanges = 20_000
	pastTimeout = 30 * time.Second
)

// graphView is a view that learns from the topics what came before its
// take-over. It does so when first asked, so that a take-over costs no more.
type graphView struct {
	*view.View
	dropped  atomic.Bool
	begin    sync.Once
	recalled chan struct{}
}

func newGraphView(opened *engine.Commit) *graphView {
	return &graphView{View: view.New(opened), recalled: make(chan struct{})}
}

// apiGraph waits for a graph's past where an answer depends on it.
type apiGraph struct {
	*graphView
	worker *apiWorker
}

func (g apiGraph) Changes(ctx context.Context, query view.ChangeQuery) (view.ChangePage, error) {
	if err := g.awaitPast(ctx); err != nil {
		return view.ChangePage{}, err
	}
	return g.View.Changes(query)
}

func (g apiGraph) Cluster(ctx context.Context, id uint64) (view.ClusterDetail, error) {
	return withPast(ctx, g, func() (view.ClusterDetail, error) { return g.View.Cluster(ctx, id) })
}

func (g apiGraph) Members(ctx context.Context, id uint64, resume uint32, limit int) (view.MemberPage, error) {
	return withPast(ctx, g, func() (view.MemberPage, error) { return g.View.Members(ctx, id, resume, limit) })
}

// withPast asks again about a cluster that is not found, as it may have merged before the take-over.
func withPast[T any](ctx context.Context, g apiGraph, ask func() (T, error)) (T, error) {
	answer, err := ask()
	if missing, ok := errors.AsType[*view.MissingError](err); !ok || missing.Successor != 0 {
		return answer, err
	}
	if err := g.awaitPast(ctx); err != nil {
		return answer, err
	}
	return ask()
}

func (g apiGraph) awaitPast(ctx context.Context) error {
	g.begin.Do(func() {
		go func() {
			defer close(g.recalled)
			if err := g.worker.recall(context.WithoutCancel(ctx), g.View); err != nil {
				g.worker.log.Warn().Err(err).Str("graph", g.Summary().Name).Msg("the API cannot show changes from before the take-over")
			}
		}()
	})
	select {
	case <-g.recalled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *apiWorker) recall(ctx context.Context, v *view.View) error {
	if v.LoadedAt() == 0 {
		return nil
	}
	a.recalling.Lock()
	defer a.recalling.Unlock()
	ctx, cancel := context.WithTimeout(ctx, pastTimeout)
	defer cancel()
	var changes, merges []event.Change
	graph := v.Summary().Name
	err := errors.Join(
		a.readLast(ctx, a.config.Name.Changes(), graph, pastChanges, func(c *event.Change) { changes = append(changes, *c) }),
		a.readLast(ctx, a.config.Name.Merges(), graph, view.RecentMergers, func(c *event.Change) { merges = append(merges, *c) }))
	v.Recall(changes, merges)
	return err
}

// readLast visits a graph's changes among the last offsets of its partition.
func (w *Worker) readLast(ctx context.Context, topic, graph string, offsets int64, visit func(*event.Change)) error {
	starts, ends, err := w.listOffsets(ctx, topic)
	if err != nil {
		return err
	}
	number := w.deployment.Partition(topic, graph)
	partition, _ := ends.Find(topic, number)
	next := max(starts[partition], ends[partition]-offsets)
	client, closeClient, err := w.newClient(ctx,
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {number: kgo.NewOffset().At(next)}}))
	if err != nil {
		return err
	}
	defer closeClient()
	// These topics are not compacted, so a marker at or past the end always comes.
	for next < ends[partition] {
		fetches, err := poll(ctx, client, pastTimeout)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			next = record.Offset + 1
			if record.Attrs.IsControl() || string(record.Key) != graph {
				continue
			}
			change := new(event.Change)
			if err := json.Unmarshal(record.Value, change); err != nil {
				return fmt.Errorf("offset %d of %s: %w", record.Offset, partition, err)
			}
			visit(change)
		}
	}
	return nil
}
