package worker

import (
	"context"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/wire"
)

// owner holds one partition's graphs, from one take-over on. It works in
// rounds: gather blocks, apply them, commit. The commit is in flight during
// the next round.
type owner struct {
	*tenure
	w      *Worker
	log    zerolog.Logger
	client *kgo.Client

	graphs   map[string]*graph
	marks    marks
	position int64 // the next offset in the sampled topic
	ledger   wire.Ledger
	batch    []event.Event
	queue    queue

	// dirty is set when there is something to commit, and busy while work remains.
	dirty, busy bool
	// untimed is set while the stream's time waits for a listing of the input's ends.
	untimed bool
	// backlog is how many input records are still to come.
	backlog int64
	// retained is the edges of all graphs at the last commit.
	retained int
	// stepped is set if an engine has taken a step in this round.
	stepped bool
	// Since the last commit: the events applied, and the changes with their members.
	applied, unsent                  int
	roundAt, committedAt, reviewedAt time.Time
	// lastEventBytes is the size of the last round's events.
	lastEventBytes int
	// sizesDueAt is when cluster sizes are next counted, or zero if none changed.
	sizesDueAt time.Time

	// The commit in flight alone uses the producer.
	committing flight
	producer   producer
	fail       context.CancelCauseFunc
}

const (
	// roundBytes ends the gathering of blocks early.
	roundBytes = 4 << 20
	// Throughput counts for more than latency at a lag of backlogRecords, unless
	// the owner's part in it is small: fewer than backlogEvents since its last commit.
	backlogRecords = 100_000
	backlogEvents  = 10_000
	// maxUnsent bounds a commit, and the memory that it waits in. So does maxApplied,
	// except that a graph may take a backlog that dwarfs it in one step.
	maxUnsent  = 400_000
	maxApplied = 1_500_000
	// idleRound is how often an owner without input looks at its graphs.
	idleRound = time.Second
)

func newOwner(w *Worker, t *tenure, client *kgo.Client, log zerolog.Logger) *owner {
	return &owner{tenure: t, w: w, log: log, client: client, producer: producer{client: client},
		graphs: map[string]*graph{}, marks: restoreMarks(event.NoTime, nil)}
}

// release withdraws what the owner has told the rest of the worker.
func (o *owner) release() {
	o.live.Store(false)
	o.views.close()
	o.clusterSizes.Store(nil)
	o.w.budget.share(o.partition, nil)
}

func (o *owner) serve(ctx context.Context) (err error) {
	ctx, o.fail = context.WithCancelCause(ctx)
	defer func() {
		o.fail(err)
		if failure := o.committing.wait(); failure != nil && !isFatal(err) {
			err = failure
		}
	}()
	// The first commit publishes this worker's inputs, and what its settings change.
	// The last owner may have ended before it could bring time up to its marks.
	o.dirty, o.untimed, o.sizesDueAt = true, len(o.marks.list) > 0, time.Now()
	if err := o.round(ctx, newIntake()); err != nil {
		return err
	}
	if err := o.committing.wait(); err != nil {
		return err
	}
	for _, g := range o.graphs {
		o.views.show(g)
	}
	o.live.Store(true)
	for {
		in, err := o.gather(ctx)
		if err != nil {
			return err
		}
		if err := o.round(ctx, in); err != nil {
			return err
		}
	}
}

func (o *owner) round(ctx context.Context, in *intake) error {
	o.roundAt = time.Now()
	interval := o.w.config.CommitInterval
	o.stepped = false
	if err := o.apply(ctx, in); err != nil {
		return err
	}
	if o.backlog > backlogRecords && o.applied >= backlogEvents && !o.overdue() {
		return nil
	}
	// Deferred work gets a little of a round that had input, and all of one that had none.
	if in.next > 0 {
		o.tend(interval / 4)
	} else {
		o.tend(2 * interval)
	}
	if o.dirty {
		if err := o.commit(ctx); err != nil {
			return err
		}
	}
	o.countClusterSizes()
	return nil
}

// overdue reports whether a commit is due in spite of a backlog. It comes
// sooner just after a step, for a commit ends the step that it interrupts.
func (o *owner) overdue() bool {
	limit := o.w.config.backlogInterval()
	if !o.stepped {
		limit *= 3
	}
	full := o.unsent >= maxUnsent || o.applied >= maxApplied && o.retained >= maxApplied
	return full || time.Since(o.committedAt) >= limit
}

// graph returns the graph of that name, new if need be.
func (o *owner) graph(name []byte) *graph {
	if len(name) == 0 {
		name = []byte(event.DefaultGraph)
	}
	g := o.graphs[string(name)]
	if g == nil {
		g = newGraph(string(name), o.w.config.Engine)
		o.adopt(g)
	}
	return g
}

func (o *owner) adopt(g *graph) {
	o.graphs[g.name] = g
}

// tend brings every graph up to the stream's time and under the worker's
// limit, and spends about so long on the work that this or the input has left.
func (o *owner) tend(allowance time.Duration) {
	retained := make([]int, 0, len(o.graphs))
	for _, g := range o.graphs {
		retained = append(retained, g.engine.BudgetUsed())
	}
	limit := min(o.w.budget.share(o.partition, retained), o.w.config.Engine.MaxEdges)
	var busy []*graph
	for _, g := range o.graphs {
		g.engine.AdvanceTime(o.marks.time)
		g.engine.LimitEdges(limit)
		if g.engine.Busy() {
			busy = append(busy, g)
		}
		o.dirty = o.dirty || g.dirty
	}
	deadline := time.Now().Add(allowance)
	for ; len(busy) > 0 && o.unsent < maxUnsent && time.Now().Before(deadline); busy = busy[1:] {
		g := busy[0]
		o.unsent -= g.engine.Unsaved()
		g.engine.Step()
		o.unsent += g.engine.Unsaved()
		if g.dirty, o.dirty = true, true; g.engine.Busy() {
			busy = append(busy, g)
		}
	}
	// The board has to hear when the last of the work is done.
	o.dirty = o.dirty || o.busy != (len(busy) > 0 || o.untimed)
}

func (o *owner) countClusterSizes() {
	if o.sizesDueAt.IsZero() || time.Now().Before(o.sizesDueAt) {
		return
	}
	sizes := new(sizeHistogram)
	for _, g := range o.graphs {
		for size := range g.engine.ClusterSizes() {
			sizes.add(size)
		}
	}
	o.clusterSizes.Store(sizes)
	o.sizesDueAt = time.Time{}
}
