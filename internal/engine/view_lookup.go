package engine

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
	return read(ctx, v, &v.lookups, func() (VertexDetail, error) {
		x, ok := v.numberOf(name)
		if !ok {
			return VertexDetail{}, &MissingError{AsOf: v.asOf(), What: fmt.Sprintf("vertex %q", name)}
		}
		home := v.seats.of(x)
		detail := VertexDetail{
			AsOf: v.asOf(), Vertex: name, Cluster: v.seats.clusters[home].ID, ClusterSize: v.seats.clusters[home].Size,
		}
		inside, outside := newShortlist(limit, heavierFirst), newShortlist(limit, heavierFirst)
		v.eachLinks([]cluster.Vertex{x}, func(_ cluster.Vertex, links []cluster.Link) {
			detail.Neighbours = len(links)
			for _, link := range links {
				there := v.seats.of(link.To)
				v.tally.add(there, link.Weight)
				if there == home {
					inside.offer(link)
				} else {
					outside.offer(link)
				}
			}
		})
		detail.Ties = v.takeTies(1)
		links := append(inside.sorted(), outside.sorted()...)
		detail.Edges = make([]Neighbour, min(len(links), limit))
		for i := range detail.Edges {
			to := links[i].To
			detail.Edges[i] = Neighbour{v.nameOf(to), v.seats.clusters[v.seats.of(to)].ID, shown(float64(links[i].Weight))}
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

// tally sums edge weight by cluster, at a cost that follows the clusters touched.
type tally struct {
	weights []float64
	touched []seat
}

func (t *tally) add(s seat, weight float32) {
	if int(s) >= len(t.weights) {
		t.weights = flat.Extend(t.weights, int(s)+1)
	}
	if t.weights[s] == 0 {
		t.touched = append(t.touched, s)
	}
	t.weights[s] += float64(weight)
}

// takeTies empties the tally and returns its heaviest clusters, scaled.
func (v *View) takeTies(scale float64) []Tie {
	best := newShortlist(listLength, func(a, b Tie) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Cluster, b.Cluster))
	})
	t := &v.tally
	for _, s := range t.touched {
		best.offer(Tie{v.seats.clusters[s].ID, v.seats.clusters[s].Size, t.weights[s]})
		t.weights[s] = 0
	}
	t.touched = t.touched[:0]
	ties := best.sorted()
	for i := range ties {
		ties[i].Weight = shown(scale * ties[i].Weight)
	}
	return ties
}
