package engine

import (
	"slices"

	"shoal/cluster"
	"shoal/internal/event"
	"shoal/internal/snapshot"
)

// A layer is a feature with state of its own, which follows a graph's events, edges or
// clusters. A feature that is off has no layer. Layers embed baseLayer, and override what they need.
type layer interface {
	// add sees each event that adds, sampled or not. For a record's first event it
	// reports whether it holds a later version of the record. src may be noVertex.
	add(ev *event.Event, src cluster.Vertex) (outdated bool)
	// remove sees a removal by ID or by pair, and reports whether it held anything of it.
	remove(ev *event.Event) bool
	// erase forgets what ev.Src did up to ev.Time, or is dated after ahead. v may be noVertex.
	erase(ev *event.Event, v cluster.Vertex, ahead int64)
	// linked sees an edge enter the sample or, with a negative weight, leave it.
	linked(a, b cluster.Vertex, weight float32)
	// drop forgets everything but counters that must not repeat.
	drop()

	// step does one bounded portion of deferred work, before the clusters are updated.
	step(events int)
	// changed sees each change of that update, and settled its end. Until
	// settled returns, vertices that have left still have their names.
	changed(change *cluster.Change)
	settled()
	// busy reports whether the layer has work left that needs no more events.
	busy() bool
	// holds reports whether the layer needs a vertex to keep its number. When that
	// ends, the layer adds the vertex to Engine.unheld.
	holds(v cluster.Vertex) bool

	// links lists what the layer has added to the graph, and linksAround estimates one vertex's part.
	links(link func(a, b cluster.Vertex, weight float32))
	linksAround(v cluster.Vertex) int
	// bytes estimates the layer's memory in constant time. A layer whose size does
	// not follow from the graph's keeps it within Engine.layerBytes.
	bytes() int64
	report(stats *Stats)

	// save writes the blocks that changed, and reports whether any are in store. If so,
	// the next Open calls load, whatever its settings, once names and edges are in.
	save(sink snapshot.BlockSink) (stored bool)
	load(read snapshot.BlockSource) error
	// opened is called at the end of an Open that read a graph, when its clusters are in too.
	opened()
	// share gives readers what they need.
	share(commit *Commit)
}

// layerKinds lists the layers in the order in which they are called. Their names are stored.
var layerKinds = []struct {
	name   string
	wanted func(Settings) bool
	create func(*Engine) layer
}{
	{snapshot.ContentLayer, func(s Settings) bool { return s.Content }, newContent},
	{"levels", func(s Settings) bool { return s.Levels.enabled() }, newLevels},
	{initialLayerName, func(Settings) bool { return false }, newInitial},
	{"lifecycle", func(s Settings) bool { return s.Lifecycle.enabled() }, newLifecycle},
	{"history", func(s Settings) bool { return s.History.enabled() }, newHistory},
	{"rings", func(s Settings) bool { return s.Rings.enabled() }, newRings},
}

// createLayers creates the layers that the settings want, and those that are in store.
func (e *Engine) createLayers(stored []string) {
	e.layers, e.layerNames = nil, nil
	for _, kind := range layerKinds {
		if kind.wanted(e.settings) || slices.Contains(stored, kind.name) {
			e.layers, e.layerNames = append(e.layers, kind.create(e)), append(e.layerNames, kind.name)
		}
	}
}

// layerOf returns the engine's layer of a type, or nil.
func layerOf[T any](e *Engine) *T {
	for _, l := range e.layers {
		if found, ok := any(l).(*T); ok {
			return found
		}
	}
	return nil
}

// baseLayer does nothing.
type baseLayer struct{}

func (baseLayer) add(*event.Event, cluster.Vertex) bool           { return false }
func (baseLayer) remove(*event.Event) bool                        { return false }
func (baseLayer) erase(*event.Event, cluster.Vertex, int64)       {}
func (baseLayer) linked(_, _ cluster.Vertex, _ float32)           {}
func (baseLayer) drop()                                           {}
func (baseLayer) step(int)                                        {}
func (baseLayer) changed(*cluster.Change)                         {}
func (baseLayer) settled()                                        {}
func (baseLayer) busy() bool                                      { return false }
func (baseLayer) holds(cluster.Vertex) bool                       { return false }
func (baseLayer) links(func(a, b cluster.Vertex, weight float32)) {}
func (baseLayer) linksAround(cluster.Vertex) int                  { return 0 }
func (baseLayer) bytes() int64                                    { return 0 }
func (baseLayer) report(*Stats)                                   {}
func (baseLayer) save(snapshot.BlockSink) bool                    { return false }
func (baseLayer) load(snapshot.BlockSource) error                 { return nil }
func (baseLayer) opened()                                         {}
func (baseLayer) share(*Commit)                                   {}

// release retires the number and forgets the name of each vertex that is in no cluster and no layer.
func (e *Engine) release(vertices []cluster.Vertex) {
	for _, v := range vertices {
		if int(v) >= e.names.list.Len() || e.names.of(v) == "" || e.graph.ClusterOf(v) != 0 || e.held(v) {
			continue
		}
		e.sample.Forget(uint32(v))
		e.unsaved.named(v, 0)
		e.names.remove(v)
		e.graph.Retire(v)
	}
}

func (e *Engine) held(v cluster.Vertex) bool {
	for _, l := range e.layers {
		if l.holds(v) {
			return true
		}
	}
	return false
}
