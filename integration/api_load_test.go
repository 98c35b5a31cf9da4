package integration

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

var loadInput = flag.String("load-input", "", "`topic` that already holds BenchmarkAPIDuringIngestion's edges")

const (
	loadVertices = 1_000_000
	loadFrom     = 10_000_000
	loadTo       = 20_000_000
)

// BenchmarkAPIDuringIngestion times a worker from 10 to 20 million retained
// edges of a backlog, while it is asked nothing or 100 questions a second.
func BenchmarkAPIDuringIngestion(b *testing.B) {
	broker, input := harness.RealBroker(b), *loadInput
	if input == "" {
		d := broker.Deploy()
		input = d.Topic("edges")
		d.CreateTopic(input, 6, nil)
		edges := harness.Command(b, "generate", "--vertices", fmt.Sprint(loadVertices), "--edges", fmt.Sprint(loadTo), "--hubs", "0.02")
		send := d.Command("send", "-")
		var err error
		send.Stdin, err = edges.StdoutPipe()
		require.NoError(b, err)
		require.NoError(b, edges.Start())
		harness.Output(b, send)
		require.NoError(b, edges.Wait())
	}
	for _, load := range []struct {
		name string
		ask  func(q *questioner, i int)
	}{
		{"nothing", func(*questioner, int) {}},
		{"lookups", func(q *questioner, _ int) { q.lookUp() }},
		{"mixed", func(q *questioner, i int) {
			if i%10 > 0 {
				q.lookUp()
				return
			}
			cluster := fmt.Sprint("/clusters/", q.cluster.Load())
			q.get([]string{"/map", "/clusters", cluster, cluster + "/members", "/changes"}[i/10%5], nil)
		}},
	} {
		b.Run(load.name, func(b *testing.B) {
			d := broker.Deploy("--input", input, "--max-edges", fmt.Sprint(2*loadTo))
			worker := d.StartWorker()
			q := &questioner{graph: worker.URL("/v1/graphs/default"), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
			retained, began := q.awaitRetained(b, loadFrom), time.Now()
			ctx, stop := context.WithCancel(b.Context())
			defer stop()
			asked := make(chan struct{})
			go func() { q.keepAsking(ctx, load.ask); close(asked) }()
			retained = q.awaitRetained(b, loadTo) - retained
			b.ReportMetric(float64(retained)/time.Since(began).Seconds(), "edges/s")
			stop()
			<-asked
			q.report(b)
			worker.Kill()
			d.DeleteTopics()
		})
	}
}

type questioner struct {
	graph   string
	client  *http.Client
	cluster atomic.Uint64 // one that exists, or did lately
	failed  atomic.Int64

	mu        sync.Mutex
	latencies []time.Duration
}

func (q *questioner) get(path string, into any) {
	response, err := q.client.Get(q.graph + path)
	if err != nil {
		q.failed.Add(1)
		return
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 500 || into != nil && json.Unmarshal(body, into) != nil {
		q.failed.Add(1)
	}
}

func (q *questioner) lookUp() {
	var answer vertexAnswer
	began := time.Now()
	q.get(fmt.Sprint("/vertices/", rand.IntN(loadVertices)), &answer)
	q.cluster.Store(answer.Cluster)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.latencies = append(q.latencies, time.Since(began))
}

// keepAsking does not wait for answers, so that a stall counts against every question that it delays.
func (q *questioner) keepAsking(ctx context.Context, ask func(*questioner, int)) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for i, began := 0, time.Now(); ctx.Err() == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * 10 * time.Millisecond)))
		asking.Go(func() { ask(q, i) })
	}
}

func (q *questioner) awaitRetained(b *testing.B, least int) int {
	var summary struct{ Retained int }
	for deadline := time.Now().Add(harness.Patience); summary.Retained < least; time.Sleep(50 * time.Millisecond) {
		require.True(b, time.Now().Before(deadline), "only %d edges are retained", summary.Retained)
		q.get("", &summary)
	}
	return summary.Retained
}

func (q *questioner) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(q.failed.Load()), "failed")
	slices.Sort(q.latencies)
	for unit, share := range map[string]float64{"p50-ms": 0.5, "p99-ms": 0.99, "max-ms": 1} {
		if n := len(q.latencies); n > 0 {
			b.ReportMetric(1000*q.latencies[int(share*float64(n-1))].Seconds(), unit)
		}
	}
}
