package codicil

import (
	"math"
	"slices"
)

// ranking selects the heaviest of many entries with distinct keys. Every
// choice of terms, content neighbours or backbone edges goes through it.
//
// A rank holds the weight above the scrambled key, so that one comparison of
// integers orders two entries. Ties fall differently for each salt: otherwise
// all who share one term would pick the same few and make them hubs.
type ranking struct {
	ranks []uint64
	salt  uint32
}

// The two are inverses modulo 2³².
const scramble, unscramble = 0x9e3779b1, 0x0e8b2f51

func (r *ranking) reset(salt uint32) { r.ranks, r.salt = r.ranks[:0], uint32(mix(uint64(salt))) }

// add enters a key with a weight that is not negative.
func (r *ranking) add(key uint32, weight float32) {
	r.ranks = append(r.ranks, uint64(math.Float32bits(weight))<<32|uint64(key*scramble+r.salt))
}

// best appends the n heaviest entries to into, in no order.
func (r *ranking) best(n int, into Vector) Vector {
	n = min(n, len(r.ranks))
	moveLargestFirst(r.ranks, n)
	for _, rank := range r.ranks[:n] {
		into = append(into, Entry{(uint32(rank) - r.salt) * unscramble, math.Float32frombits(uint32(rank >> 32))})
	}
	return into
}

// moveLargestFirst is quickselect on distinct values. Its partition has no
// branch to mispredict.
func moveLargestFirst(values []uint64, n int) {
	for 0 < n && n < len(values) {
		sample := func(i uint64) uint64 { return values[mix(uint64(len(values))<<2|i)%uint64(len(values))] }
		a, b, c := sample(0), sample(1), sample(2)
		pivot := max(min(a, b), min(max(a, b), c))
		above := 0
		for i, value := range values {
			values[i], values[above] = values[above], value
			above += oneIf(value > pivot)
		}
		if n <= above {
			values = values[:above]
			continue
		}
		at := above + slices.Index(values[above:], pivot)
		values[at], values[above] = values[above], pivot
		values, n = values[above+1:], n-above-1
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// mix is the SplitMix64 step.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
