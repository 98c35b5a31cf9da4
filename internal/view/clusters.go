package view

import (
	"context"
	"fmt"
	"math/rand/v2"

	"shoal/cluster"
	"shoal/sampling/codicil"
)

const (
	// A scan reads the links of about this many members, and stops once it
	// has read this many links, so that it takes milliseconds.
	scanMembers = 10_000
	scanLinks   = 500_000
	// Of a celebrity's links it reads no more than these, evenly spaced.
	memberLinks = 10_000
)

// Clusters returns up to limit clusters that follow after, which may be zero.
func (v *View) Clusters(ctx context.Context, after ClusterSize, limit int) (ClusterPage, error) {
	return scan(ctx, v, fmt.Sprint("clusters", after, limit), func() (ClusterPage, error) {
		found := v.members.largest(after, limit+1)
		return ClusterPage{v.asOf(), len(v.members.byID), found[:min(limit, len(found))], len(found) > limit}, nil
	})
}

// Members returns up to limit members of a cluster. A vertex that stays in it
// while the pages are read is on exactly one of them.
func (v *View) Members(ctx context.Context, id uint64, resume uint32, limit int) (MemberPage, error) {
	return scan(ctx, v, fmt.Sprint("members", id, resume, limit), func() (MemberPage, error) {
		own, err := v.find(id)
		if err != nil {
			return MemberPage{}, err
		}
		page := MemberPage{AsOf: v.asOf(), ClusterSize: v.members.clusters[own], Members: []string{}}
		for x := int(resume); x < len(v.members.vertices) && len(page.Members) < page.Size; x++ {
			if v.members.vertices[x] != own {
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

func (v *View) find(id uint64) (slot, error) {
	if own, ok := v.members.byID[id]; ok {
		return own, nil
	}
	return noSlot, &MissingError{v.asOf(), fmt.Sprintf("cluster %d", id), v.successorOf(id)}
}

// Cluster describes a cluster.
func (v *View) Cluster(ctx context.Context, id uint64) (ClusterDetail, error) {
	return scan(ctx, v, fmt.Sprint("cluster", id), func() (ClusterDetail, error) {
		own, err := v.find(id)
		if err != nil {
			return ClusterDetail{}, err
		}
		detail := ClusterDetail{AsOf: v.asOf(), ClusterSize: v.members.clusters[own]}
		leaders := newShortlist(listLength, heavierFirst)
		var examined []codicil.Vertex
		var inside, total float64
		outside := map[slot]float64{}
		thinned := v.examine(v.pick([]ClusterSize{detail.ClusterSize}), func(x cluster.Vertex, links []cluster.Link) {
			var weight float64
			for _, link := range links {
				total += float64(link.Weight)
				if there := v.members.of(link.To); there == own {
					weight += float64(link.Weight)
				} else {
					outside[there] += float64(link.Weight)
				}
			}
			inside += weight
			examined = append(examined, uint32(x))
			leaders.offer(cluster.Link{To: x, Weight: float32(weight)})
		})
		if total > 0 {
			detail.Cohesion = shown(inside / total)
		}
		detail.Estimated = thinned || len(examined) < detail.Size
		detail.Nearest = v.heaviestTies(outside, float64(detail.Size)/float64(len(examined)))
		for _, leader := range leaders.sorted() {
			detail.Leaders = append(detail.Leaders, Member{v.nameOf(leader.To), shown(float64(leader.Weight))})
		}
		detail.Terms = v.texts.LeadingTerms(examined, listLength)
		return detail, nil
	})
}

// sample is the members that stand for some clusters in a scan.
type sample struct {
	rank    []int32          // by slot: 1 + the cluster's index, or 0 if it is not scanned
	label   []cluster.Vertex // a member of each
	members []cluster.Vertex
}

// pick takes all members of the clusters, or evenly spaced ones of those that
// are larger than their share of a scan.
func (v *View) pick(clusters []ClusterSize) *sample {
	p := &sample{rank: make([]int32, len(v.members.clusters)), label: make([]cluster.Vertex, len(clusters))}
	total := 0
	for i, c := range clusters {
		p.rank[v.members.byID[c.ID]] = int32(i + 1)
		total += c.Size
	}
	share := scanMembers
	if total > scanMembers {
		share /= len(clusters)
	}
	skip := make([]int, len(clusters))
	for x, own := range v.members.vertices {
		i := p.rank[own] - 1
		if i < 0 {
			continue
		}
		skip[i]--
		if skip[i] < 0 {
			x := cluster.Vertex(x)
			skip[i], p.label[i] = (clusters[i].Size-1)/share, x
			p.members = append(p.members, x)
		}
	}
	return p
}

// examine visits the sample's members, and reports whether it thinned any one's links.
func (v *View) examine(p *sample, visit func(cluster.Vertex, []cluster.Link)) (thinned bool) {
	// In a fixed random order, so that stopping early favours neither old vertices nor new.
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(p.members), func(i, j int) { p.members[i], p.members[j] = p.members[j], p.members[i] })
	for i, read := 0, 0; i < len(p.members) && read < scanLinks; i++ {
		links := v.links.Links(p.members[i])
		if len(links) > memberLinks {
			links, thinned = thin(links), true
		}
		read += len(links)
		visit(p.members[i], links)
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
