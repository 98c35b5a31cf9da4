package integration

import (
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
)

// moment is a point in the making of a commit, in one of a worker's two roles.
type moment struct {
	name string
	harness.Point
}

func inTransaction(r kmsg.Request) bool { return r.(*kmsg.ProduceRequest).TransactionID != nil }
func isBlock(r kmsg.Request) bool       { return !inTransaction(r) }

var samplerMoments = []moment{
	{"before a block is written", harness.Point{Key: kmsg.Produce, Match: isBlock}},
	{"after a block is written", harness.Point{Key: kmsg.Produce, Match: isBlock, Answered: true}},
}

var ownerMoments = []moment{
	{"before output is written", harness.Point{Key: kmsg.Produce, Match: inTransaction}},
	{"after output is written", harness.Point{Key: kmsg.Produce, Match: inTransaction, Answered: true}},
	{"before the commit", harness.Point{Key: kmsg.EndTxn}},
	{"after the commit", harness.Point{Key: kmsg.EndTxn, Answered: true}},
}

// atEachMoment brings a lone worker to each moment in turn with work in hand,
// and lets disturb loose on it. load sends more input.
func atEachMoment(t *testing.T, disturb func(d *harness.Deployment, w *harness.Worker, held *harness.Trap, load func())) {
	t.Parallel()
	for _, at := range append(samplerMoments, ownerMoments...) {
		t.Run(at.name, func(t *testing.T) {
			t.Parallel()
			d, stream := harness.New(t), harness.NewStream(1)
			stream.Edits = 0.05
			load := func() { d.Send(stream.Next(600)...) }
			worker := d.NewWorker().Intercept().Start().AwaitReady()
			load()
			d.Drain()

			trap := worker.Proxy.Trap(at.Point)
			load()
			harness.Await(t, "the moment", trap.Sprung)
			disturb(d, worker, trap, load)
			load()
			d.Check()
		})
	}
}

func TestConnectionCut(t *testing.T) {
	atEachMoment(t, func(_ *harness.Deployment, _ *harness.Worker, held *harness.Trap, _ func()) {
		held.Cut()
	})
}

// The dead worker's last request reaches the broker after its successor's.
func TestKilled(t *testing.T) {
	atEachMoment(t, func(d *harness.Deployment, w *harness.Worker, held *harness.Trap, load func()) {
		w.Kill()
		w.Start()
		load()
		d.Drain()
		held.Release()
	})
}

// The zombie wakes in mid-commit after another worker has done its work and more.
func TestZombie(t *testing.T) {
	atEachMoment(t, func(d *harness.Deployment, w *harness.Worker, held *harness.Trap, load func()) {
		w.Signal(syscall.SIGSTOP)
		successor := d.NewWorker().Start()
		load()
		d.Drain()
		held.Release()
		w.Signal(syscall.SIGCONT)
		load()
		d.Drain()
		// Being fenced is not the end: the zombie must carry on alone.
		successor.Stop()
	})
}

// This zombie never gets its partition back, so whatever it manages to commit
// is left for the checker to find.
func TestZombieOwnerCannotCommit(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t, "--partitions", "1"), harness.NewStream(1)
	zombie := d.NewWorker().Intercept().Start().AwaitReady()
	d.Drain()
	held := zombie.Proxy.Trap(ownerMoments[0].Point)
	d.Send(stream.Next(600)...)
	harness.Await(t, "the first output", held.Sprung)
	zombie.Signal(syscall.SIGSTOP)
	zombie.Proxy.Exclude(d.Topic("owners"))
	d.StartWorker()
	d.Drain()

	held.Release()
	zombie.Signal(syscall.SIGCONT)
	zombie.AwaitLog("gave up a partition")
	zombie.Stop()
	d.Check()
}
