package generate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Merges begin at even intervals over this part of the stream, late enough for
// the two sides to have formed and early enough to finish.
const (
	firstMerge = 0.25
	lastMerge  = 0.7
	mergeRamp  = 0.1
)

// layout divides positions 0 to Vertices-1 into communities of consecutive
// positions. One vertex holds each, until turnover replaces it.
// Communities 2k and 2k+1 grow together for each k below pairs.
type layout struct {
	starts []int // each community's first position, then the number of positions
	pairs  int
}

func newLayout(c Config, random *rand.Rand) layout {
	starts := []int{0}
	for next := 0; ; {
		next += max(2, int(float64(c.CommunitySize)*math.Exp2(2*random.Float64()-1)))
		if c.Vertices-next < max(2, c.CommunitySize/2) {
			break
		}
		starts = append(starts, next)
	}
	pairs := int(c.Merges * float64(len(starts)) / 2)
	return layout{starts: append(starts, c.Vertices), pairs: pairs}
}

func (l layout) communityOf(position int) int {
	next, _ := slices.BinarySearch(l.starts, position+1)
	return next - 1
}

// closeness is how far a community has grown together with its partner: 0
// while they are apart, 1 once they are one.
func (l layout) closeness(community int, progress float64) float64 {
	pair := community / 2
	if pair >= l.pairs {
		return 0
	}
	begin := firstMerge + (lastMerge-firstMerge)*float64(pair)/float64(l.pairs)
	return min(1, max(0, (progress-begin)/mergeRamp))
}

// finalLabel numbers from 1 the communities that stand at the end.
func (l layout) finalLabel(community int) int {
	return 1 + community - min(l.pairs, (community+1)/2)
}

// shuffle is a keyed permutation of 0 to size-1 that needs no table. It keeps
// vertices' numbers from giving their communities away.
type shuffle struct{ size, key uint64 }

// of applies a bijection on whole bits until the result falls in range
// ("cycle walking", Black and Rogaway, 2002).
func (s shuffle) of(index int) int {
	width := bits.Len64(s.size - 1)
	mask := uint64(1)<<width - 1
	for x := uint64(index); ; {
		for round := range 3 {
			x = (x*0x9e3779b97f4a7c15 + s.key>>(16*round)) & mask
			x ^= x >> ((width + 1) / 2)
		}
		if x < s.size {
			return int(x)
		}
	}
}
