package worker

import (
	"context"
	"sync"
	"sync/atomic"

	"shoal/worker/internal/owner"
)

// assignment lasts until a partition is revoked, through any number of
// take-overs. It shows the rest of the worker what the owner has committed.
type assignment struct {
	partition int32
	revoke    context.CancelFunc
	revoked   atomic.Bool
	done      chan struct{}

	// live is set from an owner's first commit until its end.
	live atomic.Bool
	// views holds a *graphView by name.
	views sync.Map

	// offset is the first in the sampled topic that has not taken effect.
	offset                   atomic.Int64
	stateBytes, texts, words atomic.Int64
	clusterSizes             atomic.Pointer[sizeHistogram]
	// restoreLeft counts the state topic's offsets that remain to be read.
	restoreLeft atomic.Int64
}

// publish takes a transaction that has committed.
func (a *assignment) publish(t *owner.Transaction) {
	for _, opened := range t.Opened {
		a.views.Store(opened.Graph, newGraphView(opened))
	}
	for _, g := range t.Graphs {
		v := a.view(g.Graph)
		v.Apply(g.Commit)
		v.dropped.Store(g.Dropped)
	}
	a.offset.Store(t.Offset)
	a.stateBytes.Store(t.StateBytes)
	a.texts.Store(t.Texts)
	a.words.Store(t.Words)
	a.live.Store(true)
}

// view returns nil for a graph that the partition does not have.
func (a *assignment) view(graph string) *graphView {
	found, _ := a.views.Load(graph)
	v, _ := found.(*graphView)
	return v
}

func (a *assignment) allViews(yield func(*graphView) bool) {
	a.views.Range(func(_, v any) bool { return yield(v.(*graphView)) })
}

// withdraw takes back what an owner has published.
func (a *assignment) withdraw() {
	a.live.Store(false)
	for v := range a.allViews {
		v.Close()
	}
	a.views.Clear()
	a.clusterSizes.Store(nil)
	a.restoreLeft.Store(0)
}
