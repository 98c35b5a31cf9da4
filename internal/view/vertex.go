package view

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"shoal/cluster"
	"shoal/internal/flat"
)

// listLength is the length of an answer's lists of ties and leading members.
const listLength = 10

// Vertex returns a vertex's cluster and up to limit of its edges.
func (v *View) Vertex(ctx context.Context, name string, limit int) (VertexDetail, error) {
	return read(ctx, v, v.lookups, func() (VertexDetail, error) {
		if v.finder == nil {
			v.finder = flat.NewFinder(v.names)
		}
		x := cluster.Vertex(v.finder.Find(v.names, []byte(name)))
		if v.members.of(x) == noSlot {
			return VertexDetail{}, &MissingError{AsOf: v.asOf(), What: fmt.Sprintf("vertex %q", name)}
		}
		own := v.members.of(x)
		detail := VertexDetail{
			AsOf: v.asOf(), Vertex: name, Cluster: v.members.clusters[own].ID, ClusterSize: v.members.clusters[own].Size,
		}
		inside, outside := newShortlist(limit, heavierFirst), newShortlist(limit, heavierFirst)
		weights := map[slot]float64{}
		for _, link := range v.links.Links(x) {
			there := v.members.of(link.To)
			weights[there] += float64(link.Weight)
			detail.Neighbours++
			if there == own {
				inside.offer(link)
			} else {
				outside.offer(link)
			}
		}
		detail.Ties = v.heaviestTies(weights, 1)
		links := append(inside.sorted(), outside.sorted()...)
		detail.Edges = make([]Neighbour, min(len(links), limit))
		for i := range detail.Edges {
			to := links[i].To
			detail.Edges[i] = Neighbour{v.nameOf(to), v.members.clusters[v.members.of(to)].ID, shown(float64(links[i].Weight))}
		}
		return detail, nil
	})
}

func heavierFirst(a, b cluster.Link) int {
	if a.Weight != b.Weight {
		return cmp.Compare(b.Weight, a.Weight)
	}
	return cmp.Compare(a.To, b.To)
}

// shown rounds a weight to the precision at which links are kept, so that 0.1
// does not come back as 0.10000000149.
func shown(weight float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(weight, 'g', 7, 64), 64)
	return rounded
}

// heaviestTies returns the clusters with the most weight, scaled.
func (v *View) heaviestTies(weights map[slot]float64, scale float64) []Tie {
	best := newShortlist(listLength, func(a, b Tie) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Cluster, b.Cluster))
	})
	for s, weight := range weights {
		best.offer(Tie{v.members.clusters[s].ID, v.members.clusters[s].Size, weight})
	}
	ties := best.sorted()
	for i := range ties {
		ties[i].Weight = shown(scale * ties[i].Weight)
	}
	return ties
}
