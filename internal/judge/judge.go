// Package judge checks a deployment's output against its input and Shoal's
// guarantees. The tests on real brokers and the simulation share it. Apart from
// reading stored graphs, it uses none of the code that it judges.
package judge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Membership is each vertex's cluster.
type Membership map[string]uint64

// Change is one record of the changes or merges topic.
type Change struct {
	Type, Graph     string
	Seq, From, Into uint64
	FromSize        int `json:"from_size"`
	Size            int
	Members         []string
}

// GraphStatus is one graph's part of a Status.
type GraphStatus struct {
	Name                         string
	Retained, Vertices, Clusters int
	Threshold                    float64
	Seq                          uint64
}

// snapshot is a graph as one data directory holds it.
type snapshot struct {
	dir     string
	seq     uint64
	members Membership
	edges   Edges
	announced
}

// Evidence is all that a drained deployment shows of one graph.
type Evidence struct {
	changes, merges []Change
	lifecycle       []lifecycleEvent
	rings           []ring
	members         Membership
	// paths holds each member's cluster at every level.
	paths     map[string][3]uint64
	Export    Membership   // nil if not taken
	Status    *GraphStatus // nil if the graph is not listed, as after a drop
	snapshots []snapshot
}

// judge returns the first guarantee that the evidence breaks. judgeEdges says
// whether the retained edges are the right ones.
func (e Evidence) judge(judgeEdges func(Edges) error) error {
	folded, err := e.fold()
	if err != nil {
		return err
	}
	if err := cmp.Or(e.judgeAnnounced(), e.judgeLevels()); err != nil {
		return err
	}
	merges := slices.DeleteFunc(slices.Clone(e.changes), func(c Change) bool { return c.Type != "merge" })
	if !slices.EqualFunc(merges, e.merges, func(a, b Change) bool { return reflect.DeepEqual(a, b) }) {
		return fmt.Errorf("the merges topic's %d events are not the %d merges among the changes", len(e.merges), len(merges))
	}
	if err := differ("the members topic", e.members, folded.cluster); err != nil {
		return err
	}
	if err := differ("export", e.Export, folded.cluster); err != nil && e.Export != nil {
		return err
	}
	if s := cmp.Or(e.Status, &GraphStatus{Seq: folded.seq}); s.Seq != folded.seq || s.Vertices != len(folded.cluster) || s.Clusters != len(folded.members) {
		return fmt.Errorf("status says %+v, but the changes give seq %d, %d vertices and %d clusters",
			*s, folded.seq, len(folded.cluster), len(folded.members))
	}

	// A former owner's directory can stand at the last seq and lack later
	// edges that changed no cluster, so one right snapshot is enough.
	err = fmt.Errorf("no data directory holds seq %d", folded.seq)
	for _, s := range e.snapshots {
		if s.seq != folded.seq {
			continue
		}
		if err = judgeEdges(s.edges); err == nil {
			break
		}
	}
	return err
}

// fold applies the changes, and compares each data directory with the
// membership at its seq: even a stale one may hold only what was committed.
func (e Evidence) fold() (*folding, error) {
	f := &folding{cluster: Membership{}, members: map[uint64]map[string]bool{}, merged: map[uint64]bool{}}
	lifecycle := e.lifecycle
	for _, change := range e.changes {
		if err := f.apply(change); err != nil {
			return nil, fmt.Errorf("%s event with seq %d: %w", change.Type, change.Seq, err)
		}
		var err error
		if lifecycle, err = f.checkLifecycle(lifecycle); err != nil {
			return nil, err
		}
		for _, s := range e.snapshots {
			if s.seq != f.seq {
				continue
			}
			if err := differ(fmt.Sprintf("Pebble in %s at seq %d", s.dir, s.seq), s.members, f.cluster); err != nil {
				return nil, err
			}
		}
	}
	if len(lifecycle) > 0 {
		return nil, fmt.Errorf("lifecycle event %d follows change %d, which is out of order or was never published", lifecycle[0].Seq, lifecycle[0].ChangeSeq)
	}
	for _, s := range e.snapshots {
		if s.seq > f.seq {
			return nil, fmt.Errorf("%s holds seq %d, but the changes end at %d", s.dir, s.seq, f.seq)
		}
	}
	return f, nil
}

// folding rebuilds a membership from changes, as a downstream service would.
type folding struct {
	seq     uint64
	cluster Membership
	members map[uint64]map[string]bool
	merged  map[uint64]bool
}

func (f *folding) apply(c Change) error {
	f.seq++
	if c.Seq != f.seq {
		return fmt.Errorf("a gap or repeat: seq %d was due", f.seq)
	}
	if f.merged[c.Into] {
		return fmt.Errorf("cluster ID %d is used again after its merge", c.Into)
	}
	moving := c.Members
	if c.Type == "merge" {
		moving = slices.Collect(maps.Keys(f.members[c.From]))
		f.merged[c.From] = true
		if size := len(moving) + len(f.members[c.Into]); c.FromSize != len(moving) || c.Size != size {
			return fmt.Errorf("from_size %d and size %d should be %d and %d", c.FromSize, c.Size, len(moving), size)
		}
	}
	if len(moving) == 0 {
		return errors.New("it moves nobody")
	}
	for _, vertex := range moving {
		if f.cluster[vertex] != c.From {
			return fmt.Errorf("%q is in cluster %d, not %d", vertex, f.cluster[vertex], c.From)
		}
		f.move(vertex, c.From, c.Into)
	}
	return nil
}

func (f *folding) move(vertex string, from, into uint64) {
	delete(f.cluster, vertex)
	delete(f.members[from], vertex)
	if len(f.members[from]) == 0 {
		delete(f.members, from)
	}
	if into == 0 {
		return
	}
	if f.members[into] == nil {
		f.members[into] = map[string]bool{}
	}
	f.cluster[vertex], f.members[into][vertex] = into, true
}

// differ describes how got departs from want, with one example.
func differ[K, V comparable](what string, got, want map[K]V) error {
	wrong := map[K]bool{}
	for _, side := range []map[K]V{got, want} {
		for key := range side {
			if got[key] != want[key] {
				wrong[key] = true
			}
		}
	}
	for key := range wrong {
		return fmt.Errorf("%s: %d of %d entries are wrong; %v has %v and should have %v",
			what, len(wrong), len(want), key, got[key], want[key])
	}
	return nil
}

// Exactly judges that every edge was applied once.
func Exactly(want Edges) func(Edges) error {
	return func(got Edges) error { return differ("retained edges", got, want) }
}

// Within judges a sample: no edge was invented or applied twice.
func Within(all Edges) func(Edges) error {
	return func(got Edges) error {
		for pair, weight := range got {
			if weight > all[pair] {
				return fmt.Errorf("retained edges: %v has weight %v, but only %v was sent", pair, weight, all[pair])
			}
		}
		return nil
	}
}
