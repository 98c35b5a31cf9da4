package cluster

import "shoal/internal/flat"

// Link is one neighbour of a vertex, with the summed weight of the edges to it.
type Link struct {
	To     Vertex
	Weight float32
}

// adjacency holds every vertex's links. Consecutive vertices share one array,
// a page, so that work done in vertex order reads memory in order, and the
// garbage collector has few objects to visit.
type adjacency struct {
	lists []list // by vertex
	pages []page
	hubs  map[Vertex]*flat.Table // neighbour → index in the list; made on first search
}

type list struct{ start, length, room uint32 }

type page struct {
	cells []Link // a list that outgrows its room moves to the end
	links int
}

const (
	pageVertices = 64
	// scanLimit is the longest list that is searched without an index.
	scanLimit = 192
)

func (a *adjacency) grow(vertices int) {
	a.lists = flat.Extend(a.lists, (vertices+pageVertices-1)/pageVertices*pageVertices)
	a.pages = flat.Extend(a.pages, len(a.lists)/pageVertices)
}

func (a *adjacency) of(v Vertex) []Link {
	l := a.lists[v]
	return a.pages[v/pageVertices].cells[l.start : l.start+l.length]
}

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
	if a.lists[v].length < scanLimit/2 {
		return nil
	}
	return a.hubs[v]
}

func (a *adjacency) attach(v Vertex, link Link) {
	l, p := &a.lists[v], &a.pages[v/pageVertices]
	if index := a.indexOf(v); index != nil {
		index.Put(uint64(link.To), l.length)
	}
	if l.length == l.room {
		a.widen(v)
	}
	p.cells[l.start+l.length] = link
	l.length++
	p.links++
}

// detach removes the link at an index, and puts the last in its place.
func (a *adjacency) detach(v Vertex, at int) {
	links, p := a.of(v), &a.pages[v/pageVertices]
	last := links[len(links)-1]
	if index := a.indexOf(v); index != nil {
		index.Put(uint64(last.To), uint32(at))
		index.Delete(uint64(links[at].To))
		if len(links) == scanLimit/2 {
			delete(a.hubs, v)
		}
	}
	links[at] = last
	a.lists[v].length--
	p.links--
	a.trim(v / pageVertices)
}

// fill lays out empty pages for exactly these edges, and enters each as a link, repeats too.
func (a *adjacency) fill(edges func(link func(a, b Vertex, weight float32))) {
	next := make([]uint32, len(a.lists)) // first each vertex's count, then its next cell
	edges(func(u, v Vertex, _ float32) { next[u]++; next[v]++ })
	for number := range a.pages {
		size := uint32(0)
		for v := number * pageVertices; v < (number+1)*pageVertices; v++ {
			a.lists[v], next[v], size = list{size, next[v], next[v]}, size, size+next[v]
		}
		a.pages[number] = page{make([]Link, size), int(size)}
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
	a.pages[v/pageVertices].links -= int(a.lists[v].length) - length
	a.lists[v].length = uint32(length)
}

// trim gives back the memory of a page that is mostly empty.
func (a *adjacency) trim(number Vertex) {
	if p := &a.pages[number]; cap(p.cells) > 4*p.links+8*pageVertices {
		a.repack(number)
	}
}

func roomFor(length uint32) uint32 { return length + length/4 + 2 }

func (a *adjacency) widen(v Vertex) {
	l, p := &a.lists[v], &a.pages[v/pageVertices]
	end, room := uint32(len(p.cells)), roomFor(l.length)
	if int(end+room) > cap(p.cells) {
		if a.repack(v / pageVertices); l.length < l.room {
			return
		}
		end = uint32(len(p.cells))
	}
	p.cells = p.cells[:end+room]
	copy(p.cells[end:], a.of(v))
	l.start, l.room = end, room
}

// repack copies a page's lists in order, each with some room, and leaves some at the end.
func (a *adjacency) repack(number Vertex) {
	p, lists := &a.pages[number], a.lists[number*pageVertices:][:pageVertices]
	size := uint32(0)
	for i := range lists {
		if lists[i].room = 0; lists[i].length > 0 {
			lists[i].room = roomFor(lists[i].length)
		}
		size += lists[i].room
	}
	cells, start := make([]Link, size, size+size/4+16), uint32(0)
	for i := range lists {
		l := &lists[i]
		copy(cells[start:], p.cells[l.start:l.start+l.length])
		l.start, start = start, start+l.room
	}
	p.cells = cells
}
