// Package engine joins sampling and clustering for one graph. The worker and
// `shoal cluster` both drive it: events go in, and changes and state blocks come out.
//
// An Engine does no I/O and is for one goroutine at a time.
package engine

import (
	"iter"

	"shoal/cluster"
	"shoal/internal/event"
	"shoal/sampling"
	"shoal/state"
)

// Engine holds one graph's sample and clusters.
type Engine struct {
	settings Settings
	budget   int

	names    names
	sample   *sampling.Sample
	removals sampling.Removals
	graph    *cluster.Graph
	linker   linker
	content  *content // nil for a graph without text

	clock      *event.Clock // set if the engine takes its time from its events
	streamTime int64
	latestTime int64

	backlog    int  // events known to be waiting
	stepRoom   int  // events until the next step
	stepEvents int  // events since the last
	outdated   bool // the last event began a record that a later one has overtaken
	unlinking  bool // an edge has left the sample since the last flush
	batch      batch

	emit   func(*Change)
	change Change
	pause  func()
	stats  Stats

	layout  state.Layout
	unsaved *unsaved // nil until there is a save to differ from

	journal *journal     // nil unless the engine is shared
	loaded  []cluster.ID // the labels that Load read, until Share takes them
}

// Stats are a graph's figures. The counters start at zero with each New or Load.
type Stats struct {
	Retained, Vertices, Clusters int
	Threshold, Resolution        float64
	Seq                          uint64
	// Time is the stream's time in Unix microseconds, or 0 before any event.
	Time int64

	// Kept and Discarded count arriving edges by the threshold's verdict. Ignored
	// ones were too old for the window, removed already, or one repeat too many.
	Kept, Discarded, Ignored uint64
	// Resampled, Expired and Removed count retained edges that left.
	Resampled, Expired, Removed uint64
	// UnknownRemovals counts removals and erasures that found nothing retained.
	UnknownRemovals uint64
	Merges, Splits  uint64

	// Texts and Words are the texts held and their vocabulary. EvictedTexts
	// counts those that the budget dropped.
	Texts, Words int
	EvictedTexts uint64
}

// New returns the engine of an empty graph. It calls emit, which may be nil,
// during Apply, Step and Save, and reuses the Change.
func New(settings Settings, emit func(*Change)) *Engine {
	e := newEngine(settings, emit, 1)
	e.graph = cluster.New(e.clusterOptions())
	e.linker, e.stepRoom = e.graph, e.stepSize()
	return e
}

func newEngine(settings Settings, emit func(*Change), threshold sampling.Threshold) *Engine {
	e := &Engine{
		settings:   settings,
		budget:     settings.MaxEdges,
		names:      newNames(),
		streamTime: event.NoTime,
		latestTime: event.NoTime,
		emit:       emit,
		pause:      func() {},
	}
	e.sample = sampling.NewSample(threshold, e.dropped)
	if settings.Content {
		e.content = newContent(e)
	}
	return e
}

// maxPending bounds the memory of the edges that wait to be linked. They are
// also held to a twentieth of the budget, since flooding cannot see them.
func (e *Engine) maxPending() int { return min(e.settings.MaxEdges/20, 1<<20) }

func (e *Engine) clusterOptions() cluster.Options {
	return cluster.Options{
		MaxSize:    e.settings.MaxClusterSize,
		Resolution: e.settings.Resolution,
		Patent:     e.settings.Patent,
		MergeEdges: e.settings.MergeEdges,
		MaxPending: e.maxPending(),
		Seed:       e.settings.Seed,
		Parallel:   inParallel,
		Pause:      func() { e.pause() },
		Relink:     func(a, b cluster.Vertex, was float32) { e.journal.relink(a, b, was) },
	}
}

// OnPause sets a function to be called between small pieces of long work.
// Names and links are consistent then, but labels are in flux.
func (e *Engine) OnPause(pause func()) { e.pause = pause }

// FollowEvents has the engine take the stream's time from the events that it is
// given, which is right when they come from one ordered source.
func (e *Engine) FollowEvents() {
	clock := event.NewClock(e.settings.Window)
	e.clock = &clock
}

// AdvanceTime sets the stream's time, in Unix microseconds. It never goes back.
func (e *Engine) AdvanceTime(micros int64) {
	if micros <= e.streamTime {
		return
	}
	e.streamTime = micros
	if e.settings.Window > 0 {
		e.sample.Expire(micros - e.settings.Window.Microseconds())
	}
}

// now is the time that changes carry: the stream's, once there is one.
func (e *Engine) now() int64 {
	switch {
	case e.streamTime != event.NoTime:
		return e.streamTime
	case e.latestTime != event.NoTime:
		return e.latestTime
	}
	return 0
}

// LimitEdges sets a budget below Settings.MaxEdges.
func (e *Engine) LimitEdges(edges int) { e.budget = max(1, min(edges, e.settings.MaxEdges)) }

// BudgetUsed returns the least budget that holds the retained edges and the text.
func (e *Engine) BudgetUsed() int {
	if e.content == nil {
		return e.sample.Len()
	}
	return max(e.sample.Len(), e.content.layer.Size()/textPerEdge)
}

// Threshold returns the share of arriving edges that are retained.
func (e *Engine) Threshold() sampling.Threshold { return e.sample.Threshold() }

// Stats takes constant time.
func (e *Engine) Stats() Stats {
	stats := e.stats
	stats.Retained, stats.Vertices, stats.Clusters = e.sample.Len(), e.graph.Vertices(), e.graph.Clusters()
	stats.Threshold, stats.Resolution, stats.Time = float64(e.Threshold()), e.graph.Resolution(), e.now()
	if e.content != nil {
		stats.Texts, stats.Words = e.content.layer.Len(), e.content.layer.Words()
	}
	return stats
}

// ClusterSizes yields the size of each cluster.
func (e *Engine) ClusterSizes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, members := range e.graph.All() {
			if !yield(len(members)) {
				return
			}
		}
	}
}

// Members yields each vertex and its cluster. It is valid after a step.
func (e *Engine) Members() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for v, name := range e.names.list.All {
			if id := e.graph.ClusterOf(cluster.Vertex(v)); id != 0 && !yield(name, uint64(id)) {
				return
			}
		}
	}
}

// Edge is a retained event.
type Edge struct {
	Src, Dst string
	Weight   float32
}

// Edges yields the retained events.
func (e *Engine) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for edge := range e.sample.All() {
			if !yield(Edge{e.names.of(cluster.Vertex(edge.Src)), e.names.of(cluster.Vertex(edge.Dst)), edge.Weight}) {
				return
			}
		}
	}
}
