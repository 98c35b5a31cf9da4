package engine

import (
	"hash/maphash"
	"math"

	"shoal/cluster"
	"shoal/internal/flat"
)

const noVertex = cluster.Vertex(math.MaxUint32)

// names numbers the vertices. Freed numbers are used again, lowest first, so
// that the arrays they index stay dense.
type names struct {
	list     *flat.Strings // by vertex; empty where the number is free
	free     flat.Bits
	seed     maphash.Seed
	byKey    flat.Table
	collided map[string]cluster.Vertex // long names whose key was taken
}

// A name this short is its own key, and is found with a single cache miss.
const (
	shortName = 7
	longKey   = 1 << 63
)

// The seeds are random, against names chosen to collide. No output depends on them.
func newNames() names {
	seed := maphash.MakeSeed()
	return names{list: new(flat.Strings), seed: seed, byKey: flat.Table{Seed: maphash.Bytes(seed, nil)}}
}

func (n *names) of(v cluster.Vertex) string { return n.list.At(int(v)) }

func (n *names) keyOf(name []byte) uint64 {
	if len(name) > shortName {
		return maphash.Bytes(n.seed, name) | longKey
	}
	key := uint64(len(name))
	for _, b := range name {
		key = key<<8 | uint64(b)
	}
	return key
}

// candidate returns the vertex that a key leads to. For a long name, confirm has the last word.
func (n *names) candidate(key uint64) cluster.Vertex {
	if v, ok := n.byKey.Get(key); ok {
		return cluster.Vertex(v)
	}
	return noVertex
}

func (n *names) confirm(name []byte, candidate cluster.Vertex) cluster.Vertex {
	if len(name) <= shortName || candidate != noVertex && n.of(candidate) == string(name) {
		return candidate
	}
	if v, ok := n.collided[string(name)]; ok {
		return v
	}
	return noVertex
}

func (n *names) count() int { return n.byKey.Len() + len(n.collided) }

// find returns the name's vertex, or noVertex.
func (n *names) find(name []byte) cluster.Vertex {
	return n.confirm(name, n.candidate(n.keyOf(name)))
}

// add numbers a name that is not known.
func (n *names) add(name []byte) cluster.Vertex {
	number, reused := n.free.Pop()
	if !reused {
		number = uint32(n.list.Len())
	}
	v := cluster.Vertex(number)
	n.list.Set(int(v), name)
	n.index(name, v)
	return v
}

func (n *names) index(name []byte, v cluster.Vertex) {
	key := n.keyOf(name)
	if n.candidate(key) == noVertex {
		n.byKey.Put(key, uint32(v))
		return
	}
	if n.collided == nil {
		n.collided = map[string]cluster.Vertex{}
	}
	n.collided[string(name)] = v
}

func (n *names) remove(v cluster.Vertex) {
	name := n.of(v)
	if key := n.keyOf([]byte(name)); n.candidate(key) == v {
		n.byKey.Delete(key)
	} else {
		delete(n.collided, name)
	}
	n.list.Set(int(v), nil)
	n.free.Add(uint32(v))
	for last := n.list.Len() - 1; last >= 0 && n.free.Remove(uint32(last)); last-- {
		n.list.DropLast()
	}
}

func (n *names) restore(list *flat.Strings) {
	n.list = list
	for v, name := range list.All {
		if name == "" {
			n.free.Add(uint32(v))
		} else {
			n.index([]byte(name), cluster.Vertex(v))
		}
	}
}
