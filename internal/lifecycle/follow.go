package lifecycle

import (
	"math"
	"math/rand/v2"
	"slices"

	"shoal/cluster"
)

const (
	// A community is whole while it has wholeShare of its peak size. The peak halves in
	// peakHalfLife, so that a community which has shrunk for good comes to be whole again.
	wholeShare   = 0.8
	peakHalfLife = 32

	// contactTurnovers is how often the retained edges turn over in the mean life of a contact.
	contactTurnovers = 8
)

// follow lets the communities take in the changes that are no events: newcomers and strays
// join the community of their cluster. But a community that is not whole keeps its
// strays, or nothing would show where it went if it drains away member by member.
func (r *review) follow() {
	whole := r.measure()
	joins := make([]bool, len(r.Communities)) // by community, for one cluster
	for _, k := range r.byCluster {
		if k.host == nil || r.announced(k.host.community) {
			continue
		}
		some := false
		for _, p := range k.parts {
			joins[p.community] = r.mayJoin(p, whole[p.community])
			some = some || joins[p.community]
		}
		if !some {
			continue
		}
		large := slices.DeleteFunc(largeOf(k.parts), func(p *part) bool { return joins[p.community] || r.announced(p.community) })
		for _, v := range k.members {
			if joins[r.Accounts[v].Community] {
				r.join(v, k, large)
			}
		}
		for _, p := range k.parts {
			joins[p.community] = false
		}
	}
}

func (r *review) announced(c uint32) bool { return c != 0 && r.byCommunity[c].announced }

func (r *review) mayJoin(p *part, whole bool) bool {
	host := p.cluster.host
	switch {
	case p == host || r.announced(p.community):
		return false
	case p.community != 0:
		return whole && !p.large
	case p.size < r.minSize:
		return true
	}
	// So many newcomers may be a group of their own, which clustering has yet to set apart.
	members, volume, toHost := r.membersOf(p), 0.0, 0.0
	for i := 0; i < len(members); i += 1 + len(members)/probedMembers {
		for u, weight := range r.neighbours(members[i]).All {
			volume += float64(weight)
			if r.Accounts[u].Community == host.community {
				toHost += float64(weight)
			}
		}
	}
	return toHost >= tiedShare*volume*min(1, float64(host.size)/float64(p.size))
}

// join puts v in the community, among a cluster's large parts, that it has most weight to. If it is
// tied to none, it may be one of a group that is only attached to the cluster, and it stays as it is.
func (r *review) join(v cluster.Vertex, k *clusterParts, large []*part) {
	r.weights.Fit(len(r.Communities))
	degree := 0.0
	for u, weight := range r.neighbours(v).All {
		r.weights.Add(r.Accounts[u].Community, weight)
		degree += float64(weight)
	}
	best, most := k.host.community, 0.0
	for c, weight := range r.weights.Drain {
		if weight > most && slices.ContainsFunc(large, func(p *part) bool { return p.community == c }) {
			best, most = c, weight
		}
	}
	if most > tiedShare*degree {
		r.set(v, Account{best, r.Accounts[v].Contact, uint32(r.Now)})
	}
}

// measure brings each community's size, cluster and leaders up to date, and reports which are whole.
func (r *review) measure() (whole []bool) {
	sizes := make([]int, len(r.byCommunity))
	for _, k := range r.byCluster {
		for _, p := range k.parts {
			if p.large && (r.isMain(p) || p == k.host) {
				sizes[p.community] += p.size
			} else if !p.large && k.host != nil {
				sizes[k.host.community] += p.size
			}
		}
	}
	whole = make([]bool, len(r.byCommunity))
	decay := math.Exp2((r.ReviewedAt - r.Now) / peakHalfLife)
	for i, parts := range r.byCommunity {
		if parts.main == nil || parts.announced {
			continue
		}
		c, size := &r.Communities[i], sizes[i]
		c.Peak = max(c.Peak*decay, float64(size))
		whole[i] = float64(size) >= wholeShare*c.Peak
		if !parts.contested {
			c.Cluster = parts.main.cluster.id
		}
		if float64(size) < c.Peak {
			continue
		}
		c.Size = size
		if size >= 2*c.RankedAt || len(c.Leading) > 0 && !r.leads(c.Leading[0], uint32(i)) {
			c.Leading, c.RankedAt = r.leaders(r.membersOf(parts.main)), size
		}
	}
	return whole
}

func (r *review) leads(l Leader, community uint32) bool {
	return int(l.Vertex) < r.Names.Len() && r.Accounts[l.Vertex].Community == community && r.Names.At(int(l.Vertex)) == l.Name
}

// dropLostContacts forgets the contacts that have left the graph.
func (r *review) dropLostContacts() {
	for v, a := range r.Accounts {
		if a.Contact != 0 && r.departed.Has(a.Contact-1) {
			r.setContact(cluster.Vertex(v), 0)
		}
	}
}

// drawContacts gives a contact to each member that has none, and renews a few others.
// A contested community keeps its own, since they are the evidence.
func (r *review) drawContacts() {
	random := rand.New(rand.NewPCG(r.Seq, math.Float64bits(r.Now)))
	gap := func() float64 { return random.ExpFloat64() * contactTurnovers / r.Turnover }
	renewAt := gap()
	for v, a := range r.Accounts {
		renew := float64(v+1) > renewAt
		if renew {
			renewAt = float64(v+1) + gap()
		}
		contested := int(a.Community) < len(r.byCommunity) && r.byCommunity[a.Community].contested
		if a.Community != 0 && (a.Contact == 0 || renew && !contested) {
			r.setContact(cluster.Vertex(v), drawContact(r.neighbours(cluster.Vertex(v)), random))
		}
	}
}

func drawContact(links cluster.Neighbours, random *rand.Rand) uint32 {
	rest := 0.0
	for _, weight := range links.All {
		rest += float64(weight)
	}
	rest *= random.Float64()
	for u, weight := range links.All {
		rest -= float64(weight)
		if rest < 0 {
			return uint32(u) + 1
		}
	}
	return 0
}
