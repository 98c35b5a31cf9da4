package granularity

import (
	"slices"

	"shoal/cluster"
)

// labels gives each node a group, numbered from 0, or none.
type labels []int32

const none = -1

func labelsOf(g *cluster.Graph, count int) labels {
	l, next := slices.Repeat(labels{none}, count), int32(0)
	for _, members := range g.All() {
		for _, v := range members {
			l[v] = next
		}
		next++
	}
	return l
}

// intersection groups the nodes that every labelling puts together, in order of their first.
func intersection(all []labels) labels {
	groups := make(labels, len(all[0]))
	for _, l := range all {
		numbers := map[[2]int32]int32{}
		for node, label := range l {
			key := [2]int32{groups[node], label}
			if label == none {
				groups[node] = none
			} else if number, known := numbers[key]; known {
				groups[node] = number
			} else {
				groups[node] = int32(len(numbers))
				numbers[key] = groups[node]
			}
		}
	}
	return groups
}

func (l labels) count() int {
	count := 0
	for _, label := range l {
		count = max(count, int(label)+1)
	}
	return count
}

func (l labels) members() [][]cluster.Vertex {
	members := make([][]cluster.Vertex, l.count())
	for node, label := range l {
		if label != none {
			members[label] = append(members[label], cluster.Vertex(node))
		}
	}
	return members
}

// ofGroups labels groups whose members all have one label.
func (l labels) ofGroups(groups labels) labels {
	coarse := make(labels, groups.count())
	for node, group := range groups {
		if group != none {
			coarse[group] = l[node]
		}
	}
	return coarse
}

// ofMembers undoes ofGroups.
func (l labels) ofMembers(groups labels) labels {
	fine := slices.Clone(groups)
	for node, group := range groups {
		if group != none {
			fine[node] = l[group]
		}
	}
	return fine
}

// load is how much of the whole graph a node or a part holds.
type load struct {
	volume float64
	size   int
}

func (l *load) add(other load, sign int) {
	l.volume += float64(sign) * other.volume
	l.size += sign * other.size
}

// graph has vertices or groups of them for nodes. Edges within a node are left out.
type graph struct {
	links  [][]cluster.Link
	loads  []load
	volume float64
}

func wholeGraph(g *cluster.Graph, count int) *graph {
	whole := &graph{links: make([][]cluster.Link, count), loads: make([]load, count)}
	for v := range count {
		whole.links[v], whole.loads[v].size = g.Links(cluster.Vertex(v)), 1
		for _, link := range whole.links[v] {
			whole.loads[v].volume += float64(link.Weight)
		}
		whole.volume += whole.loads[v].volume
	}
	return whole
}

func (g *graph) linkCount() (count int) {
	for _, links := range g.links {
		count += len(links)
	}
	return count
}

func (g *graph) contract(groups labels) *graph {
	members := groups.members()
	coarse := &graph{links: make([][]cluster.Link, len(members)), loads: make([]load, len(members)), volume: g.volume}
	t := tally{weight: make([]float64, len(members))}
	for group, nodes := range members {
		for _, node := range nodes {
			coarse.loads[group].add(g.loads[node], 1)
			t.add(g.links[node], groups)
		}
		for _, other := range t.reached {
			if int(other) != group {
				coarse.links[group] = append(coarse.links[group], cluster.Link{To: cluster.Vertex(other), Weight: float32(t.weight[other])})
			}
		}
		t.reset()
	}
	return coarse
}

// tally sums links by the label of their far end.
type tally struct {
	weight  []float64
	reached []int32
}

func (t *tally) add(links []cluster.Link, l labels) {
	for _, link := range links {
		label := l[link.To]
		if t.weight[label] == 0 {
			t.reached = append(t.reached, label)
		}
		t.weight[label] += float64(link.Weight)
	}
}

func (t *tally) reset() {
	for _, label := range t.reached {
		t.weight[label] = 0
	}
	t.reached = t.reached[:0]
}
