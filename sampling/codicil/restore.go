package codicil

// Author is the stored part of a vertex's state, besides its posts.
type Author struct {
	Picks Vector
	// Due says that it is waiting to pick again.
	Due bool
}

// Author returns the state of v, which is valid after Step and until the next change.
func (l *Layer) Author(v Vertex) Author {
	if int(v) >= len(l.authors) {
		return Author{}
	}
	return Author{l.authors[v].picks, l.authors[v].due && len(l.authors[v].posts) > 0}
}

// Progress is valid after Step.
func (l *Layer) Progress() Progress { return l.progress }

// Restore fills a new layer. The posts are by slot, with bags made by Add, and
// the authors by vertex. Vectors and index are derived. Picks are not, as they
// depend on when they were made, and the stored clusters depend on them. The
// caller links them.
func (l *Layer) Restore(posts []Post, authors []Author, progress Progress) {
	l.posts.slots = reach(l.posts.slots, uint32(len(posts)))[:len(posts)]
	for slot, post := range posts {
		if len(post.Bag) > 0 {
			l.place(uint32(slot), post)
		} else {
			l.posts.free = append(l.posts.free, uint32(slot))
		}
	}
	for v := range l.authors {
		if a := &l.authors[v]; len(a.posts) > 0 {
			l.reweigh(Vertex(v))
			l.changedPicks.Add(Vertex(v))
			if a.picks, a.due = authors[v].Picks, authors[v].Due; a.due {
				l.due = append(l.due, Vertex(v))
			}
		}
	}
	// A new round, so that the sweep skips nobody in its remaining stretch.
	l.progress, l.round = progress, 1
}
