package owner

import (
	"context"
	"maps"
	"slices"
	"time"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/snapshot"
)

// graph is an engine and what the owner keeps about it.
type graph struct {
	name   string
	engine *engine.Engine
	// opened is the graph as it was loaded, until a transaction takes that to readers.
	opened *engine.Commit
	// dropped is set from a drop until the name returns.
	dropped bool

	dirty bool
	// unsaved is the engine's part in the owner's uncommitted output.
	unsaved int
	// stale lists stored blocks that the engine has no use for.
	stale []string
	// committed holds the engine's counters at the last commit, and checked at the last checkAge.
	committed, checked engine.Stats
	warnedAt           time.Time

	// recentEvents counts its events in this batch and in the one before.
	recentEvents [2]int
	// queued holds the places of its events in the merger's queue.
	queued []int32

	// limit is the time that it may not pass yet.
	limit int64
	holds []hold // in the order of the positions
	held  bool
	// heard is set when it gets events, and silent is the time that it has yet to run on by.
	heard  bool
	silent time.Duration
}

// droppedBlock marks a graph of which only the counters of seq and IDs are left.
const droppedBlock = "dropped"

// graph returns the graph of that name, new if need be.
func (o *Owner) graph(name []byte) *graph {
	if len(name) == 0 {
		name = []byte(event.DefaultGraph)
	}
	g := o.byName[string(name)]
	if g == nil {
		g, _ = o.openGraph(string(name), nil) // only reading can fail
	}
	if g.dropped {
		g.dropped, g.stale = false, append(g.stale, droppedBlock)
	}
	return g
}

func (o *Owner) openGraph(name string, read snapshot.BlockSource) (*graph, error) {
	e, opened, err := engine.Open(name, o.config.Engine, read)
	if err != nil {
		return nil, err
	}
	g := &graph{name: name, engine: e, opened: opened, committed: opened.Stats, limit: event.NoTime}
	if read == nil {
		e.AdvanceTime(g.limit)
	}
	o.byName[name], o.graphs = g, append(o.graphs, g)
	return g, nil
}

func (o *Owner) loadGraph(ctx context.Context, name string, blocks map[string][]byte) error {
	unused := maps.Clone(blocks)
	delete(unused, droppedBlock)
	g, err := o.openGraph(name, func(key string) ([]byte, bool) {
		value, ok := blocks[key]
		delete(unused, key)
		return value, ok && ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	_, g.dropped = blocks[droppedBlock]
	g.stale, g.dirty, g.limit = slices.Sorted(maps.Keys(unused)), len(unused) > 0, min(g.committed.Time, o.positions.time)
	return nil
}

// touch puts the graph into the next commit.
func (o *Owner) touch(g *graph) {
	unsaved := g.engine.Unsaved()
	o.uncommitted.output += unsaved - g.unsaved
	g.unsaved, g.dirty, o.uncommitted.dirty = unsaved, true, true
}

// drop carries out the request at the owner's offset, at which the batch has ended.
func (o *Owner) drop(name string) {
	if g := o.byName[name]; g != nil {
		g.engine.Drop()
		g.dropped, g.holds, g.held = true, nil, false
		o.touch(g)
		o.config.Log.Info().Str("graph", name).Msg("dropping a graph")
	}
	o.offset++
	o.next.Seek = &Seek{o.config.Name.Sampled(), o.offset}
}

const (
	// enoughEdges is how many arrivals it takes to speak of most of them.
	enoughEdges = 10
	warnEvery   = 30 * time.Second
)

// checkAge tells the operator if most of a graph's input is older than its window.
func (o *Owner) checkAge(g *graph, now time.Time) {
	is, was := &g.committed, &g.checked
	tooOld, edges := is.TooOld-was.TooOld, is.Kept+is.Ignored-was.Kept-was.Ignored
	if edges < enoughEdges {
		return
	}
	if 2*tooOld > edges && now.Sub(g.warnedAt) >= warnEvery {
		g.warnedAt = now
		o.config.Log.Error().Str("graph", g.name).Time("graph_time", time.UnixMicro(is.Time).UTC()).
			Msgf("MOST INPUT IS IGNORED AS TOO OLD: %d of the last %d edges lie more than --window (%s) before the graph's time. "+
				"Check the producers' clocks and time zones. To load old data, send it to another graph, or 'shoal drop' this one first",
				tooOld, edges, o.config.Engine.Window)
	}
	g.checked = g.committed
}
