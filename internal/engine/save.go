package engine

import (
	"shoal/cluster"
	"shoal/internal/flat"
	"shoal/sampling"
	"shoal/state"
)

// Sink receives what changed since the last Save.
type Sink interface {
	state.BlockSink
	// Member is called once for each vertex whose cluster changed, with 0 if it left.
	Member(vertex string, cluster uint64)
}

// unsaved tracks what the next Save has to write. Its methods do nothing on nil,
// so an engine that is never saved tracks nothing.
type unsaved struct {
	names, labels flat.Bits
	left          []string
}

func (u *unsaved) named(v cluster.Vertex) {
	if u != nil {
		u.names.Add(uint32(v))
	}
}

func (u *unsaved) placed(c *cluster.Change, names *names) {
	if u == nil {
		return
	}
	for _, v := range c.Members {
		u.labels.Add(uint32(v))
		if c.Kind == Leave {
			u.left = append(u.left, names.of(v))
		}
	}
}

func drain(set *flat.Bits) (vertices []cluster.Vertex) {
	for v, ok := set.Pop(); ok; v, ok = set.Pop() {
		vertices = append(vertices, cluster.Vertex(v))
	}
	return vertices
}

// Save ends the step if one is open, and writes what changed since the last Save.
func (e *Engine) Save(sink Sink) {
	if e.stepEvents > 0 || e.graph.Unpublished() {
		e.Step()
	}
	if e.unsaved == nil {
		e.unsaved = &unsaved{}
		for v := range e.names.list.Len() {
			e.unsaved.names.Add(uint32(v))
			e.unsaved.labels.Add(uint32(v))
		}
	}
	changed := state.Changed{Names: drain(&e.unsaved.names), Labels: drain(&e.unsaved.labels), ClusterOf: e.graph.ClusterOf}
	e.saveMembers(sink, changed.Labels)
	if e.content != nil {
		e.content.Save(pausingSink{sink, e.pause}, e.content.layer)
	}
	e.layout.Save(pausingSink{sink, e.pause}, e.stored(), changed)
}

func (e *Engine) saveMembers(sink Sink, changed []cluster.Vertex) {
	told := map[string]bool{}
	for _, name := range e.unsaved.left {
		if !told[name] && e.graph.ClusterOf(e.names.find([]byte(name))) == 0 {
			told[name] = true
			sink.Member(name, 0)
		}
	}
	e.unsaved.left = nil
	for i, v := range changed {
		id := e.graph.ClusterOf(v)
		e.journal.place(v, id)
		if id != 0 {
			sink.Member(e.names.of(v), uint64(id))
		}
		if i%batchSize == 0 {
			e.pause()
		}
	}
}

type pausingSink struct {
	state.BlockSink
	pause func()
}

func (s pausingSink) Put(key string, value []byte) {
	s.BlockSink.Put(key, value)
	s.pause()
}

func (e *Engine) stored() *state.Graph {
	return &state.Graph{
		Header: state.Header{
			Seq:        e.stats.Seq,
			StreamTime: e.streamTime,
			LatestTime: e.latestTime,
			Threshold:  e.Threshold(),
			Clustering: e.graph.Checkpoint(),
			Patent:     e.settings.Patent,
			Content:    e.content != nil,
		},
		Names:    e.names.list,
		Edges:    &e.sample.Log,
		Removals: &e.removals.Log,
	}
}

// Load returns the engine whose blocks Save wrote. It reads exactly the blocks
// that the header lists. The settings may differ from those of the Save: the
// clusters adapt over the next steps, and report it as changes.
func Load(settings Settings, emit func(*Change), read state.BlockSource) (*Engine, error) {
	var layout state.Layout
	header, err := layout.LoadHeader(read)
	if err != nil {
		return nil, err
	}
	e := newEngine(settings, emit, header.Threshold)
	stored := state.Graph{Header: header, Edges: &e.sample.Log, Removals: &e.removals.Log}
	labels, err := layout.Load(read, &stored)
	if err != nil {
		return nil, err
	}
	e.layout, e.unsaved, e.loaded = layout, &unsaved{}, labels
	e.stats.Seq, e.latestTime = header.Seq, header.LatestTime
	e.names.restore(stored.Names)
	// Stored text outlives a start without Settings.Content, which only keeps new text out.
	if header.Content {
		e.content = newContent(e)
		if err := e.content.Load(read, e.content.layer, stored.Names); err != nil {
			return nil, err
		}
	}
	header.Clustering.Unsettled = header.Clustering.Unsettled || header.Patent != settings.Patent
	e.graph = cluster.Restore(e.clusterOptions(), header.Clustering, labels, e.relink)
	e.linker = e.graph
	e.AdvanceTime(header.StreamTime)
	e.resumeErasures()
	e.sample.Recheck()
	e.stepRoom = e.stepSize()
	return e, nil
}

// resumeErasures finds the vertices whose erasure may have been under way.
func (e *Engine) resumeErasures() {
	erased := map[uint64]int64{}
	for removal, key := range e.removals.All() {
		if removal.Src == sampling.OfVertex {
			erased[key] = removal.Time
		}
	}
	for v := 0; v < e.names.list.Len() && len(erased) > 0; v++ {
		if time, ok := erased[sampling.VertexKey([]byte(e.names.list.At(v)))]; ok {
			e.sample.Erase(uint32(v), time)
		}
	}
}
