// Package api serves Shoal's read-only HTTP API and its page, and forwards
// questions about other workers' graphs to them.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"shoal/internal/view"
	"shoal/internal/web"
)

// Graph answers from one graph's committed state.
type Graph interface {
	Summary() view.Summary
	Clusters(ctx context.Context, after view.ClusterSize, limit int) (view.ClusterPage, error)
	Cluster(ctx context.Context, id uint64) (view.ClusterDetail, error)
	Members(ctx context.Context, id uint64, resume uint32, limit int) (view.MemberPage, error)
	Vertex(ctx context.Context, name string, limit int) (view.VertexDetail, error)
	Map(ctx context.Context, limit int) (view.Map, error)
	Changes(ctx context.Context, query view.ChangeQuery) (view.ChangePage, error)
}

// Worker is what the API needs of the worker that it runs in.
type Worker interface {
	// Graph returns ErrElsewhere unless this worker is ready to speak for the
	// name, and then view.ErrNotFound if no such graph exists.
	Graph(name string) (Graph, error)
	Holdings() Holdings
	// Owner finds the worker that has, or would have, the graph.
	Owner(ctx context.Context, graph string) (Peer, error)
	// Peers lists the workers that own graphs, as far as they are known.
	Peers(ctx context.Context) []Peer
}

// Holdings are the graphs of the partitions that a worker is ready to speak for.
type Holdings struct {
	Graphs     []view.Summary `json:"graphs"`
	Partitions []int32        `json:"partitions"`
	// Total is the number of partitions in the deployment.
	Total int `json:"-"`
}

// ErrElsewhere means that a graph is for another worker to answer, or is loading.
var ErrElsewhere = errors.New("the graph is loading or changing hands")

var errBusy = errors.New("the worker is too busy to answer")

// answerTimeout bounds the wait for a graph's other readers.
const answerTimeout = 10 * time.Second

//go:embed openapi.json
var openAPI []byte

// graphHandler answers a request about a graph that this worker owns.
type graphHandler func(w http.ResponseWriter, r *http.Request, g Graph) error

// graphRoutes maps the paths below /v1/graphs/{graph}.
func (s *Server) graphRoutes() map[string]graphHandler {
	return map[string]graphHandler{
		"":                       answer(getSummary),
		"/clusters":              answer(getClusters),
		"/clusters/{id}":         answer(getCluster),
		"/clusters/{id}/members": answer(getMembers),
		"/vertices":              answer(getVertex),
		"/vertices/{vertex}":     answer(getVertex),
		"/map":                   answer(getMap),
		"/changes":               answer(getChanges),
		"/changes/stream":        s.streamChanges,
	}
}

func (s *Server) routes(worker Worker) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", web.Handler())
	mux.HandleFunc("GET /v1/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusNotFound, "no such path: see /v1/openapi.json")
	})
	mux.HandleFunc("GET /v1/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, json.RawMessage(openAPI))
	})
	mux.HandleFunc("GET /v1/graphs", func(w http.ResponseWriter, r *http.Request) {
		if forwarded(r) {
			writeJSON(w, http.StatusOK, worker.Holdings())
		} else {
			writeJSON(w, http.StatusOK, s.listGraphs(r.Context(), worker))
		}
	})
	for path, handle := range s.graphRoutes() {
		mux.HandleFunc("GET /v1/graphs/{graph}"+path, func(w http.ResponseWriter, r *http.Request) {
			graph, err := worker.Graph(r.PathValue("graph"))
			switch {
			case err == nil:
				err = handle(w, r, graph)
			case errors.Is(err, ErrElsewhere) && !forwarded(r):
				err = s.forward(w, r, worker)
			case errors.Is(err, view.ErrNotFound):
				err = fmt.Errorf("graph %q %w", r.PathValue("graph"), err)
			}
			if err != nil {
				writeError(w, r, err)
			}
		})
	}
	return mux
}

// answer turns a function of the request's parameters into a JSON handler.
func answer(get func(context.Context, *params, Graph) (any, error)) graphHandler {
	return func(w http.ResponseWriter, r *http.Request, g Graph) error {
		ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
		defer cancel()
		body, err := get(ctx, newParams(r), g)
		if err == nil {
			writeJSON(w, http.StatusOK, body)
		}
		return busyIfLate(err)
	}
}

func busyIfLate(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errBusy
	}
	return err
}

type problem struct {
	Error string `json:"error"`
	*view.AsOf
	MergedInto uint64 `json:"merged_into,omitempty"`
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	status, body := http.StatusServiceUnavailable, problem{Error: err.Error()}
	if missing, ok := errors.AsType[*view.MissingError](err); ok {
		body.AsOf, body.MergedInto = &missing.AsOf, missing.Successor
	}
	switch {
	case body.MergedInto != 0:
		status = http.StatusTemporaryRedirect
		w.Header().Set("Location", successorURL(r, body.MergedInto))
	case errors.Is(err, view.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, errBadRequest):
		status = http.StatusBadRequest
	}
	writeJSON(w, status, body)
}

// successorURL is relative, so that it holds behind a proxy that adds a prefix.
// A cursor belongs to the old cluster: the new one is read from its start.
func successorURL(r *http.Request, successor uint64) string {
	id := strconv.FormatUint(successor, 10)
	if !strings.HasSuffix(r.Pattern, "/members") {
		return id
	}
	query := r.URL.Query()
	query.Del("cursor")
	return strings.TrimSuffix("../"+id+"/members?"+query.Encode(), "?")
}

func writeProblem(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, problem{Error: message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}
