package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shoal/internal/engine"
)

// Graphs gathers the evidence of each graph, from committed records in their order.
type Graphs map[string]*Evidence

// Of returns a graph's evidence, new if need be.
func (g Graphs) Of(graph string) *Evidence {
	if g[graph] == nil {
		g[graph] = &Evidence{members: Membership{}, paths: map[string][3]uint64{}}
	}
	return g[graph]
}

// Topics returns what takes the records of each output topic, by the end of its name.
func (g Graphs) Topics() map[string]func(key, value []byte) error {
	return map[string]func(key, value []byte) error{
		"changes": g.AddChange, "merges": g.AddMerge, "members": g.AddMember, "lifecycle": g.AddLifecycle, "rings": g.AddRing,
	}
}

// AddChange takes a record of the changes topic.
func (g Graphs) AddChange(key, value []byte) error {
	return addTo(&g.Of(string(key)).changes, key, value)
}

// AddMerge takes a record of the merges topic.
func (g Graphs) AddMerge(key, value []byte) error {
	return addTo(&g.Of(string(key)).merges, key, value)
}

func addTo(changes *[]Change, key, value []byte) error {
	var change Change
	if err := json.Unmarshal(value, &change); err != nil || change.Graph != string(key) {
		return fmt.Errorf("%s is no change of the graph %s", value, key)
	}
	*changes = append(*changes, change)
	return nil
}

// AddMember takes a record of the members topic.
func (g Graphs) AddMember(key, value []byte) error {
	graph, vertex, _ := strings.Cut(string(key), "/")
	if value == nil {
		delete(g.Of(graph).members, vertex)
		delete(g.Of(graph).paths, vertex)
		return nil
	}
	var member struct {
		Graph, Vertex                      string
		Cluster, Subcluster, Subsubcluster uint64
	}
	if err := json.Unmarshal(value, &member); err != nil || member.Graph != graph || member.Vertex != vertex {
		return fmt.Errorf("%s is not the member %s", value, key)
	}
	g.Of(graph).members[vertex] = member.Cluster
	g.Of(graph).paths[vertex] = [3]uint64{member.Cluster, member.Subcluster, member.Subsubcluster}
	return nil
}

// AddStored takes a graph's blocks in a data directory.
func (g Graphs) AddStored(dir, graph string, read func(key string) ([]byte, bool)) error {
	settings := engine.DefaultSettings()
	settings.Lifecycle.On, settings.Rings.Enabled = true, true
	e, opened, err := engine.Open(graph, settings, read)
	if err != nil {
		return err
	}
	s := snapshot{dir: dir, seq: e.Stats().Seq, members: maps.Collect(e.Members()), edges: Edges{}}
	s.announced = announced{lifecycleSeq: opened.Lifecycle.Seq, revisions: map[uint64]int{}}
	for _, ring := range opened.Rings.All {
		s.revisions[ring.Ring.Ring] = ring.Revision
	}
	for edge := range e.Edges() {
		s.edges[Pair{edge.Src, edge.Dst}] += float64(edge.Weight)
	}
	g.Of(graph).snapshots = append(g.Of(graph).snapshots, s)
	return nil
}

// Members returns the graph's membership as the members topic has it.
func (e *Evidence) Members() Membership { return e.members }

// Judge returns the first guarantee that a graph breaks. The rule, such as
// [Exactly], compares its retained edges with those of the input.
func (g Graphs) Judge(input map[string]Edges, rule func(Edges) func(Edges) error) error {
	for graph := range input {
		if g[graph] == nil {
			return fmt.Errorf("graph %s is in the input only", graph)
		}
	}
	for _, graph := range slices.Sorted(maps.Keys(g)) {
		if err := g[graph].judge(rule(input[graph])); err != nil {
			return fmt.Errorf("graph %s: %w", graph, err)
		}
	}
	return nil
}
