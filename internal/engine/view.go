package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shoal/cluster"
	"shoal/internal/event"
)

// Shared is an Engine whose committed state other goroutines read through View.
// It is driven like an Engine, and told by Confirm when each Save has landed.
type Shared struct {
	*Engine
	View *View
	keep int // recent changes
}

// View answers questions about a graph as of its last confirmed Save, for any
// number of goroutines.
//
// A second copy of the graph would double the memory. So the view keeps only
// the membership, and reads edges, names and text from the engine, at its pauses,
// undoing what the journals say it has done since.
type View struct {
	name             string
	loadedAt         uint64 // a seq
	turn             turn
	lookups, surveys lane
	published        atomic.Pointer[published]

	// The rest belongs to whoever has the turn.
	engine   *Engine
	journals []*journal // one for each unconfirmed Save, oldest first, and the open one
	seats    seating
	mergers  []merger
	labels   map[seat]cluster.Vertex // as last given on a map

	marks  vertexSet // empty between uses
	undone []cluster.Link
	tally  tally
}

// published is what can be read of a commit without the turn.
type published struct {
	summary    Summary
	all, major changeList
	closed     bool
	stale      chan struct{}

	answers  sync.Map // of surveys, by question
	answered atomic.Int32
}

// maxCachedAnswers bounds the surveys remembered for one commit.
const maxCachedAnswers = 64

// Share takes an engine straight from New or Load.
func Share(name string, e *Engine) *Shared {
	v := &View{name: name, loadedAt: e.stats.Seq, engine: e, seats: newSeating(), labels: map[seat]cluster.Vertex{}, journals: []*journal{{}}}
	v.turn.token, v.lookups.places, v.surveys.places = make(chan struct{}, 1), make(chan struct{}, 32), make(chan struct{}, 1)
	// Under new settings the live labels already differ from the committed ones.
	for x, id := range e.loaded {
		v.seats.place(cluster.Vertex(x), uint64(id))
	}
	summary, forgotten := v.summarise(), changeList{dropped: e.stats.Seq}
	summary.Clusters = len(v.seats.byID)
	v.published.Store(&published{summary: summary, all: forgotten, major: forgotten, stale: make(chan struct{})})

	e.journal, e.loaded = v.journals[0], nil
	e.content.record(e.journal)
	e.OnPause(v.turn.yield)
	emit := e.emit
	e.emit = func(c *Change) {
		if emit != nil {
			emit(c)
		}
		e.journal.record(c)
	}
	return &Shared{e, v, recentChanges}
}

// Apply is [Engine.Apply].
func (s *Shared) Apply(events []event.Event) { s.View.turn.work(func() { s.Engine.Apply(events) }) }

// AdvanceTime is [Engine.AdvanceTime].
func (s *Shared) AdvanceTime(micros int64) { s.View.turn.work(func() { s.Engine.AdvanceTime(micros) }) }

// Step is [Engine.Step].
func (s *Shared) Step() { s.View.turn.work(s.Engine.Step) }

// Finish is [Engine.Finish].
func (s *Shared) Finish() { s.View.turn.work(s.Engine.Finish) }

// Save is [Engine.Save]. The view shows its state after the matching Confirm.
func (s *Shared) Save(sink Sink) {
	v := s.View
	v.turn.work(func() {
		s.Engine.Save(sink)
		s.journal.summary, s.journal.keep = v.summarise(), s.keep
		s.journal = &journal{}
		s.content.record(s.journal)
		v.journals = append(v.journals, s.journal)
	})
}

// Confirm says that the oldest unconfirmed Save is committed. Any goroutine may call it.
func (s *Shared) Confirm() {
	v := s.View
	_ = v.turn.take(context.Background())
	defer v.turn.give()
	j, before := v.journals[0], v.published.Load()
	v.journals = slices.Delete(v.journals, 0, 1)
	for _, p := range j.placements {
		v.seats.place(p.vertex, p.cluster)
	}
	v.keepMergers(append(v.mergers, j.mergers...))
	v.publish(&published{
		summary: j.summary, all: before.all.with(j.all, j.keep), major: before.major.with(j.major, j.keep), closed: before.closed,
	})
}

// Close ends the view, as its state may be overtaken elsewhere.
func (v *View) Close() {
	_ = v.turn.take(context.Background())
	defer v.turn.give()
	v.publish(&published{summary: v.Summary(), closed: true})
}

func (v *View) publish(next *published) {
	next.stale = make(chan struct{})
	close(v.published.Swap(next).stale)
}

func (v *View) summarise() Summary {
	stats := v.engine.Stats()
	summary := Summary{
		Name: v.name, Seq: stats.Seq, Retained: stats.Retained, Vertices: stats.Vertices, Clusters: stats.Clusters,
		Threshold: stats.Threshold, Sampled: stats.Kept + stats.Ignored,
	}
	if stats.Time != 0 {
		summary.Time = time.UnixMicro(stats.Time).UTC()
	}
	return summary
}

// Summary never waits for the engine.
func (v *View) Summary() Summary { return v.published.Load().summary }

func (v *View) asOf() AsOf { return v.published.Load().asOf() }

func (p *published) asOf() AsOf { return AsOf{p.summary.Name, p.summary.Seq} }

// read works out an answer with the turn.
func read[T any](ctx context.Context, v *View, l *lane, work func() (T, error)) (answer T, err error) {
	err = ErrClosed
	if waitErr := l.run(ctx, &v.turn, func() {
		if !v.published.Load().closed {
			answer, err = work()
		}
	}); waitErr != nil {
		err = waitErr
	}
	return answer, err
}

// survey is read for answers that take milliseconds. They are worked out one
// at a time, and shared until the next commit.
func survey[T any](ctx context.Context, v *View, question string, work func() (T, error)) (T, error) {
	if answer, ok := v.published.Load().answers.Load(question); ok {
		return answer.(T), nil
	}
	return read(ctx, v, &v.surveys, func() (T, error) {
		now := v.published.Load()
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
