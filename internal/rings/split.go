package rings

import (
	"math"
	"slices"

	"shoal/internal/leiden"
)

// tieGraph is a connected group of accounts, numbered from 0, and the ties among them.
type tieGraph struct {
	accounts   []uint32
	numbers    map[uint32]uint32
	neighbours [][]uint32
}

func (g *tieGraph) add(account uint32) uint32 {
	number, known := g.numbers[account]
	if !known {
		if g.numbers == nil {
			g.numbers = map[uint32]uint32{}
		}
		number = uint32(len(g.accounts))
		g.numbers[account], g.accounts, g.neighbours = number, append(g.accounts, account), append(g.neighbours, nil)
	}
	return number
}

func (g *tieGraph) tie(a, b uint32) {
	g.neighbours[a], g.neighbours[b] = append(g.neighbours[a], b), append(g.neighbours[b], a)
}

// splitResolution is so low that a group splits only where few ties cross, as when two rings share an account.
const splitResolution = 0.25

// split returns the rings of at least a given size that the group consists of.
func (g *tieGraph) split(least int) (rings [][]uint32) {
	if len(g.accounts) < least {
		return nil
	}
	parts := g.communities()
	// Modularity cuts chains and stars anywhere, so only a part that is well knit stands alone.
	rest := parts[0]
	for _, part := range parts[1:] {
		if len(part) >= least && g.wellKnit(part) {
			rings = append(rings, g.withShared(part))
		} else {
			rest = append(rest, part...)
		}
	}
	if len(rest) < least {
		return [][]uint32{g.accounts}
	}
	return append([][]uint32{g.withShared(rest)}, rings...)
}

// communities returns the group's communities, largest first.
func (g *tieGraph) communities() [][]uint32 {
	var search leiden.Search
	search.AddCommunity(leiden.Load{}) // leiden.None
	volume := 1.0
	for v, neighbours := range g.neighbours {
		slices.Sort(neighbours)
		g.neighbours[v] = slices.Compact(neighbours)
		for _, u := range g.neighbours[v] {
			search.Inner = append(search.Inner, leiden.Arc{To: u, Weight: 1})
		}
		load := leiden.Load{Volume: float64(len(g.neighbours[v])), Size: 1}
		search.AddNode(load, search.AddCommunity(load))
		volume += load.Volume
	}
	search.Start(leiden.Objective{NullModel: splitResolution / volume, MaxSize: math.MaxInt32, SoftSize: math.MaxInt32}, 1)
	for search.Advance() {
	}
	parts := make([][]uint32, len(search.Loads))
	for v := range g.accounts {
		parts[search.CommunityOf(v)] = append(parts[search.CommunityOf(v)], uint32(v))
	}
	parts = slices.DeleteFunc(parts, func(part []uint32) bool { return len(part) == 0 })
	slices.SortStableFunc(parts, func(a, b []uint32) int { return len(b) - len(a) })
	return parts
}

// tiesInto counts each account's ties into a part.
func (g *tieGraph) tiesInto(part []uint32) map[uint32]int {
	ties := map[uint32]int{}
	for _, v := range part {
		for _, u := range g.neighbours[v] {
			ties[u]++
		}
	}
	return ties
}

// wellKnit reports whether the members of a part have three ties within it on average.
func (g *tieGraph) wellKnit(part []uint32) bool {
	ties, inner := g.tiesInto(part), 0
	for _, v := range part {
		inner += ties[v]
	}
	return inner >= 3*len(part)
}

// withShared returns the accounts of a part, and those of other parts that are tied to half of it.
func (g *tieGraph) withShared(part []uint32) (accounts []uint32) {
	for v, ties := range g.tiesInto(part) {
		if 2*ties >= len(part) {
			accounts = append(accounts, g.accounts[v])
		}
	}
	for _, v := range part {
		accounts = append(accounts, g.accounts[v])
	}
	slices.Sort(accounts)
	return slices.Compact(accounts)
}
