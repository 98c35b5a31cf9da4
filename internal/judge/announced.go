package judge

import (
	"encoding/json"
	"fmt"
)

// lifecycleEvent is one record of the lifecycle topic.
type lifecycleEvent struct {
	Type, Graph string
	Seq         uint64
	ChangeSeq   uint64 `json:"change_seq"`
	After       []struct{ Cluster uint64 }
}

// announced is how far a graph's lifecycle events and rings have come.
type announced struct {
	lifecycleSeq uint64
	// revisions holds each ring's latest.
	revisions map[uint64]int
}

// AddLifecycle takes a record of the lifecycle topic.
func (g Graphs) AddLifecycle(key, value []byte) error {
	var next lifecycleEvent
	if err := json.Unmarshal(value, &next); err != nil || next.Graph != string(key) {
		return fmt.Errorf("%s is no lifecycle event of the graph %s", value, key)
	}
	e := g.Of(next.Graph)
	e.lifecycle = append(e.lifecycle, next)
	return nil
}

// ring is one record of the rings topic.
type ring struct {
	Graph    string
	Ring     uint64
	Revision int
}

// AddRing takes a record of the rings topic.
func (g Graphs) AddRing(key, value []byte) error {
	var next ring
	if err := json.Unmarshal(value, &next); err != nil || next.Graph != string(key) {
		return fmt.Errorf("%s is no ring of the graph %s", value, key)
	}
	e := g.Of(next.Graph)
	e.rings = append(e.rings, next)
	return nil
}

// judgeAnnounced checks that lifecycle events and rings came exactly once. Their numbers
// show a repeat or a gap, and the stored state shows one that is missing at the end.
func (e Evidence) judgeAnnounced() error {
	published := announced{revisions: map[uint64]int{}}
	for _, next := range e.lifecycle {
		published.lifecycleSeq++
		if next.Seq != published.lifecycleSeq {
			return fmt.Errorf("lifecycle event %d: a gap or repeat: seq %d was due", next.Seq, published.lifecycleSeq)
		}
	}
	for _, next := range e.rings {
		published.revisions[next.Ring]++
		if due := published.revisions[next.Ring]; next.Revision != due {
			return fmt.Errorf("ring %d, revision %d: a gap or repeat: revision %d was due", next.Ring, next.Revision, due)
		}
	}
	var storedSeq uint64
	for _, s := range e.snapshots {
		storedSeq = max(storedSeq, s.lifecycleSeq)
		for id, revision := range s.revisions {
			if revision > published.revisions[id] {
				return fmt.Errorf("%s holds revision %d of ring %d, which was never published", s.dir, revision, id)
			}
		}
	}
	if storedSeq != published.lifecycleSeq {
		return fmt.Errorf("the lifecycle events end at seq %d, but the stored state's at %d", published.lifecycleSeq, storedSeq)
	}
	return nil
}

// checkLifecycle takes the events that were published at the folded seq off the list,
// and checks that the clusters which they name exist.
func (f *folding) checkLifecycle(events []lifecycleEvent) ([]lifecycleEvent, error) {
	for ; len(events) > 0 && events[0].ChangeSeq == f.seq; events = events[1:] {
		for _, after := range events[0].After {
			if f.members[after.Cluster] == nil {
				return nil, fmt.Errorf("lifecycle event %d names cluster %d, which does not exist at change %d", events[0].Seq, after.Cluster, f.seq)
			}
		}
	}
	return events, nil
}

// judgeLevels checks that each subcluster lies within one cluster of the level above.
func (e Evidence) judgeLevels() error {
	parents := map[[2]uint64]uint64{}
	for vertex, path := range e.paths {
		for level := 1; level < len(path) && path[level] != 0; level++ {
			key := [2]uint64{uint64(level), path[level]}
			if parent, known := parents[key]; known && parent != path[level-1] {
				return fmt.Errorf("%q puts subcluster %d in %d, and another member puts it in %d", vertex, path[level], path[level-1], parent)
			}
			parents[key] = path[level-1]
		}
	}
	return nil
}
