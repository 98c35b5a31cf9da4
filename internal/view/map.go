package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"shoal/cluster"
)

const mapLinksPerCluster = 3

// Map returns the limit largest clusters and the heaviest links of each.
func (v *View) Map(ctx context.Context, limit int) (Map, error) {
	return scan(ctx, v, fmt.Sprint("map", limit), func() (Map, error) {
		clusters := v.members.largest(ClusterSize{}, limit)
		p, n := v.pick(clusters), len(clusters)
		weights := make([]float64, n*n) // as seen from the row's examined members
		examined, bestDegree := make([]int, n), make([]int, n)
		thinned := v.examine(p, func(x cluster.Vertex, links []cluster.Link) {
			i := int(p.rank[v.members.of(x)]) - 1
			examined[i]++
			if len(links) > bestDegree[i] {
				p.label[i], bestDegree[i] = x, len(links)
			}
			for _, link := range links {
				if j := int(p.rank[v.members.of(link.To)]) - 1; j >= 0 {
					weights[i*n+j] += float64(link.Weight)
				}
			}
		})

		m := Map{AsOf: v.asOf(), Total: len(v.members.byID), Vertices: v.Summary().Vertices, Clusters: make([]MapCluster, n)}
		m.Estimated = thinned
		seen := make([]float64, n)
		for i, c := range clusters {
			m.Clusters[i] = MapCluster{c, v.nameOf(v.steadyLabel(p.label[i], bestDegree[i]))}
			m.Estimated = m.Estimated || examined[i] < c.Size
			seen[i] = float64(examined[i]) / float64(c.Size)
		}
		// Each link was seen from either end with the chance that the end was examined.
		m.Links = heaviestLinks(clusters, func(i, j int) float64 {
			return (weights[i*n+j] + weights[j*n+i]) / (seen[i] + seen[j])
		})
		return m, nil
	})
}

// steadyLabel keeps the label of best's cluster while that member has half as
// many neighbours. Otherwise a live map's names would change every second.
func (v *View) steadyLabel(best cluster.Vertex, degree int) cluster.Vertex {
	own := v.members.of(best)
	if former, labelled := v.labels[own]; labelled && former != best && v.members.of(former) == own && 2*len(v.links.Links(former)) >= degree {
		best = former
	}
	v.labels[own] = best
	return best
}

func heaviestLinks(clusters []ClusterSize, between func(i, j int) float64) []MapLink {
	order := func(a, b MapLink) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
	}
	links := []MapLink{}
	for i, a := range clusters {
		best := newShortlist(mapLinksPerCluster, order)
		for j, b := range clusters {
			if weight := between(i, j); i != j && weight > 0 {
				best.offer(MapLink{min(a.ID, b.ID), max(a.ID, b.ID), weight})
			}
		}
		links = append(links, best.sorted()...)
	}
	slices.SortFunc(links, order)
	links = slices.Compact(links)
	for i := range links {
		links[i].Weight = shown(links[i].Weight)
	}
	return links
}
