// Package view answers questions about a graph as of its last commit. It is fed by
// the engine's commits and never touches the engine, so no reader can hold that up.
package view

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"shoal/cluster"
	"shoal/internal/engine"
	"shoal/internal/flat"
	"shoal/sampling/codicil"
)

// View is one graph's committed state. Any number of goroutines may use it.
//
// It keeps the membership itself. Names and links are snapshots that share their
// memory with the engine, so they cost only what has changed since the commit.
type View struct {
	name     string
	loadedAt uint64 // a seq
	latest   atomic.Pointer[latest]
	// One look-up and one scan run at a time, so that readers leave cores to the engine.
	lookups, scans chan struct{}

	mu      sync.RWMutex
	members membership
	names   *flat.Strings
	links   cluster.Frozen
	texts   codicil.Texts
	mergers []merger

	finder *flat.Finder            // made by the first look-up, and read by look-ups only
	labels map[slot]cluster.Vertex // as last given on a map; used by scans only
}

// latest is the part of a commit that is read without a lock.
type latest struct {
	summary    Summary
	all, major changeList
	closed     bool
	stale      chan struct{}

	answers  sync.Map // of scans, by question
	answered atomic.Int32
}

// maxCachedAnswers bounds the scans remembered for one commit.
const maxCachedAnswers = 64

// New returns the view of a graph as [engine.Open] found it.
func New(opened *engine.Commit) *View {
	v := &View{
		name: opened.Graph, loadedAt: opened.Stats.Seq, members: newMembership(), labels: map[slot]cluster.Vertex{},
		lookups: make(chan struct{}, 1), scans: make(chan struct{}, 1),
	}
	forgotten := changeList{dropped: opened.Stats.Seq}
	v.latest.Store(&latest{all: forgotten, major: forgotten, stale: make(chan struct{})})
	v.Apply(opened, 1)
	return v
}

// Apply takes the graph's next commit, once that is durable. Among many graphs,
// each remembers fewer changes.
func (v *View) Apply(c *engine.Commit, graphs int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.finder != nil {
		v.reindex(c)
	}
	v.names, v.links = c.Names, c.Links
	for _, p := range c.Placements {
		v.members.place(p.Vertex, uint64(p.Cluster))
	}
	if c.Text != nil {
		v.texts.Apply(c.Text)
	}
	v.keepMergers(append(v.mergers, mergersIn(c.Changes)...))

	stats, before := &c.Stats, v.latest.Load()
	summary := Summary{
		Name: v.name, Seq: stats.Seq, Retained: stats.Retained, Vertices: v.members.count, Clusters: len(v.members.byID),
		Threshold: stats.Threshold, Sampled: stats.Kept + stats.Ignored,
	}
	if stats.Time != 0 {
		summary.Time = time.UnixMicro(stats.Time).UTC()
	}
	keep := min(max(sharedChanges/max(graphs, 1), fewestChanges), recentChanges)
	v.publish(&latest{summary: summary, all: before.all.with(c.Changes, keep), major: before.major.with(majorIn(c.Changes), keep), closed: before.closed})
}

// reindex removes all old names first, since one may have returned under another number.
func (v *View) reindex(c *engine.Commit) {
	for _, x := range c.Renamed {
		if int(x) < v.names.Len() && v.nameOf(x) != "" {
			v.finder.Remove(v.nameOf(x), uint32(x))
		}
	}
	for _, x := range c.Renamed {
		if int(x) < c.Names.Len() && c.Names.At(int(x)) != "" {
			v.finder.Add([]byte(c.Names.At(int(x))), uint32(x))
		}
	}
}

// Close ends the view, as its state may be overtaken elsewhere.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.publish(&latest{summary: v.Summary(), closed: true})
}

func (v *View) publish(next *latest) {
	next.stale = make(chan struct{})
	close(v.latest.Swap(next).stale)
}

// Summary never waits.
func (v *View) Summary() Summary { return v.latest.Load().summary }

func (v *View) nameOf(x cluster.Vertex) string { return v.names.At(int(x)) }

func (v *View) asOf() AsOf { return v.latest.Load().asOf() }

func (l *latest) asOf() AsOf { return AsOf{l.summary.Name, l.summary.Seq} }

// read waits for its turn in a queue, and works out an answer between two commits.
func read[T any](ctx context.Context, v *View, queue chan struct{}, work func() (T, error)) (none T, _ error) {
	select {
	case queue <- struct{}{}:
		defer func() { <-queue }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if v.latest.Load().closed {
		return none, ErrClosed
	}
	return work()
}

// scan is read for answers that take milliseconds, which are shared until the next commit.
func scan[T any](ctx context.Context, v *View, question string, work func() (T, error)) (T, error) {
	return read(ctx, v, v.scans, func() (T, error) {
		now := v.latest.Load()
		if answer, ok := now.answers.Load(question); ok {
			return answer.(T), nil
		}
		answer, err := work()
		if err == nil && now.answered.Add(1) <= maxCachedAnswers {
			now.answers.Store(question, answer)
		}
		return answer, err
	})
}
