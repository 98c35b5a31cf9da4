package codicil

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// The sizes of the sketches.
const (
	minHashes   = 30
	projections = 512
)

// minHash estimates Jaccard similarity (Broder, 1997), without bias and with a
// standard error of √(J(1−J)/30). The zero value stands for the empty set.
type minHash [minHashes]uint32

func newMinHash(v Vector, seed uint64) (sketch minHash) {
	// The largest hash serves as well as the least, and leaves 0 for no key.
	for _, e := range v {
		base := mix(mix(seed) ^ uint64(e.Key))
		for i := range sketch {
			sketch[i] = max(sketch[i], uint32(mix(base+uint64(i)))|1)
		}
	}
	return sketch
}

func (a *minHash) jaccard(b *minHash) float64 {
	same := 0
	for i := range a {
		same += oneIf(a[i] == b[i] && a[i] != 0)
	}
	return float64(same) / minHashes
}

// projection estimates a cosine from the sides of random hyperplanes on which
// two vectors lie (Charikar, 2002). A bit differs with probability θ/π, so the
// angle's standard error is √(θ(π−θ)/512). The zero value stands for no vector.
type projection [projections / 64]uint64

// hyperplanes holds normal draws. A key's coordinates in all the planes are a
// run of them at a hashed offset, so that none is stored or drawn per key.
type hyperplanes struct {
	draws []float32
	seed  uint64
}

const planeOffsets = 1 << 17

func newHyperplanes(seed uint64) hyperplanes {
	random := rand.New(rand.NewPCG(seed, 0))
	draws := make([]float32, planeOffsets+projections)
	for i := range draws {
		draws[i] = float32(random.NormFloat64())
	}
	return hyperplanes{draws, mix(seed)}
}

func (h hyperplanes) project(v Vector) (sketch projection) {
	var sums [projections]float32
	for _, e := range v {
		coordinates := (*[projections]float32)(h.draws[mix(h.seed^uint64(e.Key))%planeOffsets:])
		for i := range sums {
			sums[i] += e.Weight * coordinates[i]
		}
	}
	for i, sum := range sums {
		sketch[i/64] |= uint64(oneIf(sum > 0)) << (i % 64)
	}
	return sketch
}

func (a *projection) cosine(b *projection) float64 {
	if *a == (projection{}) || *b == (projection{}) {
		return 0
	}
	differing := 0
	for i := range a {
		differing += bits.OnesCount64(a[i] ^ b[i])
	}
	return math.Cos(math.Pi * float64(differing) / projections)
}
