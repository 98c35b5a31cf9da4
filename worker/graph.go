package worker

import (
	"context"

	"shoal/internal/engine"
	"shoal/internal/view"
	"shoal/internal/wire"
)

// graph is an engine and what it has done since its last commit.
type graph struct {
	name   string
	engine *engine.Engine
	view   *view.View
	// queued holds the positions of its events in the owner's queue.
	queued []int32

	dirty bool
	// stale lists stored blocks that the engine has no use for.
	stale []string
	// counted is the engine's counters at the last commit.
	counted engine.Stats
}

func newGraph(name string, settings engine.Settings) *graph {
	e, opened, _ := engine.Open(name, settings, nil) // only reading can fail
	return &graph{name: name, engine: e, view: view.New(opened)}
}

func loadGraph(ctx context.Context, name string, settings engine.Settings, blocks map[string][]byte) (*graph, error) {
	used := map[string]bool{}
	e, opened, err := engine.Open(name, settings, func(key string) ([]byte, bool) {
		value, ok := blocks[key]
		used[key] = true
		return value, ok && ctx.Err() == nil
	})
	if err != nil {
		return nil, err
	}
	g := &graph{name: name, engine: e, view: view.New(opened)}
	for key := range blocks {
		if !used[key] {
			g.stale = append(g.stale, key)
		}
	}
	g.dirty = len(g.stale) > 0
	return g, nil
}

// savedGraph is one graph's part in a commit.
type savedGraph struct {
	*graph // only its name and view may be used in flight
	status wire.GraphStatus
	// before and after are the engine's counters.
	before, after engine.Stats
	commit        *engine.Commit
	blocks        []wire.StateRecord
}

// save ends the engine's step and takes all that is new.
func (g *graph) save() *savedGraph {
	saved := &savedGraph{graph: g, before: g.counted}
	for _, key := range g.stale {
		saved.Delete(key)
	}
	saved.commit = g.engine.Save(saved)
	stats := saved.commit.Stats
	saved.after = stats
	saved.status = wire.GraphStatus{Name: g.name, Retained: int64(stats.Retained), Vertices: int64(stats.Vertices),
		Clusters: int64(stats.Clusters), Threshold: stats.Threshold, Seq: stats.Seq}
	g.dirty, g.stale, g.counted = false, nil, stats
	return saved
}

// Put implements [snapshot.BlockSink].
func (s *savedGraph) Put(key string, value []byte) {
	if value == nil {
		value = []byte{} // nil is a tombstone
	}
	s.blocks = append(s.blocks, wire.StateRecord{Key: wire.BlockKey(s.name, key), Value: value})
}

// Delete implements [snapshot.BlockSink].
func (s *savedGraph) Delete(key string) {
	s.blocks = append(s.blocks, wire.StateRecord{Key: wire.BlockKey(s.name, key)})
}
