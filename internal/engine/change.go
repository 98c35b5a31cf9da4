package engine

import (
	"time"

	"shoal/cluster"
	"shoal/internal/event"
)

// A list of members goes on in a further change after this many names or bytes.
// Escaped, the longest then still fits a Kafka record.
const (
	maxMembers     = 1000
	maxMemberBytes = 64 << 10
)

// MarkBacklog says whether the changes and lifecycle events from now on are marked as those of a first backlog.
func (e *Engine) MarkBacklog(on bool) { e.change.Backlog = on }

// publish numbers a change of the clustering, names its members and emits it.
func (e *Engine) publish(c *cluster.Change) {
	e.unsaved.placed(c, &e.names)
	if e.emit == nil {
		e.stats.Seq++
		return
	}
	out := &e.change
	*out = event.Change{
		Type: c.Kind.String(), Graph: e.name, Time: time.UnixMicro(e.publishedTime()).UTC(),
		From: uint64(c.From), Into: uint64(c.Into), Members: out.Members[:0], Backlog: out.Backlog,
	}
	if c.Kind == cluster.Merge {
		out.FromSize, out.Size, out.Edges, out.Threshold = len(c.Members), c.Size, e.graph.Joining(c), float64(e.Threshold())
		e.emitNext()
		return
	}
	bytes := 0
	for i, v := range c.Members {
		name := e.names.of(v)
		out.Members, bytes = append(out.Members, name), bytes+len(name)
		if i == len(c.Members)-1 || len(out.Members) == maxMembers || bytes >= maxMemberBytes {
			e.emitNext()
			out.Members, bytes = out.Members[:0], 0
		}
	}
}

func (e *Engine) emitNext() {
	e.stats.Seq++
	e.change.Seq = e.stats.Seq
	e.emit(&e.change)
}
