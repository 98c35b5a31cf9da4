package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// owners is the worker's stay in the owners' group, which only hands out
// partitions. A rebalance starts and cancels goroutines and waits for none, so
// a slow restore cannot set off another. Fencing keeps two owners apart.
type owners struct {
	w      *Worker
	joined atomic.Bool

	mu      sync.Mutex
	tenures map[int32]*tenure // the latest of each partition, ended or not
}

// tenure lasts from a partition's assignment until its revocation, through any
// number of take-overs. It shows the rest of the worker how the owner is doing.
type tenure struct {
	partition int32
	revoke    context.CancelFunc
	revoked   atomic.Bool
	done      chan struct{}

	live  atomic.Bool
	views views
	// committed is the position in the sampled topic.
	committed atomic.Int64
	// stateBytes is the size of the partition's live blocks.
	stateBytes   atomic.Int64
	texts, words atomic.Int64
	clusterSizes atomic.Pointer[sizeHistogram]
	// restoreLeft counts the state topic's offsets that remain to be read.
	restoreLeft atomic.Int64
}

func newOwners(w *Worker) *owners { return &owners{w: w, tenures: map[int32]*tenure{}} }

// trimEvery is how often applied blocks are deleted from the sampled topic.
const trimEvery = time.Minute

func (g *owners) run(parent context.Context) error {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	name := g.w.config.Name
	revoke := func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) { g.revoke(revoked[name.Sampled()]) }
	paused := make(chan struct{})
	client, closeClient, err := g.w.newClient(ctx, append(g.w.groupOptions(name.OwnerGroup(), name.Sampled()),
		g.w.advertise(),
		kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, assigned map[string][]int32) {
			<-paused
			g.w.noteMember(client, name.OwnerGroup())
			g.assign(ctx, fail, assigned[name.Sampled()])
		}),
		kgo.OnPartitionsRevoked(revoke),
		kgo.OnPartitionsLost(func(ctx context.Context, client *kgo.Client, lost map[string][]int32) {
			g.joined.Store(false)
			revoke(ctx, client, lost)
		}),
	)...)
	if err != nil {
		return err
	}
	client.PauseFetchTopics(name.Sampled()) // each owner reads with a client of its own
	close(paused)

	err = g.publishPositions(ctx, client)
	fail(err)
	g.awaitTenures()
	last, cancel := outlast(ctx)
	_ = commitOffsets(last, client, g.positions(g.held()))
	cancel()
	closeClient()
	g.joined.Store(false)
	return context.Cause(ctx)
}

// publishPositions commits group offsets for the usual lag tools, and gives
// back the space of applied blocks. Nothing reads those offsets back.
func (g *owners) publishPositions(ctx context.Context, client *kgo.Client) error {
	sampled, trimmedAt := g.w.config.Name.Sampled(), time.Now()
	var published map[int32]kgo.EpochOffset
	for {
		if _, err := poll(ctx, client, g.w.config.backlogInterval()); err != nil {
			return err
		}
		positions := g.positions(g.held())
		if !maps.Equal(positions[sampled], published) {
			if err := commitOffsets(ctx, client, positions); isFatal(err) {
				return err
			} else if err == nil {
				published = positions[sampled]
			}
		}
		if time.Since(trimmedAt) >= trimEvery && len(published) > 0 {
			g.trim(ctx, published)
			trimmedAt = time.Now()
		}
	}
}

func (g *owners) positions(tenures []*tenure) map[string]map[int32]kgo.EpochOffset {
	positions := map[int32]kgo.EpochOffset{}
	for _, t := range tenures {
		if position := t.committed.Load(); position > 0 {
			positions[t.partition] = kgo.EpochOffset{Epoch: -1, Offset: position}
		}
	}
	if len(positions) == 0 {
		return nil
	}
	return map[string]map[int32]kgo.EpochOffset{g.w.config.Name.Sampled(): positions}
}

func (g *owners) trim(ctx context.Context, positions map[int32]kgo.EpochOffset) {
	var below kadm.Offsets
	for partition, position := range positions {
		below.AddOffset(g.w.config.Name.Sampled(), partition, position.Offset, -1)
	}
	responses, err := kadm.NewClient(g.w.admin).DeleteRecords(ctx, below)
	if err == nil {
		err = responses.Error()
	}
	if err != nil {
		g.w.log.Debug().Err(err).Msg("applied blocks are left to the sampled topic's retention")
	}
}

func (g *owners) assign(ctx context.Context, fail func(error), partitions []int32) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, partition := range partitions {
		// A partition added later gets no graph.
		if partition >= g.w.deployment.Owners() || ctx.Err() != nil {
			continue
		}
		ctx, revoke := context.WithCancel(ctx)
		previous, t := g.tenures[partition], &tenure{partition: partition, revoke: revoke, done: make(chan struct{})}
		g.tenures[partition] = t
		go func() {
			defer close(t.done)
			if previous != nil {
				previous.revoke()
				<-previous.done
			}
			log := g.w.log.With().Str("role", "owner").Int32("partition", partition).Logger()
			if err := persist(ctx, log, func(ctx context.Context) error { return g.w.own(ctx, t, log) }); err != nil {
				fail(err)
			}
		}()
	}
	g.joined.Store(true)
}

func (g *owners) revoke(partitions []int32) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, partition := range partitions {
		if t := g.tenures[partition]; t != nil && !t.revoked.Swap(true) {
			t.revoke()
			g.w.log.Info().Int32("partition", partition).Msg("gave up a partition")
		}
	}
}

func (g *owners) all() []*tenure {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.tenures))
}

// held returns the tenures that have not ended.
func (g *owners) held() []*tenure {
	return slices.DeleteFunc(g.all(), func(t *tenure) bool { return t.revoked.Load() })
}

func (g *owners) awaitTenures() {
	for _, t := range g.all() {
		<-t.done
	}
}

// ifUnused calls do unless an owner has the partition, and lets none start meanwhile.
func (g *owners) ifUnused(partition int32, do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if t := g.tenures[partition]; t == nil || closed(t.done) {
		do()
	}
}
