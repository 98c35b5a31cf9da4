package cluster

import (
	"math"
	"slices"

	"shoal/internal/flat"
)

// Link is one neighbour of a vertex, with the summed weight of the edges to it.
type Link struct {
	To     Vertex
	Weight float32
}

// adjacency holds every vertex's links. Consecutive vertices share one array,
// a page, so that work done in vertex order reads memory in order, and the
// garbage collector has few objects to visit.
type adjacency struct {
	pages   []*page
	freezes uint64
	hubs    map[Vertex]*flat.Table // neighbour → index in the list; made on first search
}

type list struct{ start, length, room uint32 }

type page struct {
	cells []Link // a list that outgrows its room moves to the end
	links int
	// The page belongs to snapshots, and must not change, unless freezes is the adjacency's.
	freezes uint64
	shared  uint64 // a bit for each list whose cells a snapshot may read
	lists   [pageVertices]list
}

func (p *page) of(v Vertex) []Link {
	l := p.lists[v%pageVertices]
	return p.cells[l.start : l.start+l.length]
}

// Frozen is a snapshot of a graph's links. Any goroutine may read it while the graph changes.
type Frozen struct{ pages []*page }

func (a *adjacency) freeze() Frozen {
	a.freezes++
	return Frozen{slices.Clone(a.pages)}
}

// Links returns the neighbours of v, which must not be changed.
func (f Frozen) Links(v Vertex) []Link {
	if int(v/pageVertices) >= len(f.pages) {
		return nil
	}
	if links := f.pages[v/pageVertices].of(v); len(links) > 0 {
		return slices.Clip(links)
	}
	return nil
}

// writablePage returns the page of v, with list headers that no snapshot shares.
func (a *adjacency) writablePage(v Vertex) *page {
	p := a.pages[v/pageVertices]
	if p.freezes != a.freezes {
		own := *p
		own.freezes, own.shared = a.freezes, math.MaxUint64
		p, a.pages[v/pageVertices] = &own, &own
	}
	return p
}

// writable returns the links of v in cells that no snapshot shares.
func (a *adjacency) writable(v Vertex) []Link {
	p := a.writablePage(v)
	if p.shared&(1<<(v%pageVertices)) != 0 {
		p.relocate(v)
	}
	return p.of(v)
}

const (
	pageVertices = 64
	// scanLimit is the longest list that is searched without an index.
	scanLimit = 192
)

func (a *adjacency) grow(vertices int) {
	for len(a.pages)*pageVertices < vertices {
		a.pages = append(a.pages, &page{freezes: a.freezes})
	}
}

func (a *adjacency) of(v Vertex) []Link { return a.pages[v/pageVertices].of(v) }

// find returns the index of a neighbour among the links of v, or -1.
func (a *adjacency) find(v, neighbour Vertex) int {
	links := a.of(v)
	if len(links) <= scanLimit {
		for i, link := range links {
			if link.To == neighbour {
				return i
			}
		}
		return -1
	}
	index := a.hubs[v]
	if index == nil {
		index = &flat.Table{}
		for i, link := range links {
			index.Put(uint64(link.To), uint32(i))
		}
		a.hubs[v] = index
	}
	if at, ok := index.Get(uint64(neighbour)); ok {
		return int(at)
	}
	return -1
}

func (a *adjacency) indexOf(v Vertex) *flat.Table {
	if len(a.of(v)) < scanLimit/2 {
		return nil
	}
	return a.hubs[v]
}

func (a *adjacency) attach(v Vertex, link Link) {
	p := a.writablePage(v)
	l := &p.lists[v%pageVertices]
	if index := a.indexOf(v); index != nil {
		index.Put(uint64(link.To), l.length)
	}
	if l.length == l.room {
		p.relocate(v)
	}
	p.cells[l.start+l.length] = link
	l.length++
	p.links++
}

// reweigh sets the weight of the link at an index. Zero removes it, and puts the last in its place.
func (a *adjacency) reweigh(v Vertex, at int, weight float32) {
	links := a.writable(v)
	if weight != 0 {
		links[at].Weight = weight
		return
	}
	p := a.pages[v/pageVertices]
	last := links[len(links)-1]
	if index := a.indexOf(v); index != nil {
		index.Put(uint64(last.To), uint32(at))
		index.Delete(uint64(links[at].To))
		if len(links) == scanLimit/2 {
			delete(a.hubs, v)
		}
	}
	links[at] = last
	p.lists[v%pageVertices].length--
	p.links--
	p.trim()
}

// fill lays out empty pages for exactly these edges, and enters each as a link, repeats too.
func (a *adjacency) fill(edges func(link func(a, b Vertex, weight float32))) {
	next := make([]uint32, len(a.pages)*pageVertices) // first each vertex's count, then its next cell
	edges(func(u, v Vertex, _ float32) { next[u]++; next[v]++ })
	for number, p := range a.pages {
		size := uint32(0)
		for v := number * pageVertices; v < (number+1)*pageVertices; v++ {
			p.lists[v%pageVertices], next[v], size = list{size, next[v], next[v]}, size, size+next[v]
		}
		p.cells, p.links = make([]Link, size), int(size)
	}
	edges(func(u, v Vertex, weight float32) {
		a.pages[u/pageVertices].cells[next[u]] = Link{v, weight}
		a.pages[v/pageVertices].cells[next[v]] = Link{u, weight}
		next[u]++
		next[v]++
	})
}

// shorten drops the end of a list that has no index.
func (a *adjacency) shorten(v Vertex, length int) {
	p := a.pages[v/pageVertices]
	p.links -= len(p.of(v)) - length
	p.lists[v%pageVertices].length = uint32(length)
}

// trim gives back the memory of a page that is mostly empty.
func (p *page) trim() {
	if cap(p.cells) > 4*p.links+8*pageVertices {
		p.repack()
	}
}

func roomFor(length uint32) uint32 { return length + length/4 + 2 }

// relocate gives the list of v cells of its own, with room to grow.
func (p *page) relocate(v Vertex) {
	l := &p.lists[v%pageVertices]
	room := roomFor(l.length)
	if len(p.cells)+int(room) > cap(p.cells) {
		p.repack()
		if l.length < l.room {
			return
		}
	}
	end := uint32(len(p.cells))
	p.cells = p.cells[:end+room]
	copy(p.cells[end:], p.of(v))
	l.start, l.room = end, room
	p.shared &^= 1 << (v % pageVertices)
}

// repack copies a page's lists in order, each with some room, and leaves some at the end.
func (p *page) repack() {
	size := uint32(0)
	for i := range p.lists {
		l := &p.lists[i]
		l.room = 0
		if l.length > 0 {
			l.room = roomFor(l.length)
		}
		size += l.room
	}
	cells, start := make([]Link, size, size+size/4+16), uint32(0)
	for i := range p.lists {
		l := &p.lists[i]
		copy(cells[start:], p.cells[l.start:l.start+l.length])
		l.start, start = start, start+l.room
	}
	p.cells, p.shared = cells, 0
}
