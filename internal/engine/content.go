package engine

import (
	"iter"
	"runtime"
	"sync/atomic"

	"shoal/cluster"
	"shoal/internal/event"
	"shoal/sampling/codicil"
	"shoal/state"
)

const (
	// textPerEdge is how many terms and picks the budget allows for each edge.
	textPerEdge = 5

	// In a step with events a few vertices pick, so that a backlog drains fast
	// and a vertex that changes often picks once. The rest wait for idle steps.
	busyPicks     = 64
	eventsPerPick = 64
	idlePicks     = 2048
	// picksPerPause is how many pick between two pauses.
	picksPerPause = 256
)

// content joins a codicil.Layer to the engine. Its methods that the engine calls
// on every step do nothing on nil, which is what a graph without text has.
type content struct {
	state.ContentLayout
	engine   *Engine
	layer    *codicil.Layer
	spread   codicil.Spread
	released []cluster.Vertex // lost their text in this step
	picked   bool             // the graph may have picks that it does not show yet
}

func newContent(e *Engine) *content {
	c := &content{engine: e, spread: onAllCores()}
	c.layer = codicil.NewLayer(e.settings.Fusion, c)
	return c
}

// onAllCores spreads searches, which only read. Past a few cores the rest of a step dominates.
func onAllCores() codicil.Spread {
	const maxWorkers, jobsPerTurn = 8, 16
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	return codicil.Spread{Workers: workers, Run: func(jobs int, do func(worker, job int)) {
		var taken atomic.Int64
		together(min(workers, jobs/jobsPerTurn), func(worker int) {
			for {
				end := int(taken.Add(jobsPerTurn))
				for job := end - jobsPerTurn; job < min(end, jobs); job++ {
					do(worker, job)
				}
				if end >= jobs {
					return
				}
			}
		})
	}}
}

// add replaces the text of the record that ev begins, whatever becomes of its
// edges. It marks the record as outdated if a later version's text is held.
func (c *content) add(ev *event.Event, src cluster.Vertex) {
	e := c.engine
	if ev.Key != 0 && !e.outdated {
		c.layer.Remove(ev.Key, ev.Time)
		e.outdated = c.layer.Has(ev.Key)
	}
	if len(ev.Text) > 0 && e.settings.Content && !e.outdated && ev.Time >= e.sample.Horizon() && !e.erasedSince(ev.Src, ev.Time) {
		c.insert(ev.Src, src, codicil.Post{Key: ev.Key, Time: ev.Time}, ev.Text)
	}
}

func (c *content) insert(name []byte, v cluster.Vertex, post codicil.Post, text []byte) {
	if post.Bag = c.layer.Read(text); len(post.Bag) > 0 {
		post.Vertex = uint32(c.engine.intern(name, v))
		before := c.layer.Size()
		c.layer.Insert(post)
		// If the budget was lowered, the steps see to the rest.
		for goal := max(c.budget(), before-codicil.MaxVertexTerms); c.layer.Size() > goal && c.overBudget(); {
			c.layer.DropOldest()
			c.engine.stats.EvictedTexts++
		}
	}
}

func (c *content) budget() int { return textPerEdge * c.engine.budget }

func (c *content) overBudget() bool { return c.layer.Speakers() > 0 && c.layer.Size() > c.budget() }

func (c *content) expired() bool {
	oldest, found := c.layer.Oldest()
	return found && oldest < c.engine.sample.Horizon()
}

// remove drops a record's text and reports whether it had any.
func (c *content) remove(ev *event.Event) bool { return c != nil && c.layer.Remove(ev.Key, ev.Time) }

func (c *content) erase(v cluster.Vertex, until int64) {
	if c != nil {
		c.layer.Erase(uint32(v), until)
	}
}

func (c *content) busy() bool {
	return c != nil && (c.layer.Backlog() > 0 || c.expired() || c.overBudget())
}

// step does one bounded portion of expiry and picking.
func (c *content) step(events int) {
	if c == nil {
		return
	}
	picks := idlePicks
	if events > 0 {
		picks = busyPicks + events/eventsPerPick
	}
	c.shed(idlePicks + 2*events)
	for more := true; more; more = picks > 0 && c.layer.Backlog() > 0 {
		c.layer.Step(min(picks, picksPerPause), c.spread)
		picks -= picksPerPause
		c.engine.pause()
	}
}

// shed drops up to limit posts that are past the window or the budget.
func (c *content) shed(limit int) {
	for ; limit > 0 && (c.expired() || c.overBudget()); limit-- {
		if !c.expired() {
			c.engine.stats.EvictedTexts++
		}
		c.layer.DropOldest()
	}
}

func (c *content) holds(v cluster.Vertex) bool { return c != nil && c.layer.Speaks(uint32(v)) }

// releaseSilent frees, once the graph has settled, the vertices that had only their text.
func (c *content) releaseSilent() {
	if c == nil {
		return
	}
	e := c.engine
	for _, v := range c.released {
		if int(v) < e.names.list.Len() && e.names.of(v) != "" && e.graph.ClusterOf(v) == 0 && !c.holds(v) {
			e.release(v)
		}
	}
	c.released = c.released[:0]
}

// picksAround estimates how many of a vertex's neighbours it owes to text.
func (c *content) picksAround(v cluster.Vertex) int {
	if c == nil {
		return 0
	}
	return 2 * len(c.layer.Author(uint32(v)).Picks)
}

// record has changes of text noted in j from now on.
func (c *content) record(j *journal) {
	if c != nil {
		c.layer.Record(&j.texts)
	}
}

// leadingTerms returns the words that set some vertices apart before the journals began.
func (c *content) leadingTerms(members []codicil.Vertex, journals []*journal) []string {
	if c == nil {
		return nil
	}
	var since []*codicil.Journal
	for _, j := range journals {
		since = append(since, &j.texts)
	}
	return c.layer.LeadingTerms(members, listLength, since...)
}

// relink lists the loaded picks for the graph.
func (c *content) relink(link func(a, b cluster.Vertex, weight float32)) {
	if c == nil {
		return
	}
	for v := range uint32(c.engine.names.list.Len()) {
		for _, pick := range c.layer.Author(v).Picks {
			link(cluster.Vertex(v), cluster.Vertex(pick.Key), pick.Weight)
		}
	}
}

// The remaining methods make content a codicil.Host.

func (c *content) Link(a, b codicil.Vertex, weight float32) {
	c.engine.graph.Link(cluster.Vertex(a), cluster.Vertex(b), weight)
	c.picked = true
}

func (c *content) Unlink(a, b codicil.Vertex, weight float32) {
	c.engine.graph.Unlink(cluster.Vertex(a), cluster.Vertex(b), weight)
}

func (c *content) Neighbors(v codicil.Vertex) iter.Seq[codicil.Vertex] {
	if c.picked {
		c.engine.graph.Flush()
		c.picked = false
	}
	return func(yield func(codicil.Vertex) bool) {
		for _, link := range c.engine.graph.Links(cluster.Vertex(v)) {
			if !yield(uint32(link.To)) {
				return
			}
		}
	}
}

func (c *content) Release(v codicil.Vertex) { c.released = append(c.released, cluster.Vertex(v)) }

func (c *content) Links() codicil.Links {
	e := c.engine
	return codicil.Links{
		Edges:    e.sample.Len(),
		Vertices: e.names.count(),
		Changes:  e.stats.Kept + e.stats.Resampled + e.stats.Expired + e.stats.Removed,
	}
}

func (c *content) SampleLinks(n int) (edges []codicil.Edge) {
	stride, at := 1+c.engine.sample.Len()/n, 0
	for _, segment := range c.engine.sample.Segments() {
		if segment == nil {
			continue
		}
		for ; at < len(segment.Edges); at += stride {
			if edge := &segment.Edges[at]; edge.Live() {
				edges = append(edges, codicil.Edge{A: edge.Src, B: edge.Dst, Weight: edge.Weight})
			}
		}
		at -= len(segment.Edges)
	}
	return edges
}
