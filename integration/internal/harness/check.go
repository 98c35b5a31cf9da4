package harness

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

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
	return d.check(want, exactly)
}

// CheckSample is Check where a threshold or a window has dropped edges.
func (d *Deployment) CheckSample() map[string]Membership {
	d.t.Helper()
	return d.check(d.Replay(), within)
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
	for name := range input {
		require.NotNil(d.t, graphs[name], "graph %s is in the input only", name)
	}
	memberships := map[string]Membership{}
	for i, name := range slices.Sorted(maps.Keys(graphs)) {
		if i < exportedGraphs {
			graphs[name].export = d.Export(name)
		}
		require.NoError(d.t, graphs[name].judge(rule(input[name])), "graph %s", name)
		memberships[name] = graphs[name].members
	}
	return memberships
}

func (d *Deployment) gather() map[string]*evidence {
	d.t.Helper()
	graphs := map[string]*evidence{}
	of := func(name string) *evidence {
		if graphs[name] == nil {
			graphs[name] = &evidence{members: Membership{}}
		}
		return graphs[name]
	}

	for _, status := range d.Drain().Graphs {
		of(status.Name).status = status
	}
	d.Stop()
	for _, change := range d.Changes("changes") {
		of(change.Graph).changes = append(of(change.Graph).changes, change)
	}
	for _, merge := range d.Changes("merges") {
		of(merge.Graph).merges = append(of(merge.Graph).merges, merge)
	}
	for _, record := range d.Broker.Read(d.Topic("members")) {
		graph, vertex, _ := strings.Cut(string(record.Key), "/")
		if record.Value == nil {
			delete(of(graph).members, vertex)
			continue
		}
		var member struct {
			Graph, Vertex string
			Cluster       uint64
		}
		require.NoError(d.t, json.Unmarshal(record.Value, &member))
		require.Equal(d.t, string(record.Key), member.Graph+"/"+member.Vertex)
		of(graph).members[vertex] = member.Cluster
	}
	for _, worker := range d.Workers {
		for graph, snapshot := range worker.snapshots() {
			of(graph).snapshots = append(of(graph).snapshots, snapshot)
		}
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
		vertex, cluster, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		id, err := strconv.ParseUint(cluster, 10, 64)
		require.NoError(d.t, err)
		require.Zero(d.t, membership[vertex], "export lists %q twice", vertex)
		membership[vertex] = id
	}
	return membership
}
