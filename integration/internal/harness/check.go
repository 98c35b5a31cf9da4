package harness

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shoal/internal/judge"
	"shoal/state"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The judge's types, for tests that need nothing else of it.
type (
	Change      = judge.Change
	Edges       = judge.Edges
	GraphStatus = judge.GraphStatus
	Membership  = judge.Membership
	Names       = judge.Names
	Pair        = judge.Pair
	Record      = judge.Record
	Stream      = judge.Stream
)

// NewStream is [judge.NewStream].
func NewStream(seed uint64) *Stream { return judge.NewStream(seed) }

// Replay is [judge.Replay] for Kafka's records.
func Replay(records []*kgo.Record) map[string]Edges {
	input := make([]judge.Input, len(records))
	for i, record := range records {
		input[i] = judge.Input{Value: record.Value, Timestamp: record.Timestamp}
	}
	return judge.Replay(input)
}

// exportedGraphs bounds the runs of shoal export in one check.
const exportedGraphs = 8

// Check drains the deployment, stops its workers and judges every graph:
//
//   - seq has no gap or repeat, and each event fits the membership before it;
//   - the folded changes, the merges and members topics, shoal export, shoal
//     status and every data directory agree;
//   - Pebble holds the edges of the input topics, each applied exactly once.
//
// It returns the membership of each graph.
func (d *Deployment) Check() map[string]Membership {
	d.t.Helper()
	return d.CheckEdges(d.Replay())
}

// CheckEdges is Check for input that Replay cannot read, or that is gone.
func (d *Deployment) CheckEdges(want map[string]Edges) map[string]Membership {
	d.t.Helper()
	return d.check(want, judge.Exactly)
}

// CheckSample is Check where a threshold or a window has dropped edges.
func (d *Deployment) CheckSample() map[string]Membership {
	d.t.Helper()
	return d.check(d.Replay(), judge.Within)
}

// CheckOutputs is Check with no judgement of the retained edges.
func (d *Deployment) CheckOutputs() map[string]Membership {
	d.t.Helper()
	return d.check(nil, func(Edges) func(Edges) error { return func(Edges) error { return nil } })
}

// Replay returns the edges that the input topics should leave.
func (d *Deployment) Replay() map[string]Edges {
	d.t.Helper()
	var input []*kgo.Record
	for _, topic := range d.Inputs {
		input = append(input, d.Broker.Read(topic)...)
	}
	return Replay(input)
}

func (d *Deployment) check(input map[string]Edges, rule func(Edges) func(Edges) error) map[string]Membership {
	d.t.Helper()
	graphs := d.gather()
	memberships := map[string]Membership{}
	for i, name := range slices.Sorted(maps.Keys(graphs)) {
		if i < exportedGraphs && graphs[name].Status != nil {
			graphs[name].Export = d.Export(name)
		}
		memberships[name] = graphs[name].Members()
	}
	require.NoError(d.t, graphs.Judge(input, rule))
	return memberships
}

func (d *Deployment) gather() judge.Graphs {
	d.t.Helper()
	graphs := judge.Graphs{}
	for _, status := range d.Drain().Graphs {
		graphs.Of(status.Name).Status = &status
	}
	d.Stop()
	for topic, add := range graphs.Topics() {
		for _, record := range d.Broker.Read(d.Topic(topic)) {
			require.NoError(d.t, add(record.Key, record.Value))
		}
	}
	for _, worker := range d.Workers {
		if _, err := os.Stat(filepath.Join(worker.DataDir, "pebble")); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		require.NoError(d.t, state.Inspect(worker.DataDir, func(graph string, read func(string) ([]byte, bool)) error {
			return graphs.AddStored(worker.DataDir, graph, read)
		}))
	}
	return graphs
}

// Stop stops every running worker cleanly.
func (d *Deployment) Stop() {
	d.t.Helper()
	for _, worker := range d.Workers {
		if worker.Running() {
			worker.Stop()
		}
	}
}

// Changes returns the committed events of the "changes" or "merges" topic.
func (d *Deployment) Changes(topic string) []Change {
	d.t.Helper()
	records := d.Broker.Read(d.Topic(topic))
	changes := make([]Change, len(records))
	for i, record := range records {
		require.NoError(d.t, json.Unmarshal(record.Value, &changes[i]))
		require.Equal(d.t, changes[i].Graph, string(record.Key))
	}
	return changes
}

// Export returns what shoal export prints for a graph.
func (d *Deployment) Export(graph string) Membership {
	d.t.Helper()
	membership := Membership{}
	for line := range strings.Lines(d.Shoal("export", "--graph", graph)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t") // finer levels may follow
		vertex := cells[0]
		id, err := strconv.ParseUint(cells[1], 10, 64)
		require.NoError(d.t, err)
		require.Zero(d.t, membership[vertex], "export lists %q twice", vertex)
		membership[vertex] = id
	}
	return membership
}
