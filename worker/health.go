package worker

import (
	"errors"
	"fmt"
	"net/http"

	"shoal/internal/kafka"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves /metrics, /healthz and /readyz. None of them names a vertex.
func (w *Worker) Handler() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(w.metrics.registry, promhttp.HandlerOpts{}))
	// A worker that cannot go on exits, so one that answers is healthy.
	mux.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprintln(out, "ok") })
	mux.HandleFunc("GET /readyz", func(out http.ResponseWriter, _ *http.Request) {
		if err := w.Ready(); err != nil {
			http.Error(out, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(out, "ready")
	})
	return mux
}

// Ready returns nil if the worker is in both groups and serves all its partitions.
func (w *Worker) Ready() error {
	if !w.sampling.Load() || !w.owners.joined.Load() {
		return errors.New("joining the consumer groups")
	}
	for _, a := range w.owners.held() {
		if !a.live.Load() {
			return fmt.Errorf("taking over partition %d", a.partition)
		}
	}
	return nil
}

// Metrics returns the worker's metrics.
func (w *Worker) Metrics() prometheus.Gatherer { return w.metrics.registry }

// Deployment returns the deployment that the worker has joined.
func (w *Worker) Deployment() *kafka.Deployment { return w.deployment }
