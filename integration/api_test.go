package integration

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
)

// awaitAnswer asks until the answer is a success that accept agrees with.
func awaitAnswer[T any](t *testing.T, url string, accept func(T) bool) {
	harness.Eventually(t, func() error {
		var answer T
		status, body, err := fetch(url)
		if err == nil && (status != http.StatusOK || json.Unmarshal(body, &answer) != nil || !accept(answer)) {
			err = fmt.Errorf("%s answered %d: %s", url, status, body)
		}
		return err
	})
}

type graphsAnswer struct {
	Graphs   []harness.GraphStatus
	Complete bool
}

type vertexAnswer struct{ Seq, Cluster uint64 }

func TestAnyWorkerAnswersForAnyGraph(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	first, second := d.StartWorker(), d.StartWorker()
	stream := harness.NewStream(3)
	stream.Graphs = 6
	d.Send(stream.Next(3000)...)
	status := d.Drain()
	harness.Eventually(t, func() error {
		if first.Metric("shoal_worker_graphs") == 0 || second.Metric("shoal_worker_graphs") == 0 {
			return errors.New("one worker owns every graph")
		}
		return nil
	})

	exports := map[string]harness.Membership{}
	for _, graph := range status.Graphs {
		exports[graph.Name] = d.Export(graph.Name)
	}
	check := func(worker *harness.Worker) {
		awaitAnswer(t, worker.URL("/v1/graphs"), func(list graphsAnswer) bool {
			return list.Complete && slices.Equal(list.Graphs, status.Graphs)
		})
		for _, graph := range status.Graphs {
			for _, vertex := range slices.Sorted(maps.Keys(exports[graph.Name]))[:10] {
				awaitAnswer(t, worker.URL("/v1/graphs/"+graph.Name+"/vertices/"+url.PathEscape(vertex)), func(got vertexAnswer) bool {
					return got == vertexAnswer{graph.Seq, exports[graph.Name][vertex]}
				})
			}
			harness.Eventually(t, func() error {
				code, body, err := fetch(worker.URL("/v1/graphs/no-" + graph.Name))
				if err == nil && code != http.StatusNotFound {
					err = fmt.Errorf("an unknown graph gave %d: %s", code, body)
				}
				return err
			})
		}
	}
	check(first)
	check(second)
	first.Stop()
	check(second)
}

func TestAPIShowsNothingOfACommitInFlight(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "--partitions", "1")
	worker := d.NewWorker().Intercept().Start().AwaitReady()
	d.Send(`{"src":"ada","dst":"bo"}`)
	d.Drain()
	ada := worker.URL("/v1/graphs/default/vertices/ada")
	awaitAnswer(t, ada, func(vertexAnswer) bool { return true })
	_, before, err := fetch(ada)
	require.NoError(t, err)

	trap := worker.Proxy.Trap(harness.Point{Key: kmsg.Produce, Match: func(request kmsg.Request) bool {
		return request.(*kmsg.ProduceRequest).TransactionID != nil && bytes.Contains(request.AppendTo(nil), []byte("newcomer"))
	}})
	d.Send(`{"src":"ada","dst":"newcomer"}`)
	harness.Await(t, "a commit", trap.Sprung)
	_, during, err := fetch(ada)
	require.NoError(t, err)
	require.JSONEq(t, string(before), string(during))

	trap.Release()
	awaitAnswer(t, ada, func(got struct{ Neighbours int }) bool { return got.Neighbours == 2 })
}
