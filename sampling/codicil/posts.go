package codicil

import (
	"container/heap"
	"slices"
)

// MaxVertexTerms bounds a vertex's terms, counting each once per post. Past it,
// its oldest posts are dropped.
const MaxVertexTerms = 2 * MaxTextTerms

// Post is one text of one vertex. A free slot holds a Post without terms.
type Post struct {
	Vertex Vertex
	Key    uint64 // names it for Remove; 0 for none
	Time   int64
	Bag    Bag
}

// posts keeps each post in a numbered slot, and a heap of the slots by time.
type posts struct {
	slots  []Post
	free   []uint32
	byKey  map[uint64]uint32
	heap   []uint32
	places []uint32 // slot → index in heap
}

func (p *posts) Len() int           { return len(p.heap) }
func (p *posts) Less(i, j int) bool { return p.slots[p.heap[i]].Time < p.slots[p.heap[j]].Time }

func (p *posts) Swap(i, j int) {
	p.heap[i], p.heap[j] = p.heap[j], p.heap[i]
	p.places[p.heap[i]], p.places[p.heap[j]] = uint32(i), uint32(j)
}

// Push is unused: put appends and calls heap.Fix, which does not box the slot.
func (p *posts) Push(any) {}

func (p *posts) Pop() any {
	p.heap = p.heap[:len(p.heap)-1]
	return nil
}

func (p *posts) freeSlot() uint32 {
	last := len(p.free) - 1
	if last < 0 {
		return uint32(len(p.slots))
	}
	slot := p.free[last]
	p.free = p.free[:last]
	return slot
}

func (p *posts) put(slot uint32, post Post) {
	p.slots, p.places = reach(p.slots, slot), reach(p.places, slot)
	p.slots[slot], p.places[slot] = post, uint32(len(p.heap))
	p.heap = append(p.heap, slot)
	heap.Fix(p, len(p.heap)-1)
	if post.Key != 0 {
		p.byKey[post.Key] = slot
	}
}

func (p *posts) take(slot uint32) Post {
	post := p.slots[slot]
	heap.Remove(p, int(p.places[slot]))
	delete(p.byKey, post.Key)
	p.slots[slot], p.free = Post{}, append(p.free, slot)
	return post
}

// Posts returns all slots. They must not be changed.
func (l *Layer) Posts() []Post { return l.posts.slots }

// Len returns the number of posts.
func (l *Layer) Len() int { return len(l.posts.heap) }

// Has reports whether a post has this key.
func (l *Layer) Has(key uint64) bool {
	_, found := l.posts.byKey[key]
	return found
}

// HasText reports whether v has a post.
func (l *Layer) HasText(v Vertex) bool { return int(v) < len(l.authors) && len(l.authors[v].posts) > 0 }

// Insert adds a post whose bag, not empty, comes from Read, and whose key no other has.
func (l *Layer) Insert(post Post) {
	slot := l.posts.freeSlot()
	l.place(slot, post)
	l.note(slot, post, false)
	for a := &l.authors[post.Vertex]; a.entries > MaxVertexTerms; {
		l.drop(a.posts[0], false)
	}
}

// Remove drops the post with a key, unless it is later than time.
func (l *Layer) Remove(key uint64, time int64) (removed bool) {
	slot, found := l.posts.byKey[key]
	if removed = found && l.posts.slots[slot].Time <= time; removed {
		l.drop(slot, true)
	}
	return removed
}

// Erase drops the posts of v, except those later than until and no later than ahead.
func (l *Layer) Erase(v Vertex, until, ahead int64) {
	if !l.HasText(v) {
		return
	}
	for _, slot := range slices.Clone(l.authors[v].posts) {
		if time := l.posts.slots[slot].Time; time <= until || time > ahead {
			l.drop(slot, true)
		}
	}
}

// Oldest returns the time of the oldest post, if there is one.
func (l *Layer) Oldest() (time int64, found bool) {
	if len(l.posts.heap) == 0 {
		return 0, false
	}
	return l.posts.slots[l.posts.heap[0]].Time, true
}

// DropOldest drops the post whose time Oldest returns.
func (l *Layer) DropOldest() { l.drop(l.posts.heap[0], false) }

// Size measures the memory held, in terms or picks. A post or a word of the
// vocabulary counts for several.
func (l *Layer) Size() int {
	const overhead = 4
	return l.entries + l.authorCount*l.fusion.Neighbors + overhead*(len(l.posts.heap)+l.occurring)
}

func (l *Layer) place(slot uint32, post Post) {
	l.posts.put(slot, post)
	l.changedAuthors.Add(post.Vertex)
	l.authors = reach(l.authors, post.Vertex)
	a := &l.authors[post.Vertex]
	l.authorCount += oneIf(len(a.posts) == 0)
	at := len(a.posts)
	for at > 0 && l.posts.slots[a.posts[at-1]].Time > post.Time {
		at--
	}
	a.posts = slices.Insert(a.posts, at, slot)
	a.entries += int32(len(post.Bag))
	l.entries += len(post.Bag)
}

func (l *Layer) drop(slot uint32, requested bool) {
	post := l.posts.take(slot)
	a := &l.authors[post.Vertex]
	at := slices.Index(a.posts, slot)
	a.posts = slices.Delete(a.posts, at, at+1)
	l.authorCount -= oneIf(len(a.posts) == 0)
	a.entries -= int32(len(post.Bag))
	l.entries -= len(post.Bag)
	l.Forget(post.Bag)
	l.note(slot, post, requested)
	l.changedAuthors.Add(post.Vertex)
}

// note books a post that came or went. A removal on request must leave no trace
// in the index, however small a part of the vertex's text it was.
func (l *Layer) note(slot uint32, post Post, requested bool) {
	l.host.PostChanged(slot)
	l.progress.Drift += len(post.Bag)
	a := &l.authors[post.Vertex]
	a.changed += int32(len(post.Bag))
	if !a.stale && (requested || float64(a.changed) > refreshShare*float64(a.entries)) {
		a.stale, l.stale = true, append(l.stale, post.Vertex)
	}
}
