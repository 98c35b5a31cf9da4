package cluster

// Link is one neighbour of a vertex, with the summed weight of the edges to it.
type Link struct {
	To     Vertex
	Weight float32
}

// Links returns a copy of what Neighbours does.
func (f Frozen) Links(v Vertex) (links []Link) {
	for u, weight := range f.Neighbours(v).All {
		links = append(links, Link{u, weight})
	}
	return links
}

// Links returns a copy of what Neighbours does.
func (g *Graph) Links(v Vertex) []Link { return Frozen{g.store.pages}.Links(v) }
