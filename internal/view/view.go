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
	"shoal/internal/history"
)

// View is one graph's committed state. Any number of goroutines may use it.
type View struct {
	latest atomic.Pointer[latest]
	closed atomic.Bool
	// Each kind of question is worked out one at a time, so that readers leave cores to the engine.
	lookups, scans, feeds chan struct{}

	surveyLinks int // less in tests

	waitingMu sync.Mutex
	waiting   []*engine.Commit // for the readers of an earlier one to finish

	mu      sync.RWMutex
	state   state
	mergers mergers
	// A reader may write to these, as it is the only one of its kind.
	index  nameIndex                          // look-ups
	labels [engine.MaxLevels][]cluster.Vertex // scans: by slot, as last given
}

// latest is the part of a commit that is read without a lock.
type latest struct {
	summary Summary
	stale   chan struct{}

	// What scans have worked out for this commit.
	answers     map[any]any
	censuses    [engine.MaxLevels]*census
	trends      map[uint64]history.Trend
	trendPeriod time.Duration
}

// maxCachedAnswers bounds the scans remembered for one commit.
const maxCachedAnswers = 64

// New returns the view of a graph as [engine.Open] found it.
func New(opened *engine.Commit) *View {
	v := &View{surveyLinks: surveyLinks, lookups: make(chan struct{}, 1), scans: make(chan struct{}, 1), feeds: make(chan struct{}, 1)}
	v.mergers.loadedAt = opened.Stats.Seq
	v.latest.Store(&latest{stale: make(chan struct{})})
	v.Apply(opened)
	return v
}

// Apply takes the graph's next commit, once that is durable. If an answer is being
// worked out, it does not wait: the commit then shows as soon as that is done.
func (v *View) Apply(c *engine.Commit) {
	v.waitingMu.Lock()
	v.waiting = append(v.waiting, c)
	first := len(v.waiting) == 1
	v.waitingMu.Unlock()
	switch {
	case !first: // whoever applies the first takes this one too
	case v.mu.TryLock():
		defer v.mu.Unlock()
		v.applyWaiting()
	default:
		go func() {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.applyWaiting()
		}()
	}
}

func (v *View) applyWaiting() {
	v.waitingMu.Lock()
	commits := v.waiting
	v.waiting = nil
	v.waitingMu.Unlock()
	for _, c := range commits {
		v.state.apply(c)
		v.mergers.add(c.Changes)
		for _, x := range c.Renamed {
			v.index.pending.Add(uint32(x))
		}
		summary := v.state.summarise(c)
		summary.Revision = v.Summary().Revision + 1
		v.publish(summary)
	}
}

func (s *state) summarise(c *engine.Commit) Summary {
	stats, clusters := &c.Stats, &s.levels[0]
	return Summary{
		Name: c.Graph, Seq: stats.Seq, LifecycleSeq: c.Lifecycle.Seq, RingSeq: c.Rings.Seq, Time: timeOf(stats.Time),
		Retained: stats.Retained, Vertices: clusters.count, Clusters: len(clusters.byID),
		Threshold: stats.Threshold, Sampled: stats.Kept + stats.Ignored,
		Modularity: shown(stats.Modularity), Resolution: stats.Resolution,
		Window: c.Settings.Window.Seconds(), Levels: len(s.levels), Content: c.Settings.Content, Rings: c.Settings.Rings.Enabled,
	}
}

// timeOf takes Unix microseconds, of which 0 means unknown.
func timeOf(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// Close ends the view, as its state may be overtaken elsewhere.
func (v *View) Close() {
	v.closed.Store(true)
	v.publish(v.Summary())
}

func (v *View) publish(summary Summary) {
	close(v.latest.Swap(&latest{summary: summary, stale: make(chan struct{})}).stale)
}

// Summary never waits.
func (v *View) Summary() Summary { return v.latest.Load().summary }

// reading is one commit, which stays as it is while an answer is worked out.
type reading struct {
	*state
	*latest
	view *View
}

func (l *latest) asOf() AsOf { return AsOf{l.summary.Name, l.summary.Seq} }

// read waits for its turn in a queue, and works out an answer from the last commit.
func read[T any](ctx context.Context, v *View, queue chan struct{}, work func(reading) (T, error)) (none T, _ error) {
	select {
	case queue <- struct{}{}:
		defer func() { <-queue }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	r := reading{&v.state, v.latest.Load(), v}
	if v.closed.Load() {
		return none, ErrClosed
	}
	return work(r)
}

// lookUp is read for answers that find vertices by name.
func lookUp[T any](ctx context.Context, v *View, work func(reading) (T, error)) (T, error) {
	return read(ctx, v, v.lookups, func(r reading) (T, error) {
		v.index.catchUp(r.names)
		return work(r)
	})
}

// vertex returns a name's number, or noVertex. It is for look-ups only.
func (r reading) vertex(name string) cluster.Vertex { return r.view.index.find(r.names, name) }

// scan is read for answers that pass over all vertices. Until the next commit, those
// who ask an equal question share the answer.
func scan[T any](ctx context.Context, v *View, question any, work func(reading) (T, error)) (T, error) {
	return read(ctx, v, v.scans, func(r reading) (T, error) {
		if answer, ok := r.answers[question]; ok {
			return answer.(T), nil
		}
		answer, err := work(r)
		if r.answers == nil {
			r.answers = map[any]any{}
		}
		if err == nil && len(r.answers) < maxCachedAnswers {
			r.answers[question] = answer
		}
		return answer, err
	})
}
