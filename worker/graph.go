package worker

import (
	"context"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/state"
	"shoal/topics"
)

// graph is an engine and what it has done since its last commit.
type graph struct {
	name   string
	engine *engine.Shared
	// time and limit are the last that the engine was told.
	time  int64
	limit int
	// clock follows the graph's own records.
	clock       event.Clock
	storesClock bool
	// queued holds the positions of its events in the owner's queue.
	queued []int32

	dirty   bool
	changes list[encodedChange]
	text    arena // of the changes
	// unsent is the owner's count of changes and their members.
	unsent *int
	// stale lists stored blocks that the engine has no use for.
	stale []string
	// counted is the engine's counters at the last commit.
	counted engine.Stats
}

type encodedChange struct {
	kind engine.Kind
	json []byte
}

// blankGraph returns a graph that has no engine yet.
func blankGraph(name string, settings engine.Settings) *graph {
	return &graph{name: name, time: event.NoTime, limit: settings.MaxEdges, unsent: new(int),
		clock: event.NewClock(settings.Window), storesClock: settings.Window > 0}
}

func newGraph(name string, settings engine.Settings) *graph {
	g := blankGraph(name, settings)
	g.attach(engine.New(settings, g.emit))
	return g
}

func loadGraph(ctx context.Context, name string, settings engine.Settings, blocks map[string][]byte) (*graph, error) {
	g, used := blankGraph(name, settings), map[string]bool{}
	read := func(key string) ([]byte, bool) {
		value, ok := blocks[key]
		used[key] = true
		return value, ok && ctx.Err() == nil
	}
	e, err := engine.Load(settings, g.emit, read)
	if err != nil {
		return nil, err
	}
	g.attach(e)
	if err := g.loadClock(read); err != nil {
		return nil, err
	}
	for key := range blocks {
		if !used[key] {
			g.stale = append(g.stale, key)
		}
	}
	g.dirty = g.dirty || len(g.stale) > 0
	return g, nil
}

func (g *graph) attach(e *engine.Engine) { g.engine = engine.Share(g.name, e) }

func (g *graph) emit(change *engine.Change) {
	g.changes.add(encodedChange{change.Kind, g.text.keep(change.AppendJSON(g.text.spare(), g.name))})
	*g.unsent += 1 + len(change.Members)
	g.dirty = true
}

func (g *graph) limitEdges(limit int) {
	if limit != g.limit {
		g.limit = limit
		g.engine.LimitEdges(limit)
	}
}

// savedGraph is one graph's part in a commit.
type savedGraph struct {
	*graph // only its name and engine's address may be used in flight
	status topics.GraphStatus
	// before and after are the engine's counters.
	before, after engine.Stats
	changes       list[encodedChange]
	members       list[membership]
	blocks        []state.Record
}

type membership struct {
	vertex  string
	cluster uint64
}

// save ends the engine's step and takes all that is new.
func (g *graph) save() *savedGraph {
	saved := &savedGraph{graph: g, before: g.counted}
	for _, key := range g.stale {
		saved.Delete(key)
	}
	g.engine.Save(saved)
	if g.storesClock {
		saved.Put(state.ClockKey, state.EncodeClock(g.clock.Now()))
	}
	stats := g.engine.Stats()
	saved.after, saved.changes = stats, g.changes
	saved.status = topics.GraphStatus{Name: g.name, Retained: int64(stats.Retained), Vertices: int64(stats.Vertices),
		Clusters: int64(stats.Clusters), Threshold: stats.Threshold, Seq: stats.Seq}
	g.dirty, g.changes, g.text, g.stale, g.counted = false, list[encodedChange]{}, nil, nil, stats
	return saved
}

// Put implements [engine.Sink].
func (s *savedGraph) Put(key string, value []byte) {
	if value == nil {
		value = []byte{} // nil is a tombstone
	}
	s.blocks = append(s.blocks, state.Record{Key: state.BlockKey(s.name, key), Value: value})
}

// Delete implements [engine.Sink].
func (s *savedGraph) Delete(key string) {
	s.blocks = append(s.blocks, state.Record{Key: state.BlockKey(s.name, key)})
}

// Member implements [engine.Sink].
func (s *savedGraph) Member(vertex string, cluster uint64) {
	s.members.add(membership{vertex, cluster})
}
