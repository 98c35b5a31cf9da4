package cluster

import (
	"math/bits"
	"slices"

	"shoal/internal/flat"
)

const (
	pageBits     = 6
	pageVertices = 1 << pageBits
	// scanLimit is the longest list that is searched without an index.
	scanLimit = 256
)

// page holds the links of consecutive vertices in one array, so that work done in
// vertex order reads memory in order, and the garbage collector has few objects to visit.
type page struct {
	cells   []cell    // a list that outgrows its room moves to the end
	weights []float32 // beside cells; nil until a link's weight is not its count
	links   int
	// The page belongs to snapshots, and must not change, unless freezes is the store's.
	freezes uint64
	shared  uint64 // a bit for each list whose cells a snapshot may read

	// Snapshots do not read these two, so a page's copies share them.
	hubs    map[Vertex]*flat.Table // neighbour → index in the list; made on first search
	repeats map[pair]repeat        // at the higher end of each link whose count is 0

	lists [pageVertices]list
}

type list struct{ start, length, room uint32 }

// link is a cell and its weight.
type link struct {
	cell
	weight float32
}

// growth is about how many links each list of a page is going to gain.
type growth [pageVertices]uint8

func (p *page) of(v Vertex) Neighbours {
	l := &p.lists[v%pageVertices]
	n := Neighbours{cells: p.cells[l.start : l.start+l.length]}
	if p.weights != nil {
		n.weights = p.weights[l.start : l.start+l.length]
	}
	return n
}

// bytes returns what the links take with the usual spare room. The actual room
// would mislead a budget, since it does not shrink with each link that goes.
func (p *page) bytes() int {
	const cellBytes, repeatBytes = 5, 48
	bytes := cellBytes*p.links + repeatBytes*len(p.repeats)
	if p.weights != nil {
		bytes += cellBytes * p.links
	}
	if p.hubs != nil {
		for _, index := range p.hubs {
			bytes += index.Bytes()
		}
	}
	return bytes
}

// find returns the index of a neighbour among the links of v, or -1.
func (p *page) find(v, neighbour Vertex) int {
	cells := p.of(v).cells
	if len(cells) <= scanLimit {
		for i, c := range cells {
			if c.neighbour() == neighbour {
				return i
			}
		}
		return -1
	}
	index := p.hubs[v]
	if index == nil {
		index = &flat.Table{}
		for i, c := range cells {
			index.Put(uint64(c.neighbour()), uint32(i))
		}
		if p.hubs == nil {
			p.hubs = map[Vertex]*flat.Table{}
		}
		p.hubs[v] = index
	}
	if at, ok := index.Get(uint64(neighbour)); ok {
		return int(at)
	}
	return -1
}

func (p *page) indexOf(v Vertex) *flat.Table {
	if p.lists[v%pageVertices].length < scanLimit/2 {
		return nil
	}
	return p.hubs[v]
}

// attach adds a link to the list of v.
func (p *page) attach(v Vertex, added link) {
	l := &p.lists[v%pageVertices]
	if index := p.indexOf(v); index != nil {
		index.Put(uint64(added.neighbour()), l.length)
	}
	if l.length == l.room {
		p.relocate(v, 1)
	}
	p.put(l.start+l.length, added)
	l.length++
	p.links++
}

func (p *page) put(at uint32, l link) {
	if p.weights == nil && l.weight != float32(l.count()) {
		p.weights = make([]float32, len(p.cells), cap(p.cells))
		for i, c := range p.cells {
			p.weights[i] = float32(c.count())
		}
	}
	p.cells[at] = l.cell
	if p.weights != nil {
		p.weights[at] = l.weight
	}
}

// replace overwrites the link at an index. Weight 0 removes it, and puts the last in its place.
func (p *page) replace(v Vertex, at int, with link) {
	if p.shared&(1<<(v%pageVertices)) != 0 {
		p.relocate(v, 0)
	}
	l := &p.lists[v%pageVertices]
	if with.weight != 0 {
		p.put(l.start+uint32(at), with)
		return
	}
	links := p.of(v)
	last := link{links.cells[l.length-1], links.weight(int(l.length - 1))}
	if index := p.indexOf(v); index != nil {
		index.Put(uint64(last.neighbour()), uint32(at))
		index.Delete(uint64(with.neighbour()))
		if l.length == scanLimit/2 {
			delete(p.hubs, v)
		}
	}
	p.put(l.start+uint32(at), last)
	l.length--
	p.links--
}

// trim gives back the memory of a page that is mostly empty.
func (p *page) trim() {
	if cap(p.cells) > p.links*5/3+4*pageVertices {
		p.repack(&growth{})
	}
}

// An eighth is left free in each list and again in each page. Less would save little, and copy more often.
func roomFor(length uint32) uint32 { return length + length/8 + 2 }

// reserve makes room for the edits of this page at one stroke, where they would have it repacked on the way.
func (p *page) reserve(edits []edit) {
	var more growth
	var growing uint64
	for _, e := range edits {
		if i := e.Key % pageVertices; e.Value.weight > 0 && more[i] < scanLimit/2 {
			more[i]++
			growing |= 1 << i
		}
	}
	needed := uint32(0)
	for ; growing != 0; growing &= growing - 1 {
		i := bits.TrailingZeros64(growing)
		if l, length := &p.lists[i], p.lists[i].length+uint32(more[i]); length > l.room {
			needed += roomFor(length)
		}
	}
	if len(p.cells)+int(needed) > cap(p.cells) {
		p.repack(&more)
	}
}

// relocate gives the list of v cells of its own, with room for so many more links at least.
func (p *page) relocate(v Vertex, more uint8) {
	l := &p.lists[v%pageVertices]
	room, end := roomFor(l.length+uint32(more)), uint32(len(p.cells))
	if int(end+room) > cap(p.cells) {
		var one growth
		one[v%pageVertices] = more
		p.repack(&one)
		return
	}
	old := p.of(v)
	p.cells = p.cells[:end+room]
	copy(p.cells[end:], old.cells)
	if p.weights != nil {
		p.weights = p.weights[:end+room]
		copy(p.weights[end:], old.weights)
	}
	l.start, l.room = end, room
	p.shared &^= 1 << (v % pageVertices)
}

// repack copies a page's lists in order, each with some room, and leaves some at the end.
func (p *page) repack(more *growth) {
	size := uint32(0)
	for i := range p.lists {
		l := &p.lists[i]
		l.room = 0
		if length := l.length + uint32(more[i]); length > 0 {
			l.room = roomFor(length)
		}
		size += l.room
	}
	cells := slices.Grow([]cell(nil), int(size+size/8+16))[:size]
	var weights []float32
	if p.weights != nil {
		weights = make([]float32, size, cap(cells))
	}
	start := uint32(0)
	for i := range p.lists {
		l := &p.lists[i]
		copy(cells[start:], p.cells[l.start:l.start+l.length])
		if weights != nil {
			copy(weights[start:], p.weights[l.start:l.start+l.length])
		}
		l.start, start = start, start+l.room
	}
	p.cells, p.weights, p.shared = cells, weights, 0
}
