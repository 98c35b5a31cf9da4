package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"shoal/cluster"
	"shoal/sampling/codicil"
)

const (
	// A survey reads the links of about this many members, and stops once it
	// has read this many links, so that it holds the engine for milliseconds.
	surveyMembers = 10_000
	surveyLinks   = 500_000
	// Of a celebrity's links it reads no more than these, evenly spaced.
	memberLinks = 10_000

	mapLinksPerCluster = 3
)

// Clusters returns up to limit clusters that follow after, which may be zero.
func (v *View) Clusters(ctx context.Context, after ClusterSize, limit int) (ClusterPage, error) {
	return survey(ctx, v, fmt.Sprint("clusters", after, limit), func() (ClusterPage, error) {
		found := v.seats.largest(after, limit+1)
		return ClusterPage{v.asOf(), len(v.seats.byID), found[:min(limit, len(found))], len(found) > limit}, nil
	})
}

// Members returns up to limit members of a cluster. A vertex that stays in it
// while the pages are read is on exactly one of them.
func (v *View) Members(ctx context.Context, id uint64, resume uint32, limit int) (MemberPage, error) {
	return survey(ctx, v, fmt.Sprint("members", id, resume, limit), func() (MemberPage, error) {
		home, err := v.find(id)
		if err != nil {
			return MemberPage{}, err
		}
		page := MemberPage{AsOf: v.asOf(), ClusterSize: v.seats.clusters[home], Members: []string{}}
		for x := int(resume); x < len(v.seats.vertices) && len(page.Members) < page.Size; x++ {
			if v.seats.vertices[x] != home {
				continue
			}
			if len(page.Members) == limit {
				page.Resume = uint32(x)
				break
			}
			page.Members = append(page.Members, v.nameOf(cluster.Vertex(x)))
		}
		return page, nil
	})
}

func (v *View) find(id uint64) (seat, error) {
	if home, ok := v.seats.byID[id]; ok {
		return home, nil
	}
	return unseated, &MissingError{v.asOf(), fmt.Sprintf("cluster %d", id), v.successorOf(id)}
}

// Cluster describes a cluster.
func (v *View) Cluster(ctx context.Context, id uint64) (ClusterDetail, error) {
	return survey(ctx, v, fmt.Sprint("cluster", id), func() (ClusterDetail, error) {
		home, err := v.find(id)
		if err != nil {
			return ClusterDetail{}, err
		}
		detail := ClusterDetail{AsOf: v.asOf(), ClusterSize: v.seats.clusters[home]}
		leaders := newShortlist(listLength, heavierFirst)
		var examined []codicil.Vertex
		var inside, total float64
		thinned := v.examine(v.pick([]ClusterSize{detail.ClusterSize}), func(x cluster.Vertex, links []cluster.Link) {
			var own float64
			for _, link := range links {
				total += float64(link.Weight)
				if there := v.seats.of(link.To); there == home {
					own += float64(link.Weight)
				} else {
					v.tally.add(there, link.Weight)
				}
			}
			inside += own
			examined = append(examined, uint32(x))
			leaders.offer(cluster.Link{To: x, Weight: float32(own)})
		})
		if total > 0 {
			detail.Cohesion = shown(inside / total)
		}
		detail.Estimated = thinned || len(examined) < detail.Size
		detail.Nearest = v.takeTies(float64(detail.Size) / float64(len(examined)))
		for _, leader := range leaders.sorted() {
			detail.Leaders = append(detail.Leaders, Member{v.nameOf(leader.To), shown(float64(leader.Weight))})
		}
		detail.Terms = v.engine.content.leadingTerms(examined, v.journals)
		return detail, nil
	})
}

// panel is the members that stand for some clusters in a survey.
type panel struct {
	rank    []int32          // by seat: 1 + the cluster's index, or 0 if it is not surveyed
	label   []cluster.Vertex // a member of each
	buckets [journalBuckets][]cluster.Vertex
}

// pick takes all members of the clusters, or evenly spaced ones of those that
// are larger than their share of a survey.
func (v *View) pick(clusters []ClusterSize) *panel {
	p := &panel{rank: make([]int32, len(v.seats.clusters)), label: make([]cluster.Vertex, len(clusters))}
	total := 0
	for i, c := range clusters {
		p.rank[v.seats.byID[c.ID]] = int32(i + 1)
		total += c.Size
	}
	share := surveyMembers
	if total > surveyMembers {
		share /= len(clusters)
	}
	skip := make([]int, len(clusters))
	for x, home := range v.seats.vertices {
		i := p.rank[home] - 1
		if i < 0 {
			continue
		}
		if skip[i]--; skip[i] < 0 {
			x := cluster.Vertex(x)
			skip[i], p.label[i] = (clusters[i].Size-1)/share, x
			p.buckets[bucketOf(x)] = append(p.buckets[bucketOf(x)], x)
		}
	}
	return p
}

// examine visits the panel's members, and reports whether it thinned any one's links.
func (v *View) examine(p *panel, visit func(cluster.Vertex, []cluster.Link)) (thinned bool) {
	for b, read := 0, 0; b < journalBuckets && read < surveyLinks; b++ {
		v.eachLinks(p.buckets[b], func(x cluster.Vertex, links []cluster.Link) {
			if len(links) > memberLinks {
				links, thinned = thin(links), true
			}
			read += len(links)
			visit(x, links)
		})
	}
	return thinned
}

// thin returns memberLinks of the links, weighted to stand for all.
func thin(links []cluster.Link) []cluster.Link {
	some, stride := make([]cluster.Link, memberLinks), float64(len(links))/memberLinks
	for i := range some {
		some[i] = links[int(float64(i)*stride)]
		some[i].Weight *= float32(stride)
	}
	return some
}

// Map returns the limit largest clusters and the heaviest links of each.
func (v *View) Map(ctx context.Context, limit int) (Map, error) {
	return survey(ctx, v, fmt.Sprint("map", limit), func() (Map, error) {
		clusters := v.seats.largest(ClusterSize{}, limit)
		p, n := v.pick(clusters), len(clusters)
		weights := make([]float64, n*n) // as seen from the row's examined members
		examined, bestDegree := make([]int, n), make([]int, n)
		thinned := v.examine(p, func(x cluster.Vertex, links []cluster.Link) {
			i := int(p.rank[v.seats.of(x)]) - 1
			if examined[i]++; len(links) > bestDegree[i] {
				p.label[i], bestDegree[i] = x, len(links)
			}
			for _, link := range links {
				if j := int(p.rank[v.seats.of(link.To)]) - 1; j >= 0 {
					weights[i*n+j] += float64(link.Weight)
				}
			}
		})

		m := Map{AsOf: v.asOf(), Total: len(v.seats.byID), Vertices: v.Summary().Vertices, Clusters: make([]MapCluster, n)}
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
	home := v.seats.of(best)
	if former, labelled := v.labels[home]; labelled && former != best && v.seats.of(former) == home {
		v.eachLinks([]cluster.Vertex{former}, func(_ cluster.Vertex, links []cluster.Link) {
			if 2*len(links) >= degree {
				best = former
			}
		})
	}
	v.labels[home] = best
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
