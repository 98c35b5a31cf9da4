package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/engine"
	"shoal/topics"
)

const (
	// pastChanges is how far back the changes topic is read, in offsets. Merges
	// and splits are a small part of it, and other graphs share the partition.
	pastChanges = 20_000
	pastTimeout = 30 * time.Second
)

// shownGraph is a view that learns from the topics what came before its
// take-over. It does so when first asked, so that a take-over costs no more.
type shownGraph struct {
	*engine.View
	begin    sync.Once
	recalled chan struct{}
}

// apiGraph waits for a graph's past where an answer depends on it.
type apiGraph struct {
	*shownGraph
	worker *apiWorker
}

func (g apiGraph) Changes(ctx context.Context, query engine.ChangeQuery) (engine.ChangePage, error) {
	if err := g.awaitPast(ctx); err != nil {
		return engine.ChangePage{}, err
	}
	return g.View.Changes(query)
}

func (g apiGraph) Cluster(ctx context.Context, id uint64) (engine.ClusterDetail, error) {
	return withPast(ctx, g, func() (engine.ClusterDetail, error) { return g.View.Cluster(ctx, id) })
}

func (g apiGraph) Members(ctx context.Context, id uint64, resume uint32, limit int) (engine.MemberPage, error) {
	return withPast(ctx, g, func() (engine.MemberPage, error) { return g.View.Members(ctx, id, resume, limit) })
}

// withPast asks again about a cluster that is not found, as it may have merged before the take-over.
func withPast[T any](ctx context.Context, g apiGraph, ask func() (T, error)) (T, error) {
	answer, err := ask()
	if missing, ok := errors.AsType[*engine.MissingError](err); !ok || missing.Successor != 0 {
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

func (a *apiWorker) recall(ctx context.Context, view *engine.View) error {
	past, graph := view.Past(), view.Summary().Name
	if past == nil {
		return nil
	}
	a.recalling.Lock()
	defer a.recalling.Unlock()
	ctx, cancel := context.WithTimeout(ctx, pastTimeout)
	defer cancel()
	defer view.Recall(past)
	if err := a.readLast(ctx, a.config.Name.Changes(), graph, pastChanges, past.AddChange); err != nil {
		return err
	}
	return a.readLast(ctx, a.config.Name.Merges(), graph, engine.RecentMergers, past.AddMerge)
}

// readLast visits a graph's changes among the last offsets of its partition.
func (w *Worker) readLast(ctx context.Context, topic, graph string, offsets int64, visit func(*engine.Change)) error {
	starts, err := topics.StartOffsets(ctx, w.admin, topic)
	if err != nil {
		return err
	}
	ends, err := topics.EndOffsets(ctx, w.admin, topic)
	if err != nil {
		return err
	}
	partition := w.deployment.Partition(topic, graph)
	origin, _ := findOrigin(ends, topic, partition)
	next := max(starts[origin], ends[origin]-offsets)
	client, closeClient, err := w.newClient(ctx,
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(next)}}))
	if err != nil {
		return err
	}
	defer closeClient()
	// These topics are not compacted, so a marker at or past the end always comes.
	for next < ends[origin] {
		fetches, err := poll(ctx, client, pastTimeout)
		if err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if next = record.Offset + 1; record.Attrs.IsControl() || string(record.Key) != graph {
				continue
			}
			change, err := decodeChange(record.Value)
			if err != nil {
				return fmt.Errorf("offset %d of %s: %w", record.Offset, origin, err)
			}
			visit(change)
		}
	}
	return nil
}

var changeKinds = map[string]engine.Kind{
	topics.Merge: engine.Merge, topics.Join: engine.Join, topics.Move: engine.Move, topics.Split: engine.Split, topics.Leave: engine.Leave,
}

func decodeChange(value []byte) (*engine.Change, error) {
	var c topics.Change
	err := json.Unmarshal(value, &c)
	return &engine.Change{
		Kind: changeKinds[c.Type], Seq: c.Seq, Time: c.Time.UnixMicro(), From: c.From, Into: c.Into, Members: c.Members,
		FromSize: c.FromSize, Size: c.Size, Edges: c.Edges, Threshold: c.Threshold,
	}, err
}
