package sampler

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"shoal/internal/event"
	"shoal/internal/wire"
	"shoal/sampling"
)

// Graphs is what the control topic tells samplers: each graph's threshold, and
// which graphs take a place under the deployment's limit. Readers may share it.
type Graphs struct {
	limit   atomic.Int64
	ownerOf func(graph string) int32

	mu sync.RWMutex
	// placed holds the graphs that are not empty, and those that an edge is on its way to.
	placed map[string]*graph
}

// graph says where a graph's events go, and how many of them.
type graph struct {
	owner         int32
	thresholdBits atomic.Uint64
	// placed is unset once the graph is no longer in [Graphs], and has to be looked up again.
	placed atomic.Bool
}

func (g *graph) threshold() sampling.Threshold {
	return sampling.Threshold(math.Float64frombits(g.thresholdBits.Load()))
}

// NewGraphs returns a table without graphs, which admits so many.
func NewGraphs(limit int, ownerOf func(graph string) int32) *Graphs {
	gs := &Graphs{ownerOf: ownerOf, placed: map[string]*graph{}}
	gs.SetLimit(limit)
	return gs
}

// SetLimit changes how many graphs are admitted. Those that have a place keep it.
func (gs *Graphs) SetLimit(limit int) { gs.limit.Store(int64(limit)) }

// Follow takes on the graphs of a copy of the control topic, now and as it changes.
func (gs *Graphs) Follow(control *wire.Control) {
	gs.mu.RLock()
	known := slices.Collect(maps.Keys(gs.placed))
	gs.mu.RUnlock()
	for _, name := range known {
		if _, listed := control.Graphs[name]; !listed {
			gs.update(wire.GraphStatus{Name: name, Empty: true})
		}
	}
	for _, status := range control.Graphs {
		gs.update(status)
	}
	control.OnGraph = gs.update
}

func (gs *Graphs) update(status wire.GraphStatus) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if !status.Empty {
		gs.place(status.Name).thresholdBits.Store(math.Float64bits(status.Threshold))
	} else if g := gs.placed[status.Name]; g != nil {
		g.placed.Store(false)
		delete(gs.placed, status.Name)
	}
}

// find returns nil if the event adds to a graph that would be one too many.
// Samplers admit graphs on their own, so together they may go a little past the limit.
func (gs *Graphs) find(e *event.Event) *graph {
	name := cmp.Or(e.Graph, event.DefaultGraph)
	gs.mu.RLock()
	g := gs.placed[name]
	gs.mu.RUnlock()
	switch {
	case g != nil:
		return g
	case e.Op != event.Add:
		return gs.newGraph(name)
	}
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if int64(len(gs.placed)) >= gs.limit.Load() {
		return gs.placed[name]
	}
	return gs.place(name)
}

func (gs *Graphs) place(name string) *graph {
	if gs.placed[name] == nil {
		gs.placed[name] = gs.newGraph(name)
		gs.placed[name].placed.Store(true)
	}
	return gs.placed[name]
}

func (gs *Graphs) newGraph(name string) *graph {
	g := &graph{owner: gs.ownerOf(name)}
	g.thresholdBits.Store(math.Float64bits(1))
	return g
}
