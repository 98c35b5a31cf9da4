package integration

import (
	"context"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/integration/internal/harness"
	"shoal/internal/kafka"
)

var (
	faultCount = flag.Int("faults", 6, "faults that TestRandomFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "seed of TestRandomFaults' input and faults")
	faultRate  = flag.Int("rate", 2000, "input records a second during TestRandomFaults")
	faultKinds = flag.String("kinds", "", "pattern for the kinds of fault that TestRandomFaults injects")
	timeStalls = flag.Bool("stalls", false, "have TestRandomFaults await the recovery from most faults, and report how far output fell behind")
)

// TestRandomFaults is not parallel, as it may kill the shared broker. The seed
// fixes the input and the order of faults; their timing is the machine's. An odd
// seed keeps every edge, so that each can be accounted for. An even one samples.
func TestRandomFaults(t *testing.T) {
	d := harness.New(t, "--min-threshold", "1")
	if len(d.Broker.Addrs) > 1 {
		// Brokers take up to half a minute to give up on one another, and faults come in a row.
		defer func(usual time.Duration) { harness.Patience = usual }(harness.Patience)
		harness.Patience *= 3
	}
	check := d.Check
	if *faultSeed%2 == 0 {
		d.Flags = strings.Fields("--max-edges 150 --levels 2 --rings --lifecycle-min-size 4 --lifecycle-lasting 1s")
		check = d.CheckSample
	}
	// Shoal's own way to connect, so that a hung broker stalls neither the load nor the watch.
	client, err := (&kafka.Connection{Brokers: d.Broker.Addrs, Timeout: harness.Patience}).Connect(t.Context())
	require.NoError(t, err)
	t.Cleanup(client.Close)
	d.Producer = d.Broker.Client(append(client.Opts(), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	s := &saboteur{t: t, d: d, client: client, random: rand.New(rand.NewPCG(*faultSeed, 0)), stalls: stallReport{}}
	for range 3 {
		s.workers = append(s.workers, d.NewWorker().Intercept().Start())
	}
	for _, worker := range s.workers {
		worker.AwaitReady()
	}
	s.watch = watchStalls(t, d, client)
	stopLoad := startLoad(t, d, *faultSeed, *faultRate, s.watch.noteSent)
	s.watch.awaitOutput(client, d.Inputs[0])

	// Dealing from a shuffled deck puts every kind of fault into a short run.
	var deck []fault
	for i := range *faultCount {
		if len(deck) == 0 {
			deck = slices.DeleteFunc(s.faults(), func(f fault) bool { return !regexp.MustCompile(*faultKinds).MatchString(f.kind) })
			require.NotEmpty(t, deck, "no such -kinds on these brokers")
			s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		victim := s.random.IntN(len(s.workers))
		t.Logf("seed %d, fault %d, worker %d: %s %s", *faultSeed, i+1, victim, deck[0].kind, deck[0].when)
		s.recovering = append(s.recovering, deck[0].kind)
		deck[0].inject(victim)
		deck = deck[1:]
		if *timeStalls && s.random.IntN(4) > 0 {
			s.awaitRecovery()
		}
		s.pause(time.Second) // Otherwise the next fault often lands in this one's recovery.
	}
	s.awaitRecovery()
	t.Log("\n", s.stalls)
	t.Logf("%d records sent", stopLoad())
	for _, worker := range s.workers {
		worker.AwaitReady() // One that has only just started could not stop cleanly.
	}
	check()
}

// startLoad sends input for many graphs until the returned function is called,
// which gives the number of records.
func startLoad(t *testing.T, d *harness.Deployment, seed uint64, perSecond int, acknowledged ...func(kgo.ProduceResults)) (stop func() int) {
	const tick = 20 * time.Millisecond
	stream := harness.NewStream(seed)
	stream.Graphs, stream.Groups, stream.Edits = 48, 40, 0.02
	partitions, sent := len(d.Ends(d.Inputs[0])), 0
	ctx, cancel := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
			values := stream.Next(max(partitions, perSecond/int(time.Second/tick)))
			sent += len(values)
			// An error is no matter: the checker goes by what the topic holds.
			results := d.Producer.ProduceSync(t.Context(), harness.Deal(d.Inputs[0], partitions, values)...)
			for _, note := range acknowledged {
				note(results)
			}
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
	client  *kgo.Client
	random  *rand.Rand
	workers []*harness.Worker

	watch *stallWatch
	// recovering lists the kinds of fault since output was last seen to be up to date.
	recovering []string
	stalls     stallReport
}

type fault struct {
	kind, when string
	inject     func(victim int)
}

func (s *saboteur) faults() []fault {
	sampling, owning := s.pick(samplerMoments), s.pick(ownerMoments)
	dying, cutting := s.pick(ownerMoments), s.pick(append(samplerMoments, ownerMoments...))
	faults := []fault{
		{"kill -9", "", func(i int) { s.crash(s.workers[i], func() {}) }},
		{"kill -9 and a lost data directory", "", func(i int) { s.crash(s.workers[i], s.workers[i].Wipe) }},
		{"kill -9 in a commit", dying.name, func(i int) {
			held := s.hold(s.workers[i], dying)
			s.crash(s.workers[i], held.Release)
		}},
		{"zombie sampler", sampling.name, func(i int) { s.zombie(s.workers[i], sampling) }},
		{"zombie owner", owning.name, func(i int) { s.zombie(s.workers[i], owning) }},
		{"connection cut", cutting.name, func(i int) { s.hold(s.workers[i], cutting).Cut() }},
		{"a worker joins and one leaves", "", s.replace},
	}
	switch broker := s.d.Broker; {
	case !broker.Killable():
	case len(broker.Addrs) == 1:
		faults = append(faults, fault{"the only broker killed", cutting.name, func(i int) {
			held := s.hold(s.workers[i], cutting)
			broker.Kill()
			held.Release()
			broker.Restart()
		}})
	default:
		// A failover takes far longer than a worker's fault, so those are dealt twice.
		faults = append(slices.Repeat(faults, 2),
			fault{"broker killed", cutting.name, func(i int) {
				s.failBroker(s.hold(s.workers[i], cutting).Release, (*harness.Broker).Kill, (*harness.Broker).Restart)
			}},
			fault{"broker hung", "", func(int) { s.failBroker(func() {}, (*harness.Broker).Hang, (*harness.Broker).Resume) }},
		)
	}
	return faults
}

// awaitRecovery waits until output is up to date, and notes the stall.
func (s *saboteur) awaitRecovery() {
	stall := s.watch.awaitOutput(s.client, s.d.Inputs[0])
	if len(s.recovering) > 0 {
		cause := s.recovering[0]
		if len(s.recovering) > 1 {
			cause = "several faults in a row"
		}
		s.t.Logf("output was up to %s behind", stall.Round(time.Millisecond))
		s.stalls[cause], s.recovering = append(s.stalls[cause], stall), nil
	}
}

// failBroker takes one broker of several away until output and commands work without it.
func (s *saboteur) failBroker(meanwhile func(), fail, mend func(*harness.Broker)) {
	cluster, kind := s.d.Broker, s.recovering[len(s.recovering)-1]
	id := 1 + s.random.Int32N(int32(len(cluster.Addrs)))
	fail(cluster.Node(id))
	meanwhile()
	failedAt := time.Now()
	cluster.AwaitFailover(id)
	movedAt := time.Now()
	s.awaitRecovery()
	resumed := time.Since(movedAt)
	s.t.Logf("broker %d lost its leaders after %s, and output had caught up %s later", id, movedAt.Sub(failedAt).Round(time.Millisecond), resumed.Round(time.Millisecond))
	s.stalls[kind+", from the leaders' move"] = append(s.stalls[kind+", from the leaders' move"], resumed)
	s.d.Shoal("status")

	s.recovering = []string{"a broker comes back"}
	mend(cluster.Node(id))
	cluster.AwaitReplicas(s.client)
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
