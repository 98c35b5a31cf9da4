package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"shoal/internal/flat"
)

const mapLinksPerCluster = 3

// Map returns the limit largest clusters, those of the included ones that exist, and the heaviest links of each.
func (v *View) Map(ctx context.Context, limit int, include []uint64) (Map, error) {
	return scan(ctx, v, fmt.Sprint("map", limit, include), func(r reading) (Map, error) {
		top := &r.levels[0]
		clusters, _ := r.firstClusters(0, slices.Collect(top.slots), &ClusterQuery{Limit: limit})
		for _, id := range include {
			if own, ok := top.byID[id]; ok && !slices.Contains(clusters, own) {
				clusters = append(clusters, own)
			}
		}
		m, n := Map{AsOf: r.asOf(), Total: len(top.byID), Vertices: top.count, Clusters: []MapCluster{}}, len(clusters)
		index := make([]int, len(top.clusters)) // 1 + the index in clusters, or 0
		for i, own := range clusters {
			index[own] = i + 1
			m.Clusters = append(m.Clusters, MapCluster{top.clusters[own], r.label(0, own)})
		}

		seen := make([]float64, n*n) // from the row's side
		rates := r.survey(0, clusters, func(i int, there slot, w weights) {
			if j := index[there] - 1; j >= 0 {
				// An edge shows in full at both of its ends. So does a discarded one, as two votes.
				seen[i*n+j] += w.sum()
			}
		})
		m.Estimated = anyEstimated(rates)
		// The side of which more was read has the better estimate.
		m.Links = heaviestLinks(m.Clusters, func(i, j int) float64 {
			return (rates[i]*seen[i*n+j] + rates[j]*seen[j*n+i]) / (rates[i] + rates[j])
		})
		return m, nil
	})
}

func heaviestLinks(clusters []MapCluster, between func(i, j int) float64) []MapLink {
	order := func(a, b MapLink) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
	}
	links := []MapLink{}
	for i, a := range clusters {
		best := flat.NewShortlist(mapLinksPerCluster, order)
		for j, b := range clusters {
			// Always in one order, so that both ends give the very same number.
			if weight := between(min(i, j), max(i, j)); i != j && weight > 0 {
				best.Offer(MapLink{min(a.ID, b.ID), max(a.ID, b.ID), weight})
			}
		}
		links = append(links, best.Sorted()...)
	}
	slices.SortFunc(links, order)
	links = slices.Compact(links)
	for i := range links {
		links[i].Weight = shown(links[i].Weight)
	}
	return links
}
