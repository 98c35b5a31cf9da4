package cluster

import "shoal/internal/flat"

// level is a region at one coarseness.
type level struct {
	nodes []node
	home  []uint32
	inner []arc // to nodes
	outer []arc // to the homes outside the region
}

type node struct {
	load
	inner, outer span
}

type span struct{ start, end uint32 }

type arc struct {
	to     uint32
	weight float32
}

func (l *level) reset() {
	l.nodes, l.home, l.inner, l.outer = l.nodes[:0], l.home[:0], l.inner[:0], l.outer[:0]
}

// open starts a node, which owns the arcs appended until close.
func (l *level) open(size load, home uint32) *node {
	l.nodes = append(l.nodes, node{size, span{start: uint32(len(l.inner))}, span{start: uint32(len(l.outer))}})
	l.home = append(l.home, home)
	return &l.nodes[len(l.nodes)-1]
}

func (l *level) close(n *node) { n.inner.end, n.outer.end = uint32(len(l.inner)), uint32(len(l.outer)) }

func (l *level) innerOf(n *node) []arc { return l.inner[n.inner.start:n.inner.end] }
func (l *level) outerOf(n *node) []arc { return l.outer[n.outer.start:n.outer.end] }

// gather groups the nodes of each home from scratch, numbers the groups from 0
// and returns how many there are. The order is random, so that refining a
// cluster again offers other groups the chance to leave.
func (r *region) gather(o *objective) int {
	l := &r.level
	count := len(l.nodes)
	// Groups are numbered from 1 here, since 0 is choose's "on its own".
	r.group, r.groups = flat.Reset(r.group, count), flat.Reset(r.groups, count+1)
	r.order = flat.Reset(r.order, count)
	r.tally.fit(count + 1)
	for i := range l.nodes {
		r.group[i], r.groups[i+1] = uint32(i+1), l.nodes[i].load
		j := r.random.IntN(i + 1)
		r.order[i] = r.order[j]
		r.order[j] = uint32(i)
	}
	for range groupSweeps {
		if !r.sweep(o) {
			break
		}
	}
	r.first = flat.Reset(r.first, count+1)
	clear(r.first)
	groups := uint32(0)
	for i, group := range r.group {
		if r.first[group] == 0 {
			groups++
			r.first[group] = groups
		}
		r.group[i] = r.first[group] - 1
	}
	return int(groups)
}

func (r *region) sweep(o *objective) (changed bool) {
	l := &r.level
	for _, i := range r.order {
		n, from, home := &l.nodes[i], r.group[i], l.home[i]
		for _, a := range l.innerOf(n) {
			if l.home[a.to] == home {
				r.tally.add(r.group[a.to], a.weight)
			}
		}
		best := o.choose(&r.tally, r.groups, from, n.load)
		if best.to != nowhere && best.gain-best.stay > noise*n.volume {
			r.groups[from].remove(n.load)
			r.groups[best.to].add(n.load)
			r.group[i], changed = best.to, true
		}
	}
	return changed
}

// coarsen replaces the level by one with a node for each group.
func (r *region) coarsen(groups int) {
	fine, coarse := &r.level, &r.spare
	coarse.reset()
	// Each group's nodes form a list through next, in which 0 is the end.
	first, next := r.first[:groups], r.order
	clear(first)
	for i, group := range r.group {
		next[i], first[group] = first[group], uint32(i)+1
	}
	r.tally.fit(groups + len(r.loads))
	for group, head := range first {
		merged := coarse.open(load{}, fine.home[head-1])
		for at := head; at != 0; at = next[at-1] {
			n := &fine.nodes[at-1]
			merged.add(n.load)
			for _, a := range fine.innerOf(n) {
				r.tally.add(r.group[a.to], a.weight)
			}
			for _, a := range fine.outerOf(n) {
				r.tally.add(uint32(groups)+a.to, a.weight)
			}
		}
		for _, key := range r.tally.keys() {
			if weight := float32(r.tally.weight[key]); int(key) >= groups {
				coarse.outer = append(coarse.outer, arc{key - uint32(groups), weight})
			} else if int(key) != group {
				coarse.inner = append(coarse.inner, arc{key, weight})
			}
			r.tally.weight[key] = 0
		}
		r.tally.count = 0
		coarse.close(merged)
	}
	for i, n := range r.node {
		r.node[i] = r.group[n]
	}
	r.level, r.spare = r.spare, r.level
}
