package sampling

import (
	"iter"

	"shoal/internal/flat"
)

// chains finds the positions that share a key. Each key has a doubly linked
// list, so that any one of a million repeats leaves in constant time.
type chains struct {
	heads flat.Table
	links []chainLink // by position
}

// chainLink holds positions plus one; 0 ends the list.
type chainLink struct{ previous, next uint32 }

func (c *chains) add(key uint64, at position) {
	c.links = flat.Extend(c.links, int(at)+1)
	c.links[at] = chainLink{}
	if head, ok := c.heads.Put(key, at); ok {
		c.links[at].next, c.links[head].previous = head+1, at+1
	}
}

func (c *chains) remove(key uint64, at position) {
	link := c.links[at]
	if link.next != 0 {
		c.links[link.next-1].previous = link.previous
	}
	switch {
	case link.previous != 0:
		c.links[link.previous-1].next = link.next
	case link.next != 0:
		c.heads.Put(key, link.next-1)
	default:
		c.heads.Delete(key)
	}
}

// of yields the key's positions. The one just yielded may be removed.
func (c *chains) of(key uint64) iter.Seq[position] {
	return func(yield func(position) bool) {
		at, more := c.heads.Get(key)
		for more {
			next := c.links[at].next
			if !yield(at) {
				return
			}
			at, more = next-1, next != 0
		}
	}
}
