package integration

import (
	"context"
	"flag"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"shoal/integration/internal/harness"
)

var (
	faultCount = flag.Int("faults", 6, "faults that TestRandomFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "seed of TestRandomFaults' input and faults")
	faultRate  = flag.Int("rate", 2000, "input records a second during TestRandomFaults")
)

// TestRandomFaults is not parallel, as it may kill the shared broker. The seed
// fixes the input and the order of faults; their timing is the machine's.
func TestRandomFaults(t *testing.T) {
	d := harness.New(t, "--min-threshold", "1")
	s := &saboteur{t: t, d: d, random: rand.New(rand.NewPCG(*faultSeed, 0))}
	for range 3 {
		s.workers = append(s.workers, d.NewWorker().Intercept().Start())
	}
	stopLoad := startLoad(t, d, *faultSeed, *faultRate)

	// Dealing from a shuffled deck puts every kind of fault into a short run.
	var deck []fault
	for i := range *faultCount {
		if len(deck) == 0 {
			deck = s.faults()
			s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		victim := s.random.IntN(len(s.workers))
		t.Logf("seed %d, fault %d, worker %d: %s", *faultSeed, i+1, victim, deck[0].name)
		deck[0].inject(victim)
		deck = deck[1:]
		s.pause(time.Second) // The next fault often lands in this one's recovery.
	}
	t.Logf("%d records sent", stopLoad())
	for _, worker := range s.workers {
		worker.AwaitReady() // One that has only just started could not stop cleanly.
	}
	d.Check()
}

// startLoad sends input for many graphs until the returned function is called,
// which gives the number of records.
func startLoad(t *testing.T, d *harness.Deployment, seed uint64, perSecond int) (stop func() int) {
	const tick = 20 * time.Millisecond
	stream := harness.NewStream(seed)
	stream.Graphs, stream.Groups, stream.Edits = 48, 40, 0.02
	partitions, sent := len(d.Ends(d.Inputs[0])), 0
	ctx, cancel := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
			values := stream.Next(perSecond / int(time.Second/tick))
			sent += len(values)
			// An error is no matter: the checker goes by what the topic holds.
			d.Producer.ProduceSync(t.Context(), harness.Deal(d.Inputs[0], partitions, values)...)
		}
	})
	t.Cleanup(sending.Wait)
	return func() int {
		cancel()
		sending.Wait()
		return sent
	}
}

type saboteur struct {
	t       *testing.T
	d       *harness.Deployment
	random  *rand.Rand
	workers []*harness.Worker
}

type fault struct {
	name   string
	inject func(victim int)
}

func (s *saboteur) faults() []fault {
	sampling, owning := s.pick(samplerMoments), s.pick(ownerMoments)
	dying, cutting := s.pick(ownerMoments), s.pick(append(samplerMoments, ownerMoments...))
	faults := []fault{
		{"kill -9", func(i int) { s.crash(s.workers[i], func() {}) }},
		{"kill -9 and lose the data directory", func(i int) { s.crash(s.workers[i], s.workers[i].Wipe) }},
		{"kill -9 " + dying.name, func(i int) {
			held := s.hold(s.workers[i], dying)
			s.crash(s.workers[i], held.Release)
		}},
		{"zombie sampler " + sampling.name, func(i int) { s.zombie(s.workers[i], sampling) }},
		{"zombie owner " + owning.name, func(i int) { s.zombie(s.workers[i], owning) }},
		{"connection cut " + cutting.name, func(i int) { s.hold(s.workers[i], cutting).Cut() }},
		{"a new worker joins and this one leaves", s.replace},
	}
	if s.d.Broker.Killable() {
		faults = append(faults, fault{"broker killed " + cutting.name, func(i int) {
			held := s.hold(s.workers[i], cutting)
			s.d.Broker.Kill()
			held.Release()
			s.d.Broker.Restart()
		}})
	}
	return faults
}

func (s *saboteur) pick(moments []moment) moment { return moments[s.random.IntN(len(moments))] }

func (s *saboteur) pause(most time.Duration) { time.Sleep(time.Duration(s.random.Int64N(int64(most)))) }

// hold also proves that the worker has recovered from all earlier faults.
func (s *saboteur) hold(w *harness.Worker, at moment) *harness.Trap {
	trap := w.Proxy.Trap(at.Point)
	harness.Await(s.t, "a worker to be "+at.name, trap.Sprung)
	return trap
}

func (s *saboteur) crash(w *harness.Worker, meanwhile func()) {
	w.Kill()
	s.pause(time.Second)
	meanwhile()
	w.Start()
}

func (s *saboteur) zombie(w *harness.Worker, at moment) {
	held := s.hold(w, at)
	w.Signal(syscall.SIGSTOP)
	time.Sleep(harness.SessionTimeout + time.Second)
	s.pause(2 * time.Second)
	held.Release()
	w.Signal(syscall.SIGCONT)
}

func (s *saboteur) replace(i int) {
	leaving := s.workers[i].AwaitReady()
	s.workers[i] = s.d.NewWorker().Intercept().Start()
	s.pause(2 * time.Second)
	leaving.Stop()
}
