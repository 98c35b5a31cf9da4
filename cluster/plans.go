package cluster

import (
	"sync"
	"sync/atomic"

	"shoal/internal/flat"
)

// plan is what refining one cluster would change. Working it out only reads the
// graph, so the plans of a batch can be made at the same time.
type plan struct {
	own  slot
	seed uint64

	effort      int // links read
	departures  []departure
	newClusters slot
}

type departure struct {
	vertex Vertex
	to     slot // or newCluster plus a number below the plan's newClusters
}

const newCluster slot = 1 << 31

// planShares is how many pieces a batch is dealt out in.
const planShares = 32

var regionPool = sync.Pool{New: func() any { return newRegion() }}

// refine regroups a batch of clusters with about so many links, and returns how many it read.
func (g *Graph) refine(batch []slot, links int) (effort int) {
	g.plans = flat.Extend(g.plans, len(batch))
	plans := g.plans[:len(batch)]
	for i, s := range batch {
		plans[i].own, plans[i].seed = s, g.random.Uint64()
	}
	if len(plans) > 1 {
		g.planInParallel(plans, links)
	} else {
		g.region.planAll(g, plans)
	}
	for i := range plans {
		p := &plans[i]
		if g.outdated(p) {
			g.region.planAll(g, plans[i:i+1])
		}
		g.adopt(p)
		effort += p.effort
	}
	g.touched.Clear()
	return effort
}

func (g *Graph) planInParallel(plans []plan, links int) {
	var dealt atomic.Int64
	share := 1 + len(plans)/planShares
	g.options.Parallel(links, func() {
		r := regionPool.Get().(*region)
		defer regionPool.Put(r)
		for {
			start := int(dealt.Add(int64(share))) - share
			if start >= len(plans) {
				return
			}
			r.planAll(g, plans[start:min(start+share, len(plans))])
		}
	})
}

// outdated reports whether a plan would change a cluster that an earlier one of its batch has changed.
func (g *Graph) outdated(p *plan) bool {
	for _, d := range p.departures {
		if g.touched.Has(d.to) {
			return true
		}
	}
	return len(p.departures) > 0 && g.touched.Has(p.own)
}

func (g *Graph) adopt(p *plan) {
	if len(p.departures) == 0 {
		return
	}
	g.founded = g.founded[:0]
	for range p.newClusters {
		g.founded = append(g.founded, g.newSlot())
	}
	g.touched.Add(p.own)
	for _, d := range p.departures {
		if d.to >= newCluster {
			d.to = g.founded[d.to-newCluster]
		}
		g.relabel(d.vertex, d.to)
		g.touched.Add(d.to)
	}
	// Only now, or those who move together would press each other.
	for _, d := range p.departures {
		g.announce(d.vertex, p.own)
	}
}
